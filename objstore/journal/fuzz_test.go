package journal

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
)

// hashed puts a right hash before body, which a fuzzer could not do.
func hashed(body []byte) []byte { return append([]byte(hashOf(body)+"\n"), body...) }

func FuzzDecodeEntry(f *testing.F) {
	e := &Entry{Number: 1, Op: "commit", Adds: []Object{{"packs/a", 1}}, Retires: []string{"index/b"}, Records: [][]byte{[]byte("{}")}}
	check(f, e.encode())
	f.Add(e.raw)
	f.Add(e.raw[hashLen+1:])
	f.Add([]byte("{}\n\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, raw := range [][]byte{data, hashed(data)} {
			e, err := Decode(raw)
			if err != nil {
				continue
			}
			again := Entry{Records: e.Records}
			check(t, again.encode())
			if got, err := Decode(again.raw); err != nil || !slices.EqualFunc(got.Records, e.Records, bytes.Equal) {
				t.Fatalf("records %q do not come back: %v", e.Records, err)
			}
			if e.Position().Hash != hashOf(raw[hashLen+1:]) {
				t.Fatal("accepted a wrong hash")
			}
		}
	})
}

func FuzzDecodeCheckpoint(f *testing.F) {
	var seed []byte
	var at Position
	for range 3 {
		e := &Entry{Number: at.Number + 1, Prev: at.Hash}
		check(f, e.encode())
		seed, at = append(binary.AppendUvarint(seed, uint64(len(e.raw))), e.raw...), e.Position()
	}
	f.Add(seed, uint8(3))
	f.Add(seed, uint8(4))
	f.Fuzz(func(t *testing.T, data []byte, span uint8) {
		entries := decodeCheckpoint(data, 0, uint64(span))
		for i, e := range entries {
			if len(entries) != int(span) || e.Number != uint64(i+1) || i > 0 && e.Prev != entries[i-1].Position().Hash {
				t.Fatalf("entry %d of %d is out of its chain", i+1, len(entries))
			}
		}
	})
}
