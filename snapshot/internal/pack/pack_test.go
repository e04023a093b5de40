package pack

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"lineal/snapshot/internal/blob"
)

func samplePack() (blobs [][]byte, info Info, data []byte, entries []Entry) {
	noise := make([]byte, 600)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	blobs = [][]byte{{}, []byte("short"), bytes.Repeat([]byte("a,b\n"), 500), noise}
	b := NewBuilder(Data, nil)
	for _, data := range blobs {
		b.Add(blob.KeyOf(blob.Data, data), Compress(data, new([]byte)), len(data))
	}
	info, data, entries = b.Finish()
	return blobs, info, data, entries
}

func unpack(name Name, data []byte) (blobs [][]byte, err error) {
	entries, err := Contents(name, data)
	for _, e := range entries {
		expanded, err := Expand(e, data[e.Offset:][:e.Stored], nil)
		if err != nil {
			return nil, err
		}
		blobs = append(blobs, expanded)
	}
	return blobs, err
}

func TestPackGivesItsBlobsOrAnError(t *testing.T) {
	want, info, data, entries := samplePack()
	if got, err := unpack(info.Name, data); err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
		t.Fatalf("got %d blobs, %v", len(got), err)
	}
	if entries[2].Stored > 100 || entries[3].Stored != entries[3].Size {
		t.Errorf("text is stored in %d bytes and noise in %d", entries[2].Stored, entries[3].Stored)
	}
	if name, ok := ParseKey(info.Name.Key()); !ok || name != info.Name {
		t.Errorf("%s does not parse", info.Name.Key())
	}
	for i := range data {
		if _, err := unpack(info.Name, data[:i]); err == nil {
			t.Fatalf("accepted the first %d bytes", i)
		}
		data[i] ^= 1
		if got, err := unpack(info.Name, data); err == nil && !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("a flip of byte %d gave other bytes", i)
		}
		data[i] ^= 1
	}
}

func FuzzContents(f *testing.F) {
	_, info, data, _ := samplePack()
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		// The second try has a right checksum, which a fuzzer could not make.
		summed := slices.Clone(data)
		if end := len(data) - trailerSize; end >= 0 {
			if start := int64(end) - int64(binary.LittleEndian.Uint32(data[end:]))*footerItemSize; start >= 0 {
				sum := footerDomain.Sum(data[start : end+4])
				copy(summed[end+4:], sum[:])
			}
		}
		for _, data := range [][]byte{data, summed} {
			entries, _ := Contents(info.Name, data)
			for _, e := range entries {
				if int64(e.Offset)+int64(e.Stored) > int64(len(data)) || e.Size > blob.MaxSize {
					t.Fatalf("accepted %+v in %d bytes", e, len(data))
				}
			}
		}
	})
}

func FuzzExpand(f *testing.F) {
	blobs, _, data, entries := samplePack()
	for i, e := range entries {
		f.Add(data[e.Offset:][:e.Stored], e.Size, uint8(i), uint8(blob.Data))
	}
	f.Fuzz(func(t *testing.T, stored []byte, size uint32, which, kind uint8) {
		want := blobs[int(which)%len(blobs)]
		e := Entry{Key: blob.KeyOf(blob.Data, want), Stored: uint32(len(stored)), Size: size}
		if e.Key.Kind = blob.Kind(kind); !e.valid() {
			return
		}
		if got, err := Expand(e, stored, nil); err == nil && !bytes.Equal(got, want) {
			t.Fatalf("%v expanded to other bytes", e.Key)
		}
	})
}
