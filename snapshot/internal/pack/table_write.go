package pack

import (
	"bufio"
	"container/heap"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"iter"
	"slices"

	"lineal/snapshot/internal/blob"
)

// A table is blocks of entries in key order, each with a checksum; then the
// packs that they name; then the two counts, a checksum of packs and counts,
// and tableMagic. Every size is fixed, so any block can be read by itself.
const (
	tableMagic       = "LNLINDX1"
	entrySize        = blob.KeySize + 3 + 3*4
	blockEntries     = 78
	blockSize        = blockEntries*entrySize + 4
	packItemSize     = len(Name{}) + 4
	tableTrailerSize = 8 + 4 + 4 + len(tableMagic)
	maxPacks         = 1 << 22
)

// blockSum is seeded with the block's number, to catch a misplaced block.
func blockSum(n int64, entries []byte) uint32 {
	return crc32.Update(uint32(n), crc32.IEEETable, entries)
}

// WriteTable writes the index of packs. Entries come in key order; those in
// any other pack are left out.
func WriteTable(w io.Writer, packs []Info, entries iter.Seq2[Entry, error]) error {
	if len(packs) > maxPacks {
		return errors.New("too many packs for one index table")
	}
	out := bufio.NewWriterSize(w, 16*blockSize)
	numbers := make(map[Name]uint32, len(packs))
	var tail []byte
	for i, p := range packs {
		numbers[p.Name] = uint32(i)
		tail = binary.LittleEndian.AppendUint32(append(tail, p.Name[:]...), uint32(p.Size))
	}
	var count int64
	var block []byte
	endBlock := func() {
		if len(block) > 0 {
			// A bufio.Writer keeps its error for Flush.
			_, _ = out.Write(binary.LittleEndian.AppendUint32(block, blockSum((count-1)/blockEntries, block)))
			block = block[:0]
		}
	}
	for e, err := range entries {
		if err != nil {
			return err
		}
		n, ok := numbers[e.Pack]
		if !ok {
			continue
		}
		block = append(e.Key.Append(block), byte(n), byte(n>>8), byte(n>>16))
		for _, v := range [...]uint32{e.Offset, e.Stored, e.Size} {
			block = binary.LittleEndian.AppendUint32(block, v)
		}
		if count++; count%blockEntries == 0 {
			endBlock()
		}
	}
	endBlock()
	tail = binary.LittleEndian.AppendUint64(tail, uint64(count))
	tail = binary.LittleEndian.AppendUint32(tail, uint32(len(packs)))
	tail = binary.LittleEndian.AppendUint32(tail, crc32.ChecksumIEEE(tail))
	_, _ = out.Write(append(tail, tableMagic...))
	return out.Flush()
}

// Sorted sorts entries in place and yields them.
func Sorted(entries []Entry) iter.Seq2[Entry, error] {
	slices.SortFunc(entries, func(a, b Entry) int { return a.Key.Compare(b.Key) })
	return func(yield func(Entry, error) bool) {
		for _, e := range entries {
			if !yield(e, nil) {
				return
			}
		}
	}
}

// Merge yields the entries of several sorted sequences in key order.
func Merge(sorted ...iter.Seq2[Entry, error]) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var heads mergeHeap
		for _, seq := range sorted {
			next, stop := iter.Pull2(seq)
			defer stop()
			e, err, ok := next()
			if err != nil {
				yield(e, err)
				return
			}
			if ok {
				heads = append(heads, mergeHead{e, next})
			}
		}
		heap.Init(&heads)
		for len(heads) > 0 && yield(heads[0].entry, nil) {
			e, err, ok := heads[0].next()
			switch {
			case err != nil:
				yield(e, err)
				return
			case ok:
				heads[0].entry = e
				heap.Fix(&heads, 0)
			default:
				heap.Pop(&heads)
			}
		}
	}
}

type mergeHead struct {
	entry Entry
	next  func() (Entry, error, bool)
}

type mergeHeap []mergeHead

func (h mergeHeap) Len() int           { return len(h) }
func (h mergeHeap) Less(i, j int) bool { return h[i].entry.Key.Compare(h[j].entry.Key) < 0 }
func (h mergeHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *mergeHeap) Push(x any)        { *h = append(*h, x.(mergeHead)) }
func (h *mergeHeap) Pop() any          { *h = (*h)[:len(*h)-1]; return nil }
