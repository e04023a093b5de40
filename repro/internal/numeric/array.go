package numeric

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"sync"
)

var errNotArray = errors.New("it is not a NumPy array")

// floatType finds the byte order and size of an array of floats in its header.
var floatType = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\{'descr': '([<>])f([248])'`)
})

// array compares .npy files. Arrays of anything but floats must be the same bytes.
func (c *comparison) array(recorded, replayed io.Reader) error {
	header, errA := arrayHeader(recorded)
	headerB, errB := arrayHeader(replayed)
	if err := cmp.Or(errA, errB); err != nil {
		return err
	} else if header != headerB {
		return differ("the array's type and shape", header, headerB)
	}
	size, order := 1, binary.ByteOrder(binary.LittleEndian)
	if match := floatType().FindStringSubmatch(header); match != nil {
		if size = int(match[2][0] - '0'); match[1] == ">" {
			order = binary.BigEndian
		}
	}
	a, b := bufio.NewReaderSize(recorded, bufferSize), bufio.NewReaderSize(replayed, bufferSize)
	for index := int64(0); ; {
		xs, errA := a.Peek(bufferSize)
		ys, errB := b.Peek(bufferSize)
		for _, err := range []error{errA, errB} {
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
		}
		if len(xs) != len(ys) || len(xs)%size != 0 {
			return errors.New("the array's length is not what its header says")
		} else if len(xs) == 0 {
			return nil
		}
		if !bytes.Equal(xs, ys) {
			if err := c.elements(xs, ys, index, size, order); err != nil {
				return err
			}
		}
		index += int64(len(xs) / size)
		_, _ = a.Discard(len(xs)) // buffered already
		_, _ = b.Discard(len(ys))
	}
}

// elements compares a part of two arrays, whose elements are floats unless size is 1.
func (c *comparison) elements(xs, ys []byte, index int64, size int, order binary.ByteOrder) error {
	for ; len(xs) > 0; xs, ys, index = xs[size:], ys[size:], index+1 {
		if bytes.Equal(xs[:size], ys[:size]) {
			continue
		} else if size == 1 {
			return other(fmt.Sprintf("byte %d of the array differs, and it does not hold floats", index))
		}
		x, y := float(xs[:size], order), float(ys[:size], order)
		describe := func() string {
			if size < 8 {
				return fmt.Sprintf("element %d: was %v, now %v", index, float32(x), float32(y))
			}
			return fmt.Sprintf("element %d: was %v, now %v", index, x, y)
		}
		if !c.numbers(x, y, describe) {
			return other(describe())
		}
	}
	return nil
}

func arrayHeader(r io.Reader) (string, error) {
	var start [12]byte
	if _, err := io.ReadFull(r, start[:10]); err != nil || !bytes.HasPrefix(start[:], []byte("\x93NUMPY")) {
		return "", errNotArray
	}
	if version := start[6]; version > 1 { // the length has four bytes, not two
		if _, err := io.ReadFull(r, start[10:]); err != nil {
			return "", errNotArray
		}
	}
	length := int64(binary.LittleEndian.Uint32(start[8:]))
	var header strings.Builder
	if _, err := io.CopyN(&header, io.LimitReader(r, maxPiece), length); err != nil {
		return "", errNotArray
	}
	return strings.TrimSpace(header.String()), nil
}

// float decodes an IEEE 754 number of 2, 4 or 8 bytes.
func float(b []byte, order binary.ByteOrder) float64 {
	switch len(b) {
	case 8:
		return math.Float64frombits(order.Uint64(b))
	case 4:
		return float64(math.Float32frombits(order.Uint32(b)))
	}
	// Half precision is single precision with a narrower exponent and fraction.
	half := uint32(order.Uint16(b))
	bits := half&0x8000<<16 | half&0x7fff<<13
	if half&0x7c00 == 0x7c00 {
		bits |= 0x7f800000
	}
	return float64(math.Float32frombits(bits)) * 0x1p112
}
