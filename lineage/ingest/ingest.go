// Package ingest brings files into a repository's lineage: OpenLineage events, SQL scripts,
// dbt's artifacts, query logs, serving logs and declarations in YAML. Start at [Files].
package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/lineage/openlineage"
	"lineal/lineage/predictions"
	"lineal/lineage/sql"
	"lineal/snapshot"
)

// Options say how to read files. All may be left out.
type Options struct {
	// Format is one of [Formats], or empty to have each file's detected. A pipe is not
	// looked into: with no Format it holds events, or SQL if there is a Dialect.
	Format string
	// Dialect is that of the SQL in scripts, logs and dbt's models.
	Dialect sql.Dialect
	// Namespace is that of the tables and jobs in SQL and declarations. For SQL the default is
	// the dialect's name.
	Namespace string
	// Database and Schema complete the names of tables in SQL.
	Database, Schema string
	// Env is the environment of the runs and jobs that state none.
	Env string
	// Root is the folder by whose paths scripts and declarations are known. The default is the
	// top of the repository's workspace, or else the current folder.
	Root string
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Reject is told of each part of a file that is refused, while the rest goes in. Warn is
	// told of what goes in with less than it says, such as SQL that stays at table level.
	Reject, Warn func(openlineage.Fault)
	// Progress is told the size of each OpenLineage event that is read.
	Progress func(bytes int64)
}

// A Report says what [Files] found and stored.
type Report struct {
	// Files has those that were to be read, by their format.
	Files map[string][]string
	// PassedOver are the files in folders that are of no format.
	PassedOver []string
	// Predictions counts the lines of serving logs, and Events the facts of every other format.
	Events      lineage.Tally
	Predictions predictions.Tally
	// FacetsPassedOver counts the malformed facets of events that went in without them.
	FacetsPassedOver int
}

// ErrNoSQL reports options that only SQL would use, when no file has any.
var ErrNoSQL = errors.New("a namespace, a database or a schema is given, and no SQL was found")

// Files stores the lineage in some files, and in the files under some folders. Order and
// repeats do not matter. A script or a file of declarations replaces what it stated before,
// and is known by its path in the workspace.
//
// Every file is found first, so a wrong path stores nothing. After a later error, what the
// report counts is stored.
func Files(ctx context.Context, repo *snapshot.Repository, paths []string, o Options) (Report, error) {
	if o.Format != "" && !slices.Contains(Formats(), o.Format) {
		return Report{}, fmt.Errorf("%q is no format; those are %s", o.Format, strings.Join(Formats(), ", "))
	}
	in := newIngestion(ctx, repo, o)
	defer func() {
		for _, path := range in.copies {
			_ = os.Remove(path)
		}
	}()
	if err := in.find(paths); err != nil {
		return in.Report, err
	}
	if !hasSQL(in.Files) && (o.Database+o.Schema != "" || o.Namespace != "" && in.Files[Declarations] == nil) {
		return in.Report, ErrNoSQL
	}
	for _, f := range formats {
		if paths := in.Files[f.name]; paths != nil {
			if err := f.ingest(in, paths); err != nil {
				return in.Report, err
			}
		}
	}
	return in.Report, nil
}
