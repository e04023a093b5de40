package pairs

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"sort"
)

// ErrMalformed reports bytes that no Writer wrote.
var ErrMalformed = errors.New("a file of row numbers is malformed")

const (
	maxBlocks    = 1 << 22
	headSize     = 2 + streams
	maxBlockSize = headSize + blockPairs*2*(2*widest+8)/8
)

// A File reads what a Writer wrote. It holds the directory and one block.
type File struct {
	at        io.ReaderAt
	directory []byte
	// end is where the blocks end.
	end    uint64
	loaded int
	block  []pair
}

// Open reads a file's directory.
func Open(at io.ReaderAt, size int64) (*File, error) {
	if size < 8 {
		return nil, ErrMalformed
	}
	var tail [8]byte
	if err := fill(tail[:], at, size-8); err != nil {
		return nil, err
	}
	blocks := binary.LittleEndian.Uint64(tail[:])
	if blocks > maxBlocks || int64(blocks)*entrySize > size-8 {
		return nil, ErrMalformed
	}
	f := &File{at: at, directory: make([]byte, blocks*entrySize), end: uint64(size-8) - blocks*entrySize, loaded: -1}
	return f, fill(f.directory, at, int64(f.end))
}

func fill(p []byte, at io.ReaderAt, offset int64) error {
	_, err := io.ReadFull(io.NewSectionReader(at, offset, int64(len(p))), p)
	return err
}

func (f *File) blocks() int { return len(f.directory) / entrySize }

func (f *File) first(block int) uint64 {
	return binary.LittleEndian.Uint64(f.directory[block*entrySize:])
}

func (f *File) offset(block int) uint64 {
	if block == f.blocks() {
		return f.end
	}
	return binary.LittleEndian.Uint64(f.directory[block*entrySize+8:])
}

// Of gives visit the second number of each pair whose first is a, rising, until it
// returns false. It is quickest when a rises from call to call.
func (f *File) Of(a uint64, visit func(b uint64) bool) error {
	i := max(0, sort.Search(f.blocks(), func(i int) bool { return f.first(i) >= a })-1)
	for ; i < f.blocks() && f.first(i) <= a; i++ {
		if err := f.load(i); err != nil {
			return err
		}
		for _, p := range f.block[sort.Search(len(f.block), func(j int) bool { return f.block[j].a >= a }):] {
			if p.a > a || !visit(p.b) {
				return nil
			}
		}
	}
	return nil
}

func (f *File) load(block int) error {
	if f.loaded == block {
		return nil
	}
	start, end := f.offset(block), f.offset(block+1)
	if start > end || end > f.end || end-start < headSize || end-start > maxBlockSize {
		return ErrMalformed
	}
	data := make([]byte, end-start+8)
	if err := fill(data[:end-start], f.at, int64(start)); err != nil {
		return err
	}
	count, orders := int(binary.LittleEndian.Uint16(data)), data[2:headSize]
	in := bitReader{data: data[headSize:], bad: count > blockPairs}
	p, groupStart := pair{a: f.first(block)}, uint64(0)
	f.loaded, f.block = -1, f.block[:0]
	for i := 0; i < count && !in.bad; i++ {
		if d := in.number(orders[step]); i > 0 && d == 0 {
			p.b += in.number(orders[gap]) + 1
		} else {
			v := in.number(orders[jump])
			groupStart += v>>1 ^ -(v & 1)
			p = pair{p.a + d, groupStart}
		}
		f.block, in.bad = append(f.block, p), in.bad || p.a > Max || p.b > Max
	}
	if in.bad {
		return ErrMalformed
	}
	f.loaded = block
	return nil
}

// A bitReader's data ends with 8 bytes of padding.
type bitReader struct {
	data []byte
	at   int
	bad  bool
}

func (r *bitReader) peek() uint64 {
	if r.at/8+8 > len(r.data) {
		r.bad = true
		return 0
	}
	return binary.LittleEndian.Uint64(r.data[r.at/8:]) >> (r.at % 8)
}

func (r *bitReader) number(order byte) uint64 {
	zeros := bits.TrailingZeros64(r.peek())
	n := zeros + int(order)
	if n > widest {
		r.bad = true
		return 0
	}
	r.at += zeros + 1
	v := r.peek()&(1<<n-1) | 1<<n
	r.at += n
	return v - 1<<order
}
