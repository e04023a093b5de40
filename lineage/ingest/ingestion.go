package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lineal/lineage"
	"lineal/lineage/internal/naming"
	"lineal/lineage/openlineage"
	"lineal/snapshot"
)

const producer = "lineal"

// An ingestion is one call of [Files].
type ingestion struct {
	Options
	Report
	ctx   context.Context
	repo  *snapshot.Repository
	graph *lineage.Graph
	// met has the whole path of each file that was found.
	met map[string]bool
	// copies are the temporary files that hold what can be read only once.
	copies map[string]string
	// err is the first failure to read the graph. Nothing is stored after it.
	err error
}

func newIngestion(ctx context.Context, repo *snapshot.Repository, o Options) *ingestion {
	if o.Reject == nil {
		o.Reject = func(openlineage.Fault) {}
	}
	if o.Warn == nil {
		o.Warn = func(openlineage.Fault) {}
	}
	if o.Progress == nil {
		o.Progress = func(int64) {}
	}
	if w := repo.Workspace(); o.Root == "" && w != nil {
		o.Root = w.Root()
	} else if o.Root == "" {
		o.Root = "."
	}
	if o.Stdin == nil {
		o.Stdin = strings.NewReader("")
	}
	return &ingestion{
		Options: o, Report: Report{Files: map[string][]string{}}, ctx: ctx, repo: repo, graph: lineage.Open(repo),
		met: map[string]bool{}, copies: map[string]string{},
	}
}

func (in *ingestion) count(t lineage.Tally) {
	in.Events.Accepted, in.Events.Duplicates = in.Events.Accepted+t.Accepted, in.Events.Duplicates+t.Duplicates
}

func (in *ingestion) reject(file string, line int, format string, args ...any) {
	in.Reject(openlineage.Fault{File: file, Line: line, Reason: fmt.Sprintf(format, args...)})
}

func (in *ingestion) warn(file string, line int, format string, args ...any) {
	in.Warn(openlineage.Fault{File: file, Line: line, Reason: fmt.Sprintf(format, args...)})
}

// namespace has one spelling and no password, since jobs' names are kept as they are.
func (in *ingestion) namespace(usual string) string {
	given := naming.Scrub(cmp.Or(strings.TrimSpace(in.Namespace), usual))
	if namespace, name := naming.Canonical(given, "t"); name == "t" {
		return namespace
	}
	return given
}

// describe returns nil for a name that the graph does not know.
func (in *ingestion) describe(name lineage.Name) (d *lineage.Description) {
	subject, err := in.graph.Locate(in.ctx, name)
	if err == nil {
		d, err = in.graph.Describe(in.ctx, subject, time.Time{})
	}
	if err != nil && !errors.Is(err, snapshot.ErrUnknown) {
		in.err = cmp.Or(in.err, err)
	}
	return d
}

func (in *ingestion) describeJob(job lineage.Name) *lineage.Description {
	return in.describe(lineage.Name{Namespace: job.Namespace, Name: "job:" + job.Name})
}

func (in *ingestion) schemaOf(asset lineage.Name) []lineage.Field {
	if d := in.describe(asset); d != nil && len(d.Facets.Schema) > 0 {
		return slices.Clone(d.Facets.Schema)
	}
	return nil
}
