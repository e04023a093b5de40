package sql

import (
	"fmt"
	"slices"
	"strings"

	"lineal/lineage/sql/internal/lex"
	"lineal/lineage/sql/internal/parse"
)

// A script is what earlier statements have set up for later ones.
type script struct {
	Options
	parser  *parse.Parser
	dialect lex.Dialect
	lines   lex.Lines
	schemas []string // searched in order
	lasting []string // the schemas after the transaction, if it has set its own
	tables  map[Table]*table
	// steps is the work that the resolver may still do.
	steps int
}

// A table is what is known of a Table.
type table struct {
	Table
	// columns holds Star in place of those that are not known.
	columns []string
	exists  bool
}

// A text may take baseSteps, and stepsPerByte more for each byte, so that time
// is linear. Each statement is also refilled by ownSteps, so that a costly one
// does not starve the rest.
const (
	baseSteps    = 2_000_000
	ownSteps     = 20_000
	stepsPerByte = 16
	maxSchemas   = 64
)

func newScript(p *parse.Parser, o Options) *script {
	s := &script{Options: o, parser: p, dialect: p.Dialect, lines: lex.Lines{Text: p.Text}, tables: map[Table]*table{}, steps: baseSteps}
	s.schemas = []string{o.Schema}
	return s
}

// qualify completes a name with the defaults.
func (s *script) qualify(t *parse.Table) Table {
	n := len(t.Parts)
	full := Table{Name: t.Parts[n-1], Location: t.Location, Temporary: t.Temporary || n == 2 && t.Parts[0] == "pg_temp"}
	if full.Location || full.Temporary && s.dialect != lex.Snowflake {
		return full
	}
	full.Database, full.Schema = s.Database, s.schemas[0]
	if n > 1 && t.Parts[n-2] != "" {
		full.Schema = t.Parts[n-2]
	}
	if n > 2 {
		full.Database = strings.Join(t.Parts[:n-2], ".")
	}
	return full
}

func (s *script) table(name Table) *table {
	t := s.tables[name]
	if t != nil {
		return t
	}
	t = &table{Table: name}
	if s.Columns != nil && !name.Temporary && !name.Location {
		for _, c := range s.Columns(name) {
			t.columns = append(t.columns, s.parser.Key(c))
		}
	}
	if t.exists = t.columns != nil; !t.exists {
		t.columns = []string{Star}
	}
	s.tables[name] = t
	return t
}

// find returns the table that a name means. It is not sure when a search path
// has several schemas, and the table is known in none. It then has only its own name.
func (s *script) find(t *parse.Table) (found *table, sure bool) {
	name := s.qualify(t)
	if name.Location || name.Temporary || len(t.Parts) > 1 && s.dialect != lex.Snowflake {
		return s.table(name), true
	}
	if temp := s.tables[s.qualify(&parse.Table{Parts: t.Parts, Temporary: true})]; temp != nil && temp.exists {
		return temp, true
	}
	if len(t.Parts) == 1 && len(s.schemas) > 1 {
		for _, schema := range s.schemas {
			if found = s.table(Table{Database: name.Database, Schema: schema, Name: name.Name}); found.exists {
				return found, true
			}
		}
		return s.table(Table{Name: name.Name}), false
	}
	return s.table(name), true
}

func (s *script) statement(tree *parse.Statement) Statement {
	out := Statement{Line: s.lines.Line(tree.Pos), Kind: Kind(tree.Kind), Text: s.parser.Text[tree.Pos:tree.End]}
	if e := tree.Err; e != nil {
		out.Kind, out.Err = Invalid, &Error{s.lines.Line(e.Pos), e.Cause, e.Limit}
		return out
	}
	s.steps = max(s.steps, 0) + ownSteps + stepsPerByte*len(out.Text)
	r := resolver{script: s, tree: tree, out: &out}
	r.tableLevel()
	if tree.Hidden != "" {
		out.Gaps = append(out.Gaps, tree.Hidden)
	}
	if e := tree.Unread; e != nil {
		out.Gaps = append(out.Gaps, fmt.Sprintf("line %d: %s", s.lines.Line(e.Pos), e.Cause))
	} else {
		r.columnLevel()
	}
	r.applyChanges()
	s.tellDefined(out.Changes)
	out.Gaps = distinct(out.Gaps)
	s.setDefaults(tree)
	return out
}

func (s *script) tellDefined(changes []Change) {
	if s.Defined == nil {
		return
	}
	var changed []Table
	for _, c := range changes {
		changed = append(changed, c.Table, c.NewTable)
	}
	for _, name := range distinct(changed) {
		switch t := s.tables[name]; {
		case t == nil || name.Temporary:
		case slices.Contains(t.columns, Star) || slices.Contains(t.columns, ""):
			s.Defined(name, nil)
		default:
			s.Defined(name, t.columns)
		}
	}
}

func (s *script) setDefaults(tree *parse.Statement) {
	if tree.Database != "" {
		s.Database = tree.Database
	}
	switch sets := tree.Reset || tree.Schemas != nil; {
	case tree.EndsTransaction && s.lasting != nil:
		s.schemas, s.lasting = s.lasting, nil
	case sets && !tree.Local:
		s.lasting = nil
	case sets && s.lasting == nil:
		s.lasting = s.schemas
	}
	switch n := len(tree.Schemas); {
	case tree.Reset, n == 1 && tree.Schemas[0] == "default" && s.Schema == "":
		s.schemas = []string{s.Schema}
	case n > 0:
		s.schemas = slices.Clone(tree.Schemas[:min(n, maxSchemas)])
	case tree.Schemas != nil:
		s.schemas = []string{""}
	}
}
