package repro

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"lineal/repro/internal/child"
	"lineal/repro/internal/env"
	"lineal/repro/internal/gitinfo"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/redact"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// claimsVariable lets a run inside another write the same paths.
const claimsVariable = "LINEAL_CLAIMS"

type recorder struct {
	*execution
	w    *snapshot.Workspace
	spec Spec
	vars []string
	declared
	claim snapshot.Claim
	code  *codeFilter
	surveyor
	watching
	// unmatched are the patterns that stand for less than they should.
	unmatched []string
	told
	// notebook is added to the code, and sources is the text of its cells. Remade has the
	// folders that the program made before the run, and so makes again in a replay.
	notebook []byte
	sources  string
	remade   map[string]bool
	// reported has the files that the program was known to have read as the run began.
	reported map[string]bool
}

// Record runs a command, and stores its inputs, code, environment and outputs. A
// command that fails is no error. If the command ran but something could not be
// recorded, Record returns both the run and an error.
func Record(ctx context.Context, w *snapshot.Workspace, spec Spec) (*Run, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	return record(ctx, w, spec.filled(), os.Environ())
}

func record(ctx context.Context, w *snapshot.Workspace, spec Spec, vars []string) (*Run, error) {
	if _, err := child.FindOn(getVariable(vars, "PATH"), spec.Command[0], w.Dir()); err != nil {
		return nil, err
	}
	r, err := newRecorder(ctx, w, spec, vars)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.stake(withParams(vars, w.Dir(), spec.Params)); err != nil {
		return nil, err
	}
	r.chooseWatch()
	defer r.stopTracing()
	for i := range r.outputs {
		if err := r.outputs[i].watch(ctx, w.Root()); err != nil {
			return nil, err
		}
	}
	if err := r.start(ctx); err != nil {
		return nil, err
	}
	command := child.Command{Args: spec.Command, Dir: w.Dir(), Env: r.vars}
	if err := r.watch(ctx, &command); err != nil {
		return nil, err
	}
	dismiss := r.welcome(ctx, &command)
	ctx, stop := r.execute(ctx, command, spec.Console)
	defer stop()
	dismiss()
	if err := r.end(ctx).conclude(ctx); err != nil {
		return r.Run, err
	}
	return r.Run, r.recordRows(ctx)
}

// stake claims the declared outputs, and settles the command's variables.
func (r *recorder) stake(vars []string) (err error) {
	outer := strings.Fields(getVariable(vars, claimsVariable))
	r.staked = r.repo.Options().Now()
	r.claim, err = r.w.Claim(r.outputPaths(), r.spec.Group, outer)
	r.vars = append(vars, claimsVariable+"="+strings.Join(append(outer, r.claim.Name()), " "))
	return err
}

func (r *recorder) close() {
	r.claim.Release()
	r.release()
	r.execution.close()
}

func newRecorder(ctx context.Context, w *snapshot.Workspace, spec Spec, vars []string) (*recorder, error) {
	d, err := declare(ctx, w, spec)
	if err != nil {
		return nil, err
	}
	secrets := redact.New(vars, spec.Secrets)
	observe.LearnNear(secrets, w.Root(), w.Dir())
	r := &Run{Manifest: Manifest{Root: w.Root(), MetricsFiles: d.metrics, Declared: spec.Declarations, Group: spec.Group}}
	r.setCommand(spec, secrets)
	r.setVariables(vars, nil, secrets)
	r.Job = cmp.Or(spec.Job, defaultJob(r.Command))
	r.Home, _ = os.UserHomeDir()
	if r.Dir, err = w.Name("."); err != nil {
		return nil, err
	}
	e, err := newExecution(w.Repository, r, secrets)
	if err != nil {
		return nil, err
	}
	began, _ := observe.StampOf(e.log.Name()) // it has just been made
	return &recorder{execution: e, w: w, spec: spec, declared: d, told: told{since: began.Changed}}, nil
}

// start stores all that is known to be given to the command, in one entry. From then
// on gc spares it, and a run whose machine dies shows as unfinished.
func (r *recorder) start(ctx context.Context) (err error) {
	var probes sync.WaitGroup
	defer probes.Wait()
	probeCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	r.query = env.Query{Root: r.Root, Dir: r.w.Dir(), Args: r.spec.Command, Env: r.vars, Exact: r.Watch == Traced || r.block() != nil}
	probes.Go(func() { r.first = env.Capture(probeCtx, r.query) })
	probes.Go(func() { r.Git = gitinfo.Read(probeCtx, r.Root) })
	if r.code, err = newCodeFilter(ctx, r); err != nil {
		return err
	}

	var captures []*snapshot.Capture
	var added []*snapshot.Version
	err = r.w.Update(ctx, "run", func(tx *snapshot.Tx) (err error) {
		if captures, err = r.captureInputs(ctx, tx, r.inputs); err != nil {
			return err
		}
		if r.Code, err = r.code.snapshot(ctx, tx); err != nil {
			return err
		}
		probes.Wait()
		r.Machine, r.Place = r.first.Machine, r.first.Place
		if r.block() != nil { // its inputs are yet to be declared
			return context.Cause(ctx)
		}
		for _, gap := range r.code.gaps(r.Code) {
			r.warn("%s", gap)
		}
		for _, arg := range r.spec.Command {
			if name, err := r.w.Name(arg); err == nil && r.Watch != Traced && r.code.undeclared(name) {
				r.warn("the command names %s, which is in a dataset and so is no part of the code; if it reads it, declare it with -i", name)
			}
		}
		return context.Cause(ctx)
	}, func(tx *snapshot.Tx) (err error) {
		if r.Inputs, added, err = r.adoptInputs(ctx, tx, captures); err != nil {
			return err
		}
		return r.addStart(ctx, tx, r.first.Environment)
	})
	if err == nil && len(added) > 0 {
		r.w.Pin(added...)
	}
	return err
}

// adoptInputs returns the inputs that hold some captures, and the versions that it had to add.
func (r *recorder) adoptInputs(ctx context.Context, tx *snapshot.Tx, captures []*snapshot.Capture) (inputs []Input, added []*snapshot.Version, err error) {
	for _, files := range captures {
		v, isNew, err := r.w.Adopt(ctx, tx, files, r.foundMessage())
		if err != nil {
			return nil, nil, err
		}
		if isNew {
			added = append(added, v)
		}
		source := cmp.Or(r.captured[v.Dataset], observe.NewVisit(r.w, v.Dataset).Source)
		inputs = append(inputs, Input{Dataset: v.Dataset, Version: v.ID, Committed: isNew, Source: source})
	}
	return inputs, added, nil
}

// foundMessage is that of the versions that a run makes of its inputs.
func (r *Run) foundMessage() string { return "as found by a run of " + r.Job }

func (r *recorder) captureInputs(ctx context.Context, tx *snapshot.Tx, datasets []string) (captures []*snapshot.Capture, err error) {
	for _, dataset := range datasets {
		files := &snapshot.Capture{Dataset: dataset, Outside: true}
		if place := r.captured[dataset]; place != "" {
			source, _ := snapshot.SourceAt(place, "")
			files.Root, err = tx.Snapshot(ctx, r.repo.Remembering(source))
		} else {
			files, err = r.capture(ctx, tx, dataset)
		}
		if captures = append(captures, files); err != nil {
			return nil, fmt.Errorf("store the input %s: %w", cmp.Or(r.captured[dataset], dataset), err)
		}
	}
	return captures, nil
}

// capture reads an input, and warns of what is in it that a user may not expect.
func (r *recorder) capture(ctx context.Context, tx *snapshot.Tx, dataset string) (*snapshot.Capture, error) {
	var links, secrets []string
	files, err := r.w.Capture(ctx, tx, dataset, func(item snapshot.Item) {
		if item.Type == snapshot.Link {
			name := path.Join(dataset, item.Path)
			target := path.Join(path.Dir(name), item.Target)
			if filepath.IsAbs(item.Target) {
				target, _ = r.w.Name(item.Target)
			}
			if !slices.ContainsFunc(r.inputs, func(input string) bool { return slash.Under(target, input) }) {
				links = append(links, name)
			}
		} else if name := path.Base(cmp.Or(item.Path, dataset)); (name[0] == '.' || item.Path == "") && redact.SecretName(name) {
			secrets = append(secrets, path.Join(dataset, item.Path))
		}
	})
	if len(links) > 0 && r.Watch != Traced {
		r.warn("these links lead out of the inputs, and only their targets' names were stored: %s", slash.Some(slices.Compact(slices.Sorted(slices.Values(links)))))
	}
	if len(secrets) > 0 {
		r.warnOfSecretsIn(slices.Compact(secrets))
	}
	return files, err
}

func (e *execution) warnOfSecretsIn(paths []string) {
	e.warn("a dataset is stored whole, and this one has what may be secrets: %s; list them in .linealignore, and expire the version", slash.Some(paths))
}
