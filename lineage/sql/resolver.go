package sql

import (
	"fmt"

	"lineal/lineage/sql/internal/parse"
)

// A resolver finds the lineage of one statement.
type resolver struct {
	*script
	tree *parse.Statement
	out  *Statement

	ctes    map[*parse.CTE]*cte
	depth   int
	written []*written
	// mentioned are the origins of each column that an expression names.
	mentioned []mention
	// created are the columns of the table that the statement creates, if known.
	created []string
}

type mention struct {
	table *table
	name  string
}

// errTooCostly ends the work on columns when the steps are used up.
type errTooCostly struct{}

func (r *resolver) spend(steps int) {
	if r.steps -= steps; r.steps < 0 {
		panic(errTooCostly{})
	}
}

func (r *resolver) gap(format string, args ...any) {
	r.out.Gaps = append(r.out.Gaps, fmt.Sprintf(format, args...))
}

// named returns the table that a mention means.
func (r *resolver) named(t *parse.Table) *table {
	if c := r.tree.Changes; len(c) > 0 && c[0].Table == t && ChangeKind(c[0].Op) == TableCreated {
		return r.table(r.qualify(t))
	}
	found, sure := r.find(t)
	if !sure {
		r.gap("%s may be in any schema of the search path, so it is named with none", found.Name)
	}
	return found
}

// definesTarget reports whether the statement is the query of [Options.Target].
func (r *resolver) definesTarget() bool {
	return r.Target.Name != "" && r.out.Kind == Select && r.tree.Query != nil
}

// tableLevel needs no columns, so it cannot fail.
func (r *resolver) tableLevel() {
	seen := map[*parse.CTE]bool{}
	for lists := [][]*parse.Table{r.tree.Reads}; len(lists) > 0; lists = lists[1:] {
		for _, t := range lists[0] {
			switch {
			case t.CTE != nil && !seen[t.CTE]:
				seen[t.CTE], lists = true, append(lists, t.CTE.Reads)
			case t.CTE == nil && !t.Target:
				r.out.Reads = append(r.out.Reads, r.named(t).Table)
			}
		}
	}
	for _, w := range r.tree.Writes {
		r.out.Writes = append(r.out.Writes, r.named(w.Table).Table)
	}
	if r.definesTarget() {
		r.out.Writes = append(r.out.Writes, r.Target)
	}
	r.out.Reads, r.out.Writes = distinct(r.out.Reads), distinct(r.out.Writes)
}

func (r *resolver) columnLevel() {
	defer func() {
		if cause := recover(); cause != nil {
			if cause != (errTooCostly{}) {
				panic(cause)
			}
			r.out.Outputs, r.out.Unplaced, r.out.Influences, r.created = nil, nil, nil, nil
			r.gap("following the columns would take too long")
		}
	}()
	if r.tree.Query == nil {
		for _, w := range r.tree.Writes {
			r.write(w, nil)
		}
	} else if result := r.query(r.tree.Query, nil); r.definesTarget() {
		r.define(r.into(r.Target), result, nil)
	} else if r.out.Kind == Select || len(r.tree.Writes) == 0 {
		r.define(r.into(Table{}), result, nil)
	}
	for _, w := range r.written {
		r.report(w)
	}
	for _, m := range distinct(r.mentioned) {
		r.out.Named = append(r.out.Named, Column{m.table.Table, m.name})
	}
}
