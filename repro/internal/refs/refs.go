// Package refs reads stored versions by name for a running program, and remembers what
// each name meant, so that a replay can mean the same. Start at [New].
//
// Names are taken from the top of the workspace. A slash may stand for the colon before
// a path, so that a folder's name, a slash and an entry always name that entry.
package refs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// A Moment is how far a program has got: its cell, and its turn in that.
type Moment [2]int

// After reports whether m is the later.
func (m Moment) After(other Moment) bool { return slices.Compare(m[:], other[:]) > 0 }

// A Pin is what a name meant from some moment on.
type Pin struct {
	At Moment `json:"at,omitzero"`
	// Name is a dataset, maybe with a selector, or else an id.
	Name    string      `json:"name"`
	Dataset string      `json:"dataset"`
	Version snapshot.ID `json:"version"`
	// Input is set if the version is one of the run's inputs.
	Input bool `json:"input,omitempty"`
	// Used is when it was last read. It is zero for one that was only seen in a list of datasets.
	Used time.Time `json:"-"`
}

// Latest returns the index of the pin that holds for a name at a moment, or -1.
func Latest(pins []Pin, name string, at Moment) int {
	for i, p := range slices.Backward(pins) {
		if p.Name == name && !p.At.After(at) {
			return i
		}
	}
	return -1
}

// A Reader is safe for concurrent use. A name keeps its meaning until the next moment.
type Reader struct {
	// ctx bounds the readers of files, which outlast a request.
	ctx  context.Context
	repo *snapshot.Repository
	// replays is set if the pins are all there is.
	replays bool
	// Parts gains each file that is read.
	Parts Parts

	mu       sync.Mutex
	at       Moment
	pins     []Pin
	datasets map[string]bool
	meanings map[string]*meaning
	files    map[snapshot.ID]io.ReaderAt
}

// A meaning is a name's version, or why it has none. Pin counts from 1.
type meaning struct {
	version *snapshot.Version
	err     error
	pin     int
}

// New returns a reader that works until ctx ends.
func New(ctx context.Context, repo *snapshot.Repository) *Reader {
	return &Reader{ctx: ctx, repo: repo}
}

// Replaying returns a reader to which names mean only what the pins say.
func Replaying(ctx context.Context, repo *snapshot.Repository, pins []Pin) *Reader {
	return &Reader{ctx: ctx, repo: repo, pins: pins, replays: true}
}

// Reach moves on to a moment, unless that has passed, and returns the present one.
func (r *Reader) Reach(at Moment) Moment {
	r.mu.Lock()
	defer r.mu.Unlock()
	if at.After(r.at) {
		r.at, r.datasets, r.meanings, r.files = at, nil, nil, nil
	}
	return r.at
}

// Forget lets each name take a new meaning.
func (r *Reader) Forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.datasets, r.meanings, r.files = nil, nil, nil
}

// Pins returns what names have meant, in order.
func (r *Reader) Pins() []Pin {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.pins)
}

// A reading is one way to take a ref: a name, and a path in its version.
type reading struct{ name, inner string }

// maxCuts is how many slashes or colons a selector may hold, as a time does.
const maxCuts = 4

// readings returns the likeliest first. Any "@" may be part of a file's name.
func (r *Reader) readings(ref string) (all []reading) {
	add := func(name, selector, rest string) {
		if dataset, ok := slash.Enclosing(r.datasets, name); ok && slash.Under(name, dataset) {
			all = append(all, reading{dataset + selector, slash.Inside(name, dataset) + "/" + rest})
		}
	}
	for i := range len(ref) {
		if ref[i] == ':' && r.datasets[ref[:i]] {
			add(ref[:i], "", ref[i+1:])
		}
		for end, cuts := i+2, 0; ref[i] == '@' && end <= len(ref) && cuts < maxCuts; end++ {
			if end == len(ref) || ref[end] == '/' || ref[end] == ':' {
				add(ref[:i], ref[i:end], ref[min(end+1, len(ref)):])
				cuts++
			}
		}
	}
	add(ref, "", "")
	if end := strings.IndexAny(ref+"/", "/:"); len(all) == 0 && end >= 4 && strings.Trim(ref[:end], "0123456789abcdef") == "" {
		all = append(all, reading{ref[:end], ref[min(end+1, len(ref)):]})
	}
	return all
}

const maxRef = 8 << 10

// find returns what a ref names, or no target for a folder that only holds datasets.
func (r *Reader) find(ref string) (*snapshot.Target, error) {
	if len(ref) > maxRef {
		return nil, fmt.Errorf("a ref may have up to %d bytes", maxRef)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	all := r.readings(ref)
	if len(all) == 0 || r.datasets == nil {
		if err := r.loadDatasets(); err != nil {
			return nil, err
		}
		if all = r.readings(ref); len(r.under(ref)) > 0 || ref == "" {
			return nil, nil
		}
	}
	var first error
	for _, one := range all {
		m := r.meaning(one.name)
		t, err := &snapshot.Target{Version: m.version, Path: one.inner}, m.err
		if err == nil {
			// That a path is absent is a fact about the version too.
			if err = r.repo.Lookup(r.ctx, t); err == nil || first == nil {
				r.pin(one.name, m).Used = time.Now()
			}
		}
		if err == nil {
			return t, nil
		} else if first == nil || !errors.Is(err, snapshot.ErrUnknown) {
			first = err
		}
		if !errors.Is(err, snapshot.ErrUnknown) {
			break
		}
	}
	for _, one := range all {
		if m := r.meanings[one.name]; m != nil && m.err != nil {
			delete(r.meanings, one.name) // it may be made before the next try
		}
	}
	if first == nil && len(r.under(ref)) > 0 {
		return nil, nil
	} else if first == nil {
		first = r.unknown(ref)
	}
	return nil, first
}

func (r *Reader) unknown(name string) error {
	if r.replays {
		return fmt.Errorf("%w ref %s: the recorded run did not read it, and a replay has only what that did", snapshot.ErrUnknown, name)
	}
	return fmt.Errorf("%w dataset in %s: names are taken from the top of the workspace", snapshot.ErrUnknown, name)
}

func (r *Reader) loadDatasets() (err error) {
	var names []string
	if r.replays {
		for _, p := range r.pins {
			if !p.At.After(r.at) {
				names = append(names, p.Dataset)
			}
		}
	} else if err = r.repo.Refresh(r.ctx); err == nil {
		names, err = r.repo.Datasets(r.ctx)
	}
	if err != nil {
		return err
	}
	r.datasets = map[string]bool{}
	for _, name := range names {
		r.datasets[name] = true
	}
	return nil
}

// under returns, sorted, the entries of a folder that are or hold datasets.
func (r *Reader) under(dir string) (names []string) {
	for dataset := range r.datasets {
		if dataset != dir && slash.Under(dataset, dir) {
			first, _, _ := strings.Cut(slash.Inside(dataset, dir), "/")
			names = append(names, path.Join(dir, first))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r *Reader) meaning(name string) *meaning {
	if r.meanings == nil {
		r.meanings = map[string]*meaning{}
	}
	m := r.meanings[name]
	if m == nil {
		m = &meaning{}
		m.version, m.err = r.resolve(name)
		r.meanings[name] = m
	}
	return m
}

func (r *Reader) resolve(name string) (*snapshot.Version, error) {
	i := slices.IndexFunc(r.pins, func(p Pin) bool { return p.Version.String() == name })
	if i < 0 && r.replays {
		if i = Latest(r.pins, name, r.at); i < 0 {
			return nil, r.unknown(name)
		}
	}
	if i >= 0 {
		return r.repo.Version(r.ctx, r.pins[i].Version)
	}
	if err := r.repo.Refresh(r.ctx); err != nil {
		return nil, err
	}
	return Resolve(r.ctx, r.repo, name)
}

// Resolve returns the version that a pin's name means now.
func Resolve(ctx context.Context, repo *snapshot.Repository, name string) (*snapshot.Version, error) {
	ref := name
	if w := repo.Workspace(); w != nil && strings.Trim(name, "0123456789abcdef") != "" {
		// A relative name would first be looked for in the current folder.
		dataset, selector, found := strings.Cut(name, "@")
		if ref = slash.At(w.Root(), dataset); found {
			ref += "@" + selector
		}
	}
	t, err := repo.Resolve(ctx, ref)
	if err != nil {
		return nil, err
	} else if t.Path != "" {
		return nil, fmt.Errorf("%w ref %s", snapshot.ErrUnknown, name)
	}
	return t.Version, nil
}

// pin returns the pin of a meaning. An id adds none if its version has one.
func (r *Reader) pin(name string, m *meaning) *Pin {
	if r.replays {
		return &Pin{}
	}
	if m.pin == 0 {
		i := Latest(r.pins, name, r.at)
		if name == m.version.ID.String() {
			i = slices.IndexFunc(r.pins, func(p Pin) bool { return p.Version == m.version.ID })
		}
		if i < 0 || r.pins[i].Version != m.version.ID {
			i, r.pins = len(r.pins), append(r.pins, Pin{At: r.at, Name: name, Dataset: m.version.Dataset, Version: m.version.ID})
		}
		m.pin = i + 1
	}
	return &r.pins[m.pin-1]
}
