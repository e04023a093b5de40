package parse

import (
	"slices"

	"lineal/lineage/sql/internal/lex"
)

// write reads an INSERT, UPDATE, DELETE or MERGE.
func (p *Parser) write() (w *Write) {
	kind := p.word(0)
	switch kind {
	case "update":
		w = p.update()
	case "delete":
		w = p.delete()
	case "merge":
		w = p.merge()
	default:
		kind, w = "insert", p.insert()
	}
	p.stmt.Kind = kind
	if p.take("returning") {
		if w.Returning = p.items(); p.depth > 1 { // an outer query reads the rows
			p.reads = append(p.reads, &Table{Parts: w.Table.Parts, Location: w.Table.Location, Temporary: w.Table.Temporary})
		}
	}
	p.output()
	return w
}

func (p *Parser) addWrite(t *Table) *Write {
	w := &Write{Table: t}
	p.stmt.Writes = append(p.stmt.Writes, w)
	return w
}

// output passes T-SQL's OUTPUT clause, which may fill a second table.
func (p *Parser) output() {
	for p.Dialect == lex.TSQL && p.take("output") {
		if p.items(); p.take("into") {
			p.stmt.Unread = &lex.Error{Pos: p.pos(), Cause: "OUTPUT INTO is not followed"}
			p.addWrite(p.table())
			p.skipBrackets()
		}
	}
}

func (p *Parser) modifiers() {
	for p.top() || p.isName(1) && p.takeAny("low_priority", "high_priority", "delayed", "ignore", "quick") {
	}
}

func (p *Parser) insertHead() *Write {
	p.stmt.Kind = "insert"
	p.i++
	if p.modifiers(); p.take("or") {
		p.i++
	}
	p.take("overwrite")
	p.take("into")
	p.take("table")
	if p.take("local", "directory") || p.kind(1) == lex.String && p.take("directory") {
		w := p.addWrite(p.table())
		for !p.closing() && !p.is("select", "with", "values", "from") {
			p.skip()
		}
		return w
	}
	w := p.addWrite(p.table())
	for {
		switch {
		case p.take("as"):
			w.Alias = p.name()
		case p.take("partition", "("):
			for ; !p.take(")"); p.skipEntry() {
				if name := p.name(); p.is("=") {
					w.Static = append(w.Static, name)
				} else if p.Dialect != lex.MySQL {
					w.Dynamic = append(w.Dynamic, name)
				}
			}
		case p.word(1) == "(" && p.take("with"):
			p.skip()
		case p.is("(") && !p.startsQuery(1) && p.word(1) != "(":
			w.Columns = p.names()
		case p.take("by", "name"):
			w.ByName = true
		case p.take("overriding"):
			p.i += 2
		case p.take("if", "not", "exists"), p.take("by", "position"):
		default:
			p.output()
			return w
		}
	}
}

func (p *Parser) insert() *Write {
	if next := p.word(2); (p.word(1) == "all" || p.word(1) == "first") && (next == "into" || next == "when") {
		return p.insertMany()
	}
	w := p.insertHead()
	switch {
	case p.take("default", "values"):
	case p.take("set"):
		w.Actions = p.assignments(nil)
	case p.is("exec", "execute"):
		p.stmt.Hidden = "the rows come from a procedure"
		p.i++
		p.skipStatement()
	default:
		w.Query = p.query()
	}
	if p.take("on", "conflict") {
		for !p.closing() && !p.take("do") {
			p.skip()
		}
		p.take("nothing")
	}
	if p.take("update", "set") || p.take("on", "duplicate", "key", "update") {
		w.Actions = append(w.Actions, p.assignments([]From{{Table: w.Table, Alias: w.Alias}})...)
		p.where(w)
	}
	return w
}

// insertMany reads an INSERT ALL for its tables only.
func (p *Parser) insertMany() (w *Write) {
	p.stmt.Unread = &lex.Error{Pos: p.pos(), Cause: "an INSERT into several tables is not followed"}
	for !p.closing() && !p.is("select", "with") {
		if p.take("into") {
			w = p.addWrite(p.table())
		} else {
			p.skipUnknown()
		}
	}
	if w == nil {
		p.fail("INTO")
	}
	w.Query = p.query()
	return w
}

func (p *Parser) where(w *Write) {
	if p.take("where", "current", "of") {
		p.name()
	} else if p.take("where") {
		w.Where = append(w.Where, p.expr())
	}
}

// assignments reads a SET list. In MySQL a column may be of any of the tables.
func (p *Parser) assignments(tables []From) (actions []Action) {
	for ok := true; ok; ok = p.take(",") {
		var a Action
		if p.is("(") {
			a.Columns = p.names()
			p.expect("=")
			if p.take("row"); p.startsQuery(1) {
				a.Query = p.subquery()
			} else {
				a.Query = p.row()
			}
			actions = append(actions, a)
			continue
		}
		parts := p.dotted()
		if a.Columns = parts[len(parts)-1:]; len(parts) > 1 {
			if a.Table = p.mention(tables, parts[len(parts)-2]); a.Table == nil && !p.Dialect.In(lex.TSQL|lex.MySQL) {
				// A field inside a column is set.
				if a.Columns = parts[:1]; p.mention(tables, parts[0]) != nil {
					a.Columns = parts[1:2]
				}
			}
		} else if len(tables) > 1 {
			p.stmt.Unread = &lex.Error{Pos: p.pos(), Cause: "the column set may be of any table of the join"}
		}
		for p.is("[") {
			p.skip()
		}
		compound := p.takeAny("+=", "-=", "/=", "%=", "&=", "|=", "^=") || p.take("*", "=")
		if !compound {
			p.expect("=")
		}
		e := p.expr()
		if compound {
			for i := range e.Refs {
				e.Refs[i].Role = Transformation.Through(e.Refs[i].Role)
			}
			e.Refs = append(e.Refs, Ref{Role: Transformation, Parts: parts})
		}
		a.Query = &Query{Values: []Expr{e}}
		actions = append(actions, a)
	}
	return actions
}

func (p *Parser) row() *Query {
	q := &Query{}
	p.expect("(")
	q.Values = p.keys()
	p.expect(")")
	return q
}

// maxTargets bounds the search for the table that an UPDATE or DELETE means.
const maxTargets = 256

// mention finds the table that a FROM clause calls name: by its alias, or
// failing that by its own name.
func (p *Parser) mention(from []From, name string) *Table {
	from, name = from[:min(len(from), maxTargets)], p.Key(name)
	i := slices.IndexFunc(from, func(f From) bool { return f.Alias == name })
	if i < 0 {
		i = slices.IndexFunc(from, func(f From) bool {
			return f.Table != nil && p.Key(f.Table.Parts[len(f.Table.Parts)-1]) == name
		})
	}
	if i < 0 {
		return nil
	}
	if from[i].Table == nil {
		p.fail("a table to change, not a subquery")
	}
	return from[i].Table
}
