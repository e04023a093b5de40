package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"lineal/lineage"
)

// A graphTrial is the graph workload, loaded into lineal and into PostgreSQL.
type graphTrial struct {
	*bench
	session
	peer     *postgres
	datasets int
}

func (b *bench) graph(ctx context.Context) (err error) {
	t := &graphTrial{bench: b, datasets: max(2*graphSources, int(graphDatasets*b.opts.scale))}
	if t.peer, err = startPostgres(ctx); err != nil {
		return err
	}
	defer t.peer.stop()
	for _, step := range []func(context.Context) error{t.load, t.compare, t.hub, t.commands, t.queries, t.growth} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// withEvents returns a new workspace that has the workload in events.jsonl.
func (b *bench) withEvents(ctx context.Context, name string, datasets int) (session, error) {
	s, err := b.workspace(ctx, name, "lineal init")
	if err == nil {
		err = writeEvents(filepath.Join(s.dir, "events.jsonl"), datasets)
	}
	if err == nil {
		_, err = s.measure(ctx, flush)
	}
	return s, err
}

// heapOf runs a command, and returns its seconds and the most MiB that its heap held. The
// peak of the process would count the index, which is mapped.
func heapOf(ctx context.Context, s session, line string) (seconds, heap float64, err error) {
	var trace strings.Builder
	cmd := s.command(ctx, line)
	cmd.Env, cmd.Stderr = append(slices.Clone(cmd.Env), "GODEBUG=gctrace=1"), &trace
	_, took, err := clocked(cmd)
	if err != nil {
		return 0, 0, fmt.Errorf("%w\n%s", err, tail([]byte(trace.String())))
	}
	for _, match := range regexp.MustCompile(`\d+->(\d+)->\d+ MB`).FindAllStringSubmatch(trace.String(), -1) {
		size, _ := strconv.ParseFloat(match[1], 64)
		heap = max(heap, size)
	}
	log.Printf("graph    %s: %s s of CPU", line, figure((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()))
	return took / 1000, heap, nil
}

func (t *graphTrial) index() string {
	return filepath.Join(t.session.dir, ".lineal", "cache", "platform.db")
}

func (t *graphTrial) load(ctx context.Context) error {
	// Both inputs are made at once, and before anything is timed.
	var pairs errgroup.Group
	pairs.Go(func() error { return writePairs(filepath.Join(t.peer.dir, "pairs.csv"), t.datasets) })
	var err error
	t.session, err = t.withEvents(ctx, "graph", t.datasets)
	if err = errors.Join(err, pairs.Wait()); err == nil {
		_, err = t.measure(ctx, flush)
	}
	if err != nil {
		return err
	}
	theirs, theirSize, err := t.peer.load(ctx, t.datasets)
	if err != nil {
		return err
	}
	ours, heap, err := heapOf(ctx, t.session, "lineal ingest events.jsonl")
	if err != nil {
		return err
	}
	raw, rawErr := os.Stat(filepath.Join(t.session.dir, "events.jsonl"))
	index, indexErr := os.Stat(t.index())
	stored, err := sizeOf(t.session.dir, tools[0].stores)
	if err := errors.Join(rawErr, indexErr, err, os.Remove(t.index())); err != nil {
		return err
	}
	t.bound("graph", "load", "within 3x of PostgreSQL, from raw events", ours, theirs, 3, "s")
	t.bound("graph", "index", "no larger than PostgreSQL", float64(index.Size())/mib, theirSize/mib, 1, "MiB")
	t.bound("graph", "store", "under an eighth of the raw events", float64(stored)/mib, float64(raw.Size())/mib, 1.0/8, "MiB")
	again, heapAgain, err := heapOf(ctx, t.session, "lineal trace t0")
	if err == nil {
		t.bound("graph", "rebuild", "no slower than the load", again, ours, 1, "s")
		t.bound("graph", "load, rebuild", "under 1 GiB of heap", max(heap, heapAgain), 1024, 1, "MiB")
	}
	return err
}

var ways = map[lineage.Direction]string{lineage.Upstream: "trace", lineage.Downstream: "impact"}

func (t *graphTrial) starts(seed byte, count int) (starts []int) {
	for r := newRandom(seed); len(starts) < count; {
		starts = append(starts, graphSources+r.IntN(t.datasets-graphSources))
	}
	return starts
}

func (t *graphTrial) ask(ctx context.Context, line string) (r lineage.Result, took float64, err error) {
	output, took, err := clocked(t.command(ctx, line+" --json"))
	if err == nil {
		err = json.Unmarshal([]byte(output), &r)
	}
	return r, took, err
}

// compare fails unless the two give the same datasets.
func (t *graphTrial) compare(ctx context.Context) error {
	for way, command := range ways {
		for _, start := range t.starts(1, 5) {
			r, _, err := t.ask(ctx, fmt.Sprintf("lineal %s t%d --depth 3 --limit 0 --kind dataset", command, start))
			theirs, peerErr := outputOf(t.peer.psql(ctx, threeHops(way, fmt.Sprint(start), selectNames)))
			if err != nil || peerErr != nil {
				return errors.Join(err, peerErr)
			}
			var ours []string
			for _, n := range r.Nodes {
				ours = append(ours, n.String())
			}
			if slices.Sort(ours); !slices.Equal(ours, slices.Sorted(strings.FieldsSeq(theirs))) {
				return fmt.Errorf("%s of t%d differs from PostgreSQL's", command, start)
			}
		}
	}
	return nil
}

func (t *graphTrial) hub(ctx context.Context) error {
	var ours, theirs []float64
	for range t.opts.repeats {
		r, took, err := t.ask(ctx, "lineal impact t0 --depth 3 --count")
		count, peerTook, peerErr := clocked(t.peer.psql(ctx, threeHops(lineage.Downstream, "0", "SELECT count(*) - 1 FROM (SELECT DISTINCT id FROM r) d")))
		if err != nil || peerErr != nil {
			return errors.Join(err, peerErr)
		} else if fmt.Sprint(r.Counts["dataset"]) != count {
			return fmt.Errorf("the hub reaches %d datasets, and %s in PostgreSQL", r.Counts["dataset"], count)
		}
		ours, theirs = append(ours, took), append(theirs, peerTook)
	}
	t.bound("graph", "count from the hub", "5x as fast as PostgreSQL", quantile(ours, 0.5), quantile(theirs, 0.5), 1.0/5, "ms")
	return nil
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1)+0.5)]
}

func (t *graphTrial) commands(ctx context.Context) error {
	for _, way := range []lineage.Direction{lineage.Upstream, lineage.Downstream} {
		var ours, theirs []float64
		for _, start := range t.starts(2, 40*t.opts.repeats) {
			_, took, err := clocked(t.command(ctx, fmt.Sprintf("lineal %s t%d --depth 3 --limit 0", ways[way], start)))
			_, peerTook, peerErr := clocked(t.peer.psql(ctx, threeHops(way, fmt.Sprint(start), selectNames)))
			if ours, theirs = append(ours, took), append(theirs, peerTook); err != nil || peerErr != nil {
				return errors.Join(err, peerErr)
			}
		}
		t.bound("graph", ways[way]+" command", "as fast as psql -c", quantile(ours, 0.5), quantile(theirs, 0.5), 1, "ms")
	}
	return nil
}

func (t *graphTrial) growth(ctx context.Context) error {
	sizes := [2]int{t.datasets, max(graphSources+10, t.datasets/100)}
	small, err := t.withEvents(ctx, "hundredth", sizes[1])
	if err == nil {
		_, err = small.measure(ctx, script{"lineal ingest events.jsonl"})
	}
	var found [2]result
	for round := 0; round < 10*t.opts.repeats && err == nil; round++ {
		for i, s := range []session{t.session, small} {
			err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, "one.json"), oneMore(sizes[i]+round-1), 0o666))
			took, runErr := s.measure(ctx, script{"lineal ingest one.json", fmt.Sprintf("lineal trace t%d --depth 3", sizes[i]+round)})
			found[i].Samples, err = append(found[i].Samples, took), errors.Join(err, runErr)
		}
	}
	if err == nil {
		t.bound("graph", "an event, then a query", "within 2x of a graph a hundredth the size", 1000*found[0].spread(seconds).median, 1000*found[1].spread(seconds).median, 2, "ms")
	}
	return err
}
