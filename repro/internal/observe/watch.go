package observe

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"lineal/repro/internal/redact"
	"lineal/repro/internal/slash"
	"lineal/repro/internal/trace"
	"lineal/snapshot"
)

// Options describe the run that is watched.
type Options struct {
	Workspace *snapshot.Workspace
	// Message is that of the versions that must be made of its inputs.
	Message string
	Command []string
	// Given are the datasets that were stored before it began.
	Given []*Visit
	// Outputs are the datasets that it was declared to write, new or not.
	Outputs []string
	// Tracked has the files that git tracks.
	Tracked map[string]bool
	Secrets *redact.Secrets
	// Outside is how many bytes from outside the workspace may be stored.
	Outside int64
	// Console has the files that its output goes to.
	Console []fs.FileInfo
	// Python is called once, when an interpreter first reads the user's code.
	Python func(*trace.Event)
	// Writing is given the keys of files that the command is about to write.
	Writing func(keys []string)
}

// A Watcher turns a tracer's events into an [Observation], and saves each input
// before the command can change it.
type Watcher struct {
	Options
	*Layout
	seen     Observation
	saver    *saver
	programs programs
	rules    *Rules

	datasets map[string]bool
	// elsewhere has the datasets that lie outside the workspace, by real path. It is
	// completed on first need.
	elsewhere map[string]string
	complete  bool
	visits    map[string]*Visit
	// files and changes are by real path. Whole has the folders that were moved into
	// place, in which all is the command's.
	files   map[string]*File
	changes map[string]*change
	whole   map[string]bool
	// followed has the paths that were searched for links.
	followed map[string]bool
	// writing has the keys that Writing has yet to be given.
	writing []string
	atHome  homeFiles
}

// Watch returns a watcher. Once ctx is done it no longer holds the command up for
// long. It must be ended with [Watcher.End].
func Watch(ctx context.Context, opts Options) (*Watcher, error) {
	w := &Watcher{
		Options: opts, Layout: NewLayout(opts.Workspace.Root()), seen: newObservation(), saver: newSaver(ctx, opts), rules: NewRules(opts.Workspace.Root()),
		datasets: map[string]bool{}, elsewhere: map[string]string{}, visits: map[string]*Visit{},
		files: map[string]*File{}, changes: map[string]*change{}, whole: map[string]bool{}, followed: map[string]bool{},
		atHome: homeFiles{written: map[string]bool{}, named: map[string]bool{}},
	}
	datasets, err := opts.Workspace.Datasets(ctx)
	for _, dataset := range datasets {
		w.datasets[dataset] = true
	}
	for _, dataset := range opts.Outputs {
		w.datasets[dataset] = true
		real := slash.Real(slash.At(w.Root, dataset))
		if _, inside := w.name(real); !inside {
			w.elsewhere[real] = dataset
		}
	}
	for _, v := range opts.Given {
		v.saved, v.ended = make(chan struct{}), time.Now()
		close(v.saved)
		w.datasets[v.Dataset], w.visits[v.Dataset], w.seen.Visits = true, v, append(w.seen.Visits, v)
		if _, inside := w.name(v.Real); !inside {
			w.elsewhere[v.Real] = v.Dataset
		}
	}
	return w, err
}

// Handle takes in events. It returns when what they may change has been saved.
func (w *Watcher) Handle(events []trace.Event) {
	for _, e := range events {
		switch e.Op {
		case trace.Read:
			w.read(e.Place, e.Process)
		case trace.List:
			w.list(e.Place)
		case trace.Miss:
			if key := w.key(e.Place); key != "" && !IsOutside(key) && w.changes[e.Real] == nil && len(w.seen.Missed) < maxMissed {
				w.seen.Missed[key] = true
			}
		case trace.Exec:
			w.exec(e)
		case trace.Connect:
			w.connect(e.Note)
		case trace.Blind:
			w.blind("some file access may have gone unseen: %s", e.Note)
		default:
			w.change(e)
		}
	}
	if len(w.writing) > 0 {
		w.Writing(w.writing)
		w.writing = nil
	}
}

// maxMissed bounds the paths that are remembered for having been absent.
const maxMissed = 10_000

func (w *Watcher) gap(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(w.seen.Gaps, text) {
		w.seen.Gaps = append(w.seen.Gaps, text)
	}
}

func (w *Watcher) blind(format string, args ...any) {
	w.gap(format, args...)
	w.seen.Blind = true
}

// key returns the key of a place, or "" for the workspace itself and a tool's file.
func (w *Watcher) key(p trace.Place) string {
	named, byName := w.name(p.Path)
	if v := w.visitAt(named); v != nil {
		inner := slash.Inside(named, v.Dataset)
		if slash.Under(p.Real, v.Real) && slash.Inside(p.Real, v.Real) == inner {
			return named
		}
		w.use(v) // a link in it leads on
		w.follow(named, func(link, _ string) { v.Read[slash.Inside(link, v.Dataset)] = true }, v.Dataset)
	} else if byName && p.Real != w.Root+"/"+named && !w.isTool(w.Root+"/"+named) {
		w.follow(named, func(link, target string) { w.seen.Links[link] = target }, "")
	}
	if name, inside := w.name(p.Real); inside && (w.visitAt(name) != nil || !w.isTool(p.Real)) {
		return name
	} else if inside {
		return ""
	}
	at, known := slash.Enclosing(w.elsewhere, p.Real)
	if !known && w.isTool(p.Real) {
		return ""
	} else if !known && !w.complete {
		places, _ := w.Workspace.Elsewhere(w.saver.ctx) // without them, such files are outside data
		for real, dataset := range places {
			w.elsewhere[real] = dataset
		}
		w.complete = true
		at, known = slash.Enclosing(w.elsewhere, p.Real)
	}
	switch {
	case known:
		w.visit(w.elsewhere[at])
		return path.Join(w.elsewhere[at], slash.Inside(p.Real, at))
	case byName:
		return p.Real
	}
	return p.Path // a replay will ask for it by this name
}

// follow shows the links on the way to a path in the workspace, below top.
func (w *Watcher) follow(name string, found func(link, target string), top string) {
	for at := range slash.Up(name) {
		if at == top || w.followed[at] {
			return
		}
		w.followed[at] = true
		place := slash.At(w.Root, at)
		if target, err := os.Readlink(place); err == nil && w.changes[place] == nil {
			found(at, target)
		}
	}
}

// visitAt returns the visit of the dataset that has a key, or nil.
func (w *Watcher) visitAt(key string) *Visit {
	if dataset, ok := slash.Enclosing(w.datasets, key); ok {
		return w.visit(dataset)
	}
	return nil
}

func (w *Watcher) visit(dataset string) *Visit {
	if w.visits[dataset] == nil {
		v := NewVisit(w.Workspace, dataset)
		w.visits[dataset], w.seen.Visits = v, append(w.seen.Visits, v)
	}
	return w.visits[dataset]
}

// NewVisit returns the visit of a dataset that has not been used yet.
func NewVisit(w *snapshot.Workspace, dataset string) *Visit {
	s, _ := w.Source(dataset) // reading it reports a failure
	v := &Visit{Dataset: dataset, Real: slash.Real(s.Path), Read: map[string]bool{}, Touched: map[string]bool{}, opened: map[string]trace.Stamp{}}
	if s.Path != slash.At(w.Root(), dataset) {
		v.Source = s.Path
	}
	return v
}

func (w *Watcher) use(v *Visit) {
	if v.Used = true; v.saved == nil {
		w.saver.saveDataset(v)
	}
}

func (w *Watcher) list(p trace.Place) {
	if p.Real == w.Root {
		w.seen.Listed["."] = true
	} else if key := w.key(p); key != "" && !w.isMine(p.Real) {
		w.seen.Listed[key] = true
		if v := w.visitAt(key); v != nil {
			w.use(v)
		}
	}
}

// MaxCode is the size above which a file is data, whatever its name.
const MaxCode = 32 << 20

func (w *Watcher) read(p trace.Place, process int) {
	if source := sourceOf(p.Real); source != "" {
		if p = placeOf(source); !p.Stamp.Mode.IsRegular() || p.Stamp == (trace.Stamp{}) {
			return
		}
	}
	if _, _, of, ok := HubFile(p.Path); ok && w.visitAt(w.key(p)) == nil {
		if of.Revision != "" && !slices.Contains(w.seen.Upstream, of) {
			w.seen.Upstream = append(w.seen.Upstream, of)
		}
		w.save(p, p.Path, Hashed)
		return
	}
	if strings.HasSuffix(p.Real, "/.git/HEAD") && slash.Under(w.Root, path.Dir(path.Dir(p.Real))) {
		w.gap("the command read the git repository, which a replay does not have")
	}
	key := w.key(p)
	if key == "" && w.isOwnAtHome(p) {
		key = p.Path
	}
	if key != "" && strings.HasSuffix(key, ".py") {
		w.readSource(process)
	}
	if delete(w.seen.Appended, key); w.isMine(p.Real) || p.Stamp.Size == 0 && extension(key) == ".lock" || strings.HasSuffix(key, "-shm") {
		return
	}
	name, inside := w.name(p.Real)
	switch v := w.visitAt(key); {
	case v != nil:
		w.use(v)
		if inner := slash.Inside(key, v.Dataset); !v.Read[inner] {
			v.Read[inner], v.opened[inner] = true, p.Stamp
		}
	case inside && key != "" && redact.SecretName(name), !inside && !w.inPackage(p.Real) && redact.CredentialPath(p.Path):
		if key == "" {
			key = p.Path
		}
		if !slices.Contains(w.seen.Credentials, key) {
			w.seen.Credentials = append(w.seen.Credentials, key)
			Learn(w.Secrets, p.Real)
		}
	case key == "" || w.files[p.Real] != nil:
	case IsOutside(key) && p.Stamp.Size <= w.Outside:
		w.Outside -= p.Stamp.Size
		w.save(p, key, Data)
	case IsOutside(key) || w.rules.Ignores(key):
		w.save(p, key, Hashed)
	case p.Stamp.Size <= MaxCode && (w.Tracked[key] || IsSource(key) || path.Base(key)[0] == '.' || isJournal(key) || p.Stamp.Mode&0o100 != 0 && path.Ext(key) == ""):
		w.save(p, key, Code)
	default:
		w.save(p, key, Data)
	}
}

// inPackage reports whether a path is part of an installed package, such as its
// certificates.
func (w *Watcher) inPackage(real string) bool {
	return w.isTool(real) && !strings.HasPrefix(real, w.home+"/.") || strings.Contains(real, "/lib/") || strings.Contains(real, "/ssl/")
}

func (w *Watcher) save(p trace.Place, key string, role Role) {
	if w.files[p.Real] == nil {
		f := &File{Key: key, Real: p.Real, Stamp: p.Stamp, Role: role}
		w.files[p.Real], w.seen.Files = f, append(w.seen.Files, f)
		w.saver.saveFile(f)
	}
}

// Stdin notes that the command was given a file as its input, and returns its key.
func (w *Watcher) Stdin(name string) string {
	p := placeOf(name)
	w.read(p, 0)
	return w.key(p)
}

func placeOf(name string) trace.Place {
	p := trace.Place{Path: name, Real: slash.Real(name)}
	p.Stamp, _ = StampOf(p.Real)
	return p
}
