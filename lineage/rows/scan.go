package rows

import (
	"encoding/binary"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"lineal/lineage/rows/internal/ids"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// A record of joined or paired is an id, a role, a scope, a number, and maybe more. The id
// has a hash before it, which spreads the records over the shards, and its length.
const (
	// A holder is a row that has the id. Those sort first.
	holder byte = iota
	// A claim gives the id as a parent. The number of its range, if any, follows.
	claim
)

// numberSize is that of a number in a sorter, big-endian.
const numberSize = 5

type records = iter.Seq2[[]byte, error]

func appendNumber(to []byte, n uint64) []byte {
	return binary.BigEndian.AppendUint32(append(to, byte(n>>32)), uint32(n))
}

func numberAt(b []byte) uint64 { return uint64(b[0])<<32 | uint64(binary.BigEndian.Uint32(b[1:])) }

func appendEntry(to, id []byte, role byte, in ids.Scope, n uint64) []byte {
	to = binary.AppendUvarint(binary.BigEndian.AppendUint32(to, uint32(xxh3.Hash(id))), uint64(len(id)))
	return appendNumber(append(append(to, id...), role, byte(in)), n)
}

func splitEntry(entry []byte) (id []byte, role byte, in ids.Scope, n uint64, more []byte) {
	size, width := binary.Uvarint(entry[4:])
	id, more = entry[4+width:][:size], entry[4+width+int(size):]
	return id, more[0], ids.Scope(more[1]), numberAt(more[2:]), more[2+numberSize:]
}

// A worker is one goroutine's share of a recording.
type worker struct {
	r                                                 *recording
	joined, paired, ranges, hashes, parents, children *table.SortWriter
	parser                                            ids.Parser
	hash                                              func([]byte) uint64
	// row is the child whose parents are being read.
	row         uint64
	entry, text []byte
	// No two in use by different cores share a cache line.
	_ [64]byte
}

func (r *recording) newWorker() *worker {
	w := &worker{
		r: r, hash: hasher(r.Secret), joined: r.joined.Writer(), paired: r.paired.Writer(), ranges: r.ranges.Writer(),
		hashes: r.hashes.Writer(), parents: r.parents.Writer(), children: r.children.Writer(),
		entry: make([]byte, 0, 256), text: make([]byte, 0, 256),
	}
	w.parser = ids.Parser{Names: r.names, Range: w.claimRange, ID: func(in ids.Scope, id []byte) error { return w.put(w.joined, id, claim, in, w.row, nil) }}
	return w
}

func (w *worker) put(to *table.SortWriter, id []byte, role byte, in ids.Scope, n uint64, more []byte) error {
	w.entry = append(appendEntry(w.entry[:0], snapshot.PlainKey(id), role, in, n), more...)
	return to.Add(w.entry)
}

func (w *worker) claimRange(in ids.Scope, span ids.Range) error {
	serial := appendNumber(nil, w.r.lastRange.Add(1))
	err := w.ranges.Add(append(appendNumber(appendNumber(slices.Clone(serial), w.row), span.Last-span.First+1), span.String()...))
	var id []byte
	for i := uint64(0); i <= span.Last-span.First && err == nil; i++ {
		id = span.Append(id[:0], span.First+i)
		if err = w.put(w.joined, id, claim, in, w.row, serial); err == nil && i%(1<<16) == 0 {
			err = w.r.ctx.Err()
		}
	}
	return err
}

// scan reads each table once.
func (r *recording) scan() error {
	for range min(runtime.GOMAXPROCS(0), 4) {
		r.workers = append(r.workers, r.newWorker())
	}
	r.counts = make([]int64, len(r.inputs)+1)
	if err := r.scanChild(); err != nil {
		return err
	}
	if r.Pairs != nil {
		if err := r.readPairs(); err != nil {
			return err
		}
	}
	for i, in := range r.inputs {
		scope := ids.Scope(i)
		err := r.scanSheet(i, in.sheet, in.by, func(w *worker, n uint64, value cells) error {
			id := w.idIn(value, len(in.key), len(in.by))
			if named, bare := w.parser.Unqualified(ids.Anywhere, id); named == scope && len(r.Match) == 0 {
				id = bare
			}
			if len(id) == 0 {
				return nil
			}
			return w.put(w.joined, id, holder, scope, n, nil)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

type cells = func(column int) table.Value

// idIn returns the id in some columns, or none if one is empty.
func (w *worker) idIn(value cells, from, count int) []byte {
	if count == 1 {
		return value(from).Text
	}
	for i := range count {
		if len(value(from+i).Text) == 0 {
			return nil
		}
	}
	if len(w.r.Match) == 0 {
		w.text = appendKey(w.text[:0], ':', from, count, value)
		return w.text
	}
	w.text = appendKey(w.text[:0], 0, from, count, func(i int) table.Value { return table.Value{Text: snapshot.PlainKey(value(i).Text)} })
	return w.text
}

func (r *recording) scanChild() error {
	index, keys := len(r.inputs), len(r.child.key)
	switch {
	case r.Pairs != nil:
		return r.scanSheet(index, r.child, nil, func(w *worker, n uint64, value cells) error {
			return w.put(w.paired, r.ownID(w.idIn(value, 0, keys)), holder, 0, n, nil)
		})
	case len(r.Match) > 0:
		return r.scanSheet(index, r.child, r.Match, func(w *worker, n uint64, value cells) error {
			if id := w.idIn(value, keys, len(r.Match)); len(id) > 0 {
				return w.put(w.joined, id, claim, ids.Anywhere, n, nil)
			}
			return nil
		})
	}
	if columns, err := r.child.Select(r.Parents); err != nil {
		return err
	} else if len(columns) > 1 {
		return fmt.Errorf("the parents must be in one column, not in %s; record each with its own --from", r.Parents)
	}
	return r.scanSheet(index, r.child, []string{r.Parents}, func(w *worker, n uint64, value cells) error {
		w.row = n
		if err := w.parser.Cell(ids.Anywhere, value(keys).Text); err != nil {
			return fmt.Errorf("%s, row %d: %w", r.child.target, n, err)
		}
		return nil
	})
}

// scanSheet hashes each row's key, and shows visit the key's columns and then some more.
func (r *recording) scanSheet(index int, h *sheet, more []string, visit func(w *worker, n uint64, value cells) error) error {
	columns, err := h.Select(slices.Concat(h.key, more)...)
	if err != nil {
		return err
	}
	// A column of Parquet that is asked for twice would be decoded twice.
	var distinct []int
	for i, column := range columns {
		if !slices.Contains(distinct, column) {
			distinct = append(distinct, column)
		}
		columns[i] = slices.Index(distinct, column)
	}
	var count atomic.Int64
	err = h.Scan(r.ctx, distinct, func(b *table.Batch) error {
		w, row := r.workers[b.Worker], 0
		value := func(i int) table.Value { return b.Value(row, columns[i]) }
		for count.Add(int64(b.Len)); row < b.Len; row++ {
			n := h.erased.original(b.First + int64(row))
			w.text = appendHashed(w.text[:0], r.Secret, len(h.key), value)
			w.entry = appendNumber(appendNumber(append(w.entry[:0], byte(index)), w.hash(w.text)>>24), (n-1)/blockRows)
			if err := w.hashes.Add(w.entry); err != nil {
				return err
			}
			if err := visit(w, n, value); err != nil {
				return err
			}
		}
		return nil
	})
	r.counts[index] = count.Load()
	return err
}
