package repro

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"

	"lineal/lineage"
	"lineal/lineage/predictions"
	"lineal/repro/internal/channel"
	"lineal/repro/internal/refs"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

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

// withoutDesk returns variables that lead no client to the lineal of an outer run.
func withoutDesk(vars []string) []string {
	return slices.DeleteFunc(slices.Clone(vars), func(entry string) bool {
		return strings.HasPrefix(entry, channel.Variable+"=") || strings.HasPrefix(entry, "LINEAL_PARENT=")
	})
}
