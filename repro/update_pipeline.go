package repro

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"

	"lineal/lineage"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/redact"
	"lineal/snapshot"
)

// A pipeline is the runs that made a workspace's files.
type pipeline struct {
	*inspector
	// steps are in the order that they must run, and makers has them by dataset.
	steps  []*Step
	makers map[string][]*Step
	byRun  map[snapshot.ID]*Step
	// queue has the datasets whose makers have yet to be found.
	queue []*snapshot.DatasetStatus
}

func pipelineOf(ctx context.Context, w *snapshot.Workspace, datasets []*snapshot.DatasetStatus) (*pipeline, error) {
	p := &pipeline{inspector: newInspector(w, datasets), makers: map[string][]*Step{}, byRun: map[snapshot.ID]*Step{}, queue: slices.Clone(datasets)}
	names, err := w.Datasets(ctx)
	if err == nil && len(names) == len(datasets) {
		err = p.addHashed(ctx)
	}
	for ; len(p.queue) > 0 && err == nil; p.queue = p.queue[1:] {
		err = p.addMakers(ctx, p.queue[0])
	}
	if err != nil {
		return nil, err
	}
	all, err := p.current(ctx)
	if err != nil {
		return nil, err
	}
	for _, step := range all {
		for _, dataset := range step.Outputs {
			p.makers[dataset] = append(p.makers[dataset], step)
		}
	}
	for _, step := range all {
		if err := p.link(ctx, step); err != nil {
			return nil, err
		}
	}
	p.steps = upTo(slices.DeleteFunc(all, p.isGivenUp))
	return p, nil
}

// isGivenUp reports whether all that a step made has been expired. It then runs
// only for a step that reads that, or when it is asked for by name.
func (p *pipeline) isGivenUp(step *Step) bool {
	return !slices.ContainsFunc(step.Outputs, func(dataset string) bool {
		st := p.statuses[dataset]
		return st == nil || st.State != snapshot.Expired && (st.Version == nil || !st.Version.Expired)
	})
}

// step returns that of a run. What is upstream of it counts, asked for or not.
func (p *pipeline) step(ctx context.Context, id snapshot.ID) (*Step, error) {
	if p.byRun[id] != nil {
		return p.byRun[id], nil
	}
	r, err := Load(ctx, p.w.Repository, id)
	if err != nil {
		return nil, err
	}
	for _, in := range r.Inputs {
		if p.statuses[in.Dataset] == nil {
			st, err := p.status(ctx, in.Dataset)
			if p.queue = append(p.queue, st); err != nil {
				return nil, err
			}
		}
	}
	p.byRun[id] = &Step{Run: r}
	return p.byRun[id], nil
}

// maxCommits is how many commits in a row a folder's history is followed through, in
// search of the runs that wrote parts of it.
const maxCommits = 10

// addMakers finds the runs of which a dataset still holds something.
func (p *pipeline) addMakers(ctx context.Context, st *snapshot.DatasetStatus) (err error) {
	if st.Forgotten {
		return nil
	}
	now := st.Version
	if now != nil && now.Standing != snapshot.Good {
		now = st.Tip
	}
	// rivals has the jobs of the later runs that owed nothing to what they found here.
	rivals := map[string]bool{}
	for v, commits, runs := now, 0, 0; v != nil && commits <= maxCommits && runs <= maxChain; {
		if commits++; !v.Run.IsZero() {
			step, err := p.step(ctx, v.Run)
			if commits, runs = 0, runs+1; err != nil {
				return err
			}
			out := step.Run.output(v.Dataset)
			holds := v == now || p.stillHolds(ctx, now, v, out) && (!rivals[step.Run.Job] || !p.lostModel(ctx, now, v, out))
			if holds && !slices.Contains(step.Outputs, v.Dataset) {
				step.Outputs = append(step.Outputs, v.Dataset)
			}
			if in := step.Run.fileInput(v.Dataset); in == nil || in.Appended || in.Read == 0 && step.Run.sawAll() {
				rivals[step.Run.Job] = true
			}
			if out == nil || out.Covers("") {
				break
			}
		}
		if len(v.Parents) == 0 || v.Root.Type != snapshot.Folder {
			break
		}
		if v, err = p.w.Version(ctx, v.Parents[0]); err != nil {
			return err
		}
	}
	return nil
}

// stillHolds reports whether a version has anything that an earlier one's run wrote.
func (p *pipeline) stillHolds(ctx context.Context, now, then *snapshot.Version, out *Output) bool {
	if out == nil {
		return now.Root == then.Root
	}
	for _, top := range out.Paths {
		was, is := &snapshot.Target{Version: then, Path: top}, &snapshot.Target{Version: now, Path: top}
		if p.w.Lookup(ctx, was) != nil || p.w.Lookup(ctx, is) != nil {
			continue
		}
		if was.Node == is.Node {
			return true
		}
		if changes, err := p.w.Diff(ctx, was.Node, is.Node); err == nil && was.Node.Type == snapshot.Folder &&
			int64(len(changes.Modified)+len(changes.Removed)+len(changes.Renamed)) < was.Node.Files {
			return true
		}
	}
	return false
}

// lostModel reports whether a model that a run wrote has been overwritten since. What else
// is left of the run is then no result, and to run it again would overwrite the later model.
func (p *pipeline) lostModel(ctx context.Context, now, then *snapshot.Version, out *Output) bool {
	if out == nil {
		return false
	}
	changes, err := p.w.Diff(ctx, then.Root, now.Root)
	return err == nil && slices.ContainsFunc(changes.Modified, func(inner string) bool { return observe.IsModel(inner) && out.wrote(inner) })
}

// maxHashedRuns is how many of the newest runs are looked at for outputs that are no datasets.
const maxHashedRuns = 100

// addHashed finds the runs that made the files on disk which were recorded only by hash.
func (p *pipeline) addHashed(ctx context.Context) error {
	ends, err := p.w.About(ctx, withHashedOutputs())
	taken := map[string]bool{}
	for _, record := range slices.Backward(ends[max(0, len(ends)-maxHashedRuns):]) {
		end, _ := lineage.EndOf(record)
		step, err := p.step(ctx, end.Run)
		if err != nil {
			return err
		}
		files, err := readListing(ctx, p.w.Repository, step.Run.Listing)
		if err != nil {
			return err
		}
		for _, f := range withUse(files, HashedOutput) {
			if info, err := os.Stat(onDisk(p.w.Root(), f.Path)); err == nil && info.Size() == f.Size && !taken[f.Path] && !info.ModTime().After(record.Time) {
				if taken[f.Path] = true; len(step.Outputs) < fewFiles && p.statuses[f.Path] == nil {
					step.Outputs = append(step.Outputs, f.Path)
				}
			}
		}
	}
	return err
}

// command is the same for the runs of one command line with the same variables and input.
func (r *Run) command() string {
	key := fmt.Sprint(r.recipe(), r.Stdin)
	for _, name := range r.Named {
		if value, ok := r.Variables[name]; ok && len(redact.Needs(value)) == 0 && !strings.HasSuffix(name, "JOB_ID") {
			key += "\x00" + name + "=" + value
		}
	}
	return key
}

// current returns, oldest first, the runs that have outputs here which no later run of the
// same command has made again, if only under another number or time.
func (p *pipeline) current(ctx context.Context) (steps []*Step, err error) {
	later, matchesNow := map[string][]*Run{}, map[snapshot.ID]bool{}
	remade := map[string]bool{}
	form := func(r *Run, key string) string {
		return r.command() + strings.Map(func(c rune) rune {
			if unicode.IsDigit(c) {
				return -1
			}
			return c
		}, shape(key))
	}
	for _, step := range slices.SortedFunc(maps.Values(p.byRun), func(a, b *Step) int { return cmp.Or(b.Run.Started.Compare(a.Run.Started), a.Run.ID.Compare(b.Run.ID)) }) {
		r := step.Run
		if r.Status != lineage.Succeeded || !r.Replays.IsZero() || r.Reported != nil {
			continue
		}
		var forms []string
		step.Outputs = slices.DeleteFunc(step.Outputs, func(name string) bool {
			own := []string{form(r, name)}
			if out := r.output(name); out != nil {
				own = mapped(out.Paths, func(inner string) string { return form(r, out.key(inner)) })
			}
			forms = append(forms, own...)
			return !slices.ContainsFunc(own, func(one string) bool { return !remade[one] }) || len(later[r.command()]) > 0 && !r.sawAll()
		})
		for _, one := range forms {
			remade[one] = true
		}
		if len(step.Outputs) == 0 {
			continue
		}
		if step.overlook, err = p.usedBy(ctx, later[r.command()]); err != nil {
			return nil, err
		}
		steps, later[r.command()] = append(steps, step), append(later[r.command()], r)
		matchesNow[r.recipe()] = matchesNow[r.recipe()] || len(r.changedVariables()) == 0
	}
	for _, step := range steps {
		step.pinned = matchesNow[step.Run.recipe()]
	}
	slices.Reverse(steps)
	return steps, nil
}

// usedBy returns the paths that the first few of some runs used.
func (p *pipeline) usedBy(ctx context.Context, runs []*Run) (map[string]bool, error) {
	used := map[string]bool{}
	for _, r := range runs[:min(len(runs), fewFiles)] {
		if r.Watch != Traced {
			continue
		}
		read, err := r.Files(ctx, p.w.Repository)
		rest, listingErr := readListing(ctx, p.w.Repository, r.Listing)
		if err = cmp.Or(err, listingErr); err != nil {
			return nil, err
		}
		for _, f := range slices.Concat(read, rest) {
			used[f.Path] = true
		}
	}
	return used, nil
}

// link finds the steps that wrote what one read.
func (p *pipeline) link(ctx context.Context, step *Step) (err error) {
	for _, in := range step.Run.used() {
		if in.Ref != "" && in.Ref != in.Dataset && !strings.HasSuffix(in.Ref, "@latest") {
			continue // it names a version, whatever is made next
		}
		var files []File
		for _, maker := range p.makers[in.Dataset] {
			out := maker.Run.output(in.Dataset)
			inPart := out != nil && !out.Covers("") && !in.Listing.IsZero() && step.Run.sawAll()
			if inPart && files == nil {
				if files, err = readListing(ctx, p.w.Repository, in.Listing); err != nil {
					return err
				}
			}
			if maker.Run.command() != step.Run.command() && (!inPart || slices.ContainsFunc(files, func(f File) bool { return f.Use == Read && out.wrote(f.Path) })) {
				step.after = append(step.after, dependency{maker, in.Dataset})
			}
		}
	}
	return nil
}

// upTo returns some steps and those that they depend on, in the order that they must run.
func upTo(steps []*Step) (ordered []*Step) {
	seen := map[*Step]bool{}
	var visit func(*Step)
	visit = func(step *Step) {
		if seen[step] {
			return
		}
		seen[step] = true
		for _, d := range step.after {
			visit(d.on)
		}
		ordered = append(ordered, step)
	}
	for _, step := range steps {
		visit(step)
	}
	return ordered
}
