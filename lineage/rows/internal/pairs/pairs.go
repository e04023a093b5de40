// Package pairs stores a set of pairs of numbers in a few bytes each, so that those with
// one first number can be read alone. Start at [Writer] and [Open].
package pairs

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/bits"
)

// Max is the greatest number in a pair.
const Max = 1<<40 - 1

const (
	blockPairs = 4096
	entrySize  = 16
	// widest bounds the bits of a number as it is coded.
	widest = 42
)

// A pair is coded as the step from the first number before it, and then as a gap from the
// second before it if that step is 0, and otherwise as a jump from the last group's start.
const (
	step = iota
	gap
	jump
	streams
)

type pair struct{ a, b uint64 }

// A Writer writes pairs that come in order. It passes over repeats.
type Writer struct {
	// To is where the file goes.
	To io.Writer
	// Count is the number of distinct pairs so far.
	Count int64

	last      pair
	block     []pair
	directory []byte
	offset    uint64
	out       bitWriter
}

// Add adds a pair.
func (w *Writer) Add(a, b uint64) error {
	switch p := (pair{a, b}); {
	case w.Count > 0 && p == w.last:
		return nil
	case a > Max || b > Max || a < w.last.a || a == w.last.a && b < w.last.b:
		return errors.New("a pair of row numbers is out of order, or above 2^40")
	default:
		w.last, w.block = p, append(w.block, p)
	}
	if w.Count++; len(w.block) < blockPairs {
		return nil
	}
	return w.flush()
}

// Close ends the file.
func (w *Writer) Close() error {
	if err := w.flush(); err != nil {
		return err
	}
	_, err := w.To.Write(binary.LittleEndian.AppendUint64(w.directory, uint64(len(w.directory)/entrySize)))
	return err
}

func (w *Writer) code(put func(stream int, v uint64)) {
	last, start := w.block[0], uint64(0)
	for i, p := range w.block {
		if put(step, p.a-last.a); i > 0 && p.a == last.a {
			put(gap, p.b-last.b-1)
		} else {
			d := int64(p.b - start)
			put(jump, uint64(d<<1^d>>63))
			start = p.b
		}
		last = p
	}
}

func (w *Writer) flush() error {
	if len(w.block) == 0 {
		return nil
	}
	var lengths [streams][widest + 1]int
	w.code(func(stream int, v uint64) { lengths[stream][bits.Len64(v)]++ })
	var orders [streams]byte
	for i := range orders {
		orders[i] = bestOrder(lengths[i][:])
	}
	w.out = bitWriter{data: append(binary.LittleEndian.AppendUint16(w.out.data[:0], uint16(len(w.block))), orders[:]...)}
	w.code(func(stream int, v uint64) { w.out.number(v, uint(orders[stream])) })
	w.out.put(0, 7)
	w.directory = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(w.directory, w.block[0].a), w.offset)
	w.block, w.offset = w.block[:0], w.offset+uint64(len(w.out.data))
	_, err := w.To.Write(w.out.data)
	return err
}

// bestOrder returns the order of the Exp-Golomb code that is shortest for numbers with
// these lengths in bits.
func bestOrder(lengths []int) (best byte) {
	least := math.Inf(1)
	for order := range widest {
		cost := 0.0
		for length, n := range lengths {
			if length <= order {
				cost += float64(n * (order + 1))
			} else if n > 0 {
				cost += float64(n) * (float64(2*length-1-order) + math.Ldexp(2, order+1-length))
			}
		}
		if cost < least {
			least, best = cost, byte(order)
		}
	}
	return best
}

type bitWriter struct {
	data []byte
	held uint64
	n    uint
}

func (w *bitWriter) put(v uint64, n uint) {
	w.held, w.n = w.held|v<<w.n, w.n+n
	w.data = binary.LittleEndian.AppendUint64(w.data, w.held)[:len(w.data)+int(w.n/8)]
	w.held, w.n = w.held>>(w.n&^7), w.n%8
}

func (w *bitWriter) number(v uint64, order uint) {
	v += 1 << order
	n := uint(bits.Len64(v)) - 1
	w.put(1<<(n-order), n-order+1)
	w.put(v&^(1<<n), n)
}
