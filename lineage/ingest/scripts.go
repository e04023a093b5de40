package ingest

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"lineal/lineage"
	"lineal/lineage/internal/flows"
	"lineal/lineage/sql"
)

func isScript(extension string) bool {
	return slices.Contains([]string{".sql", ".ddl", ".hql", ".psql", ".pgsql"}, extension)
}

type script struct {
	path, name string
	creates    map[sql.Table]bool
	// set is nil until the script's turn has come.
	set     *flows.Set
	partial bool
}

// A batch is scripts that know each other's tables.
type batch struct {
	*ingestion
	catalog *flows.Catalog
	// changers are the scripts with DDL for each table, from the first that creates it.
	changers map[sql.Table][]*script
	// views has the last script that defines each.
	views map[sql.Table]*script
	// defined has the last script that changed each of tables.
	defined map[sql.Table]*script
	tables  []sql.Table
}

// scripts reads each file twice: for the tables that it defines, and then for its lineage.
func (in *ingestion) scripts(paths []string) error {
	dialect := cmp.Or(in.Dialect, sql.ANSI)
	namespace := in.namespace(string(dialect))
	b := &batch{
		ingestion: in, catalog: flows.NewCatalog(dialect, namespace, in.schemaOf),
		changers: map[sql.Table][]*script{}, views: map[sql.Table]*script{}, defined: map[sql.Table]*script{},
	}
	var scripts []*script
	for _, path := range paths {
		if s := b.survey(path); s != nil {
			scripts = append(scripts, s)
		}
	}
	for _, s := range scripts {
		b.resolve(s)
	}
	now := time.Now()
	facts := b.schemas(now)
	for _, s := range scripts {
		src := source{name: lineage.Name{Namespace: namespace, Name: s.name}, file: s.path, at: now, partial: s.partial}
		for _, f := range s.set.Flows {
			if !f.View || cmp.Or(b.views[f.Target], s) == s {
				src.facts = append(src.facts, f.Fact(lineage.Name{Namespace: namespace, Name: s.name + ":" + b.catalog.Name(f.Target).Name}))
			}
		}
		facts = append(facts, in.changes(src)...)
	}
	return cmp.Or(in.store(slices.Values(facts)), in.ctx.Err())
}

// analyze rejects a file that cannot be read.
func (b *batch) analyze(path string, o sql.Options) (statements []sql.Statement, ok bool) {
	if b.ctx.Err() != nil {
		return nil, false
	}
	o.Dialect, o.Database, o.Schema = b.catalog.Dialect, b.Database, b.Schema
	text, err := b.whole(path)
	if err == nil {
		statements, err = sql.Analyze(string(text), o)
	}
	if err != nil {
		b.reject(path, 1, "%v", err)
	}
	return statements, err == nil
}

func (b *batch) survey(path string) *script {
	statements, ok := b.analyze(path, sql.Options{})
	if !ok {
		return nil
	}
	s := &script{path: path, name: b.nameOf(path, statements), creates: map[sql.Table]bool{}}
	for _, st := range statements {
		for _, c := range st.Changes {
			if c.Kind == sql.TableCreated {
				s.creates[c.Table] = true
			}
			if c.Kind == sql.TableCreated && st.Kind == sql.CreateView {
				b.views[c.Table] = s
			}
			if all := b.changers[c.Table]; all == nil && s.creates[c.Table] || all != nil && all[len(all)-1] != s {
				b.changers[c.Table] = append(all, s)
			}
		}
	}
	return s
}

// nameOf names a pipe by the tables that it writes, so that one does not replace another.
func (b *batch) nameOf(path string, statements []sql.Statement) string {
	if isStream(path) {
		var tables [][]sql.Table
		for _, st := range statements {
			tables = append(tables, st.Writes)
		}
		return "stdin-" + digest(tables)[:8]
	}
	root, _ := filepath.Abs(b.Root)
	whole, _ := filepath.Abs(path)
	if inside, err := filepath.Rel(root, whole); err == nil {
		path = inside
	}
	return filepath.ToSlash(path)
}

// resolve first resolves the later scripts that define the tables that this one names.
func (b *batch) resolve(s *script) {
	if s.set != nil {
		return
	}
	s.set = flows.NewSet(b.catalog)
	statements, ok := b.analyze(s.path, sql.Options{Columns: func(t sql.Table) []string {
		if all := b.changers[t]; all != nil && all[0].set == nil && !s.creates[t] {
			for _, other := range all {
				b.resolve(other)
			}
		}
		return b.catalog.Columns(t)
	}, Defined: func(t sql.Table, columns []string) {
		if b.catalog.Define(t, columns); b.defined[t] == nil {
			b.tables = append(b.tables, t)
		}
		b.defined[t] = s
	}})
	s.partial = !ok
	changes := 0
	for _, st := range sql.Fold(statements) {
		if bad, ok := errors.AsType[*sql.Error](st.Err); ok {
			s.partial = true
			b.reject(s.path, bad.Line, "%s; mend the statement, or give another --dialect than %s", bad.Cause, b.catalog.Dialect)
			continue
		}
		b.catalog.Retype(st.Changes)
		changes += len(st.Changes)
		for _, note := range s.set.Add(st) {
			b.warn(s.path, st.Line, "%s", note)
		}
	}
	if changes+len(s.set.Flows) == 0 && len(statements) > 0 && !s.partial {
		b.warn(s.path, 1, "it defines no table and fills none from another, so it has no lineage")
	}
}

// schemas returns the facts of those that the scripts, taken together, have changed.
func (b *batch) schemas(now time.Time) (facts []*lineage.Fact) {
	for _, t := range b.tables {
		name, fields := b.catalog.Name(t), b.catalog.Fields(t)
		if fields == nil {
			continue
		} else if slices.Equal(fields, b.schemaOf(name)) {
			b.Events.Duplicates++
		} else if f := schemaFact(name, fields); b.ready(f, now, b.defined[t].path, 1) {
			facts = append(facts, f)
		}
	}
	return facts
}
