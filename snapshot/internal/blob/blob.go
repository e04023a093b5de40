// Package blob names the pieces of stored content, and checks bytes against
// their names. Start at [Key].
package blob

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"sync"

	"github.com/zeebo/blake3"
)

// MaxSize bounds the bytes of one blob, before compression.
const MaxSize = 8 << 20

// An ID is a BLAKE3 hash.
type ID [32]byte

// ParseID reads the 64 hex digits of an id.
func ParseID(s string) (id ID, err error) {
	err = id.UnmarshalText([]byte(s))
	return id, err
}

// String returns the id in hex.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Short returns the prefix by which people name the id.
func (id ID) Short() string { return hex.EncodeToString(id[:5]) }

// IsZero reports whether id stands for no id.
func (id ID) IsZero() bool { return id == ID{} }

// Compare orders ids by their bytes.
func (id ID) Compare(other ID) int { return bytes.Compare(id[:], other[:]) }

// MarshalText returns the id in hex.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText reads the form that MarshalText writes.
func (id *ID) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(id)) {
		return fmt.Errorf("an id has 64 hex digits, not %d", len(text))
	}
	_, err := hex.Decode(id[:], text)
	return err
}

// A Domain is a BLAKE3 derive-key context, which keeps the ids of one kind of
// thing apart from all others. Its text is part of the stored format.
type Domain struct {
	hashers sync.Pool
}

// NewDomain returns the domain with the given context string.
func NewDomain(context string) *Domain {
	return &Domain{sync.Pool{New: func() any { return blake3.NewDeriveKey(context) }}}
}

// Sum returns the id of the parts, joined.
func (d *Domain) Sum(parts ...[]byte) (id ID) {
	h := d.hashers.Get().(*blake3.Hasher)
	defer d.hashers.Put(h)
	h.Reset()
	for _, part := range parts {
		_, _ = h.Write(part)
	}
	h.Sum(id[:0])
	return id
}

var (
	treePageDomain = NewDomain("lineal 1 tree page")
	listPageDomain = NewDomain("lineal 1 chunk list page")
	listHeadDomain = NewDomain("lineal 1 chunk list head")
)

// A Kind says what a blob holds. The values are part of the stored format.
type Kind uint8

const (
	// Data is a chunk, or a whole small file. Its id is its plain BLAKE3.
	Data Kind = iota
	// Head is the top page of a file's chunk list, then a checksum. It is
	// found under the file's id.
	Head
	// ListPage is any other page of a chunk list.
	ListPage
	// TreePage is a page of a folder's tree.
	TreePage
)

// A Key names one blob.
type Key struct {
	ID   ID
	Kind Kind
	// Tag tells apart the heads of one file that was cut in several ways. It is
	// zero for the other kinds.
	Tag [4]byte
}

// KeySize is the length of an encoded Key.
const KeySize = 37

// KeyOf returns the key of a blob of any kind but Head.
func KeyOf(kind Kind, data []byte) Key {
	switch kind {
	case TreePage:
		return Key{ID: treePageDomain.Sum(data), Kind: kind}
	case ListPage:
		return Key{ID: listPageDomain.Sum(data), Kind: kind}
	}
	return Key{ID: blake3.Sum256(data)}
}

// NewHead returns the blob that makes page the top of file's chunk list.
func NewHead(file ID, page []byte) (Key, []byte) {
	sum := listHeadDomain.Sum(file[:], page)
	return Key{ID: file, Kind: Head, Tag: [4]byte(sum[:])}, append(page[:len(page):len(page)], sum[:]...)
}

// HeadPage returns the page in a head that Names has accepted.
func HeadPage(head []byte) []byte { return head[:len(head)-len(ID{})] }

// Names reports whether data is the blob that k names.
func (k Key) Names(data []byte) bool {
	if k.Kind != Head {
		return KeyOf(k.Kind, data) == k
	}
	if len(data) < len(ID{}) {
		return false
	}
	key, head := NewHead(k.ID, HeadPage(data))
	return key == k && bytes.Equal(head, data)
}

// Compare orders keys as their encodings are ordered.
func (k Key) Compare(other Key) int {
	if c := cmp.Compare(binary.BigEndian.Uint64(k.ID[:]), binary.BigEndian.Uint64(other.ID[:])); c != 0 {
		return c
	}
	return cmp.Or(k.ID.Compare(other.ID), cmp.Compare(k.Kind, other.Kind), bytes.Compare(k.Tag[:], other.Tag[:]))
}

// Append appends the key's KeySize bytes to b.
func (k Key) Append(b []byte) []byte {
	return append(append(append(b, k.ID[:]...), byte(k.Kind)), k.Tag[:]...)
}

// DecodeKey reads the first KeySize bytes of b.
func DecodeKey(b []byte) Key {
	return Key{ID: ID(b), Kind: Kind(b[32]), Tag: [4]byte(b[33:])}
}

func (k Key) String() string {
	switch k.Kind {
	case Head, ListPage:
		return "chunk list " + k.ID.Short()
	case TreePage:
		return "tree page " + k.ID.Short()
	}
	return "chunk " + k.ID.Short()
}
