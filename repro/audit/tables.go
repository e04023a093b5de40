package audit

import (
	"context"
	"fmt"
	"slices"

	"lineal/lineage/rows"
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
	// fewestQuoted is how many rows must share a value for a profile to quote it. A report
	// goes to people who may not see the data.
	fewestQuoted = 10
)

// AddTables adds the profile of each table, and the overlap between training and evaluation
// data. It reads the data, which a clone may have to fetch. What cannot be read is said in place.
func (r *Report) AddTables(ctx context.Context) error {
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
			} else if err := r.profile(ctx, v); err != nil {
				v.Unprofiled = err.Error()
			}
		}
	}
	return r.addEvaluation(ctx)
}

func (r *Report) tableOptions() table.Options {
	return table.Options{Progress: r.repo.Options().Progress}
}

func (r *Report) profile(ctx context.Context, v *Version) error {
	tables, err := rows.Tables(ctx, r.repo, snapshot.Whole(v.Version))
	if err != nil {
		return err
	} else if len(tables) == 0 {
		v.Unprofiled = "no table was found in it"
	} else if len(tables) > maxTables {
		v.Unprofiled, tables = fmt.Sprintf("only %d of its %d tables are read", maxTables, len(tables)), tables[:maxTables]
	}
	v.Tables = nil
	for _, t := range tables {
		p, err := table.ProfileOf(ctx, table.Stored(r.repo, t), r.tableOptions())
		if err != nil {
			return err
		}
		for _, c := range p.Columns {
			c.Odd, c.Top = nil, slices.DeleteFunc(c.Top, func(f table.Frequency) bool { return f.Count < fewestQuoted })
		}
		v.Tables = append(v.Tables, Table{t.Path, p})
	}
	return nil
}
