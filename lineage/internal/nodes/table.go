package nodes

import (
	"bytes"
	"iter"
	"slices"

	"lineal/lineage/internal/wire"
	"lineal/objstore/journal"
)

// A Table reads the nodes of one transaction.
type Table struct {
	tx     *journal.Tx
	series *journal.Series
	blocks blockCache
	// recent spares a node that is asked several questions from being decoded again.
	recent [2 * blockSize]Record
}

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

// Neighbour returns a job on one side of an asset if that is quickly found, or else 0.
// For In it is the only one, and no direct job.
func (t *Table) Neighbour(asset Number, side Side) Number {
	r := t.Peek(asset)
	in := wire.Reader{Rest: r.sides[side]}
	if len(in.Rest) == 0 {
		return 0
	}
	job := asset + Number(in.Int())
	if side == In {
		if len(in.Rest) > 0 || r.pages[In] > 0 {
			return 0
		} else if record := t.block(job).record(job); len(record) == 0 || Class(record[0]) != Job {
			return 0
		}
	}
	return job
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
