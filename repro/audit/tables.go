package audit

import (
	"context"
	"fmt"
	"os"
	"slices"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/repro/audit/internal/opened"
	"lineal/repro/internal/redact"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// A Table is the profile of a version, or of a part of one.
type Table struct {
	Path string `json:"path"`
	*table.Profile
}

const (
	// maxProfiled bounds the versions that are read, nearest first, and maxTables the tables of each.
	maxProfiled, maxTables = 50, 8
	// A column is one of categories if it has no more than mostCategories values. A category
	// is quoted if fewestQuoted rows have it.
	mostCategories, fewestQuoted = 20, 10
	// A range is given if it spans fewestRanged different values, since its ends are values too.
	fewestRanged = 10
)

// AddTables adds the profile of each table, and the overlap between training and evaluation
// data. It passes over the tables that no run opened. It reads the data, which a clone may have to fetch.
// What cannot be read is said in place.
func (r *Report) AddTables(ctx context.Context) error {
	used, err := r.used(ctx)
	if err != nil {
		return err
	}
	profiled := 0
	for _, v := range r.Versions {
		switch {
		case v.Kind == "model" || v.Kind == "metric":
		case r.logs[v.ID]:
			v.Unprofiled = "it is a log of other predictions too"
		case v.Expired:
			v.Unprofiled = "it is expired"
		case profiled == maxProfiled:
			v.Unprofiled = fmt.Sprintf("only the nearest %d versions are read", maxProfiled)
		default:
			if profiled++; ctx.Err() != nil {
				return context.Cause(ctx)
			} else if err := r.profile(ctx, v, used[v.Dataset]); err != nil {
				v.Unprofiled = err.Error()
			}
		}
	}
	return r.addEvaluation(ctx)
}

// optionsFor reads a table as its row lineage did.
func (r *Report) optionsFor(ctx context.Context, t *snapshot.Target) (table.Options, error) {
	opts, err := rows.FormatOf(ctx, r.repo, t)
	opts.Progress = r.repo.Options().Progress
	return opts, err
}

func (r *Report) profile(ctx context.Context, v *Version, used opened.Paths) error {
	tables, err := r.tablesAmong(ctx, v.Version, used)
	if err != nil {
		return err
	} else if len(tables) == 0 && !used.Has("") {
		v.Unprofiled = "no table in it was read"
	} else if len(tables) == 0 {
		v.Unprofiled = "no table was found in it"
	} else if len(tables) > maxTables {
		v.Unprofiled, tables = fmt.Sprintf("only %d of its %d tables are read", maxTables, len(tables)), tables[:maxTables]
	}
	v.Tables = nil
	secrets := redact.New(os.Environ(), nil)
	for _, t := range tables {
		opts, err := r.optionsFor(ctx, t)
		if err != nil {
			return err
		}
		p, err := table.ProfileOf(ctx, table.Stored(r.repo, t), opts)
		if err != nil {
			return err
		}
		for _, c := range p.Columns {
			r.withhold(c, p.Rows, secrets)
		}
		v.Tables = append(v.Tables, Table{t.Path, p})
	}
	return nil
}

// isSensitive counts a tag anywhere in the graph, since values are copied.
func (r *Report) isSensitive(column string) bool {
	return redact.SecretVariable(column) || slices.ContainsFunc(r.Assets, func(a *Asset) bool { return lineage.IsSensitive(a.Tags, column) })
}

// withhold leaves of a column only its counts, its range and its common categories, since a report
// goes to people who may not see the data. A quantile is one row's value, and a histogram, a mean
// or a deviation can be solved for some.
func (r *Report) withhold(c *table.Column, rows int64, secrets *redact.Secrets) {
	all := *c
	*c = table.Column{Name: c.Name, Type: c.Type, Nulls: c.Nulls, Distinct: c.Distinct, Top: []table.Frequency{}}
	c.Estimated = slices.DeleteFunc(all.Estimated, func(what string) bool { return what != "distinct" && what != "top" })
	if r.isSensitive(c.Name) {
		return
	}
	isSecret := func(value string) bool { return secrets.Holds([]byte(value)) != "" }
	c.NotFinite = all.NotFinite
	if min(c.Distinct, rows-c.Nulls-c.NotFinite) >= fewestRanged && all.Min != all.Max && !isSecret(string(all.Min)) && !isSecret(string(all.Max)) {
		c.Min, c.Max = all.Min, all.Max
	}
	c.Top = slices.DeleteFunc(all.Top, func(f table.Frequency) bool {
		return c.Distinct > mostCategories || f.Count < fewestQuoted || isSecret(f.Value)
	})
}
