package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"lineal/lineage"
	"lineal/snapshot"
)

// An asking puts one question about a dataset.
type asking func(start int, q lineage.Query) error

// queries times three hops from random starts, in this process and over HTTP. PostgreSQL
// gives only names, so that is timed as well as the usual answer, with jobs and edges.
func (t *graphTrial) queries(ctx context.Context) error {
	theirs, times := map[lineage.Direction][]float64{}, max(20, t.datasets/1000)
	for way := range ways {
		var err error
		if theirs[way], err = t.peer.latencies(ctx, way, t.datasets, times); err != nil {
			return err
		}
	}
	// A resident graph has a file of its own, which would only be built a third time.
	resident := filepath.Join(filepath.Dir(t.index()), "resident-1.db")
	if err := os.Rename(t.index(), resident); err != nil {
		return err
	}
	err := t.inProcess(ctx, func(ask asking) error {
		return t.judge(ask, theirs, times, "query", "twice as fast as PostgreSQL", 0.5)
	})
	if err == nil {
		err = t.overHTTP(ctx, func(ask asking) error { return t.judge(ask, theirs, times, "HTTP", "as fast as PostgreSQL", 1) })
	}
	return errors.Join(err, os.Rename(resident, t.index()))
}

// lapse returns the milliseconds of each question in the second half, once warm.
func lapse(ask asking, starts []int, q lineage.Query) (all []float64, err error) {
	for _, start := range starts {
		began := time.Now()
		if err := ask(start, q); err != nil {
			return nil, err
		}
		all = append(all, since(began))
	}
	return all[len(all)/2:], nil
}

func (t *graphTrial) judge(ask asking, theirs map[lineage.Direction][]float64, times int, how, text string, limit float64) error {
	var ours []float64
	for _, way := range []lineage.Direction{lineage.Upstream, lineage.Downstream} {
		for _, kinds := range [][]string{{"dataset"}, nil} {
			var err error
			if ours, err = lapse(ask, t.starts(3, 2*times), lineage.Query{Direction: way, Depth: 3, Kinds: kinds}); err != nil {
				return err
			}
			step := fmt.Sprintf("%s %s, %s", ways[way], how, map[bool]string{true: "with jobs and edges", false: "names"}[kinds == nil])
			t.bound("graph", step, text, quantile(ours, 0.5), quantile(theirs[way], 0.5), limit, "ms")
			log.Printf("graph    at the 99th percentile, %s against %s ms", figure(quantile(ours, 0.99)), figure(quantile(theirs[way], 0.99)))
		}
	}
	hub, err := lapse(ask, make([]int, 100), lineage.Query{Direction: lineage.Downstream, Depth: 3, Limit: 1000})
	if err == nil {
		t.bound("graph", "impact "+how+" from the hub", "at the default limit, as fast as any other (the 99th percentile)", quantile(hub, 0.5), quantile(ours, 0.99), 1, "ms")
	}
	return err
}

func (t *graphTrial) inProcess(ctx context.Context, use func(asking) error) error {
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // as the program has it
	w, err := snapshot.Find(ctx, t.session.dir, snapshot.Options{})
	if err != nil {
		return err
	}
	defer w.Close()
	graph, release, err := lineage.OpenResident(w.Repository)
	if err != nil {
		return err
	}
	defer release()
	return use(func(start int, q lineage.Query) error {
		subject, err := graph.Locate(ctx, lineage.Name{Namespace: graphNamespace, Name: fmt.Sprint("t", start)})
		if err == nil {
			_, err = graph.Explore(ctx, subject, q)
		}
		return err
	})
}

func (t *graphTrial) overHTTP(ctx context.Context, use func(asking) error) error {
	s, err := serve(ctx, t.session, "")
	if err != nil {
		return err
	}
	defer s.stop()
	if err := t.page(ctx, s); err != nil {
		return err
	}
	return use(func(start int, q lineage.Query) error {
		route := fmt.Sprintf("/api/v1/%s?node=t%d&namespace=%s&depth=%d&limit=%d", ways[q.Direction], start, graphNamespace, q.Depth, q.Limit)
		for _, kind := range q.Kinds {
			route += "&kind=" + kind
		}
		return s.call(ctx, http.MethodGet, route, nil)
	})
}
