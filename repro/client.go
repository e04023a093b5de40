package repro

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"lineal/lineage"
	"lineal/lineage/predictions"
	"lineal/repro/internal/channel"
	"lineal/repro/internal/metrics"
	"lineal/repro/internal/redact"
	"lineal/repro/internal/refs"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// A Pin is what a name meant to a running program, from some moment on.
type Pin = refs.Pin

// A Client is what the Python client adds to a manifest.
type Client struct {
	// Block is set if the run is a block of the program, and not the whole command.
	Block *Block `json:"block,omitempty"`
	// Refs are the names that the program read through the client, and Files the datasets
	// that it asked for on disk, since it started.
	Refs  []Pin `json:"refs,omitempty"`
	Files []Pin `json:"files,omitempty"`
	// Params and Metrics are those that it logged.
	Params  map[string]string `json:"params,omitempty"`
	Metrics map[string]Metric `json:"metrics,omitempty"`
}

// A Block says where in its program a run is.
type Block struct {
	// Number counts the runs of the job that began in the Cell, which is 0 in a script. It is
	// 0 for a run on another thread or in a worker, since those come in any order.
	Cell   int `json:"cell,omitempty"`
	Number int `json:"number,omitempty"`
	// Notebook is the path in the code of the cells, and Secrets what those need.
	Notebook string   `json:"notebook,omitempty"`
	Secrets  []string `json:"secrets,omitempty"`
	// NoCode is set if the program was typed or piped in.
	NoCode bool `json:"no_code,omitempty"`
}

// block returns nil for a run that is a whole command.
func (m *Manifest) block() *Block {
	if m.Client == nil {
		return nil
	}
	return m.Client.Block
}

// A blockCounter numbers blocks in the same way when they are recorded and replayed.
type blockCounter map[string]int

func (c blockCounter) next(begin *channel.Request) Block {
	if begin.Program.Worker || begin.Program.Thread {
		return Block{}
	}
	key := fmt.Sprint(begin.At[0], " ", begin.Name)
	c[key]++
	return Block{Cell: begin.At[0], Number: c[key]}
}

const maxLogged, maxLoggedName, maxLoggedValue = 10_000, 1 << 10, 64 << 10

// log takes in a parameter or a metric.
func (c *Client) log(q *channel.Request, secrets *redact.Secrets) error {
	_, isParam := c.Params[q.Name]
	_, isMetric := c.Metrics[q.Name]
	switch {
	case q.Name == "" || len(q.Name) > maxLoggedName || !slash.IsPlain(q.Name):
		return fmt.Errorf("%.50q cannot name a %s: use up to %d bytes of text", q.Name, q.Op, maxLoggedName)
	case len(q.Value) > maxLoggedValue || !utf8.ValidString(q.Value):
		return fmt.Errorf("the %s %s is above the limit of %d KiB; write it to an output", q.Op, q.Name, maxLoggedValue>>10)
	case !isParam && !isMetric && len(c.Params)+len(c.Metrics) >= maxLogged:
		return fmt.Errorf("a run may log %d parameters and metrics; write a series to an output", maxLogged)
	case q.Op == "param":
		c.Params = with(c.Params, q.Name, secrets.Mask(q.Value, q.Name))
		return nil
	}
	value, ok := metrics.Parse(q.Value)
	if !ok {
		return fmt.Errorf("the metric %s must be a number", q.Name)
	}
	c.Metrics = with(c.Metrics, q.Name, value)
	return nil
}

func with[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}

// A desk answers the Python client: its reads by itself, and the rest through runs.
type desk struct {
	ctx  context.Context
	repo *snapshot.Repository
	refs *refs.Reader
	runs func(*channel.Request, *channel.Reply) error
	// unstored reports whether a run that is going on has written a dataset.
	unstored func(dataset string) bool
	// steady is set if names never change their meaning, and dry if nothing may be stored.
	steady, dry bool
	// advise, if set, says what to do about an error.
	advise func(error) string

	listener *channel.Listener
	// used is set by the first request.
	used atomic.Bool
}

func (d *desk) listen(start func(channel.Handler) (*channel.Listener, error), answer channel.Handler) (err error) {
	ready := make(chan struct{})
	defer close(ready)
	d.listener, err = start(func(q *channel.Request) *channel.Reply { <-ready; return answer(q) })
	return err
}

func (d *desk) answer(q *channel.Request) *channel.Reply {
	reply := &channel.Reply{}
	if d.used.Store(true); !d.steady {
		q.At = d.refs.Reach(q.At)
	}
	var err error
	switch ref := string(q.Data); q.Op {
	case "hello":
		if reply.Address = d.listener.Address; q.Protocol != channel.Protocol {
			err = fmt.Errorf("the client speaks protocol %d, and this lineal %d; install both from the same release", q.Protocol, channel.Protocol)
		}
	case "stat":
		reply.Info, err = d.refs.Stat(ref)
	case "list":
		reply.Info, reply.Data, err = d.refs.List(ref)
	case "read":
		reply.Info, reply.Data, err = d.refs.Read(ref, q.Offset, max(0, min(q.Length, channel.MaxData)))
	case "served":
		err = d.addServed(q.Data)
	case "begin", "input", "output", "param", "metric", "log", "rows", "end":
		err = d.runs(q, reply)
	default:
		err = fmt.Errorf("there is no operation %.50q", q.Op)
	}
	if err != nil {
		return refusal(err, d.advise, reply.Record)
	}
	return reply
}

func refusal(err error, advise func(error) string, record any) *channel.Reply {
	// A pack or a remote that is gone does not mean that there is no such file.
	lost := errors.Is(err, snapshot.ErrMissing) || errors.Is(err, snapshot.ErrDamaged)
	_, absent := errors.AsType[absentError](err)
	reply := &channel.Reply{Error: err.Error(), Missing: absent || errors.Is(err, snapshot.ErrUnknown) && !lost, Record: record}
	if advise != nil && advise(err) != "" {
		reply.Error += "\nhint: " + advise(err)
	}
	return reply
}

// An absentError reports an input that is not on disk.
type absentError string

func (e absentError) Error() string {
	return fmt.Sprintf("the input %s: %v", string(e), fs.ErrNotExist)
}

func (e absentError) Unwrap() error { return fs.ErrNotExist }

// addServed stores lines of a serving log.
func (d *desk) addServed(lines []byte) error {
	if d.dry {
		return nil
	}
	var rejected []string
	intake := predictions.Intake{Log: predictions.Log{Repo: d.repo, Graph: lineage.Open(d.repo)}, Reject: func(line int, reason string) {
		rejected = append(rejected, fmt.Sprintf("number %d: %s", line, reason))
	}}
	if err := d.repo.Refresh(d.ctx); err != nil {
		return err
	}
	if err := d.checkModels(lines); err != nil {
		return err
	}
	if err := intake.Read(d.ctx, bytes.NewReader(lines)); err != nil || len(rejected) == 0 {
		return err
	}
	return fmt.Errorf("%d predictions were stored, and these were not: %s", intake.Accepted, slash.Some(rejected))
}

// checkModels refuses the name of a model that is new on disk, since that means the one before.
func (d *desk) checkModels(lines []byte) error {
	checked := map[string]bool{}
	for line := range bytes.Lines(lines) {
		var served struct{ Model string }
		if json.Unmarshal(line, &served) != nil || checked[served.Model] {
			continue
		}
		checked[served.Model] = true
		if dataset, err := d.repo.Dataset(d.ctx, served.Model); err == nil && d.unstored(dataset) {
			return fmt.Errorf("%s was written during the run, and has no version until that ends; log its predictions afterwards, or declare them with run.predictions", dataset)
		}
	}
	return nil
}

// addRefs makes inputs of the versions that the program has read by name. One that it
// read before the run is none if the name has been read again since, with another meaning.
func (e *execution) addRefs(reader *refs.Reader) {
	var superseded []string
	pins := reader.Pins()
	for i, p := range pins {
		again := slices.ContainsFunc(pins[i+1:], func(later Pin) bool { return later.Name == p.Name && !later.Used.IsZero() })
		earlier := p.Used.Before(e.Started)
		switch {
		case p.Used.IsZero():
		case earlier && again:
			superseded = append(superseded, p.Dataset+"@"+p.Version.Short())
		case !slices.ContainsFunc(e.Inputs, func(in Input) bool { return in.Version == p.Version && in.Ref != "" }):
			e.Inputs = append(e.Inputs, Input{Dataset: p.Dataset, Version: p.Version, Ref: p.Name, Late: true, Earlier: earlier})
			fallthrough
		default:
			pins[i].Input = true
		}
	}
	e.Client.Refs = pins
	e.warnOfSuperseded(superseded)
	for i, in := range e.Inputs {
		if in.Late {
			e.Inputs[i].Parts = reader.Parts.Of(in.Version)
		}
		if in.Earlier && slices.ContainsFunc(e.Inputs, func(other Input) bool { return other.Dataset == in.Dataset && other.Version != in.Version }) {
			e.warn("%s is an input in several versions, since the program may still hold one that it read before the run", in.Dataset)
		}
	}
}

func (e *execution) warnOfSuperseded(versions []string) {
	versions = slices.DeleteFunc(versions, func(name string) bool {
		return slices.ContainsFunc(e.Inputs, func(in Input) bool { return in.Dataset+"@"+in.Version.Short() == name })
	})
	if len(versions) > 0 {
		e.warn("before the run the program also read %s, which is no input, since it has read another version since", slash.Some(slices.Compact(versions)))
	}
}

// changedKeys says how two sets of values differ.
func changedKeys[V ~string](was, now map[string]V) (changes []string) {
	all := maps.Clone(was)
	for key := range now {
		all = with(all, key, "")
	}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if was[key] != now[key] {
			changes = append(changes, fmt.Sprintf("%s was %s, now %s", key, cmp.Or(was[key], "absent"), cmp.Or(now[key], "absent")))
		}
	}
	return changes
}

// withoutDesk returns variables that lead no client to the lineal of an outer run.
func withoutDesk(vars []string) []string {
	return slices.DeleteFunc(slices.Clone(vars), func(entry string) bool {
		return strings.HasPrefix(entry, channel.Variable+"=") || strings.HasPrefix(entry, "LINEAL_PARENT=")
	})
}
