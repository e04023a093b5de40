package repro

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/blake3"

	"lineal/lineage"
	"lineal/repro/internal/channel"
	"lineal/repro/internal/child"
	"lineal/repro/internal/numeric"
	"lineal/repro/internal/refs"
	"lineal/repro/internal/sandbox"
	"lineal/repro/internal/slash"
	"lineal/repro/python"
	"lineal/snapshot"
)

// A prompter answers the Python client in a replay. Each of the program's runs joins it, and
// only the one that is being replayed counts.
type prompter struct {
	desk
	stage  *stage
	cancel func()

	mu      sync.Mutex
	counter blockCounter
	takes   map[string]*take
	// target is the run that is being replayed, once that is known. Name is the client's for
	// it, and done is set once it has ended.
	target *take
	name   string
	done   bool
	// shown has the version that each dataset was last given.
	shown map[string]snapshot.ID
}

// A take is what one of the program's runs logged.
type take struct {
	Client
	job     string
	printed *blake3.Hasher
	masked  io.WriteCloser
}

// prompt gets ready for the client, if the recorded run used it, and lends the command the
// one that goes with this lineal: an environment that was rebuilt may have none.
func (s *stage) prompt(ctx context.Context, c *child.Command) error {
	if c.Env = withoutDesk(c.Env); s.of.Client == nil {
		return nil
	}
	p := &prompter{stage: s, counter: blockCounter{}, takes: map[string]*take{}, shown: map[string]snapshot.ID{}}
	p.ctx, p.cancel = context.WithCancel(context.WithoutCancel(ctx))
	pins := s.swapped(s.of.Client.Refs, func(in Input) bool { return in.Ref != "" })
	for _, in := range s.of.Inputs { // a replay with other code may have more
		if in.Ref != "" && !slices.ContainsFunc(pins, func(p Pin) bool { return p.Name == in.Ref }) {
			pins = append(pins, Pin{Name: in.Ref, Dataset: in.Dataset, Version: in.Version})
		}
	}
	p.repo, p.refs, p.runs, p.dry = s.repo, refs.Replaying(p.ctx, s.repo, pins), p.hear, true
	if s.prompter = p; s.of.block() == nil {
		p.target = p.newTake("")
	}
	if err := p.listen(channel.ListenOnDisk, p.answer); err != nil {
		return fmt.Errorf("listen for the Python client: %w", err)
	}
	dir := p.listener.Dir
	s.mounts = append(s.mounts, sandbox.Mount{From: dir, To: dir})
	imports := append([]string{dir}, filepath.SplitList(getVariable(c.Env, "PYTHONPATH"))...)
	c.Env = append(c.Env, channel.Variable+"="+p.listener.Address, "PYTHONPATH="+strings.Join(imports, string(filepath.ListSeparator)))
	return python.Install(dir)
}

// swapped returns pins that lead to the run's inputs as they are given now, which differs
// from the record when one cause is tried alone.
func (s *stage) swapped(pins []Pin, counts func(Input) bool) []Pin {
	pins = slices.Clone(pins)
	for i, p := range pins {
		others := slices.DeleteFunc(slices.Clone(s.of.Inputs), func(in Input) bool { return in.Dataset != p.Dataset || !counts(in) })
		if p.Input && len(others) > 0 && !slices.ContainsFunc(others, func(in Input) bool { return in.Version == p.Version }) {
			pins[i].Version = others[0].Version
		}
	}
	return pins
}

// close may be called again, and on nil.
func (p *prompter) close() {
	if p == nil {
		return
	}
	if p.cancel(); p.listener != nil {
		p.listener.Close()
	}
}

func (p *prompter) newTake(job string) *take {
	t := &take{job: job, printed: blake3.New()}
	t.masked = p.stage.secrets.Writer(t.printed)
	return t
}

func (p *prompter) hear(q *channel.Request, reply *channel.Reply) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	s, t := p.stage, p.takes[q.Run]
	reply.Run, reply.Joined = s.of.ID.String(), s.of.block() == nil || q.Program.Worker && p.target != nil
	switch {
	case q.Op == "begin":
		return p.begin(q, reply.Joined)
	case t == nil:
		return nil
	case q.Op == "input":
		return p.show(q)
	case q.Op == "param" || q.Op == "metric":
		return t.log(q, s.secrets)
	case q.Op == "log":
		_, err := t.masked.Write(q.Data)
		return err
	case q.Op != "end" || s.of.block() == nil:
	case q.Run == p.name:
		p.done, reply.Stop = true, true
	case s.of.block().Number == 0 && !p.done && t.job == s.of.Job && maps.Equal(t.Params, s.of.Client.Params):
		p.target, p.done = t, true
	}
	return nil
}

func (p *prompter) begin(q *channel.Request, joins bool) error {
	s := p.stage
	if joins && !p.done {
		p.takes[q.Run] = p.target
		return nil
	}
	p.takes[q.Run] = p.newTake(q.Name)
	if at, want := p.counter.next(q), s.of.block(); q.Name != s.of.Job || at.Number == 0 || at.Number != want.Number || at.Cell != want.Cell {
		return nil
	}
	// What the program has written so far is not this run's.
	p.target, p.name = p.takes[q.Run], q.Run
	return s.noteBefore(p.ctx)
}

// show makes a dataset on the stage what it was when the recorded program asked for it.
func (p *prompter) show(q *channel.Request) error {
	s := p.stage
	key, onStage := s.keyOf(s.moved(filepath.ToSlash(q.Path)))
	if !onStage {
		key, _ = s.keyOf(q.Path)
	}
	pins := s.swapped(s.of.Client.Files, func(in Input) bool { return in.Ref == "" })
	i := slices.IndexFunc(pins, func(pin Pin) bool { return slash.Under(key, pin.Dataset) })
	if i < 0 {
		return nil
	}
	dataset := pins[i].Dataset
	i = refs.Latest(pins, dataset, q.At)
	if i < 0 || p.shown[dataset] == pins[i].Version || s.props[filepath.ToSlash(s.place(dataset))] || climbs(dataset) ||
		slices.ContainsFunc(s.swaps, func(one swap) bool { return one.out.Dataset == dataset }) && !isGone(s.place(dataset)) {
		return nil
	}
	v, err := s.repo.Version(p.ctx, pins[i].Version)
	if err != nil {
		return err
	}
	p.shown[dataset] = v.ID
	if source, err := s.sourceAt(s.place(dataset)); err == nil && s.holds(p.ctx, source, Input{}, v) || v.Expired && !pins[i].Input {
		return nil
	}
	if err := s.within(dataset, (*os.Root).RemoveAll); err != nil {
		return err
	}
	if err := s.repo.Extract(p.ctx, v.Root, v.String(), s.Root, dataset); err != nil {
		return err
	}
	// An output must not pass for written because it was put there.
	for out := range s.before {
		if slash.Under(out, dataset) {
			s.before[out] = fingerprint(s.follow(s.place(out)))
		}
	}
	return nil
}

// loggedMetrics names them among the outputs of a replay.
const loggedMetrics = "logged metrics"

// judgeLogged compares the metrics that the program logged, and notes what else it did
// unlike the record.
func (s *stage) judgeLogged() []Judgement {
	p := s.prompter
	if p == nil {
		return nil
	}
	was, now := s.of.Client, &Client{}
	if p.target != nil {
		now = &p.target.Client
	}
	s.Client = &Client{Params: now.Params, Metrics: now.Metrics}
	if s.missedBlock() || s.Status != lineage.Succeeded {
		return nil
	}
	for _, change := range changedKeys(was.Params, now.Params) {
		s.suspects = append(s.suspects, "the parameter "+change)
	}
	if len(was.Metrics)+len(now.Metrics) == 0 {
		return nil
	}
	changes := changedKeys(was.Metrics, now.Metrics)
	j := Judgement{Dataset: loggedMetrics, Verdict: Identical, Detail: slash.Some(changes), digest: blake3.Sum256(fmt.Append(nil, now.Metrics))}
	if isClose := func(a, b Metric) bool { return a == b || numeric.Close(a.Float(), b.Float(), s.Tolerance) }; len(changes) > 0 {
		if j.Verdict = Different; s.Tolerance > 0 && maps.EqualFunc(was.Metrics, now.Metrics, isClose) {
			j.Verdict = Equivalent
		}
	}
	return []Judgement{j}
}

// missedBlock reports whether the recorded run is a block that the program did not finish.
func (s *stage) missedBlock() bool { return s.of.block() != nil && !s.prompter.done }

// printed returns the id of what the block printed.
func (p *prompter) printed() (id snapshot.ID) {
	if p.target != nil && p.target.masked.Close() == nil {
		id = snapshot.ID(p.target.printed.Sum(nil))
	}
	return id
}

// changedKeys says how two sets of values differ.
func changedKeys[V ~string](was, now map[string]V) (changes []string) {
	for _, key := range keysOf(was, now) {
		if was[key] != now[key] {
			changes = append(changes, fmt.Sprintf("%s was %s, now %s", key, cmp.Or(was[key], "absent"), cmp.Or(now[key], "absent")))
		}
	}
	return changes
}
