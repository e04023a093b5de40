package parse

import "lineal/lineage/sql/internal/lex"

// copy reads the statements that move rows between a table and a location.
func (p *Parser) copy() {
	p.stmt.Kind = "copy"
	switch {
	case p.take("load", "data"):
		p.load()
	case p.take("export", "data"):
		p.export()
	case p.take("unload"):
		q := p.unloaded()
		p.expect("to")
		p.addWrite(p.table()).Query = q
	case p.take("copy", "into"), p.take("bulk", "insert"):
		w := p.addWrite(p.table())
		w.Columns = p.names()
		p.expect("from")
		if p.is("(") {
			w.Query = p.subquery()
		} else if t := p.read(p.table()); !t.Location {
			w.Query = selectAll(t)
		}
	case p.take("copy"):
		p.copyTable()
	default:
		p.i++
		p.stmt.Kind = "other"
	}
	p.skipStatement()
}

// copyTable reads PostgreSQL's COPY.
func (p *Parser) copyTable() {
	var q *Query
	if p.is("(") {
		q = p.subquery()
	} else {
		t := p.table()
		columns := p.names()
		if p.take("from") {
			if p.addWrite(t).Columns = columns; p.kind(0) == lex.String {
				p.read(p.table())
			}
			return
		}
		if q = selectAll(p.read(t)); columns != nil {
			q.Select.Items = nil
			for _, c := range columns {
				q.Select.Items = append(q.Select.Items, Item{Expr: Expr{Name: c, Refs: []Ref{{Parts: []string{c}}}}})
			}
		}
	}
	if p.expect("to"); p.kind(0) == lex.String {
		p.addWrite(p.table()).Query = q
	} else {
		p.stmt.Query = q
	}
}

// unloaded reads the query of an UNLOAD, which may be inside a string.
func (p *Parser) unloaded() *Query {
	if p.kind(1) != lex.String {
		return p.subquery()
	}
	p.expect("(")
	pos := p.pos()
	inner := New(lex.NewScanner(p.text(), p.Dialect))
	p.expect(")")
	if inner.Next() && inner.is("select", "with", "(") {
		if all := inner.Statements(); len(all) == 1 && all[0].Kind == "select" && all[0].Unread == nil {
			p.reads = append(p.reads, all[0].Reads...)
			return all[0].Query
		}
	}
	panic(&lex.Error{Pos: pos, Cause: "the query of UNLOAD is not understood"})
}

func (p *Parser) load() {
	for !p.done() {
		switch {
		case p.takeAny("inpath", "infile"):
			p.read(p.table())
		case p.stmt.Writes == nil && p.takeAny("into", "overwrite"):
			p.take("into")
			p.take("table")
			p.addWrite(p.table())
		case p.take("uris", "=", "["):
			for ; p.kind(0) == lex.String; p.take(",") {
				p.read(p.table())
			}
		default:
			p.i++
		}
	}
}

func (p *Parser) export() {
	var w *Write
	for !p.done() && !p.take("as") {
		if p.take("uri", "=") {
			w = p.addWrite(p.table())
		} else {
			p.i++
		}
	}
	if w == nil {
		p.fail("the option uri")
	}
	w.Query = p.query()
}
