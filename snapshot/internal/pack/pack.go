// Package pack lays out the two kinds of object that hold content: packs of
// blobs, and the sorted index tables that say where each blob is. Start at
// [Builder] and [Table].
package pack

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"strings"

	"lineal/snapshot/internal/blob"
)

// A Class says what a pack is for. Metadata is packed apart from data so that
// a reader can fetch it in whole packs.
type Class byte

// The classes are the first letters of packs' names.
const (
	Data     Class = 'd'
	Metadata Class = 'm'
)

// Prefix begins the key of every pack.
const Prefix = "packs/"

// MaxSize bounds a pack, in bytes.
const MaxSize = 128 << 20

// A Name is a pack's class and 16 random bytes. No name is used twice.
type Name [17]byte

// Class returns the class of the pack.
func (n Name) Class() Class { return Class(n[0]) }

// Key returns the pack's key in a store.
func (n Name) Key() string { return Prefix + string(n[:1]) + hex.EncodeToString(n[1:]) }

func (n Name) valid() bool { return n.Class() == Data || n.Class() == Metadata }

// ParseKey returns the name in a pack's key, and whether it is one.
func ParseKey(key string) (n Name, ok bool) {
	rest, ok := strings.CutPrefix(key, Prefix)
	if !ok || len(rest) != 2*len(n)-1 {
		return n, false
	}
	n[0] = rest[0]
	_, err := hex.Decode(n[1:], []byte(rest[1:]))
	return n, err == nil && n.valid() && n.Key() == key
}

// Info describes a whole pack.
type Info struct {
	Name Name
	Size int64
}

// An Entry says where one copy of a blob is.
type Entry struct {
	Key    blob.Key
	Pack   Name
	Offset uint32
	// Stored and Size are the blob's lengths in the pack and once expanded.
	// They are equal exactly when it is not compressed.
	Stored, Size uint32
}

func (e Entry) valid() bool {
	return e.Size <= blob.MaxSize && e.Stored <= e.Size && e.Offset <= MaxSize && e.Key.Kind <= blob.TreePage
}

// A pack is its blobs, then a footer: each blob's key and two lengths, their
// count, a checksum of both, and packMagic.
const (
	packMagic      = "LNLPACK1"
	footerItemSize = blob.KeySize + 8
	trailerSize    = 4 + len(blob.ID{}) + len(packMagic)
)

var footerDomain = blob.NewDomain("lineal 1 pack footer")

// A Builder assembles one pack in memory.
type Builder struct {
	name    Name
	data    []byte
	entries []Entry
}

// NewBuilder starts a pack with a new name, reusing the memory of buf.
func NewBuilder(class Class, buf []byte) *Builder {
	b := &Builder{name: Name{byte(class)}, data: buf[:0]}
	_, _ = rand.Read(b.name[1:]) // never fails
	return b
}

// Add appends a blob of the given size, in the form that Compress gave.
func (b *Builder) Add(key blob.Key, stored []byte, size int) {
	b.entries = append(b.entries, Entry{key, b.name, uint32(len(b.data)), uint32(len(stored)), uint32(size)})
	b.data = append(b.data, stored...)
}

// Room returns the capacity of the pack's memory.
func (b *Builder) Room() int { return cap(b.data) }

// MoveTo makes the pack use the memory of buf.
func (b *Builder) MoveTo(buf []byte) { b.data = append(buf[:0], b.data...) }

// Len returns the number of blobs so far.
func (b *Builder) Len() int { return len(b.entries) }

// Size returns the length that the pack would have now.
func (b *Builder) Size() int { return len(b.data) + len(b.entries)*footerItemSize + trailerSize }

// Finish returns the pack, its bytes and what it holds.
func (b *Builder) Finish() (Info, []byte, []Entry) {
	data := b.data
	for _, e := range b.entries {
		data = binary.LittleEndian.AppendUint32(e.Key.Append(data), e.Stored)
		data = binary.LittleEndian.AppendUint32(data, e.Size)
	}
	data = binary.LittleEndian.AppendUint32(data, uint32(len(b.entries)))
	sum := footerDomain.Sum(data[len(b.data):])
	data = append(append(data, sum[:]...), packMagic...)
	return Info{b.name, int64(len(data))}, data, b.entries
}

var errFooter = errors.New("its footer is damaged or cut off")

// Contents lists the blobs in a whole pack, from its footer.
func Contents(name Name, data []byte) ([]Entry, error) {
	end := len(data) - trailerSize
	if end < 0 || string(data[len(data)-len(packMagic):]) != packMagic {
		return nil, errFooter
	}
	start := int64(end) - int64(binary.LittleEndian.Uint32(data[end:]))*footerItemSize
	if start < 0 || footerDomain.Sum(data[start:end+4]) != blob.ID(data[end+4:]) {
		return nil, errFooter
	}
	var entries []Entry
	var offset int64
	for item := data[start:end]; len(item) > 0; item = item[footerItemSize:] {
		e := Entry{
			Key: blob.DecodeKey(item), Pack: name, Offset: uint32(offset),
			Stored: binary.LittleEndian.Uint32(item[blob.KeySize:]),
			Size:   binary.LittleEndian.Uint32(item[blob.KeySize+4:]),
		}
		if offset += int64(e.Stored); !e.valid() || offset > start {
			return nil, errFooter
		}
		entries = append(entries, e)
	}
	if offset != start {
		return nil, errFooter
	}
	return entries, nil
}
