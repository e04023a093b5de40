package repro

import (
	"context"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"lineal/lineage"
	"lineal/repro/internal/child"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/settings"
	"lineal/repro/internal/slash"
	"lineal/repro/internal/trace"
)

// watching is how a recorder sees what its command does: by a tracer and its watcher,
// or else against a baseline.
type watching struct {
	tracer   *trace.Tracer
	watcher  atomic.Pointer[observe.Watcher]
	baseline *observe.Baseline
	// staked is from just before the claim, which has met each run that began earlier.
	staked time.Time
	// piped is set if the input is a pipe.
	piped func() bool
}

// chooseWatch starts a tracer, if that can be done.
func (r *recorder) chooseWatch() {
	r.Watch = Scanned
	var err error
	switch debugger := settings.Debugger(r.spec.Command); {
	case r.spec.NoTrace:
		r.Untraced = "tracing was turned off"
		return
	case runtime.GOOS != "linux":
		r.Untraced = "tracing needs Linux"
		return
	case debugger != "":
		err = fmt.Errorf("%s does not work under a tracer", debugger)
	default:
		except := append([]string{slash.Real(r.Root)}, observe.NotSystem...)
		for _, dataset := range r.inputs {
			except = append(except, r.visit(dataset).Real)
		}
		r.tracer, err = trace.Start(trace.Options{Ignore: observe.System, Except: except, Handle: func(events []trace.Event) {
			if w := r.watcher.Load(); w != nil {
				w.Handle(events)
			}
		}})
	}
	if err != nil {
		r.Untraced = err.Error()
		r.repo.Options().Warn(fmt.Sprintf("the command is not traced, so declare what it reads with -i: %v", err))
		return
	}
	r.Watch = Traced
}

func (r *recorder) visit(dataset string) *observe.Visit {
	v := observe.NewVisit(r.w, dataset)
	if place := r.captured[dataset]; place != "" {
		v.Source, v.Real = place, slash.Real(place)
	}
	return v
}

func (r *recorder) stopTracing() {
	if r.tracer == nil {
		return
	}
	leftRunning, err := r.tracer.Stop()
	if r.tracer = nil; leftRunning {
		r.warnLeftRunning()
	}
	if err != nil {
		r.Blind = true
		r.warn("some file access may have gone unseen: %v", err)
	}
}

// watch gets ready for the command to start.
func (r *recorder) watch(ctx context.Context, command *child.Command) (err error) {
	if r.tracer == nil {
		skip := map[string]bool{}
		for _, out := range r.outputs {
			skip[out.Dataset] = out.spans("") && !out.matched
		}
		r.baseline, err = observe.Scan(ctx, r.Root, skip)
		return err
	}
	opts := observe.Options{
		Workspace: r.w, Message: r.foundMessage(), Command: r.spec.Command, Tracked: r.code.tracked, Secrets: r.secrets,
		Outside: budget(r.spec.MaxOutside), Console: r.spec.files(), Writing: r.claim.Writing,
		Python: func(e *trace.Event) { r.ask(context.WithoutCancel(ctx), e) },
	}
	for _, in := range r.Inputs {
		v := r.visit(in.Dataset)
		v.Version, opts.Given = in.Version, append(opts.Given, v)
	}
	for _, out := range r.outputs {
		if !out.matched {
			opts.Outputs = append(opts.Outputs, out.Dataset)
		}
	}
	w, err := observe.Watch(ctx, opts)
	if err != nil {
		return err
	}
	if file, ok := r.spec.Stdin.(*os.File); ok {
		info, err := file.Stat()
		if name, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd())); err == nil && info.Mode().IsRegular() {
			r.Stdin = w.Stdin(name)
		} else if err == nil && info.Mode()&fs.ModeNamedPipe != 0 {
			r.piped = observe.WatchPipe(file)
		}
	}
	r.checkStdout()
	r.watcher.Store(w)
	command.Through = r.tracer.Through
	return nil
}

// checkStdout warns if a shell has sent the command's output to what looks like data.
func (r *recorder) checkStdout() {
	if file, ok := r.spec.Stdout.(*os.File); ok {
		name, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd()))
		if slices.Contains([]string{".csv", ".tsv", ".json", ".jsonl", ".parquet", ".gz"}, path.Ext(name)) && file != r.spec.Stderr {
			r.repo.Options().Warn(fmt.Sprintf("%s only gets the log; to make it an output, redirect inside the command: sh -c 'COMMAND > FILE'", path.Base(name)))
		}
	}
}

// pipe is the Stdin of a run whose input was one.
const pipe = "|"

// observed returns what the command did, once it has ended.
func (r *recorder) observed(ctx context.Context) *observe.Observation {
	w := r.watcher.Load()
	if w == nil {
		return r.scan(ctx)
	}
	if r.stopTracing(); r.piped != nil && r.piped() {
		r.Stdin = pipe
	}
	seen := w.End(ctx)
	r.first, r.Probe = r.result(ctx, w)
	r.Place, r.Blind, r.Upstream, r.Scripts = r.first.Place, r.Blind || seen.Blind, seen.Upstream, seen.Scripts
	for _, gap := range seen.Gaps {
		r.warn("%s", gap)
	}
	if r.Hosts = seen.Hosts; slices.ContainsFunc(r.Hosts, isFar) {
		r.warn("the command used the network, and what it got there was not captured: %s", slash.Some(r.Hosts))
	}
	var shared []string
	for key := range r.claim.Shared() {
		if f, ok := seen.Written[key]; ok && !f.Litter && !r.isDeclared(key) {
			shared = append(shared, key)
			delete(seen.Written, key)
		}
	}
	if slices.Sort(shared); len(shared) > 0 {
		r.Unstored = append(r.Unstored, shared...)
		r.warn("another run wrote %s at the same time, so this one does not claim that, and what is there now may be in no version; give each run its own outputs", slash.Some(shared))
	}
	return seen
}

// isFar reports whether an address is on another machine. A command's own processes
// talk to each other on this one.
func isFar(address string) bool {
	parsed, err := netip.ParseAddrPort(address)
	return err != nil || !parsed.Addr().Unmap().IsLoopback() && !parsed.Addr().IsUnspecified()
}

// scan finds what changed in the workspace. That is the command's own work only if no
// other run was going on.
func (r *recorder) scan(ctx context.Context) *observe.Observation {
	datasets, _ := r.w.Datasets(ctx) // without them, only a name such as x.lock is misjudged
	seen := r.baseline.Since(ctx, datasets, r.spec.files())
	if !r.claim.Met() && !r.othersRan(ctx) {
		return seen
	}
	r.Watch = Unwatched
	var changed []string
	for key, f := range seen.Written {
		if !f.Litter && !r.isDeclared(key) && !r.matches(key) {
			changed = append(changed, key)
		}
	}
	if slices.Sort(changed); len(changed) > 0 {
		r.warn("another run overlapped this untraced one, so it claims only its declared outputs, and not %s", slash.Some(changed))
	}
	return &observe.Observation{}
}

// othersRan reports whether a run of this workspace, on any host, began or ended
// since this one's claim.
func (r *recorder) othersRan(ctx context.Context) bool {
	if r.repo.Refresh(ctx) != nil {
		return true
	}
	for record, err := range r.repo.Records(ctx, "") {
		if err != nil || record.Time.Before(r.staked) {
			return err != nil
		}
		if record.Own && record.ID != r.ID && strings.HasPrefix(record.Kind, lineage.KindRun) {
			return true
		}
	}
	return false
}
