package pack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"iter"
	"math"
	"sort"
	"sync/atomic"

	"lineal/snapshot/internal/blob"
)

// ErrBadTable reports an index table whose bytes are damaged.
var ErrBadTable = errors.New("it fails its checksum")

// A Slicer returns exactly length bytes of a table from offset, or an error.
// They must stay valid and unchanged.
type Slicer func(offset, length int64) ([]byte, error)

// A Table is an open index table. It reads only the blocks that a search
// touches, and is safe for concurrent use.
type Table struct {
	slice Slicer
	count int64
	packs []Info
	// sound has a bit for each block that passed its checksum. It is nil when
	// each read brings fresh bytes.
	sound []atomic.Uint64
}

// OpenTable opens a table of the given size that is read in ranges.
func OpenTable(size int64, slice Slicer) (*Table, error) {
	if size < int64(tableTrailerSize) {
		return nil, ErrBadTable
	}
	trailer, err := slice(size-int64(tableTrailerSize), int64(tableTrailerSize))
	if err != nil {
		return nil, err
	}
	count, packs := binary.LittleEndian.Uint64(trailer), binary.LittleEndian.Uint32(trailer[8:])
	if string(trailer[16:]) != tableMagic || packs > maxPacks || count > uint64(size/entrySize) {
		return nil, ErrBadTable
	}
	t := &Table{slice: slice, count: int64(count)}
	start, listSize := t.count*entrySize+t.blocks()*4, int64(packs)*int64(packItemSize)
	if start+listSize+int64(tableTrailerSize) != size {
		return nil, ErrBadTable
	}
	tail, err := slice(start, listSize+12)
	if err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(tail) != binary.LittleEndian.Uint32(trailer[12:]) {
		return nil, ErrBadTable
	}
	t.packs = make([]Info, packs)
	for i := range t.packs {
		item := tail[i*packItemSize:]
		t.packs[i] = Info{Name(item), int64(binary.LittleEndian.Uint32(item[len(Name{}):]))}
		if !t.packs[i].Name.valid() || t.packs[i].Size > MaxSize {
			return nil, ErrBadTable
		}
	}
	return t, nil
}

// MappedTable opens a table that is wholly in memory, or mapped there.
func MappedTable(data []byte) (*Table, error) {
	t, err := OpenTable(int64(len(data)), func(offset, length int64) ([]byte, error) { return data[offset:][:length], nil })
	if err == nil {
		t.sound = make([]atomic.Uint64, t.blocks()/64+1)
	}
	return t, err
}

// Packs returns the packs that the table covers.
func (t *Table) Packs() []Info { return t.packs }

// Len returns the number of entries.
func (t *Table) Len() int64 { return t.count }

func (t *Table) blocks() int64 { return (t.count + blockEntries - 1) / blockEntries }

func (t *Table) block(n int64) ([]byte, error) {
	size := min(blockEntries, t.count-n*blockEntries) * entrySize
	data, err := t.slice(n*blockSize, size+4)
	if err != nil {
		return nil, err
	}
	bit := uint64(1) << (n % 64)
	if t.sound == nil || t.sound[n/64].Load()&bit == 0 {
		if blockSum(n, data[:size]) != binary.LittleEndian.Uint32(data[size:]) {
			return nil, ErrBadTable
		}
		if t.sound != nil {
			t.sound[n/64].Or(bit)
		}
	}
	return data[:size], nil
}

func (t *Table) decode(b []byte) (Entry, error) {
	fields := b[blob.KeySize:]
	n := int(fields[0]) | int(fields[1])<<8 | int(fields[2])<<16
	if n >= len(t.packs) {
		return Entry{}, ErrBadTable
	}
	e := Entry{
		Key: blob.DecodeKey(b), Pack: t.packs[n].Name,
		Offset: binary.LittleEndian.Uint32(fields[3:]),
		Stored: binary.LittleEndian.Uint32(fields[7:]),
		Size:   binary.LittleEndian.Uint32(fields[11:]),
	}
	if !e.valid() {
		return Entry{}, ErrBadTable
	}
	return e, nil
}

// All yields the entries in key order.
func (t *Table) All() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for n := range t.blocks() {
			block, err := t.block(n)
			if err != nil {
				yield(Entry{}, err)
				return
			}
			for ; len(block) > 0; block = block[entrySize:] {
				if e, err := t.decode(block); !yield(e, err) || err != nil {
					return
				}
			}
		}
	}
}

// Find calls found with each entry that has the given id, and its number in
// the table, until found returns false.
func (t *Table) Find(id *blob.ID, found func(Entry, int64) bool) error {
	n, block, err := t.firstBlock(id)
	if block == nil {
		return err
	}
	i := sort.Search(len(block)/entrySize, func(i int) bool { return compareID(block[i*entrySize:], id) >= 0 })
	for ; ; i++ {
		if i*entrySize == len(block) {
			if n, i = n+1, 0; n == t.blocks() {
				return nil
			}
			if block, err = t.block(n); err != nil {
				return err
			}
		}
		if compareID(block[i*entrySize:], id) != 0 {
			return nil
		}
		e, err := t.decode(block[i*entrySize:])
		if err != nil || !found(e, n*blockEntries+int64(i)) {
			return err
		}
	}
}

func compareID(entry []byte, id *blob.ID) int { return bytes.Compare(entry[:len(id)], id[:]) }

// firstBlock finds the first block whose last id is not below id. Ids are
// uniform, so it interpolates, which takes two or three reads at any size; it
// falls back on halving in case they are not.
func (t *Table) firstBlock(id *blob.ID) (n int64, found []byte, err error) {
	low, high := int64(0), t.blocks()
	lowID, highID, target := 0.0, float64(math.MaxUint64), float64(binary.BigEndian.Uint64(id[:]))
	for step := 0; low < high; step++ {
		guess := low + (high-low)/2
		if step < 6 && highID > lowID {
			guess = max(low, min(high-1, low+int64((target-lowID)/(highID-lowID)*float64(high-low))))
		}
		block, err := t.block(guess)
		if err != nil {
			return 0, nil, err
		}
		switch last := block[len(block)-entrySize:]; {
		case compareID(last, id) < 0:
			low, lowID = guess+1, float64(binary.BigEndian.Uint64(last))
		case compareID(block, id) < 0:
			return guess, block, nil
		default:
			high, highID, found = guess, float64(binary.BigEndian.Uint64(block)), block
		}
	}
	return high, found, nil
}
