package breakage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/lineage/internal/naming"
	"lineal/lineage/sql"
)

// A Script is a file of DDL.
type Script struct{ Name, Text string }

// Options say where DDL would run.
type Options struct {
	Dialect sql.Dialect
	// Namespace, Database and Schema narrow the assets that a table's name may mean.
	Namespace, Database, Schema string
}

// A migration is what some scripts do, taken together.
type migration struct {
	Options
	ctx   context.Context
	graph *lineage.Graph
	// tables has each spelling, and order each table once.
	tables map[sql.Table]*fate
	order  []*fate
	// names has the graph's by their last part, in lower case.
	names     map[string][]lineage.Name
	unchecked []string
	err       error
}

// OfDDL returns what some scripts, run in order, would change in the schemas that the graph
// has, and what in them it could not judge. It fails on a statement that it cannot read.
func OfDDL(ctx context.Context, g *lineage.Graph, scripts []Script, o Options) (changes []Change, unchecked []string, err error) {
	if o.Namespace != "" {
		o.Namespace, _ = naming.Canonical(o.Namespace, "table")
	}
	m := &migration{Options: o, ctx: ctx, graph: g, tables: map[sql.Table]*fate{}}
	for _, s := range scripts {
		if err := m.run(s); err != nil {
			return nil, nil, err
		}
	}
	if m.names != nil && len(m.names) == 0 {
		m.doubt("the graph has no table%s; ingest them first", map[bool]string{true: " in " + o.Namespace}[o.Namespace != ""])
	}
	for _, t := range m.order {
		if t.asset != nil {
			changes = append(changes, t.changes()...)
		} else if t.altered && !t.spelled.Temporary {
			m.doubt("no table is named %s, so what depends on it is not known; lineal search finds names", t.spelled)
		}
		for _, column := range t.strange {
			m.doubt("%s has no known column %s; mend the name, or ingest the table's present schema", t.asset.Name, column)
		}
	}
	return changes, m.unchecked, nil
}

func (m *migration) doubt(format string, args ...any) {
	m.unchecked = append(m.unchecked, fmt.Sprintf(format, args...))
}

func (m *migration) run(s Script) error {
	s.Text = m.forward(s)
	ends := map[*fate][]string{}
	statements, err := sql.Analyze(s.Text, sql.Options{
		Dialect: m.Dialect, Database: m.Database, Schema: m.Schema,
		Columns: func(t sql.Table) []string { return m.table(t).columns },
		Defined: func(t sql.Table, columns []string) { ends[m.table(t)] = slices.Clone(columns) },
	})
	if err != nil {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	for _, st := range statements {
		if bad, ok := errors.AsType[*sql.Error](st.Err); ok {
			return fmt.Errorf("%s:%d: %s; mend the statement, or give another --dialect than %s", s.Name, bad.Line, bad.Cause, cmp.Or(m.Dialect, sql.ANSI))
		}
		for _, c := range st.Changes {
			m.apply(st, c)
		}
		if st.Kind == sql.Alter && len(st.Gaps) > 0 {
			for _, t := range st.Writes {
				m.table(t).vague, m.table(t).altered = true, true
			}
		}
		text, _ := sql.Normalize(st.Text, m.Dialect) // it was parsed, so it is within the limits
		if why := hidden(st, text); why != "" {
			m.doubt("%s:%d: %s", s.Name, st.Line, why)
		}
		if len(st.Changes) > 0 && st.Changes[0].Kind == sql.TableCreated && !st.Changes[0].IfAbsent && len(st.Outputs) > 0 {
			m.rework(m.table(st.Changes[0].Table), st, text)
		}
	}
	for t, columns := range ends {
		t.columns = columns
	}
	return m.err
}

func (m *migration) apply(st sql.Statement, c sql.Change) {
	t := m.table(c.Table)
	t.altered = t.altered || !t.remade && c.Kind != sql.TableCreated
	switch c.Kind {
	case sql.TableCreated:
		// A file that makes a new table may first drop it, in case it is there.
		t.altered = t.altered && !t.gone
		t.become(map[string]string{})
	case sql.TableDropped:
		t.gone, t.successor = true, ""
	case sql.TableRenamed:
		if to := m.table(c.NewTable); to != t {
			to.become(maps.Clone(t.types))
			to.reworked = t.reworked
			t.gone, t.successor = true, c.NewTable.String()
		}
	case sql.TablesSwapped:
		other, types := m.table(c.NewTable), t.types
		mine, theirs := t.reworked, other.reworked
		t.become(other.types)
		other.become(types)
		t.reworked, other.reworked = theirs, mine
	default:
		t.alter(c, st.Kind == sql.Alter)
	}
}

// table looks a name up once. Two spellings of one asset have one fate.
func (m *migration) table(name sql.Table) *fate {
	if m.tables[name] != nil {
		return m.tables[name]
	}
	var asset *lineage.Asset
	if !name.Temporary && !name.Location && m.err == nil {
		asset, m.err = m.find(name.String())
	}
	i := slices.IndexFunc(m.order, func(t *fate) bool { return asset != nil && t.asset != nil && t.asset.Name == asset.Name })
	if i < 0 {
		i, m.order = len(m.order), append(m.order, newFate(name, asset))
	}
	m.tables[name] = m.order[i]
	return m.order[i]
}

// find returns the outside asset with a name in any case, or else the one whose name has more
// or fewer leading parts. It is nil for none.
func (m *migration) find(name string) (*lineage.Asset, error) {
	if m.names == nil {
		m.names = map[string][]lineage.Name{}
		if err := m.graph.AssetNames(m.ctx, m.note); err != nil {
			return nil, err
		}
	}
	lower := strings.ToLower(name)
	for _, fits := range []func(other string) bool{
		func(other string) bool { return other == name },
		func(other string) bool { return strings.EqualFold(other, name) },
		func(other string) bool { return strings.HasSuffix(strings.ToLower(other), "."+lower) },
		func(other string) bool { return strings.HasSuffix(lower, "."+strings.ToLower(other)) },
	} {
		names := slices.DeleteFunc(slices.Clone(m.names[lastPart(lower)]), func(other lineage.Name) bool { return !fits(other.Name) })
		if len(names) > 0 {
			return m.only(name, names)
		}
	}
	return nil, nil
}

func lastPart(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// note keeps the names that the scripts may mean. Own ones count, for tables that are only declared.
func (m *migration) note(namespace, name []byte) {
	last := bytes.ToLower(name[bytes.LastIndexByte(name, '.')+1:])
	if m.Namespace == "" || string(namespace) == m.Namespace {
		found := lineage.Name{Namespace: cmp.Or(string(namespace), naming.OwnNamespace), Name: string(name)}
		m.names[string(last)] = append(m.names[string(last)], found)
	}
}

func (m *migration) only(spelled string, names []lineage.Name) (*lineage.Asset, error) {
	found, err := m.graph.Assets(m.ctx, names)
	if err != nil {
		return nil, err
	}
	byChief := map[string]*lineage.Asset{}
	for _, name := range names {
		for _, a := range found[name] {
			// Files in the repository, dashboards and the like are no database's tables.
			if (a.Kind == "dataset" || a.Kind == "features" || a.Kind == "predictions" || a.Schema != nil) && (a.Chief.Namespace != "" || !a.Made || name.Namespace != naming.OwnNamespace) {
				a.Name = a.Chief
				byChief[a.String()] = &a
			}
		}
	}
	all := slices.Sorted(maps.Keys(byChief))
	if len(all) > 1 {
		return nil, fmt.Errorf("%s could be any of %s; say which with --namespace, --database or --schema", spelled, strings.Join(all[:min(len(all), 8)], ", "))
	} else if len(all) == 0 {
		return nil, nil
	}
	return byChief[all[0]], nil
}
