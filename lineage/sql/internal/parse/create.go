package parse

import (
	"strings"

	"lineal/lineage/sql/internal/lex"
)

func (p *Parser) change(c Change) { p.stmt.Changes = append(p.stmt.Changes, c) }

// object passes the words between CREATE or DROP and the kind of object.
func (p *Parser) object() (temporary bool) {
	for {
		switch {
		case p.takeAny("temp", "temporary", "volatile"):
			temporary = true
		case p.take("or", "replace"), p.take("or", "alter"), p.take("or", "refresh"), p.take("sql", "security", "definer"), p.take("sql", "security", "invoker"),
			p.takeAny("global", "local", "external", "materialized", "unlogged", "transient", "secure", "recursive",
				"foreign", "dynamic", "iceberg", "snapshot", "streaming", "live", "force", "multiset", "transactional"):
		case p.takeAny("algorithm", "definer"):
			for !p.done() && !p.is("view", "procedure", "function", "trigger", "event") {
				p.skip()
			}
		default:
			return temporary
		}
	}
}

func (p *Parser) create() {
	s := p.stmt
	p.i++
	temporary := p.object()
	switch {
	case p.is("procedure", "proc", "function", "trigger"), p.is("table") && p.word(1) == "function" && p.isName(2) && p.word(2) != "as":
		p.routineHead()
		return
	case p.take("stage"):
		p.stage()
		return
	case p.takeAny("task", "pipe", "rule", "event"):
		s.Hidden = "the body of the " + p.word(-1) + " is not read"
		fallthrough
	case !p.is("table", "view"):
		p.other()
		return
	}
	s.Kind = "create " + p.word(0)
	p.i++
	s.IfNotExists = p.take("if", "not", "exists")
	w := p.addWrite(p.table())
	w.Table.Temporary = w.Table.Temporary || temporary
	p.change(Change{Op: "create table", Table: w.Table})
	if p.is("(") && !p.startsQuery(1) {
		w.Columns = p.definitions(w.Table)
	}
	for !p.done() {
		switch {
		case w.Query != nil && p.nextStatement():
			return
		case w.Query != nil && p.is("with", "distributed", "on"): // WITH NO DATA and the like
			p.i++
			p.skipStatement()
		case w.Query != nil:
			return
		case p.is("as") && (p.startsQuery(1) || p.word(1) == "("):
			p.i++
			w.Query = p.query()
		case p.Dialect != lex.TSQL && (p.is("select") || p.is("(") && p.word(1) == "select"):
			w.Query = p.query()
		case p.nextStatement():
			return
		case p.take("like"), p.take("partition", "of"):
			s.Like = p.read(p.table())
		case p.takeAny("clone", "copy") && !p.is("grants"):
			w.Query = selectAll(p.read(p.table()))
			p.skipStatement()
		case p.take("inherits"):
			s.Unread = &lex.Error{Pos: p.pos(), Cause: "inherited columns are not followed"}
		case p.word(2) == "(" && p.isName(4) && p.take("partitioned", "by"):
			p.definitions(w.Table)
		case p.is("as") && p.word(-1) != "stored" && p.word(-1) != "defined":
			p.i++
			p.fail("a query")
		default:
			p.skip()
		}
	}
}

func (p *Parser) stage() {
	p.stmt.Kind = "copy"
	p.take("if", "not", "exists")
	p.addWrite(p.table())
	for !p.done() {
		if p.take("url", "=") {
			p.read(p.table())
		} else {
			p.skip()
		}
	}
}

// definitions reads a bracket of columns and constraints.
func (p *Parser) definitions(t *Table) (names []string) {
	for p.i++; !p.closing(); p.skipEntry() {
		switch {
		case p.take("like"):
			p.stmt.Like = p.read(p.table())
		case !p.constraint():
			c := Change{Op: "add column", Table: t, Column: p.name()}
			c.Type = p.columnType()
			p.change(c)
			names = append(names, c.Column)
		}
	}
	p.i++
	return names
}

// constraint reports whether what follows in a table's definition is no column.
func (p *Parser) constraint() bool {
	switch next := p.word(1); p.word(0) {
	case "constraint", "unique", "check":
		return true
	case "primary", "foreign":
		return next == "key"
	case "key", "index", "fulltext", "spatial":
		return p.Dialect.In(lex.MySQL | lex.TSQL)
	case "exclude", "period", "partition":
		return next == "(" || next == "using" || next == "for"
	}
	return false
}

// columnType reads a type, and returns it in lower case with plain spacing.
func (p *Parser) columnType() string {
	if !p.isName(0) || p.is("as", "comment", "not", "null", "default", "options", "primary", "generated", "with", "constraint") {
		return ""
	}
	start := p.i
	p.dataType()
	end := min(p.i, len(p.Tokens))
	var b strings.Builder
	for p.i = start; p.i < end; p.i++ {
		if p.i > start && p.kind(0) != lex.Symbol && (p.kind(-1) != lex.Symbol || p.word(-1) == ")") {
			b.WriteByte(' ')
		}
		if w := p.word(0); p.kind(0) == lex.Quoted {
			b.WriteString(w[1 : len(w)-1])
		} else {
			b.WriteString(w)
		}
	}
	return b.String()
}
