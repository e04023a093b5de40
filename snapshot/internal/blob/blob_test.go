package blob

import (
	"slices"
	"testing"
)

func TestAKeyNamesOnlyItsBytes(t *testing.T) {
	page := []byte("page")
	head, stored := NewHead(ID{1}, page)
	blobs := map[Key][]byte{head: stored}
	for _, kind := range []Kind{Data, ListPage, TreePage} {
		blobs[KeyOf(kind, page)] = page
	}
	for key, data := range blobs {
		if !key.Names(data) || DecodeKey(key.Append(nil)) != key {
			t.Errorf("%v does not name its bytes, or does not decode", key)
		}
		for i := range data {
			altered := slices.Clone(data)
			if altered[i]++; key.Names(altered) || key.Names(data[:i]) {
				t.Errorf("%v names bytes that differ at %d", key, i)
			}
		}
		for i := range KeySize {
			altered := key.Append(nil)
			if altered[i] ^= 2; DecodeKey(altered).Names(data) {
				t.Errorf("byte %d of %v does not count", i, key)
			}
		}
	}
}
