package repro

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/repro/internal/env"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/settings"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// UpdateOptions steer an update. The zero value works.
type UpdateOptions struct {
	// Datasets, if any, are the only ones to bring up to date, with those upstream.
	Datasets []string
	// Force overwrites outputs that were edited by hand.
	Force bool
	// NoReuse runs each command even if a recorded run has its result.
	NoReuse bool
	// Approve is called before a run's command is run again. Its error stops the update.
	Approve func(*Step) error
	// Done is called with each step as it ends.
	Done func(*Updated)
	Console
}

// Updated says what became of a stale step.
type Updated struct {
	*Step
	// By is the new run, or the recorded one whose outputs were Reused. It is nil if the
	// step turned out to be current once those before it had run.
	By     *Run
	Reused bool
}

// An Update is a plan to bring outputs up to date.
type Update struct {
	// Steps are those that are stale, in the order that they must run.
	Steps []*Step
	// Missing are the outputs of the other steps that were deleted, in whole or in part.
	// A restore brings them back.
	Missing []string

	w    *snapshot.Workspace
	opts UpdateOptions
	// planned has seen the workspace as it was then.
	planned *inspector
}

// PlanUpdate finds what is stale. It changes nothing.
func PlanUpdate(ctx context.Context, w *snapshot.Workspace, opts UpdateOptions) (*Update, error) {
	names, err := w.Datasets(ctx)
	statuses := make([]*snapshot.DatasetStatus, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		statuses[i], err = w.Status(ctx, names[i])
	}
	if err != nil {
		return nil, err
	}
	p, err := pipelineOf(ctx, w, statuses)
	if err != nil {
		return nil, err
	}
	var wanted []*Step
	for _, dataset := range opts.Datasets {
		if wanted = append(wanted, p.makers[dataset]...); p.makers[dataset] == nil {
			return nil, fmt.Errorf("%s does not hold the newest output of a recorded command, so there is nothing to run", dataset)
		}
	}
	if len(wanted) > 0 {
		p.steps = upTo(wanted)
	}
	steps, err := p.stale(ctx)
	return &Update{Steps: steps, Missing: p.missing(), w: w, opts: opts, planned: p.inspector}, err
}

// check refuses a step that cannot be repeated, or would overwrite what no run recorded.
func (u *Update) check(ctx context.Context, x *inspector, r *Run) error {
	if r.Stdin == pipe {
		return fmt.Errorf("%s read a pipe, which update cannot give it again; run that by hand, or name the datasets to update", r)
	}
	if b := r.block(); b != nil && (b.NoCode || b.Notebook != "") {
		return fmt.Errorf("%s was recorded in a notebook or at a prompt; run it again there, or name the datasets to update", r)
	}
	files, err := readListing(ctx, u.w.Repository, r.Listing)
	if err != nil {
		return err
	}
	if x.lacksCode(r, files) && !u.opts.Force {
		return fmt.Errorf("the code of %s is not in this workspace; check it out, or copy it in from: lineal restore %s --to FOLDER", r, r.ID.Short())
	}
	if _, err := r.checkSecrets(); err != nil || u.opts.Force {
		return err
	}
	var edited []string
	for _, out := range r.Outputs {
		paths, err := x.edits(ctx, r, out)
		if edited = append(edited, mapped(paths, out.key)...); err != nil {
			return err
		}
	}
	for _, f := range withUse(files, HashedOutput) {
		n, err := observe.HashFile(ctx, u.w.Repository, onDisk(u.w.Root(), f.Path))
		if err == nil && n.ID != f.ID && leftBy(ctx, u.w.Repository, n.ID).IsZero() && !slices.Contains(pathsOf(withUse(files, Code)), f.Path) {
			if st := x.statuses[f.Path]; st == nil || st.State == snapshot.Modified {
				edited = append(edited, f.Path)
			}
		}
	}
	if len(edited) > 0 {
		return fmt.Errorf("%s %w, and %s would overwrite them", slash.Some(edited), snapshot.ErrUncommitted, r)
	}
	return nil
}

// edits returns the paths in an output that hold what no version does. Those that the run
// reads are safe, since it stores them first.
func (x *inspector) edits(ctx context.Context, r *Run, out Output) ([]string, error) {
	st, err := x.status(ctx, out.Dataset)
	if err != nil {
		return nil, err
	}
	changes := st.Changes
	if st.State == snapshot.Partial && st.Version != nil {
		changes, err = changesOnDisk(ctx, x.w, Input{Dataset: out.Dataset, Version: st.Version.ID, Source: out.Source})
	}
	if IsCaptured(st.Tip) {
		for v := range x.w.Versions(ctx, out.Dataset) { // the newest, even of a failed run
			if v != nil && v.Standing != snapshot.Replayed {
				changes, err = changesOnDisk(ctx, x.w, Input{Dataset: v.Dataset, Version: v.ID, Source: out.Source})
				break
			}
		}
	}
	if changes == nil || err != nil {
		return nil, err
	}
	read := map[string]bool{}
	if in := r.fileInput(out.Dataset); in != nil {
		if in.Listing.IsZero() {
			return nil, nil
		}
		files, err := readListing(ctx, x.w.Repository, in.Listing)
		if err != nil {
			return nil, err
		}
		for _, name := range pathsOf(withUse(files, Read, Appended)) {
			read[name] = true
		}
	}
	_, added := goneAndAdded(changes)
	return slices.DeleteFunc(append(added, changes.Modified...), func(inner string) bool { return read[inner] || !out.wrote(inner) || strings.HasSuffix(inner, "/") }), nil
}

// Apply runs the steps in order, and stops at a command that fails.
func (u *Update) Apply(ctx context.Context) (done []*Updated, err error) {
	for _, step := range u.Steps { // so that a refusal comes before hours of work
		if err := u.check(ctx, u.planned, step.Run); err != nil {
			return nil, err
		}
	}
	ran := map[string]bool{}
	for _, step := range u.Steps {
		if ran[step.Run.command()] {
			continue
		}
		one, err := u.apply(ctx, step)
		ran[step.Run.command()] = one != nil && one.By != nil && !one.Reused
		if one != nil {
			if done = append(done, one); u.opts.Done != nil {
				u.opts.Done(one)
			}
		}
		if err != nil || one.By != nil && one.By.Status != lineage.Succeeded {
			return done, err
		}
	}
	return done, nil
}

func (u *Update) apply(ctx context.Context, step *Step) (*Updated, error) {
	if err := u.w.Refresh(ctx); err != nil {
		return nil, err
	}
	x := newInspector(u.w, nil)
	reasons, err := x.ownReasons(ctx, step)
	if err != nil {
		return nil, err
	} else if len(reasons) == 0 {
		return &Updated{Step: step}, nil
	}
	step.Reasons = reasons
	if err := u.check(ctx, x, step.Run); err != nil {
		return nil, err
	}
	w, err := snapshot.Find(ctx, slash.At(u.w.Root(), step.Run.Dir), u.w.Options())
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if w.Root() != u.w.Root() {
		return nil, fmt.Errorf("%s ran in %s, which is no folder of this workspace", step.Run, step.Run.Dir)
	}
	spec, vars := step.again(w.Root())
	if !u.opts.NoReuse {
		if by, err := u.reuse(ctx, x, step, env.Query{Root: w.Root(), Dir: w.Dir(), Args: spec.Command, Env: vars}); err != nil {
			return nil, err
		} else if by != nil {
			return &Updated{step, by, true}, nil
		}
	}
	if u.opts.Approve != nil {
		if err := u.opts.Approve(step); err != nil {
			return nil, err
		}
	}
	if err := restoreInputs(ctx, x, step.Run); err != nil {
		return nil, err
	}
	if spec.Console = u.opts.Console; step.Run.Stdin != "" {
		file, err := os.Open(onDisk(w.Root(), step.Run.stdinKey()))
		if err != nil {
			return nil, fmt.Errorf("open the input of %s: %w", step.Run, err)
		}
		defer file.Close()
		spec.Stdin = file
	}
	by, err := record(ctx, w, spec, vars)
	if by == nil {
		return nil, err
	}
	if by.Status == lineage.Succeeded {
		u.checkRefreshed(step, by)
	}
	return &Updated{Step: step, By: by}, err
}

// checkRefreshed warns of a command that saw its old outputs, and built on them or skipped
// its work.
func (u *Update) checkRefreshed(step *Step, by *Run) {
	for _, out := range step.Run.Outputs {
		switch in := by.input(out.Dataset); {
		case !slices.Contains(step.Outputs, out.Dataset):
		case len(by.Outputs) == 0:
			u.w.Options().Warn(fmt.Sprintf("the command did not write %s again; if it skips what exists, move that away and update again", out.Dataset))
		case in != nil && in.Read > 0 && !in.Appended && by.output(out.Dataset) != nil && step.Run.input(out.Dataset) == nil:
			u.w.Options().Warn(fmt.Sprintf("the command read the old %s, so the new one builds on what was stale", out.Dataset))
		}
	}
}

// again returns the spec and the variables that repeat a run in a workspace. A variable
// that is set now keeps its value, unless the step is pinned.
func (step *Step) again(root string) (spec Spec, vars []string) {
	r := step.Run
	here := moves{{from: r.Root, to: root}}.redirect
	if len(r.Root) < 2 {
		here = func(text string) string { return text }
	}
	fill := func(text string) string { return here(unmask(text)) }
	spec = Spec{Job: r.Job, Command: r.Command, Params: mappedValues(r.Given, fill), Declarations: r.Declared}.mapped(fill)
	isPinned := func(name string) bool { return step.pinned && slices.Contains(r.changedVariables(), name) }
	vars = slices.DeleteFunc(os.Environ(), func(entry string) bool { name, _, _ := strings.Cut(entry, "="); return isPinned(name) })
	for _, name := range slices.Sorted(maps.Keys(r.Variables)) {
		_, isSet := os.LookupEnv(name)
		if value := r.Variables[name]; (!isSet || isPinned(name)) && len(lacking(value)) == 0 && (r.names(name) || !settings.Placement(name)) {
			vars = append(vars, name+"="+fill(value))
		}
	}
	// With no environment active, the command gets the one that it had.
	noneActive := os.Getenv("VIRTUAL_ENV") == "" && slices.Contains([]string{"", "base"}, os.Getenv("CONDA_DEFAULT_ENV"))
	if prefix := here(r.Place.Prefix); noneActive && r.Watch == Traced && prefix != "" && isEnvironment(prefix) && prefix != os.Getenv("CONDA_PREFIX") {
		vars = env.Enter(prefix, vars)
	}
	return spec, vars
}

// restoreInputs fetches the datasets that a run reads and that were never here.
func restoreInputs(ctx context.Context, x *inspector, r *Run) error {
	var absent []*snapshot.Target
	for _, in := range r.Inputs {
		if st := x.statuses[in.Dataset]; st != nil && st.State == snapshot.Absent && in.Source == "" && in.Ref == "" && st.Tip != nil {
			t, err := x.w.Head(ctx, in.Dataset)
			if absent = append(absent, t); err != nil {
				return err
			}
		}
	}
	if len(absent) == 0 {
		return nil
	}
	_, err := x.w.Restore(ctx, absent, snapshot.RestoreOptions{})
	return err
}
