package repro

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/repro/internal/env"
	"lineal/repro/internal/redact"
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

	w    *snapshot.Workspace
	opts UpdateOptions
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
		p.steps = p.upTo(wanted)
	}
	steps, err := p.stale(ctx)
	for _, step := range steps {
		for _, out := range step.Run.Outputs {
			if st := p.statuses[out.Dataset]; st != nil && !opts.Force && err == nil {
				err = checkUnedited(step.Run, out, st)
			}
		}
	}
	return &Update{Steps: steps, w: w, opts: opts}, err
}

// checkUnedited refuses an output whose files hold what no version does.
func checkUnedited(r *Run, out Output, st *snapshot.DatasetStatus) error {
	if st.State != snapshot.Modified || r.input(out.Dataset) != nil {
		return nil
	}
	if _, written := goneAndWritten(st.Changes); slices.ContainsFunc(written, out.wrote) {
		return fmt.Errorf("%s %w, and %s would overwrite them", out.Dataset, snapshot.ErrUncommitted, r)
	}
	return nil
}

// Apply runs the steps in order, and stops at a command that fails.
func (u *Update) Apply(ctx context.Context) (done []*Updated, err error) {
	for _, step := range u.Steps {
		one, err := u.apply(ctx, step)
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
	reasons, err := x.reasons(ctx, step.Run)
	if err != nil {
		return nil, err
	} else if len(reasons) == 0 {
		return &Updated{Step: step}, nil
	}
	step.Reasons = reasons
	if _, err := step.Run.checkSecrets(); err != nil {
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
	spec, vars := step.Run.again(w.Root())
	if !u.opts.NoReuse {
		if by, err := u.reuse(ctx, x, step.Run, env.Query{Root: w.Root(), Dir: w.Dir(), Args: spec.Command, Env: vars}); err != nil {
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
	spec.Console = u.opts.Console
	by, err := record(ctx, w, spec, vars)
	if by == nil {
		return nil, err
	}
	return &Updated{Step: step, By: by}, err
}

// again returns the spec and the variables that repeat a run in a workspace. A variable
// that is set now keeps its value.
func (r *Run) again(root string) (spec Spec, vars []string) {
	here := (&stage{moves: []move{{from: r.Root, to: root}}}).redirect
	if len(r.Root) < 2 {
		here = func(text string) string { return text }
	}
	fill := func(text string) string { return here(unmask(text)) }
	spec = Spec{Job: r.Job, Command: r.Command, Params: mappedValues(r.Given, fill), Declarations: r.Declared}.mapped(fill)
	vars = os.Environ()
	for _, name := range slices.Sorted(maps.Keys(r.Variables)) {
		_, isSet := os.LookupEnv(name)
		if value := r.Variables[name]; !isSet && len(lacking(value)) == 0 && (r.names(name) || !settings.Placement(name)) {
			vars = append(vars, name+"="+fill(value))
		}
	}
	return spec, vars
}

// restoreInputs fetches the datasets that a run reads and that were never here.
func restoreInputs(ctx context.Context, x *inspector, r *Run) error {
	var absent []*snapshot.Target
	for _, in := range r.Inputs {
		if st := x.statuses[in.Dataset]; st != nil && st.State == snapshot.Absent && in.Source == "" && st.Tip != nil {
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

// maxCandidates bounds the runs of one command line whose results are considered.
const maxCandidates = 200

// reuse restores the outputs of a recorded run that had the same code, inputs, variables
// and environment as the command would have now. It returns that run, or nil.
func (u *Update) reuse(ctx context.Context, x *inspector, stale *Run, q env.Query) (*Run, error) {
	about, err := u.w.About(ctx, stale.recipe())
	if err != nil {
		return nil, err
	}
	for _, record := range slices.Backward(about[max(0, len(about)-maxCandidates):]) {
		r, err := load(ctx, u.w.Repository, record)
		if err != nil || r.ID == stale.ID || !r.isReusable(q.Env) {
			continue
		}
		if reasons, err := x.reasons(ctx, r); err != nil || len(reasons) > 0 || !u.hasSameInputs(ctx, r) || !u.hasSameEnvironment(ctx, r, q) {
			continue
		}
		if err := u.restoreOutputs(ctx, r); !errors.Is(err, snapshot.ErrExpired) {
			return r, err
		}
	}
	return nil, context.Cause(ctx)
}

// isReusable reports whether all that a run depended on and made is known, and the
// variables are as it had them.
func (r *Run) isReusable(vars []string) bool {
	if r.Status != lineage.Succeeded || len(r.Outputs) == 0 || len(r.Unstored) > 0 || r.Blind || r.Watch == Unwatched || r.Group != "" || slices.ContainsFunc(r.Hosts, isFar) {
		return false
	}
	if slices.ContainsFunc(r.Outputs, func(out Output) bool { return !out.Covers("") || out.Source != "" || r.input(out.Dataset) != nil }) {
		return false
	}
	now := Manifest{Declared: r.Declared}
	now.setVariables(vars, r.Named, redact.New(vars, r.Declared.Secrets))
	matter := func(all map[string]string) map[string]string {
		all = maps.Clone(all)
		maps.DeleteFunc(all, func(name, value string) bool {
			return len(redact.Needs(value)) > 0 || !r.names(name) && (settings.Placement(name) || name == "LANG" || strings.HasPrefix(name, "LC_"))
		})
		return all
	}
	return maps.Equal(matter(now.Variables), matter(r.Variables))
}

// hasSameInputs checks what staleness gives the benefit of the doubt: files that are not
// on this machine, and those that were neither stored nor hashed.
func (u *Update) hasSameInputs(ctx context.Context, r *Run) bool {
	files, err := readListing(ctx, u.w.Repository, r.Listing)
	isGone := func(place string) bool { _, err := os.Stat(place); return err != nil }
	return err == nil && !slices.ContainsFunc(r.Inputs, func(in Input) bool { return in.Source != "" && isGone(in.Source) }) &&
		!slices.ContainsFunc(files, func(f File) bool {
			return f.Use == HashedOutput || f.Use == Secret && !isOutside(f.Path) || f.Use == HashedInput && isGone(onDisk(u.w.Root(), f.Path))
		})
}

func (u *Update) hasSameEnvironment(ctx context.Context, r *Run, q env.Query) bool {
	recorded, err := r.Environment(ctx, u.w.Repository)
	q.Exact = r.Probe != ByPath
	found := env.Capture(ctx, q)
	if r.Probe == ByInterpreter {
		python := r.Place.Python
		if slash.Under(python, r.Root) {
			python = slash.At(u.w.Root(), slash.Inside(python, r.Root))
		}
		q.Args, q.Exact = []string{python}, true
		found = within(found, env.Capture(ctx, q))
	}
	found.Locks = recorded.Locks
	return err == nil && !slices.ContainsFunc(env.Drift(recorded, found.Environment, Machine{}, Machine{}), func(d Drift) bool { return !d.IsAddition() })
}

// restoreOutputs makes a run's outputs what their datasets' names mean, and their files.
func (u *Update) restoreOutputs(ctx context.Context, r *Run) error {
	var targets []*snapshot.Target
	var again []*snapshot.Version
	for _, out := range r.Outputs {
		v, err := u.w.Version(ctx, out.Version)
		if err != nil {
			return err
		} else if v.Expired {
			return snapshot.ErrExpired
		}
		if head, err := u.w.Head(ctx, v.Dataset); err == nil && head.Version.Root == v.Root && head.Version.Run == r.ID {
			targets = append(targets, head)
		} else {
			v = &snapshot.Version{Dataset: v.Dataset, Kind: v.Kind, Root: v.Root, Run: r.ID}
			targets, again = append(targets, &snapshot.Target{Version: v, Node: v.Root}), append(again, v)
		}
	}
	if _, err := u.w.Restore(ctx, targets, snapshot.RestoreOptions{Force: u.opts.Force, DryRun: true}); err != nil {
		return err
	}
	err := u.w.Update(ctx, "update", func(tx *snapshot.Tx) (err error) {
		for _, v := range again {
			err = errors.Join(err, tx.Keep(ctx, v.Root))
		}
		return err
	}, func(tx *snapshot.Tx) (err error) {
		for _, v := range again {
			err = errors.Join(err, tx.Produce(ctx, v))
		}
		return err
	})
	if err == nil {
		_, err = u.w.Restore(ctx, targets, snapshot.RestoreOptions{Force: u.opts.Force})
	}
	return err
}
