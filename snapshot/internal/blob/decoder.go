package blob

import (
	"encoding/binary"
	"math"
)

// A Decoder takes fields off the front of untrusted bytes. Once a field is
// malformed it returns zero values, and Done says so.
type Decoder struct {
	rest []byte
	bad  bool
}

// NewDecoder returns a decoder of data.
func NewDecoder(data []byte) Decoder { return Decoder{rest: data} }

// Fail marks the input as malformed.
func (d *Decoder) Fail() { d.rest, d.bad = nil, true }

// More reports whether bytes remain.
func (d *Decoder) More() bool { return len(d.rest) > 0 }

// Done reports whether the input was well formed and is used up.
func (d *Decoder) Done() bool { return !d.bad && len(d.rest) == 0 }

// Bytes takes n bytes, which share memory with the input.
func (d *Decoder) Bytes(n int) []byte {
	if n > len(d.rest) {
		d.Fail()
		return make([]byte, n)
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

// ID takes an id.
func (d *Decoder) ID() ID { return ID(d.Bytes(len(ID{}))) }

// Fixed takes a little-endian 64-bit number.
func (d *Decoder) Fixed() uint64 { return binary.LittleEndian.Uint64(d.Bytes(8)) }

// Number takes an unsigned varint, in its shortest form, of at most limit.
func (d *Decoder) Number(limit int64) int64 {
	v, n := binary.Uvarint(d.rest)
	if n <= 0 || v > uint64(limit) || n > 1 && d.rest[n-1] == 0 {
		d.Fail()
		return 0
	}
	d.rest = d.rest[n:]
	return int64(v)
}

// Size takes a count of bytes or files. Its limit leaves room to add up a page
// of them.
func (d *Decoder) Size() int64 { return d.Number(math.MaxInt64 >> 10) }

// Text takes a length of at most limit, and that many bytes.
func (d *Decoder) Text(limit int) []byte { return d.Bytes(int(d.Number(int64(limit)))) }

// AppendNumber appends what Number and Size take.
func AppendNumber(b []byte, n int64) []byte { return binary.AppendUvarint(b, uint64(n)) }

// AppendText appends what Text takes.
func AppendText(b []byte, s string) []byte { return append(AppendNumber(b, int64(len(s))), s...) }
