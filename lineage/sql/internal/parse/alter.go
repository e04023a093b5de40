package parse

import "lineal/lineage/sql/internal/lex"

func (p *Parser) alter() {
	if p.word(1) == "view" && p.Dialect.In(lex.TSQL|lex.MySQL) {
		p.create()
		return
	}
	p.i++
	if p.object(); !p.takeAny("table", "view") {
		p.other()
		return
	}
	p.stmt.Kind = "alter"
	for p.take("if", "exists") || p.isName(1) && p.take("only") {
	}
	t := p.table()
	p.take("*")
	p.addWrite(t)
	verb := ""
	for ok := true; ok && !p.done(); ok = p.take(",") {
		// T-SQL and Snowflake name the verb once for several columns.
		if p.takeAny("add", "drop", "rename", "alter", "modify", "change", "swap", "exchange", "replace", "as", "set") {
			verb = p.word(-1)
		} else if !p.Dialect.In(lex.TSQL | lex.Snowflake) {
			verb = ""
		}
		p.alteration(t, verb)
		for !p.done() && !p.is(",") && !p.nextStatement() {
			p.skip()
		}
		if verb == "drop" && p.Dialect == lex.TSQL && p.word(-2) == "constraint" {
			verb = ""
		}
	}
}

func (p *Parser) alteration(t *Table, verb string) {
	switch verb {
	case "":
		return
	case "as":
		p.stmt.Kind = "create view"
		p.change(Change{Op: "create table", Table: t})
		p.stmt.Writes[0].Query = p.query()
		return
	case "set":
		if p.take("schema") {
			to := &Table{Parts: []string{p.name(), t.Parts[len(t.Parts)-1]}}
			p.change(Change{Op: "rename table", Table: t, To: to})
		}
		return
	case "swap", "exchange":
		for !p.done() && !p.take("with") {
			p.skip()
		}
		p.take("table")
		if other := p.read(p.table()); verb == "swap" {
			p.change(Change{Op: "swap tables", Table: p.read(t), To: p.addWrite(other).Table})
		}
		return
	case "replace":
		p.stmt.Unread = &lex.Error{Pos: p.pos(), Cause: "REPLACE is not followed"}
		return
	}
	if verb == "rename" && (p.takeAny("to", "as") || p.Dialect == lex.MySQL && p.word(1) != "to" && p.word(2) != "to") {
		p.change(Change{Op: "rename table", Table: t, To: p.table()})
		return
	}
	named := p.takeAny("column", "columns")
	_ = p.take("if", "exists") || p.take("if", "not", "exists")
	if !named && (p.constraint() || p.is("partition", "default", "clustering", "search", "row", "all")) {
		return
	}
	if bracket := p.take("("); bracket {
		for ; !p.closing(); p.skipEntry() {
			p.take("column")
			p.alterColumn(t, verb)
		}
		p.i++
	} else {
		p.alterColumn(t, verb)
	}
}

func (p *Parser) alterColumn(t *Table, verb string) {
	c := Change{Table: t, Column: p.name()}
	if p.is(".") {
		p.stmt.Unread = &lex.Error{Pos: p.pos(), Cause: "a change to a nested field is not followed"}
		return
	}
	switch verb {
	case "add":
		if c.Op, c.Type = "add column", p.columnType(); p.is("first", "after") {
			p.stmt.Reordered = true
		}
	case "drop":
		c.Op = "drop column"
	case "rename":
		p.expect("to")
		c.Op, c.NewName = "rename column", p.name()
	case "change":
		if name := p.name(); name != c.Column {
			p.change(Change{Op: "rename column", Table: t, Column: c.Column, NewName: name})
			c.Column = name
		}
		fallthrough
	default:
		if !p.take("set", "data", "type") && !p.take("type") && p.takeAny("set", "drop", "add", "reset", "restart", "unset") {
			return
		}
		if c.Op, c.Type = "retype column", p.columnType(); c.Type == "" {
			return
		}
		p.stmt.Reordered = p.stmt.Reordered || p.is("first", "after")
	}
	p.change(c)
}

// drop reads DROP and TRUNCATE.
func (p *Parser) drop() {
	kind := p.word(0)
	p.i++
	if p.object(); !p.takeAny("table", "view") && kind == "drop" {
		if p.is("schema", "database") {
			p.stmt.Hidden = "the tables dropped with the " + p.word(0) + " are not known"
		}
		p.other()
		return
	}
	p.stmt.Kind = kind
	p.take("if", "exists")
	for ok := true; ok; ok = p.take(",") {
		p.take("only")
		if t := p.table(); kind == "drop" {
			p.change(Change{Op: "drop table", Table: t})
		} else {
			p.addWrite(t)
		}
	}
	p.skipStatement()
}

func (p *Parser) rename() {
	if p.i++; !p.takeAny("table", "view") {
		p.other()
		return
	}
	p.stmt.Kind = "alter"
	for ok := true; ok; ok = p.take(",") {
		t := p.table()
		p.expect("to")
		p.change(Change{Op: "rename table", Table: t, To: p.table()})
	}
}
