package nodes

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"

	"lineal/lineage/internal/slots"
	"lineal/lineage/internal/wire"
	"lineal/objstore/journal"
)

// A Table reads the nodes of one transaction.
type Table struct {
	tx     *journal.Tx
	series *journal.Series
	blocks slots.Map[block]
	// recent spares a node that is asked several questions from being decoded again.
	recent [2 * blockSize]Record
}

// cachedBlocks bounds the memory of a walk over the whole graph.
const cachedBlocks = 1 << 14

// Open returns the table of a transaction.
func Open(tx *journal.Tx) *Table { return &Table{tx: tx, series: tx.Series(keyBlock[0])} }

// Count returns the highest number in use.
func (t *Table) Count() Number {
	if last := t.tx.Get(keyCount); last != nil {
		return NumberAt(last)
	}
	return 0
}

func nameKey(class Class, namespace, name string) string {
	return keyName + string(rune(class)) + name + "\x00" + namespace
}

// Find returns the number of a name, or 0.
func (t *Table) Find(class Class, namespace, name string) Number {
	if n := t.tx.Get(nameKey(class, namespace, name)); n != nil {
		return NumberAt(n)
	}
	return 0
}

// Named returns the nodes of a name in every namespace.
func (t *Table) Named(class Class, name string) (all []Number) {
	for _, n := range t.tx.Scan(nameKey(class, "", name)) {
		all = append(all, NumberAt(n))
	}
	return all
}

// Names calls visit with each node of a class, by name, until it returns false.
func (t *Table) Names(class Class, visit func(n Number, namespace, name []byte) bool) {
	for key, n := range t.tx.Scan(keyName + string(rune(class))) {
		if at := bytes.IndexByte(key, 0); !visit(NumberAt(n), key[at+1:], key[:at]) {
			return
		}
	}
}

// A block has where each of its records begins and where the last ends, in two bytes
// each, and then the records.
type block []byte

const blockHeaderSize = 2 * (blockSize + 1)

func (b block) record(n Number) []byte {
	bounds := binary.LittleEndian.Uint32(b[2*(n%blockSize):])
	return b[uint16(bounds) : bounds>>16]
}

func (t *Table) block(n Number) block {
	b, ok := t.blocks.Get(uint32(n / blockSize))
	if !ok {
		if t.blocks.Len() == cachedBlocks {
			t.blocks.Clear()
		}
		b = t.series.Get(uint32(n / blockSize))
		t.blocks.Set(uint32(n/blockSize), b)
	}
	return b
}

// Peek returns a node that is valid only until the table is next used.
func (t *Table) Peek(n Number) (r *Record) {
	if r = &t.recent[n%(2*blockSize)]; r.Number != n {
		t.load(n)
	}
	return
}

func (t *Table) load(n Number) {
	data := t.block(n).record(n)
	if len(data) == 0 {
		data = t.tx.Get(keyLarge + n.Key())
	}
	t.recent[n%(2*blockSize)].decode(n, data)
}

// Warm makes it quicker to read each of the jobs that use an asset on one side. It does
// nothing for a job.
func (t *Table) Warm(asset Number, side Side) {
	r := t.Peek(asset)
	if r.Class != Asset {
		return
	}
	blocks := make([]uint32, 0, journal.WarmCount)
	for in := (wire.Reader{Rest: r.sides[side]}); len(in.Rest) > 0 && len(blocks) < cap(blocks); {
		blocks = append(blocks, uint32((asset+Number(in.Int()))/blockSize))
	}
	if len(blocks) > 1 {
		t.series.Warm(blocks)
	}
}

// Read returns a node.
func (t *Table) Read(n Number) Record { return *t.Peek(n) }

func pageKey(asset Number, side Side, page uint32) string {
	return keyPage + asset.Key() + string(rune(side)) + Number(page).Key()
}

// Jobs yields each job that ever wrote an asset, for In, or read it, for Out. Those
// that the index met last come first.
func (t *Table) Jobs(asset Number, side Side) iter.Seq[Number] {
	return func(yield func(Number) bool) {
		var room [24]Number
		r := t.Peek(asset)
		for list, page := r.sides[side], r.pages[side]; ; page-- {
			jobs := room[:0]
			for in := (wire.Reader{Rest: list}); len(in.Rest) > 0; {
				jobs = append(jobs, asset+Number(in.Int()))
			}
			for _, job := range slices.Backward(jobs) {
				if !yield(job) {
					return
				}
			}
			if page == 0 {
				return
			}
			list = t.tx.Get(pageKey(asset, side, page-1))
		}
	}
}

// Runs returns the runs and declarations of a job, by id.
func (t *Table) Runs(job Number) (runs []*Run) {
	for id, data := range t.tx.Scan(keyRun + job.Key()) {
		runs = append(runs, decodeRun(job, RunID(id), data))
	}
	return runs
}

// Run returns one run, or nil.
func (t *Table) Run(job Number, id RunID) *Run {
	if data := t.tx.Get(runKey(job, id)); data != nil {
		return decodeRun(job, id, data)
	}
	return nil
}

// RunsAt yields the id and job of each run whose id begins with prefix, by id.
func (t *Table) RunsAt(prefix []byte) iter.Seq2[RunID, Number] {
	return func(yield func(RunID, Number) bool) {
		for rest := range t.tx.Scan(keyRunID + string(prefix)) {
			key := slices.Concat(prefix, rest)
			if !yield(RunID(key), NumberAt(key[len(RunID{}):])) {
				return
			}
		}
	}
}
