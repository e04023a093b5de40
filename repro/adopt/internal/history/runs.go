package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"lineal/repro"
	"lineal/snapshot"
)

const maxJobName = 200

// starts returns an item for each run that the repository lacks.
func (x *Importer) starts(ctx context.Context, runs []*Run) (items []*item, err error) {
	for _, r := range runs {
		if r.Started, r.Reported.Tool = sensible(r.Started), x.tool; !r.Ended.IsZero() {
			r.Ended = later(sensible(r.Ended), r.Started)
		}
		if r.began, r.now, err = findReported(ctx, x.Repo, r.Key); err != nil {
			return nil, err
		}
		if r.began == nil {
			items = append(items, x.startItem(r))
		} else {
			x.result.Known++
		}
	}
	return items, nil
}

func (x *Importer) startItem(r *Run) *item {
	job := strings.Join(strings.FieldsFunc(clip(r.Job, maxJobName), unicode.IsControl), " ")
	began := &repro.Run{Job: job, Author: r.Author, Manifest: repro.Manifest{Dir: ".", Started: r.Started, Reported: &repro.Report{Tool: x.tool, Partial: true}}}
	it := &item{name: r.Reported.Name, done: func() { x.result.Runs++ }}
	it.files = func(ctx context.Context) ([]File, error) {
		if r.Code == nil {
			return nil, nil
		}
		return r.Code(ctx, &began.Manifest)
	}
	it.add = func(ctx context.Context, tx *snapshot.Tx) error {
		if r.began = nil; it.failed != nil {
			return nil
		}
		r.began, began.Code = began, it.root
		return addStart(ctx, tx, began, r.Key)
	}
	return it
}

// end gives each run a new end, unless its last one says as much.
func (x *Importer) end(ctx context.Context, runs []*Run) error {
	for some := range slices.Chunk(runs, roundItems) {
		var items []*item
		for _, r := range some {
			if r.began == nil || r.now != nil && r.Final && !r.now.Reported.Partial {
				continue
			}
			if r.Describe != nil {
				if err := r.Describe(ctx); err != nil {
					return err
				}
			}
			if whole := r.whole(); r.isNews(whole) {
				items = append(items, x.endItem(r, whole))
			}
		}
		if err := x.store(ctx, items); err != nil {
			return err
		}
	}
	return nil
}

// whole returns the run with its links to the versions that are stored.
func (r *Run) whole() *repro.Run {
	whole, report := &repro.Run{ID: r.began.ID, Status: r.Status, Author: r.Author, Manifest: r.Manifest}, *r.Reported
	whole.Reported, whole.Warnings = &report, slices.Concat(r.began.Warnings, r.Warnings)
	report.Obstacles = slices.Concat(r.began.Reported.Obstacles, report.Obstacles)
	lacks := func(what string, v *Version) {
		text := fmt.Sprintf("its %s %s could not be imported", what, v.Name)
		whole.Warnings, report.Obstacles, report.Partial = append(whole.Warnings, text), append(report.Obstacles, text), true
	}
	for _, v := range r.Inputs {
		if v.Stored == nil {
			lacks("input", v)
		} else {
			whole.Inputs = append(whole.Inputs, repro.Input{Dataset: v.Stored.Dataset, Version: v.Stored.ID})
		}
	}
	for _, v := range r.Outputs {
		if v.Stored == nil {
			lacks("output", v)
		} else {
			whole.Outputs = append(whole.Outputs, repro.Output{Dataset: v.Stored.Dataset, Version: v.Stored.ID, Paths: []string{""}})
		}
	}
	return whole
}

// isNews reports whether an end would add to the last one. One that lacks a part never
// takes the place of one that has more.
func (r *Run) isNews(whole *repro.Run) bool {
	if r.now == nil || r.now.Reported.Revision.IsZero() {
		return true
	}
	parts := func(r *repro.Run) int { return len(r.Inputs) + len(r.Outputs) + len(r.Metrics) }
	if whole.Reported.Partial && (!r.now.Reported.Partial || parts(whole) <= parts(r.now)) && whole.Status == r.now.Status {
		return false
	}
	return revisionOf(whole) != r.now.Reported.Revision
}

func (x *Importer) endItem(r *Run, whole *repro.Run) *item {
	it := &item{name: r.Reported.Name, files: func(context.Context) ([]File, error) {
		if r.LogFile == nil {
			return nil, nil
		}
		return []File{*r.LogFile}, nil
	}}
	it.add = func(ctx context.Context, tx *snapshot.Tx) error {
		end, report := *whole, *whole.Reported
		if end.Reported = &report; it.failed != nil {
			end.Warnings, report.Partial = append(slices.Clip(end.Warnings), "its log could not be imported"), true
			if !r.isNews(&end) {
				return nil
			}
		} else if r.LogFile != nil {
			end.Log = it.root.ID
		}
		err := addEnd(ctx, tx, x.Repo, &end)
		if errors.Is(err, errReportSize) {
			it.failed, err = []failure{{why: err}}, nil
		}
		return err
	}
	it.done = func() {
		if r.now != nil {
			x.result.Amended++
		}
	}
	return it
}
