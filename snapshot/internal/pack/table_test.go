package pack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"testing"

	"lineal/snapshot/internal/blob"
)

func hashed(i int) blob.ID { return blob.KeyOf(blob.Data, fmt.Append(nil, i)).ID }

// sampleTable merges the entries of two packs.
func sampleTable(t testing.TB, count int, id func(int) blob.ID) (entries []Entry, data []byte) {
	packs := []Info{{Name{'d'}, 1}, {Name{'m'}, 2}}
	var halves [2][]Entry
	for i := range count {
		halves[i%2] = append(halves[i%2], Entry{Key: blob.Key{ID: id(i)}, Pack: packs[i%2].Name, Offset: uint32(i), Stored: 1, Size: 2})
	}
	var buf bytes.Buffer
	if err := WriteTable(&buf, packs, Merge(Sorted(halves[0]), Sorted(halves[1]))); err != nil {
		t.Fatal(err)
	}
	return slices.Concat(halves[0], halves[1]), buf.Bytes()
}

func find(table *Table, id blob.ID) (found []Entry, err error) {
	err = table.Find(&id, func(e Entry, _ int64) bool { found = append(found, e); return true })
	return found, err
}

func TestTableFindsEveryCopy(t *testing.T) {
	for name, id := range map[string]func(int) blob.ID{
		"uniform":   hashed,
		"clustered": func(i int) blob.ID { return blob.ID{20: byte(i >> 8), 21: byte(i)} },
		"repeated":  func(i int) blob.ID { return hashed(i / 200) },
	} {
		for _, count := range []int{0, 1, blockEntries, blockEntries + 1, 1000} {
			entries, data := sampleTable(t, count, id)
			table, err := MappedTable(data)
			if err != nil {
				t.Fatal(err)
			}
			copies := map[blob.ID]int{{0xff, 0xff, 0xff}: 0, {31: 1}: 0}
			for _, e := range entries {
				copies[e.Key.ID]++
			}
			for id, want := range copies {
				if found, err := find(table, id); err != nil || len(found) != want || want > 0 && !slices.Contains(entries, found[0]) {
					t.Fatalf("%s, %d entries: found %d of %d copies, %v", name, count, len(found), want, err)
				}
			}
		}
	}
}

func TestSearchReadsFewBlocks(t *testing.T) {
	entries, data := sampleTable(t, 30_000, hashed)
	reads := 0
	table, err := OpenTable(int64(len(data)), func(offset, length int64) ([]byte, error) { reads++; return data[offset:][:length], nil })
	for i := 0; i < len(entries) && err == nil; i += 30 {
		_, err = find(table, entries[i].Key.ID)
	}
	if err != nil || reads > 3000 {
		t.Errorf("1000 searches took %d reads, %v", reads, err)
	}
}

func TestEveryByteOfATableIsChecked(t *testing.T) {
	_, data := sampleTable(t, blockEntries+2, hashed)
	for i := range data {
		data[i] ^= 1
		table, err := MappedTable(data)
		if err == nil {
			for _, err = range table.All() {
				continue
			}
		}
		if data[i] ^= 1; !errors.Is(err, ErrBadTable) {
			t.Fatalf("byte %d: got %v", i, err)
		}
	}
}

// resummed gives a table right checksums, which a fuzzer could not make.
func resummed(data []byte) []byte {
	data = slices.Clone(data)
	end := len(data) - tableTrailerSize
	if end < 0 {
		return data
	}
	list := int64(end) - int64(binary.LittleEndian.Uint32(data[end+8:]))*int64(packItemSize)
	if list < 0 {
		return data
	}
	binary.LittleEndian.PutUint32(data[end+12:], crc32.ChecksumIEEE(data[list:end+12]))
	for n, block := range slices.Collect(slices.Chunk(data[:list], blockSize)) {
		if size := len(block) - 4; size >= 0 {
			binary.LittleEndian.PutUint32(block[size:], blockSum(int64(n), block[:size]))
		}
	}
	return data
}

func FuzzTable(f *testing.F) {
	for _, count := range []int{0, 3, blockEntries + 2} {
		_, data := sampleTable(f, count, hashed)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, data := range [][]byte{data, resummed(data)} {
			table, err := MappedTable(data)
			if err != nil {
				continue
			}
			for e, err := range table.All() {
				if err == nil && (!e.valid() || !e.Pack.valid()) {
					t.Fatalf("accepted %+v", e)
				}
				if found, _ := find(table, e.Key.ID); len(found) > 0 && found[0].Key.ID != e.Key.ID {
					t.Fatalf("found %v for %v", found[0].Key, e.Key)
				}
			}
		}
	})
}
