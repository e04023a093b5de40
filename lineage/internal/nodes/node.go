// Package nodes lays out assets, jobs and runs in an index, for few look-ups a hop.
//
// Assets and jobs are numbered, and stored eight to a key. A job holds its folded
// edges, and an asset only the numbers of the jobs that ever used it. Start at
// [Table] to read and at [Editor] to write.
package nodes

import (
	"encoding/binary"
	"iter"

	"lineal/lineage/internal/wire"
)

// Each key is a letter and the parts named beside it.
const (
	keyCount = "%" // → the last number given
	keyBlock = "B" // number / blockSize → a block of that many records, a large one being empty
	keyLarge = "L" // number → a large record
	keyPage  = "P" // number of an asset, side, page → jobs
	keyName  = "N" // class, name, 0, namespace → number
	keyRun   = "R" // number of a job, id of a run → the run
	keyRunID = "U" // id of a run, number of its job

	blockSize = 8
	largeSize = 1024
	// pageSize is the length at which an asset's list of jobs moves to a page, so
	// that a hub costs no more to change than any other asset.
	pageSize = 192
)

// A Number stands for an asset or a job in one index. None has 0.
type Number uint32

// Key returns the number as a part of a key.
func (n Number) Key() string {
	return string([]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)})
}

// NumberAt reads the number that a key begins with.
func NumberAt(key []byte) Number { return Number(binary.BigEndian.Uint32(key)) }

// A Class is a set of names.
type Class byte

// The classes.
const (
	Asset Class = 'a'
	Job   Class = 'j'
	// A Direct job has the name of an asset, and stands for what leads to it with no
	// job between.
	Direct Class = 'd'
)

// Flags are set once and stay, but for Changed.
type Flags byte

// The flags.
const (
	// Stated assets were an input or an output, and not only named in a facet.
	Stated Flags = 1 << iota
	// Joined assets have, or had, other names.
	Joined
	// Former assets were renamed.
	Former
	// Faceted nodes have facets.
	Faceted
	// Reported jobs have facts from outside.
	Reported
	// Changed jobs have past edges.
	Changed
	// Streamed jobs have had a run that said it was running.
	Streamed
	// Irregular jobs have runs in several environments, or that took something back.
	Irregular
)

// A Side is where data comes from, or where it goes.
type Side int

// The two sides.
const (
	In Side = iota
	Out
)

// Other returns the opposite side.
func (s Side) Other() Side { return 1 - s }

// A Record is an asset or a job. Its bytes are valid while the transaction is.
type Record struct {
	Number          Number
	Class           Class
	Flags           Flags
	Namespace, Name []byte
	// Kind is that of an asset, if one was stated. kindAt is when.
	Kind   []byte
	kindAt int64
	// Span is set for a job.
	Span
	// sides has a job's edges, or the jobs of an asset that are on no page yet.
	sides [2][]byte
	pages [2]uint32
}

// A Span sums up the runs of a job. Times are Unix nanoseconds.
type Span struct {
	First, Last int64
	Runs        int
	// Env is that of every run, unless the job is Irregular.
	Env []byte
	// baseline is when the last run that settled each side ended.
	baseline [2]int64
}

// An Edge is every use of one asset, on one side, by one job.
type Edge struct {
	Asset    Number
	Evidence byte
	// Past is set if the job no longer has it.
	Past        bool
	First, Last int64
	// Count leaves out declarations.
	Count int
}

func (r *Record) decode(n Number, data []byte) {
	in := wire.Reader{Rest: data[2:]}
	r.Number, r.Class, r.Flags = n, Class(data[0]), Flags(data[1])
	r.Namespace, r.Name, r.sides[In], r.sides[Out] = in.Bytes(), in.Bytes(), in.Bytes(), in.Bytes()
	if r.Class == Asset {
		r.Kind, r.kindAt, r.pages, r.Span = in.Bytes(), in.Int(), [2]uint32{uint32(in.Uint()), uint32(in.Uint())}, Span{}
		return
	}
	r.Kind, r.kindAt, r.pages, r.Last = nil, 0, [2]uint32{}, in.Int()
	r.First, r.Runs, r.Env = r.Last-in.Int(), int(in.Uint()), in.Bytes()
	r.baseline[In], r.baseline[Out] = r.Last-in.Int(), r.Last-in.Int()
}

func (r *Record) encode(out *wire.Writer) {
	out.Raw([]byte{byte(r.Class), byte(r.Flags)})
	for _, part := range [][]byte{r.Namespace, r.Name, r.sides[In], r.sides[Out]} {
		out.Bytes(part)
	}
	if r.Class == Asset {
		out.Bytes(r.Kind)
		out.Int(r.kindAt)
		out.Uint(uint64(r.pages[In]))
		out.Uint(uint64(r.pages[Out]))
		return
	}
	out.Int(r.Last)
	out.Int(r.Last - r.First)
	out.Len(r.Runs)
	out.Bytes(r.Env)
	out.Int(r.Last - r.baseline[In])
	out.Int(r.Last - r.baseline[Out])
}

// Edges yields a job's edges on one side, by the numbers of their assets.
func (r *Record) Edges(side Side) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		e := Edge{Asset: r.Number}
		for in := (wire.Reader{Rest: r.sides[side]}); len(in.Rest) > 0; {
			if r.next(&in, &e); !yield(e) {
				return
			}
		}
	}
}

func (r *Record) next(in *wire.Reader, e *Edge) {
	e.Asset += Number(in.Int())
	marks := in.Uint()
	if e.Evidence, e.Count, e.First, e.Last, e.Past = byte(marks>>1&3), int(marks>>3), r.First, r.Last, false; marks&1 != 0 {
		e.First += in.Int()
		age := in.Uint()
		e.Last, e.Past = r.Last-int64(age>>1), age&1 != 0
	}
}

// Edge returns a job's edge with one asset, if it has one.
func (r *Record) Edge(side Side, asset Number) (Edge, bool) {
	e := Edge{Asset: r.Number}
	for in := (wire.Reader{Rest: r.sides[side]}); len(in.Rest) > 0; {
		if r.next(&in, &e); e.Asset >= asset {
			return e, e.Asset == asset
		}
	}
	return Edge{}, false
}

// setEdges stores times only for an edge that is not as old and as new as its job.
func (r *Record) setEdges(side Side, edges []Edge) {
	out, before := make(wire.Writer, 0, 4*len(edges)), r.Number
	for _, e := range edges {
		out.Int(int64(e.Asset) - int64(before))
		before = e.Asset
		if marks := uint64(e.Count)<<3 | uint64(e.Evidence)<<1; e.First == r.First && e.Last == r.Last && !e.Past {
			out.Uint(marks)
		} else {
			out.Uint(marks | 1)
			out.Int(e.First - r.First)
			out.Uint(uint64(r.Last-e.Last)<<1 | bit(e.Past))
		}
	}
	r.sides[side] = out
}
