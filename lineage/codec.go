package lineage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/zeebo/blake3"

	"lineal/lineage/internal/wire"
)

// A file of facts has each text and each name once, and then the facts, which refer
// to them. docs/format.md gives the bytes.
const (
	factsMagic = "lineal facts 1\n"

	maxFactsFile = 128 << 20
	// A file ends once it has batchFacts facts, or batchBytes of them and their bodies.
	batchFacts = 1 << 14
	batchBytes = 16 << 20
	// maxFileUses is above what a file of that size can have.
	maxFileUses = 1 << 22
)

// The bits of a fact's marks, above its state and evidence.
const (
	hasJob = 1 << (5 + iota)
	hasRun
	hasUnread
)

type encoder struct {
	textNumbers         map[string]int
	nameNumbers         map[Name]int
	texts, names, facts wire.Writer
	// time and name are the last that were written.
	time int64
	name int
}

func encodeFacts(facts []*Fact) []byte {
	e := &encoder{textNumbers: map[string]int{"": 0}, nameNumbers: make(map[Name]int, 3*len(facts))}
	for _, f := range facts {
		e.fact(f)
	}
	out := wire.Writer(factsMagic)
	out.Len(len(e.textNumbers) - 1)
	out.Raw(e.texts)
	out.Len(len(e.nameNumbers))
	out.Raw(e.names)
	out.Len(len(facts))
	return append(out, e.facts...)
}

func (e *encoder) text(text string) int {
	n, ok := e.textNumbers[text]
	if !ok {
		n, e.textNumbers[text] = len(e.textNumbers), len(e.textNumbers)
		e.texts.Text(text)
	}
	return n
}

// refer writes 0 for the next name of the table, and otherwise how far the name is from
// the last such, with a low bit for whether facets follow.
func (e *encoder) refer(name Name, facets *Facets) {
	step := int64(0)
	if n, ok := e.nameNumbers[name]; ok {
		if step, e.name = int64(n-e.name), n; step >= 0 {
			step++
		}
	} else {
		n = len(e.nameNumbers)
		e.nameNumbers[name] = n
		e.names.Len(e.text(name.Namespace))
		e.names.Text(name.Name)
	}
	if facets == nil {
		e.facts.Int(step << 1)
		return
	}
	e.facts.Int(step<<1 | 1)
	e.facts.Len(e.text(string(facets.stored())))
}

func (e *encoder) fact(f *Fact) {
	marks := uint64(f.State) | uint64(f.Evidence.rank())<<3
	for bit, set := range []bool{f.Job != Name{}, f.Run != RunID{}, f.Unread != [12]byte{}} {
		if set {
			marks |= hasJob << bit
		}
	}
	e.facts.Uint(marks)
	e.facts.Len(e.text(f.Producer))
	e.facts.Len(e.text(f.Env))
	e.facts.Int(f.Time.UnixNano() - e.time)
	if e.time = f.Time.UnixNano(); marks&hasRun != 0 {
		e.facts.Len(e.text(string(f.RunFacets.stored())))
		e.facts.Raw(f.Run[:])
	}
	if marks&hasUnread != 0 {
		e.facts.Raw(f.Unread[:])
	}
	if marks&hasJob != 0 {
		e.refer(f.Job, f.JobFacets)
	}
	for _, uses := range [][]Use{f.Outputs, f.Inputs} {
		e.facts.Len(len(uses))
		for _, u := range uses {
			e.refer(u.Name, u.Facets)
		}
	}
}

type decoder struct {
	wire.Reader
	texts  []string
	facets map[uint64]*Facets
	names  []Name
	time   int64
	// name is as in encoder, and fresh the next name that has not been referred to.
	name, fresh int
	uses        int
}

var errMalformed = errors.New("it is malformed")

func decodeFacts(data []byte) ([]*Fact, error) {
	data, ok := bytes.CutPrefix(data, []byte(factsMagic))
	if !ok {
		return nil, errors.New("it is of a format that this lineal does not know")
	}
	d := &decoder{Reader: wire.Reader{Rest: data}, facets: map[uint64]*Facets{}}
	d.texts = make([]string, 1+d.count(maxFileUses))
	for i := 1; i < len(d.texts); i++ {
		d.texts[i] = d.Text()
	}
	d.names = make([]Name, d.count(maxFileUses))
	for i := range d.names {
		d.names[i] = Name{d.text(d.Uint()), d.Text()}
	}
	facts := make([]*Fact, d.count(batchFacts))
	for i := range facts {
		if facts[i] = d.fact(); d.Bad {
			return nil, errMalformed
		}
		if err := facts[i].Check(); err != nil {
			return nil, fmt.Errorf("fact %d: %w", i+1, err)
		}
	}
	if d.Bad || len(d.Rest) > 0 {
		return nil, errMalformed
	}
	return facts, nil
}

func (d *decoder) count(limit int) int {
	n := d.Len()
	if n > limit {
		d.Fail()
		return 0
	}
	return n
}

func (d *decoder) text(n uint64) string {
	if n >= uint64(len(d.texts)) {
		d.Fail()
		return ""
	}
	return d.texts[n]
}

// facetsAt returns facets whose private texts are digests.
func (d *decoder) facetsAt(n uint64) *Facets {
	if d.facets[n] == nil && n != 0 {
		f := &Facets{encoded: []byte(d.text(n))}
		if d.facets[n] = f; json.Unmarshal(f.encoded, f) != nil {
			d.Fail()
		}
	}
	return d.facets[n]
}

func (d *decoder) refer() (u Use) {
	code := d.Int()
	n := d.fresh
	switch step := int(code >> 1); {
	case step == 0:
		d.fresh++
	case step > 0:
		d.name += step - 1
		n = d.name
	default:
		d.name += step
		n = d.name
	}
	if n < 0 || n >= len(d.names) {
		d.Fail()
		return u
	}
	if u.Name = d.names[n]; code&1 != 0 {
		u.Facets = d.facetsAt(d.Uint())
	}
	return u
}

func (d *decoder) fact() *Fact {
	marks := d.Uint()
	f := &Fact{State: State(marks & 7), Evidence: evidences[marks>>3&3], Producer: d.text(d.Uint()), Env: d.text(d.Uint())}
	d.time += d.Int()
	if f.Time = time.Unix(0, d.time).UTC(); marks&hasRun != 0 {
		f.RunFacets = d.facetsAt(d.Uint())
		d.Raw(f.Run[:])
	}
	if marks&hasUnread != 0 {
		d.Raw(f.Unread[:])
	}
	if marks&hasJob != 0 {
		job := d.refer()
		f.Job, f.JobFacets = job.Name, job.Facets
	}
	for _, uses := range []*[]Use{&f.Outputs, &f.Inputs} {
		*uses = make([]Use, d.count(min(maxUses, maxFileUses-d.uses)))
		for i := range *uses {
			(*uses)[i] = d.refer()
		}
		d.uses += len(*uses)
	}
	return f
}

var keyRooms = sync.Pool{New: func() any { return new(wire.Writer) }}

// key is the same for two facts only if they say the same. It begins with the time,
// so that an index takes new facts at its end.
func (f *Fact) key() string {
	w := keyRooms.Get().(*wire.Writer)
	defer keyRooms.Put(w)
	*w = append(append(append(append((*w)[:0], f.Run[:]...), f.Unread[:]...), f.record[:]...), byte(f.State), f.Evidence.rank())
	for _, text := range []string{f.Producer, f.Env, f.Job.Namespace, f.Job.Name} {
		w.Text(text)
	}
	if f.Job != (Name{}) {
		w.Bytes(f.JobFacets.stored())
	}
	if f.Run != (RunID{}) {
		w.Bytes(f.RunFacets.stored())
	}
	for _, uses := range [][]Use{f.Inputs, f.Outputs} {
		w.Len(len(uses))
		for _, u := range uses {
			w.Text(u.Namespace)
			w.Text(u.Name.Name)
			w.Bytes(u.Facets.stored())
		}
	}
	sum := blake3.Sum256(*w)
	return instant(f.Time.UnixNano()) + string(sum[:12])
}
