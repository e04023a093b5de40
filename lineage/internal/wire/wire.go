// Package wire writes and reads the numbers and strings of binary records.
package wire

import "encoding/binary"

// A Writer is a record being built.
type Writer []byte

// Uint adds an unsigned varint.
func (w *Writer) Uint(n uint64) { *w = binary.AppendUvarint(*w, n) }

// Int adds a zigzag varint.
func (w *Writer) Int(n int64) { *w = binary.AppendVarint(*w, n) }

// Len adds a count.
func (w *Writer) Len(n int) { w.Uint(uint64(n)) }

// Raw adds bytes whose length the reader knows.
func (w *Writer) Raw(b []byte) { *w = append(*w, b...) }

// Bytes adds a length and that many bytes.
func (w *Writer) Bytes(b []byte) { w.Len(len(b)); w.Raw(b) }

// Text is Bytes for a string.
func (w *Writer) Text(s string) { w.Len(len(s)); *w = append(*w, s...) }

// A Reader reads what a Writer wrote. After a fault it gives zeros, and Bad is set.
type Reader struct {
	Rest []byte
	Bad  bool
}

// Fail marks the record as malformed.
func (r *Reader) Fail() { r.Rest, r.Bad = nil, true }

// Uint reads an unsigned varint.
func (r *Reader) Uint() (n uint64) {
	for i, b := range r.Rest {
		if n |= uint64(b&0x7f) << (7 * uint(i) & 63); b < 0x80 {
			r.Rest = r.Rest[i+1:]
			return n
		}
	}
	r.Fail()
	return 0
}

// Int reads a zigzag varint.
func (r *Reader) Int() int64 {
	n := r.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// Len reads a count of things that take at least a byte each.
func (r *Reader) Len() int {
	n := r.Uint()
	if n > uint64(len(r.Rest)) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Raw fills b.
func (r *Reader) Raw(b []byte) {
	if len(r.Rest) < len(b) {
		r.Fail()
		return
	}
	r.Rest = r.Rest[copy(b, r.Rest):]
}

// Bytes reads a length and that many bytes, which it does not copy.
func (r *Reader) Bytes() []byte {
	if rest := r.Rest; len(rest) > 0 && int(rest[0]) < min(0x80, len(rest)) {
		end := 1 + int(rest[0])
		r.Rest = rest[end:]
		return rest[1:end:end]
	}
	n := r.Len()
	b := r.Rest[:n:n]
	r.Rest = r.Rest[n:]
	return b
}

// Text is Bytes for a string.
func (r *Reader) Text() string { return string(r.Bytes()) }
