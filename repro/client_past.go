package repro

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"lineal/repro/internal/cells"
	"lineal/repro/internal/channel"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/redact"
	"lineal/repro/internal/refs"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// A past is what a program has read and made since it started. A replay runs all of that
// again, and any of it may have reached a run through memory. Files are known by key.
type past struct {
	mu sync.Mutex
	// opened has the data that no run has dealt with yet, and sources the programs, each with
	// the time that it was read.
	opened, sources map[string]int64
	// uncaptured has the data that was read outside any run, or that no run stored.
	uncaptured, credentials map[string]bool
	folders                 map[string]bool
	// inputs has the latest version that was read of each dataset, pins each that was asked
	// for, and versions those that the program's own runs made.
	inputs   map[string]Input
	pins     []Pin
	versions map[snapshot.ID]bool
	// written has the datasets of those.
	written map[string]bool
}

func newPast() *past {
	return &past{
		opened: map[string]int64{}, sources: map[string]int64{}, uncaptured: map[string]bool{}, credentials: map[string]bool{},
		folders: map[string]bool{}, inputs: map[string]Input{}, versions: map[snapshot.ID]bool{}, written: map[string]bool{},
	}
}

// learn takes in the files that the client saw opened, less those of tools and the system.
func (p *past) learn(r *recorder, q *channel.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	layout := observe.NewLayout(r.Root)
	for place, at := range q.Opened {
		key, err := r.w.Name(place)
		if err != nil {
			key = filepath.ToSlash(place)
		}
		info, statErr := os.Stat(place)
		switch {
		case statErr != nil || !info.Mode().IsRegular():
		case err == nil && redact.SecretName(key), err != nil && redact.CredentialPath(key) && !strings.Contains(key, "/lib/") && !strings.Contains(key, "/ssl/"):
			p.credentials[key] = true
		case layout.IsEquipment(key):
		case observe.IsProgram(key):
			p.sources[key] = at
		default:
			p.opened[key] = at
		}
	}
	for key := range p.credentials {
		observe.Learn(r.secrets, onDisk(r.Root, key))
	}
	for _, place := range q.Made {
		if key, err := r.w.Name(place); err == nil && key != "." {
			p.folders[key] = true
		}
	}
	r.remade = maps.Clone(p.folders)
}

// datasetsOf sorts keys by the dataset that holds each, which is "" for the rest.
func datasetsOf(ctx context.Context, r *recorder, keys map[string]int64) map[string][]string {
	known := map[string]bool{}
	names, _ := r.w.Datasets(ctx) // without them, the files are reported as not captured
	for _, name := range names {
		known[name] = true
	}
	sorted := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		dataset, _ := slash.Enclosing(known, key)
		sorted[dataset] = append(sorted[dataset], key)
	}
	return sorted
}

// begin reports what was read before a run. It stores the datasets among that as they are
// now, which is the best that a replay can be given.
func (p *past) begin(ctx context.Context, r *recorder) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var changed []string
	for _, times := range []map[string]int64{p.opened, p.sources} {
		for key, at := range times {
			if info, err := os.Stat(onDisk(r.Root, key)); err == nil && info.ModTime().UnixNano() > at {
				changed = append(changed, key)
			}
		}
	}
	for dataset, keys := range datasetsOf(ctx, r, p.opened) {
		for _, key := range keys {
			p.uncaptured[key] = true
		}
		if dataset != "" {
			if in, err := r.storeInput(ctx, slash.At(r.Root, dataset)); err == nil {
				p.inputs[dataset] = in
				r.addParts([]Input{in}, keys...)
			} else {
				r.warn("%s was read before the run began, and could not be stored: %v", dataset, err)
			}
		}
	}
	r.reported = maps.Clone(p.uncaptured)
	if clear(p.opened); len(p.uncaptured) > 0 {
		r.warn("these files were read before the run began, and so were not captured as they were read: %s; read them inside the run, or by a lineal:// ref", slash.Some(slices.Sorted(maps.Keys(p.uncaptured))))
	}
	if slices.Sort(changed); len(changed) > 0 {
		r.warn("%s changed after Python read it, so the record may not hold what ran", slash.Some(changed))
	}
}

// checkSources warns of a secret that was too plain to keep its file out of the code. From
// then on, the log and the parameters are kept free of it.
func (p *past) checkSources(ctx context.Context, r *recorder) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var names []string
	for key := range p.sources {
		t := &snapshot.Target{Version: &snapshot.Version{Root: r.Code}, Path: key}
		if observe.IsOutside(key) || r.repo.Lookup(ctx, t) != nil {
			continue
		}
		if text, err := r.repo.ReadFile(ctx, t.Node.ID, observe.MaxSearched); err == nil && cells.SpellsSecret(string(text), r.secrets) {
			names = append(names, key)
		}
	}
	if slices.Sort(names); len(names) > 0 {
		r.warn("%s may spell out a secret, and is stored as it is; if so, move that to a variable, and erase the file before you push", slash.Some(names))
	}
}

// asked notes the versions that a run has been given on disk.
func (p *past) asked(inputs []Input, at refs.Moment) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, in := range inputs {
		if i := refs.Latest(p.pins, in.Dataset, at); in.Source == "" && (i < 0 || p.pins[i].Version != in.Version) {
			p.pins = append(p.pins, Pin{At: at, Name: in.Dataset, Dataset: in.Dataset, Version: in.Version})
		}
	}
}

// addInputs adds the datasets that a run read undeclared, and those read before it.
func (p *past) addInputs(ctx context.Context, r *recorder) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var lost []string
	for dataset, keys := range datasetsOf(ctx, r, p.opened) {
		keys = slices.DeleteFunc(keys, func(key string) bool { return r.hasAsRead(ctx, key, p.opened[key]) })
		if place := slash.At(r.Root, dataset); len(keys) > 0 && dataset != "" && !r.changedAt(place) && r.addInput(ctx, place) == nil {
			continue
		}
		lost = append(lost, keys...)
	}
	for key := range p.uncaptured { // a run that overlaps this one may have heard of it first
		if _, stored := slash.Enclosing(p.inputs, key); !stored && !r.reported[key] && !r.hasAsRead(ctx, key, 0) {
			lost = append(lost, key)
		}
	}
	for _, key := range lost {
		p.uncaptured[key] = true
	}
	for key := range p.sources {
		if observe.IsOutside(key) && !r.hasAsRead(ctx, key, 0) {
			lost = append(lost, key)
		}
	}
	r.addParts(r.Inputs, slices.Collect(maps.Keys(p.opened))...)
	if clear(p.opened); len(lost) > 0 {
		r.warn("the program read %s, which was not captured; call run.input on it first", slash.Some(slices.Compact(slices.Sorted(slices.Values(lost)))))
	}
	for _, in := range r.Inputs {
		p.inputs[in.Dataset] = in
	}
	for _, dataset := range slices.Sorted(maps.Keys(p.inputs)) {
		if in := p.inputs[dataset]; r.fileInput(dataset) == nil {
			in.Earlier, in.Committed, in.Touched = true, false, p.written[dataset]
			r.Inputs = append(r.Inputs, in)
		}
	}
	for i, in := range r.Inputs {
		_, inOwnFolder := slash.Enclosing(p.folders, in.Dataset)
		r.Inputs[i].Remade = in.Source == "" && (inOwnFolder || p.versions[in.Version])
	}
	var superseded []string
	for _, pin := range p.pins {
		pin.Input = r.fileInput(pin.Dataset) != nil && r.fileInput(pin.Dataset).Version == pin.Version
		r.Client.Files, superseded = append(r.Client.Files, pin), append(superseded, pin.Dataset+"@"+pin.Version.Short())
	}
	r.warnOfSuperseded(superseded)
}

// hasAsRead reports whether the record accounts for a file that was read at some time: it
// is in an input or the code, or the run had written it.
func (r *recorder) hasAsRead(ctx context.Context, key string, at int64) bool {
	if slices.ContainsFunc(r.Inputs, func(in Input) bool { return slash.Under(key, inputKey(in)) }) {
		return true
	}
	s, err := observe.StampOf(onDisk(r.Root, key))
	isOwn := err == nil && s.Changed > r.since && s.Changed <= at
	return isOwn || !observe.IsOutside(key) && r.repo.Lookup(ctx, &snapshot.Target{Version: &snapshot.Version{Root: r.Code}, Path: key}) == nil
}

// amend tells a closer what a replay must be lent, and which folders the program makes itself.
func (p *past) amend(r *recorder, c *closer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key := range p.credentials {
		c.Seen.Credentials = append(c.Seen.Credentials, key)
		delete(r.code.left, key)
	}
	for key, why := range r.code.left {
		_, read := p.sources[key]
		if isData := r.isDeclared(key) || slices.ContainsFunc(r.Inputs, func(in Input) bool { return slash.Under(key, inputKey(in)) }); isData {
			delete(r.code.left, key)
		} else if (read || p.uncaptured[key]) && strings.HasPrefix(why, "it holds") {
			c.Seen.Files = append(c.Seen.Files, &observe.File{Key: key, Left: why})
		}
	}
	for _, gap := range r.code.gaps(r.Code) {
		r.warn("%s", gap)
	}
	for _, out := range r.outputs {
		for _, inner := range out.Paths {
			for dir := range slash.Up(out.key(inner)) {
				if info, err := os.Stat(slash.At(r.Root, dir)); err == nil && info.IsDir() && !c.Seen.Made[dir] {
					c.Seen.Folders = with(c.Seen.Folders, dir, true)
				}
			}
		}
	}
	maps.DeleteFunc(c.Seen.Folders, func(dir string, _ bool) bool { _, own := slash.Enclosing(p.folders, dir); return own })
}

// made notes a run's outputs.
func (p *past) made(r *Run) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, out := range r.Outputs {
		p.written[out.Dataset] = true
		p.versions[out.Version] = out.Covers("") && r.fileInput(out.Dataset) == nil
	}
}
