package repro

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"lineal/repro/internal/channel"
	"lineal/repro/internal/child"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/refs"
	"lineal/repro/internal/slash"
	"lineal/repro/internal/trace"
	"lineal/snapshot"
)

// told is what a program declares while it runs.
type told struct {
	// since is the file system's time as the run began.
	since int64
	// late has its outputs, by absolute path, and claims keep other runs off those.
	late   Declarations
	claims []snapshot.Claim
	tables []*rowLineage
	// parts has what the program has read in each version.
	parts *refs.Parts
}

// welcome lets the command's Python clients join the run. The function that it returns
// takes in what they said, once the command has ended.
func (r *recorder) welcome(ctx context.Context, command *child.Command) (dismiss func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var mu sync.Mutex
	r.Client = &Client{}
	d := &desk{ctx: ctx, repo: r.repo, refs: refs.New(ctx, r.repo), steady: true}
	r.parts = &d.refs.Parts
	d.unstored = func(dataset string) bool { return r.isUnstored(ctx, dataset) }
	d.runs = func(q *channel.Request, reply *channel.Reply) error {
		mu.Lock()
		defer mu.Unlock()
		reply.Run, reply.Joined = r.ID.String(), true
		return r.hear(ctx, q)
	}
	// With nowhere to join it, a client records a run of its own.
	if command.Env = withoutDesk(command.Env); d.listen(channel.Listen, d.answer) == nil {
		command.Env = append(command.Env, channel.Variable+"="+d.listener.Address)
	}
	return func() {
		if cancel(); d.listener != nil {
			d.listener.Close()
		}
		if d.used.Load() {
			r.addRefs(d.refs)
		} else {
			r.Client = nil
		}
	}
}

// hear takes in one thing that the program says of the run.
func (r *recorder) hear(ctx context.Context, q *channel.Request) error {
	if slices.Contains([]string{"input", "output", "rows"}, q.Op) && !filepath.IsAbs(q.Path) {
		return fmt.Errorf("the path %q is not absolute", q.Path)
	}
	switch q.Op {
	case "input":
		known := len(r.Inputs)
		err := r.addInput(ctx, q.Path)
		if len(r.Inputs) > known {
			r.Inputs[known].Declared = true
		}
		if name, outside := r.w.Name(q.Path); outside == nil {
			r.addParts(r.Inputs, name)
		} else {
			r.addParts(r.Inputs, filepath.ToSlash(q.Path))
		}
		return err
	case "output":
		return r.addLateOutput(ctx, q)
	case "rows":
		return r.addRowLineage(ctx, q)
	case "param", "metric":
		err := r.Client.log(q, r.secrets)
		if err == nil && q.Op == "param" {
			r.Params[q.Name] = r.Client.Params[q.Name]
		}
		return err
	}
	return nil
}

// addParts notes files or folders as read, in those of the inputs on disk that hold them.
func (t *told) addParts(inputs []Input, keys ...string) {
	for _, in := range inputs {
		for _, key := range keys {
			if in.Ref == "" && slash.Under(key, inputKey(in)) {
				t.parts.Add(in.Version, slash.Inside(key, inputKey(in)))
			}
		}
	}
}

// addInput stores an input as it is now. A tracer needs no telling: the client opens it.
func (r *recorder) addInput(ctx context.Context, place string) error {
	if _, err := os.Stat(place); errors.Is(err, os.ErrNotExist) {
		return absentError(place)
	}
	name, _ := r.w.Name(place)
	isOutput := r.isDeclared(name) || slices.ContainsFunc(r.lateOutputs(), func(out string) bool { return slash.Under(filepath.ToSlash(place), filepath.ToSlash(out)) })
	if r.Watch == Traced || isOutput && r.changedAt(place) {
		return nil
	}
	if dataset, _, err := r.w.Locate(ctx, place); err == nil && r.fileInput(dataset) != nil {
		return nil
	}
	in, err := r.storeInput(ctx, place)
	if err != nil || r.fileInput(in.Dataset) != nil {
		return err
	}
	r.Inputs = append(r.Inputs, in)
	if r.block() != nil && in.Source != "" {
		r.Declared.Capture = append(r.Declared.Capture, place)
	} else if r.block() != nil {
		r.Declared.Inputs = append(r.Declared.Inputs, r.typed(place))
	}
	return nil
}

// storeInput returns the version that holds a path's dataset as it is now.
func (r *recorder) storeInput(ctx context.Context, place string) (Input, error) {
	d, err := declare(ctx, r.w, Spec{Declarations: Declarations{Capture: []string{place}}})
	if err != nil {
		return Input{}, err
	}
	if r.inputs = append(r.inputs, d.inputs[0]); d.captured[d.inputs[0]] != "" {
		r.captured[d.inputs[0]] = place
	}
	var captures []*snapshot.Capture
	var inputs []Input
	var added []*snapshot.Version
	err = r.w.Update(ctx, "run", func(tx *snapshot.Tx) (err error) {
		captures, err = r.captureInputs(ctx, tx, d.inputs)
		return err
	}, func(tx *snapshot.Tx) (err error) {
		inputs, added, err = r.adoptInputs(ctx, tx, captures)
		return err
	})
	if err != nil {
		return Input{}, err
	}
	if inputs[0].Late = true; len(added) > 0 {
		r.w.Pin(added...)
	}
	return inputs[0], nil
}

// typed returns a path as a flag of the command would have it.
func (r *recorder) typed(place string) string {
	name, _ := r.w.Name(place)
	rel, _ := filepath.Rel(filepath.FromSlash(r.Dir), filepath.FromSlash(name))
	return filepath.ToSlash(rel)
}

// changedAt reports whether any file at or under a place has changed since the run began.
func (r *recorder) changedAt(place string) (changed bool) {
	observe.EachFile(place, func(_ string, s trace.Stamp) { changed = changed || s.Changed > r.since })
	return changed
}

// isUnstored reports whether a dataset has changed since the run began, and is not what its name means.
func (r *recorder) isUnstored(ctx context.Context, dataset string) bool {
	if !r.changedAt(slash.At(r.Root, dataset)) {
		return false
	}
	st, err := r.w.Status(ctx, dataset)
	return err != nil || st.State != snapshot.Clean
}

func (t *told) lateOutputs() []string {
	return slices.Concat(t.late.Outputs, t.late.Models, t.late.Predictions)
}

// addLateOutput declares an output, which may have been written already.
func (r *recorder) addLateOutput(ctx context.Context, q *channel.Request) error {
	kind := q.Kind
	if kind == "" && observe.IsModel(filepath.ToSlash(q.Path)) {
		kind = "model"
	}
	listOf := func(d *Declarations) *[]string {
		return map[string]*[]string{"": &d.Outputs, "model": &d.Models, "predictions": &d.Predictions}[kind]
	}
	var one Spec
	switch {
	case listOf(&r.late) == nil:
		return fmt.Errorf("an output cannot be of the kind %.50q", kind)
	case strings.ContainsAny(filepath.Base(q.Path), "*?"):
		return fmt.Errorf("%s is a pattern; declare its folder, or each file", q.Path)
	case kind == "predictions" && (len(q.Key) == 0 || r.Declared.Key != nil && !slices.Equal(r.Declared.Key, q.Key)):
		return errors.New("predictions need a key, and all those of one run need the same")
	case slices.Contains(*listOf(&r.late), q.Path):
		return nil
	}
	*listOf(&one.Declarations) = []string{q.Path}
	d, err := declare(ctx, r.w, one)
	if errors.Is(err, snapshot.ErrOutside) && r.Watch == Traced {
		return nil
	} else if errors.Is(err, snapshot.ErrOutside) {
		return fmt.Errorf("%v, where only lineal run can see an output; write it inside, or reach it through a link there", err)
	} else if err != nil {
		return err
	}
	own := strings.Fields(getVariable(r.vars, claimsVariable))
	for _, c := range r.claims {
		own = append(own, c.Name())
	}
	claim, err := r.w.Claim(d.outputPaths(), r.Group, own)
	if err != nil {
		return err
	}
	r.claims, *listOf(&r.late) = append(r.claims, claim), append(*listOf(&r.late), q.Path)
	if kind == "predictions" {
		r.Declared.Key = q.Key
	}
	if r.block() != nil {
		*listOf(&r.Declared) = append(*listOf(&r.Declared), r.typed(q.Path))
	}
	return nil
}

// addLateOutputs puts those that the program declared among the rest, once it has ended.
func (r *recorder) addLateOutputs(ctx context.Context) {
	if len(r.claims) == 0 {
		return
	}
	d, err := declare(ctx, r.w, Spec{Declarations: r.late})
	if err != nil {
		r.warn("the outputs that the program declared are taken as undeclared: %v", err)
		return
	}
	for _, out := range d.outputs {
		dataset := out.Dataset
		for _, known := range r.outputs {
			if slash.Under(dataset, known.Dataset) {
				dataset = known.Dataset
			}
		}
		for _, inner := range out.Paths {
			r.addOutput(declaration{dataset: dataset, path: path.Join(out.Dataset, inner), kind: out.Kind, output: true})
		}
		r.outputs[slices.IndexFunc(r.outputs, func(o declaredOutput) bool { return o.Dataset == dataset })].recall(r.Root, r.since)
	}
}

// recall is watch after the event: what has not changed since a time was there before.
func (o *declaredOutput) recall(root string, since int64) {
	if o.before == nil {
		o.before = map[uint64]int64{}
	}
	for _, top := range o.Paths {
		observe.EachFile(slash.At(root, o.key(top)), func(inner string, s trace.Stamp) {
			if s.Changed <= since {
				o.before[observe.Mark(path.Join(top, inner), s)], o.Existed = s.Changed, true
			}
		})
	}
}

func (t *told) release() {
	for _, c := range t.claims {
		c.Release()
	}
	for _, table := range t.tables {
		table.discard()
	}
}
