package nodes

import (
	"encoding/binary"
	"math"
	"slices"

	"lineal/lineage/internal/slots"
	"lineal/lineage/internal/wire"
	"lineal/objstore/journal"
)

// An Editor changes the nodes of one transaction. Nothing is stored before Flush.
type Editor struct {
	table *Table
	// stored is the count of nodes when it began.
	stored, count Number
	nodes         slots.Map[*edited]
	// changed has the numbers in nodes.
	changed []Number
	runs    map[runAt]*editedRun
	// order has the runs as they were met.
	order []*editedRun
}

type edited struct {
	Record
	// fold is set for a job once a run of it has changed.
	fold *Fold
}

type runAt struct {
	job Number
	id  RunID
}

type editedRun struct {
	*Run
	// counted is the run as its job's edges already count it, or nil.
	counted *Run
}

// Edit returns the editor of a transaction.
func Edit(tx *journal.Tx) *Editor {
	t := Open(tx)
	return &Editor{table: t, stored: t.Count(), count: t.Count(), runs: map[runAt]*editedRun{}}
}

// Number returns the number of a name, giving it one if need be.
func (e *Editor) Number(class Class, namespace, name string) Number {
	key := nameKey(class, namespace, name)
	if n := e.table.tx.Get(key); n != nil {
		return NumberAt(n)
	}
	e.count++
	e.change(Record{Number: e.count, Class: class, Namespace: []byte(namespace), Name: []byte(name)})
	e.table.tx.Put(key, []byte(e.count.Key()))
	return e.count
}

func (e *Editor) node(n Number) *edited {
	if node, ok := e.nodes.Get(uint32(n)); ok {
		return node
	}
	return e.change(e.table.Read(n))
}

func (e *Editor) change(r Record) *edited {
	node := &edited{Record: r}
	e.nodes.Set(uint32(r.Number), node)
	e.changed = append(e.changed, r.Number)
	return node
}

// Mark sets flags of a node.
func (e *Editor) Mark(n Number, flags Flags) {
	if node, ok := e.nodes.Get(uint32(n)); ok {
		node.Flags |= flags
	} else if e.table.Peek(n).Flags&flags != flags {
		e.node(n).Flags |= flags
	}
}

// SetKind gives an asset a kind, unless a later fact gave it another.
func (e *Editor) SetKind(n Number, kind string, at int64) {
	if node := e.node(n); at > node.kindAt || at == node.kindAt && kind > string(node.Kind) {
		node.Kind, node.kindAt = []byte(kind), at
	}
}

// Run returns a run to change, which has been heard of at the given time.
func (e *Editor) Run(job Number, id RunID, at int64) *Run {
	r := e.runs[runAt{job, id}]
	if r == nil {
		if r = (&editedRun{}); job <= e.stored {
			r.Run, r.counted = e.table.Run(job, id), e.table.Run(job, id)
		}
		if r.Run == nil {
			r.Run = &Run{Job: job, ID: id, First: math.MaxInt64}
		}
		e.runs[runAt{job, id}] = r
		e.order = append(e.order, r)
	}
	if r.First, r.Heard = min(r.First, at), max(r.Heard, at); r.End == 0 {
		r.Last = r.Heard
	}
	return r.Run
}

// fold takes a changed run into its job, and the job into the lists of its assets.
func (e *Editor) fold(r *editedRun) {
	job := e.node(r.Job)
	if job.fold == nil {
		job.fold = &Fold{}
		for _, side := range []Side{In, Out} {
			job.fold[side] = slices.AppendSeq(make([]Edge, 0, len(r.Uses[side])), job.Edges(side))
		}
	}
	job.takeIn(r)
	if r.counted == nil && !r.Declared && job.Class == Job {
		job.Runs++
		e.table.tx.Put(keyRunID+string(r.ID[:])+r.Job.Key(), nil)
	}
	for _, side := range []Side{In, Out} {
		for i := range r.Uses[side] {
			u := &r.Uses[side][i]
			if job.fold.add(side, r.Run, u, r.counted == nil || r.counted.Use(side, u.Asset) == nil) {
				e.list(e.node(u.Asset), side.Other(), r.Job)
			}
		}
	}
	e.table.tx.Put(runKey(r.Job, r.ID), r.encode())
}

func (e *Editor) list(asset *edited, side Side, job Number) {
	list := wire.Writer(asset.sides[side]) // one that was read has no room, so it is copied
	if list.Int(int64(job) - int64(asset.Number)); len(list) >= pageSize {
		e.table.tx.Put(pageKey(asset.Number, side, asset.pages[side]), list)
		list, asset.pages[side] = nil, asset.pages[side]+1
	}
	asset.sides[side] = list
}

// Flush hands the changes to the transaction.
func (e *Editor) Flush() {
	for _, r := range e.order {
		e.fold(r)
	}
	slices.Sort(e.changed)
	var room, record wire.Writer
	for i, n := range e.changed {
		if i == 0 || n/blockSize != e.changed[i-1]/blockSize {
			room = e.encodeBlock(n/blockSize*blockSize, room[:0], &record)
			e.table.tx.Put(keyBlock+(n/blockSize).Key(), slices.Clone(room))
		}
	}
	if e.count != e.stored {
		e.table.tx.Put(keyCount, []byte(e.count.Key()))
	}
}

// encodeBlock fills an empty b with the block that begins at a number.
func (e *Editor) encodeBlock(first Number, b []byte, room *wire.Writer) []byte {
	b = append(b, make([]byte, blockHeaderSize)...)
	binary.LittleEndian.PutUint16(b, blockHeaderSize)
	for n := first; n < first+blockSize; n++ {
		if node, ok := e.nodes.Get(uint32(n)); ok {
			b = append(b, e.encode(node, room)...)
		} else if n > 0 && n <= e.stored {
			b = append(b, e.table.block(n).record(n)...)
		}
		binary.LittleEndian.PutUint16(b[2*(n-first+1):], uint16(len(b)))
	}
	return b
}

// encode returns what a node's block holds of it.
func (e *Editor) encode(node *edited, room *wire.Writer) []byte {
	if node.fold != nil {
		node.settle(node.fold)
	}
	*room = (*room)[:0]
	if node.encode(room); len(*room) <= largeSize {
		return *room
	}
	e.table.tx.Put(keyLarge+node.Number.Key(), slices.Clone(*room))
	return nil
}
