// Package warehouse brings into a graph the lineage that no event reports, and that has
// to be read from SQL. Start at [Find].
package warehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"lineal/lineage"
	"lineal/lineage/internal/naming"
	"lineal/lineage/openlineage"
	"lineal/lineage/sql"
	"lineal/snapshot"
)

// Options say how to read files. All may be left out.
type Options struct {
	// Format is one of [Formats], or empty to have it detected. With any other, no
	// file is the warehouse's.
	Format  string
	Dialect sql.Dialect
	// Namespace is that of the tables and the jobs. The default is the dialect's name.
	Namespace string
	// Database and Schema complete the names of tables.
	Database, Schema string
	// Env is the environment of the jobs.
	Env string
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Skip is given each file that is passed over in a folder.
	Skip func(path string)
}

// A Report is told what was refused, and what fell back to table level. Both must be set.
type Report struct{ Reject, Warn func(openlineage.Fault) }

const producer = "lineal"

// An ingestion is one call of [Files.Ingest].
type ingestion struct {
	Options
	ctx    context.Context
	graph  *lineage.Graph
	root   string
	report Report
	tally  lineage.Tally
	// copies are the temporary files that hold what can be read only once.
	copies map[string]string
	// err is the first failure to read the graph. Nothing is stored after it.
	err error
}

// Ingest stores the lineage of the files. The jobs of a script are named by its path from
// root, or with no root from the working directory. After an error, what it counts is stored.
func (f *Files) Ingest(ctx context.Context, g *lineage.Graph, root string, report Report) (lineage.Tally, error) {
	in := &ingestion{Options: f.options, ctx: ctx, graph: g, root: root, report: report, copies: map[string]string{}}
	defer func() {
		for _, path := range in.copies {
			_ = os.Remove(path)
		}
	}()
	for _, format := range formats {
		if paths := f.paths[format.name]; paths != nil {
			if err := format.ingest(in, paths); err != nil {
				return in.tally, err
			}
		}
	}
	return in.tally, nil
}

func (in *ingestion) reject(file string, line int, format string, args ...any) {
	in.report.Reject(openlineage.Fault{File: file, Line: line, Reason: fmt.Sprintf(format, args...)})
}

func (in *ingestion) warn(file string, line int, format string, args ...any) {
	in.report.Warn(openlineage.Fault{File: file, Line: line, Reason: fmt.Sprintf(format, args...)})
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
