package spill

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// An item is a record in a writer: its first 8 bytes, and where it lies with its length.
type item struct {
	prefix     uint64
	start, end uint32
}

const itemSize = 16

func prefixOf(record []byte) uint64 {
	if len(record) >= 8 {
		return binary.BigEndian.Uint64(record)
	}
	var padded [8]byte
	copy(padded[:], record)
	return binary.BigEndian.Uint64(padded[:])
}

func (w *Writer) record(it item) []byte {
	_, n := binary.Uvarint(w.data[it.start:])
	return w.data[it.start+uint32(n) : it.end]
}

func (w *Writer) compare(a, b item) int { return bytes.Compare(w.record(a), w.record(b)) }

// sortDeeper sorts items that have one prefix by their next, and puts that one back.
func (w *Writer) sortDeeper(items, spare []item, depth int) {
	const deepest = 64
	if depth >= deepest {
		slices.SortFunc(items, w.compare)
		return
	}
	prefix := items[0].prefix
	for i, it := range items {
		record := w.record(it)
		items[i].prefix = prefixOf(record[min(depth, len(record)):])
	}
	w.sort(items, spare, depth)
	for i := range items {
		items[i].prefix = prefix
	}
}

// sort is a radix sort on the prefixes, from the first bit in which they differ. They
// are the records' bytes from depth on, and all before those are equal.
func (w *Writer) sort(items, spare []item, depth int) {
	if len(items) <= 16 {
		for i := 1; i < len(items); i++ {
			it, j := items[i], i
			for ; j > 0 && (it.prefix < items[j-1].prefix || it.prefix == items[j-1].prefix && w.compare(it, items[j-1]) < 0); j-- {
				items[j] = items[j-1]
			}
			items[j] = it
		}
		return
	}
	var differ uint64
	for _, it := range items {
		differ |= it.prefix ^ items[0].prefix
	}
	if differ == 0 {
		w.sortDeeper(items, spare, depth+8)
		return
	}
	const width = 9
	var next [1 << width]uint32
	shift := max(0, bits.Len64(differ)-width)
	for _, it := range items {
		next[it.prefix>>shift%(1<<width)]++
	}
	var start uint32
	for digit, count := range next {
		next[digit], start = start, start+count
	}
	for _, it := range items {
		digit := it.prefix >> shift % (1 << width)
		spare[next[digit]] = it
		next[digit]++
	}
	copy(items, spare)
	start = 0
	for _, end := range next {
		if end-start > 1 {
			w.sort(items[start:end], spare[start:end], depth)
		}
		start = end
	}
}
