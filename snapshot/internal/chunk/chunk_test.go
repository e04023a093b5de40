package chunk

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"lineal/snapshot/internal/blob"
)

func TestAnInsertionChangesFewChunks(t *testing.T) {
	data := make([]byte, 4<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	seen := map[blob.Key]bool{}
	fresh := func(data []byte) (count int) {
		for len(data) > 0 {
			n := Default.Cut(data)
			if n > Default.Max || n < Default.Min && n < len(data) {
				t.Fatalf("a chunk of %d bytes", n)
			}
			if key := blob.KeyOf(blob.Data, data[:n]); !seen[key] {
				seen[key] = true
				count++
			}
			data = data[n:]
		}
		return count
	}
	if n := fresh(data); n < 56 || n > 72 {
		t.Errorf("%d chunks, want about 64", n)
	}
	if n := fresh(slices.Insert(data, 1<<20, 'x')); n > 2 {
		t.Errorf("%d new chunks", n)
	}
}

func TestListGivesBackItsChunks(t *testing.T) {
	for _, count := range []int{1, minRefs, minRefs + 1, maxRefs, maxRefs + 1, 20_000} {
		for _, spread := range []byte{0, 1} { // whether ids end pages, or only the limit does
			pages := map[blob.ID][]byte{}
			b := ListBuilder{Put: func(key blob.Key, data []byte) error {
				if !key.Names(data) {
					t.Fatalf("%v does not name its bytes", key)
				}
				pages[key.ID] = data
				return nil
			}}
			var want, got []Ref
			for i := range count {
				want = append(want, Ref{blob.ID{1 + byte(i)*spread}, int64(i + 1)})
				_ = b.Add(want[i]) // Put never fails
			}
			_ = b.Finish(blob.ID{})
			var walk func(data []byte) int64
			walk = func(data []byte) int64 {
				p, err := DecodePage(data)
				if err != nil {
					t.Fatal(err)
				}
				for _, r := range p.Refs {
					if p.Level == 0 {
						got = append(got, r)
					} else if size := walk(pages[r.ID]); size != r.Size {
						t.Fatalf("a page of %d bytes is listed with %d", size, r.Size)
					}
				}
				return p.Size()
			}
			if walk(blob.HeadPage(pages[blob.ID{}])); !slices.Equal(got, want) {
				t.Errorf("a list of %d gave back %d", count, len(got))
			}
		}
	}
}

func FuzzDecodePage(f *testing.F) {
	f.Add(Page{0, []Ref{{blob.ID{1}, 1}, {blob.ID{2}, blob.MaxSize}}}.encode())
	f.Add(Page{0, []Ref{{Size: blob.MaxSize + 1}}}.encode())
	f.Add(Page{maxLevel, []Ref{{Size: 1 << 52}}}.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := DecodePage(data)
		if err == nil && (!bytes.Equal(p.encode(), data) || p.Size() <= 0 || p.Level == 0 && p.Refs[0].Size > blob.MaxSize) {
			t.Fatalf("accepted %v", p)
		}
	})
}
