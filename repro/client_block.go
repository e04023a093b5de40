package repro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"lineal/lineage"
	"lineal/repro/internal/cells"
	"lineal/repro/internal/channel"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// A block is a run that a program begins and ends by itself.
type block struct {
	session *session
	place   Block
	// ctx ends when the program is interrupted.
	ctx    context.Context
	cancel func()

	mu sync.Mutex
	// recorder is nil until the run has begun, and after it has ended.
	*recorder
	ended  bool
	masked io.WriteCloser
}

func (b *block) begin(q *channel.Request) error {
	ctx, p := b.ctx, q.Program
	if q.Name == "" || p.Python == "" {
		return errors.New("a run needs the name of its job, and the path of its Python")
	}
	w, gaps, err := b.session.workspaceAt(ctx, p.Dir)
	if err != nil {
		return err
	}
	spec := Spec{Job: q.Name, Command: append([]string{p.Python}, p.Args...), Declarations: Declarations{Secrets: q.Secrets}}
	if len(p.Cells) > 0 {
		spec.Command = []string{p.Python, "-m", "lineal", notebookName(spec.Job)}
	}
	if err = spec.check(); err == nil {
		b.recorder, err = newRecorder(ctx, w, spec, p.Variables)
	}
	if err != nil {
		b.recorder = nil
		return errors.Join(err, w.Close())
	}
	b.parts = &b.session.refs.Parts
	b.Client, b.masked = &Client{Block: &b.place}, b.secrets.Writer(b.log)
	b.Watch, b.Untraced, b.Probe = Scanned, "the Python client recorded it, which sees only the files that Python itself opens", byCommand
	if err := b.stake(p.Variables); err != nil {
		return err
	}
	b.session.past.learn(b.recorder, q)
	b.describe(p, append(gaps, q.Gaps...))
	if err := b.start(ctx); err != nil {
		return err
	}
	b.changed()
	b.session.past.begin(ctx, b.recorder)
	b.session.past.checkSources(ctx, b.recorder)
	b.session.refs.Forget()
	err = cmp.Or(b.watch(ctx, nil), observe.Settle(ctx, b.since))
	b.Started = b.repo.Options().Now().UTC()
	if err != nil {
		_, _ = b.conclude(&channel.Request{Interrupted: true, ExitCode: 130}) // the first error says more
	}
	return err
}

// workspaceAt opens the session's workspace, at the folder in which the program started.
func (s *session) workspaceAt(ctx context.Context, dir string) (w *snapshot.Workspace, gaps []string, err error) {
	own := s.repo.Workspace()
	if own == nil {
		return nil, nil, fmt.Errorf("a run cannot be recorded in %s, which is %w", dir, snapshot.ErrNoWorkspace)
	}
	if name, err := own.Name(dir); err == nil {
		if w, err = snapshot.Find(ctx, slash.At(own.Root(), name), s.opts.Options); err != nil || w.Root() == own.Root() {
			return w, nil, err
		}
		w.Close()
	}
	w, err = snapshot.Find(ctx, own.Dir(), s.opts.Options)
	return w, []string{"Python started in " + dir + ", outside the workspace, and a replay starts in " + own.Dir()}, err
}

func notebookName(job string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '_'
	}, job) + ".cells.ipynb"
}

// describe notes what the program's code is, and what is not known of it.
func (b *block) describe(p channel.Program, gaps []string) {
	for _, gap := range gaps {
		b.warn("%s", gap)
	}
	if b.place.Number == 0 {
		b.warn("the run began on a thread or in a worker, so a replay runs the whole program and compares this run's outputs at its end")
	}
	if b.place.NoCode = len(p.Args)+len(p.Cells) == 0; b.place.NoCode {
		b.warn("the code was typed or piped into Python, and was not captured; use a script, IPython or a notebook")
	}
	if len(p.Cells) == 0 {
		return
	}
	b.place.Notebook = path.Join(b.Dir, b.spec.Command[3])
	if b.notebook, b.place.Secrets = cells.Encode(p.Cells, b.secrets); len(b.place.Secrets) > 0 {
		b.warn("secrets in the cells were not stored, and a replay needs these variables: %s", strings.Join(b.place.Secrets, ", "))
	}
	var interrupted []string
	for i, c := range p.Cells {
		if b.sources += c.Source + "\n"; c.Status == "interrupted" {
			interrupted = append(interrupted, fmt.Sprint(i+1))
		}
	}
	if len(interrupted) > 0 {
		b.warn("cell %s was interrupted, and a replay leaves out the statement that was running", slash.Some(interrupted))
	}
}

func (b *block) changed() {
	if b.session.opts.Changed != nil {
		b.session.opts.Changed(b.session.repo.Workspace(), b.Run)
	}
}

func (b *block) hear(q *channel.Request) error {
	if q.Op == "log" {
		_, err := b.masked.Write(q.Data)
		return err
	}
	err := b.recorder.hear(b.ctx, q)
	if err == nil && q.Op == "input" {
		b.session.past.asked(b.Inputs, q.At)
	}
	return err
}

// end stores the end, and returns the run unless that was done before.
func (b *block) end(q *channel.Request) (*Run, error) {
	if q.Interrupted {
		b.cancel()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.finish()
	if b.recorder == nil {
		return nil, nil
	}
	return b.conclude(q)
}

func (b *block) conclude(q *channel.Request) (*Run, error) {
	ctx := context.WithoutCancel(b.ctx)
	b.Ended, b.ExitCode, b.Status = b.repo.Options().Now().UTC(), &q.ExitCode, lineage.Succeeded
	if q.Interrupted {
		b.Status = lineage.Interrupted
	} else if q.ExitCode != 0 {
		b.Status = lineage.Failed
	}
	for _, gap := range q.Gaps {
		b.warn("%s", gap)
	}
	b.session.past.learn(b.recorder, q)
	if err := b.masked.Close(); err != nil {
		b.warn("the log is cut short: %v", err)
	}
	b.session.past.addInputs(ctx, b.recorder)
	b.addRefs(b.session.refs)
	c := b.recorder.end(ctx)
	b.session.past.amend(b.recorder, c)
	// An editor saves programs and notebooks while a run goes on.
	maps.DeleteFunc(c.Seen.Written, func(key string, _ observe.Written) bool { return observe.IsProgram(key) && !b.isDeclared(key) })
	err := c.conclude(ctx)
	b.changed()
	b.session.past.made(b.Run)
	b.session.refs.Forget()
	return b.Run, errors.Join(err, b.recordRows(ctx))
}

// finish lets go of all that the run held.
func (b *block) finish() {
	if b.cancel(); b.recorder != nil {
		b.close()
		b.w.Close()
	}
	b.recorder, b.masked, b.ended = nil, nil, true
	s := b.session
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = slices.DeleteFunc(s.current, func(other *block) bool { return other == b })
}
