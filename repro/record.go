package repro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"lineal/lineage"
	"lineal/repro/internal/child"
	"lineal/repro/internal/env"
	"lineal/repro/internal/gitinfo"
	"lineal/repro/internal/redact"
	"lineal/snapshot"
)

// A Spec describes a command to record. Paths are taken from the workspace's Dir,
// where the command also runs.
type Spec struct {
	// Job defaults to the name of the command's script.
	Job     string
	Command []string
	// Params replace each {K} in Command, and are set as LINEAL_PARAM_K.
	Params map[string]string
	// Models and Metrics are outputs too. An output with * or ? in it is a pattern.
	Inputs, Outputs, Models, Metrics []string
	Console
}

// claimsVariable lets a run inside another write the same paths.
const claimsVariable = "LINEAL_CLAIMS"

type recorder struct {
	*execution
	w *snapshot.Workspace
	declared
	code *codeFilter
	// unmatched are the patterns that stand for less than they should.
	unmatched []string
}

// Record stores the inputs, code and environment, runs the command, and stores what
// it made. A command that fails is no error. If the command ran but something could
// not be recorded, Record returns both the run and an error.
func Record(ctx context.Context, w *snapshot.Workspace, spec Spec) (*Run, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	args := withParams(spec.Command, spec.Params)
	if _, err := child.Find(args[0], w.Dir()); err != nil {
		return nil, err
	}
	d, err := declare(ctx, w, spec)
	if err != nil {
		return nil, err
	}
	r := &Run{Job: cmp.Or(spec.Job, defaultJob(args)), Manifest: Manifest{Root: w.Root(), MetricsFiles: d.metrics}}
	r.setCommand(args, spec.Params)
	if r.Dir, err = w.Name("."); err != nil {
		return nil, err
	}
	e, err := newExecution(w.Repository, r)
	if err != nil {
		return nil, err
	}
	defer e.close()
	outer := strings.Fields(os.Getenv(claimsVariable))
	claim, err := w.Claim(d.outputPaths(), outer)
	if err != nil {
		return nil, err
	}
	defer claim.Release()
	vars := append(variables(w.Dir(), spec.Params), claimsVariable+"="+strings.Join(append(outer, claim.Name()), " "))
	rec := &recorder{execution: e, w: w, declared: d}
	if rec.code, err = newCodeFilter(ctx, w, d, spec.Console); err != nil {
		return nil, err
	}
	for i := range d.outputs {
		if err := d.outputs[i].watch(ctx, w.Root()); err != nil {
			return nil, err
		}
	}
	if err := rec.start(ctx, args); err != nil {
		return nil, err
	}
	ctx, stop := e.execute(ctx, child.Command{Args: args, Dir: w.Dir(), Env: vars}, spec.Console)
	defer stop()
	return r, rec.end(ctx)
}

func (s Spec) check() error {
	if len(s.Command) == 0 {
		return errors.New("there is no command to run")
	}
	if !isPlain(s.Job) || len(s.Job) > maxJobName {
		return fmt.Errorf("%q cannot name a job: use up to %d bytes of text", s.Job, maxJobName)
	}
	return checkParams(s.Params)
}

// start stores all that the command is given, in one entry. From then on gc spares
// it, and a run whose machine dies shows as unfinished.
func (r *recorder) start(ctx context.Context, args []string) error {
	var software Environment
	var gaps []string
	var probes sync.WaitGroup
	defer probes.Wait()
	probeCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	probes.Go(func() {
		found := env.Capture(probeCtx, env.Query{Root: r.Root, Dir: r.w.Dir(), Args: args})
		software, r.Machine, gaps = found.Environment, found.Machine, found.Gaps
	})
	probes.Go(func() { r.Git = gitinfo.Read(probeCtx, r.Root) })

	captures := make([]*snapshot.Capture, len(r.inputs))
	var added []*snapshot.Version
	err := r.w.Update(ctx, "run", func(tx *snapshot.Tx) (err error) {
		for i, dataset := range r.inputs {
			if captures[i], err = r.capture(ctx, tx, dataset); err != nil {
				return err
			}
		}
		if r.Code, err = r.code.snapshot(ctx, tx); err != nil {
			return err
		}
		probes.Wait()
		for _, gap := range slices.Concat(r.code.gaps(r.Code), gaps) {
			r.warn("%s", gap)
		}
		for _, arg := range args {
			if name, err := r.w.Name(arg); err == nil && r.code.undeclared(name) {
				r.warn("the command names %s, which is in a dataset and so is no part of the code; if it reads it, declare it with -i", name)
			}
		}
		if r.Masked {
			r.warn("a password in the command or its parameters was not stored, so the run cannot be replayed; pass it in a variable instead")
		}
		return context.Cause(ctx)
	}, func(tx *snapshot.Tx) error {
		r.Inputs, added = nil, nil
		for _, files := range captures {
			v, isNew, err := r.w.Adopt(ctx, tx, files, "as found by a run of "+r.Job)
			if err != nil {
				return err
			}
			if isNew {
				added = append(added, v)
			}
			input := Input{Dataset: v.Dataset, Version: v.ID, Committed: isNew}
			if s, _ := r.w.Source(v.Dataset); s.Path != at(r.Root, v.Dataset) {
				input.Source = s.Path
			}
			r.Inputs = append(r.Inputs, input)
		}
		return r.addStart(ctx, tx, software)
	})
	if err == nil && len(added) > 0 {
		r.w.Pin(added...)
	}
	return err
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
			if !slices.ContainsFunc(r.inputs, func(input string) bool { return under(target, input) }) {
				links = append(links, name)
			}
		} else if name := path.Base(cmp.Or(item.Path, dataset)); (name[0] == '.' || item.Path == "") && redact.SecretName(name) {
			secrets = append(secrets, path.Join(dataset, item.Path))
		}
	})
	if len(links) > 0 {
		r.warn("these links lead out of the inputs, and only their targets' names were stored: %s", some(slices.Compact(slices.Sorted(slices.Values(links)))))
	}
	if len(secrets) > 0 {
		r.warn("an input is stored whole, and this one has what may be secrets: %s; list them in .linealignore, and expire the version", some(slices.Compact(secrets)))
	}
	return files, err
}

// end stores the outputs and the log. One output that cannot be read does not stop
// the others.
func (r *recorder) end(ctx context.Context) error {
	r.addMatches(ctx)
	r.checkInputs(ctx)
	r.checkCode(ctx)
	var made []*declaredOutput
	for i := range r.outputs {
		if out := &r.outputs[i]; out.settle(r.Root, r.warn) {
			made = append(made, out)
		}
	}
	if len(made) == 0 && len(r.unmatched) == 0 {
		for _, p := range r.patterns {
			r.warn("the command wrote nothing that matches %s", p.text)
			r.unmatched = append(r.unmatched, p.text)
		}
	}
	r.readMetrics(r.Root, func(path string) bool {
		return slices.ContainsFunc(made, func(out *declaredOutput) bool { return out.wrotePath(path) })
	})
	var versions []*snapshot.Version
	var unread error
	err := r.w.Update(ctx, "run", func(tx *snapshot.Tx) error {
		unread = nil
		for _, out := range made {
			s, err := r.w.Source(out.Dataset)
			if err == nil {
				out.root, err = tx.Snapshot(ctx, s)
			}
			if out.stored = err == nil; !out.stored {
				unread = errors.Join(unread, fmt.Errorf("the output %s was not stored: %w", out.Dataset, err))
			} else if out.root.Files < out.files {
				r.warn("%d of the files in the output %s were not stored; see .linealignore", out.files-out.root.Files, out.Dataset)
			}
		}
		if unread != nil && ctx.Err() == nil {
			r.warn("%v", unread)
		}
		return cmp.Or(context.Cause(ctx), r.storeLog(ctx, tx))
	}, func(tx *snapshot.Tx) error {
		r.Outputs, r.Unstored, r.Folders, versions = nil, slices.Clone(r.unmatched), nil, nil
		for _, out := range r.outputs {
			if out.root.Files == 0 && !out.matched {
				r.Unstored = append(r.Unstored, out.Dataset)
			}
			if r.Folders = append(r.Folders, out.folders...); !out.stored {
				continue
			}
			v := &snapshot.Version{Dataset: out.Dataset, Kind: out.kind, Root: out.root, Run: r.ID}
			v.Extends = !out.Covers("") && !slices.Contains(r.inputs, out.Dataset)
			if r.Status != lineage.Succeeded {
				v.Standing = snapshot.Failed
			}
			if err := tx.Produce(ctx, v); errors.Is(err, snapshot.ErrNested) {
				unread = errors.Join(unread, err) // the other dataset came while the command ran
				r.warn("the output %s was not stored: %v", out.Dataset, err)
				continue
			} else if err != nil {
				return err
			}
			out.Version, versions = v.ID, append(versions, v)
			r.Outputs = append(r.Outputs, out.Output)
		}
		return r.addEnd(ctx, tx)
	})
	if err != nil {
		r.Status, r.Outputs = lineage.Unfinished, []Output{}
		return fmt.Errorf("the command ended and its outputs are in place, but they were not recorded: %w", err)
	}
	if len(versions) > 0 {
		r.w.Pin(versions...)
	}
	return unread
}

// checkInputs warns of inputs that are no longer as they were stored.
func (r *recorder) checkInputs(ctx context.Context) {
	for _, input := range r.Inputs {
		if slices.ContainsFunc(r.outputs, func(out declaredOutput) bool { return out.Dataset == input.Dataset }) {
			continue
		}
		v, err := r.w.Version(ctx, input.Version)
		if err != nil {
			continue
		}
		s, err := r.w.Source(input.Dataset)
		var now snapshot.Node
		if err == nil {
			now, err = r.w.Hash(ctx, s)
		}
		if ctx.Err() == nil && (err != nil || now != v.Root) {
			r.warn("the input %s changed during the run; the record holds it as it was at the start, which may not be what the command read", input.Dataset)
		}
	}
}

// checkCode warns of files that changed and are no output.
func (r *recorder) checkCode(ctx context.Context) {
	changes, err := r.w.DiffDisk(ctx, r.Code, r.code.source, "")
	if err != nil {
		return // it is only a hint
	}
	_, paths := goneAndWritten(changes)
	if paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "/") }); len(paths) > 0 {
		r.warn("changed during the run, but not declared as outputs and so not stored: %s", some(paths))
	}
}
