package parse

import (
	"strconv"

	"lineal/lineage/sql/internal/lex"
)

// startsQuery reports whether a query starts so far ahead. After a bracket it
// tells ((SELECT …) UNION …) from ((SELECT …) + 1) and ((SELECT …) a JOIN …).
func (p *Parser) startsQuery(ahead int) bool {
	// One answer holds for a whole run of opening brackets.
	if i := p.i + ahead; i < p.run.first || i >= p.run.end {
		p.run.first = i
		p.run.query = p.scanQuery(ahead)
	}
	return p.run.query
}

func (p *Parser) scanQuery(ahead int) bool {
	for p.run.end = p.i + ahead + 1; p.word(ahead) == "("; ahead, p.run.end = ahead+1, p.run.end+1 {
		switch p.word(p.after(ahead)) {
		case "union", "intersect", "except", "minus", "order", "limit", ")", "", "with", "on":
		default:
			return false
		}
	}
	switch p.word(ahead) {
	case "select", "with":
		return true
	case "values":
		return p.word(ahead+1) != ")" && p.word(ahead+1) != ","
	case "from":
		return p.Dialect == lex.DuckDB
	case "table":
		return p.isName(ahead + 1)
	}
	return false
}

func (p *Parser) subquery() *Query {
	last := p.token(0).Last
	p.expect("(")
	q := p.query()
	p.closeBracket(last)
	return q
}

func (p *Parser) query() *Query {
	p.enter()
	self := p.pending
	p.pending = nil
	with := p.with()
	q := p.term()
	if p.is("union", "intersect", "except", "minus") {
		if self != nil {
			p.bind(self)
			defer p.unbind(self)
		}
		q = p.setOperation(q)
	}
	if order := p.tail(); order != nil || with != nil {
		if q.With != nil || q.Order != nil {
			q = &Query{Parts: []Part{{Query: q}}}
		}
		q.With, q.Order = with, order
	}
	p.unbind(with...)
	p.leave()
	return q
}

func (p *Parser) setOperation(first *Query) *Query {
	q := &Query{Parts: []Part{{Query: first}}}
	for p.is("union", "intersect", "except", "minus") {
		// INTERSECT binds tighter, so it shares the lot of the operand before it.
		part := Part{Except: p.is("except", "minus") || p.is("intersect") && q.Parts[len(q.Parts)-1].Except}
		p.i++
		p.takeAny("all", "distinct")
		part.ByName = p.take("by", "name") || p.take("corresponding")
		part.Query = p.term()
		q.Parts = append(q.Parts, part)
	}
	return q
}

func (p *Parser) term() *Query {
	switch {
	case p.is("("):
		return p.subquery()
	case p.takeAny("values", "value"):
		return p.values()
	case p.take("table"):
		return selectAll(p.read(p.table()))
	case p.is("select"):
		return &Query{Select: p.selectBody(nil)}
	case p.take("from"):
		return p.fromFirst()
	case p.is("insert", "update", "delete", "merge"):
		return &Query{Write: p.write()}
	}
	p.fail("a query")
	return nil
}

func star() []Item { return []Item{{Star: true, Expr: Expr{Refs: []Ref{{Kind: StarRef}}}}} }

func selectAll(t *Table) *Query {
	return &Query{Select: &Select{Items: star(), From: []From{{Table: t}}}}
}

// fromFirst reads DuckDB's FROM … SELECT, and Hive's FROM … INSERT … INSERT.
func (p *Parser) fromFirst() *Query {
	from := p.from()
	if !p.is("insert") {
		return &Query{Select: p.selectBody(from)}
	}
	q := &Query{}
	for p.is("insert") {
		w := p.insertHead()
		w.Query = &Query{Select: p.selectBody(from)}
		w.Query.Order = p.tail()
		q.Parts = append(q.Parts, Part{Query: &Query{Write: w}})
	}
	return q
}

func (p *Parser) values() *Query {
	q := &Query{}
	for ok := true; ok; ok = p.take(",") {
		p.take("row")
		bracket := p.take("(")
		for n := 0; n == 0 && !p.is(")") || bracket && p.take(","); n++ {
			if n == len(q.Values) {
				q.Values = append(q.Values, Expr{})
				if p.Dialect.In(lex.Postgres | lex.Snowflake) {
					q.Values[n].Name = p.builtin("column" + strconv.Itoa(n+1))
				}
			}
			q.Values[n].Refs = append(q.Values[n].Refs, p.expr().Refs...)
		}
		if bracket {
			p.expect(")")
		}
	}
	return q
}

// tail reads the clauses after a query's body, and returns its sort keys.
func (p *Parser) tail() (order []Expr) {
	for {
		switch {
		case p.word(1) == "by" && p.takeAny("order", "sort", "cluster", "distribute"):
			if p.i++; !p.take("all") {
				order = append(order, p.keys()...)
			}
			p.direction()
		case p.takeAny("limit", "offset"):
			if !p.take("all") {
				p.keys()
			}
			p.takeAny("row", "rows")
		case p.take("fetch", "first"), p.take("fetch", "next"):
			for !p.closing() && !p.takeAny("only", "ties") {
				p.skip()
			}
		case p.take("for"), p.take("option"), p.take("lock", "in"):
			for p.skip(); !p.closing() && !p.nextStatement(); {
				p.skip()
			}
		default:
			return order
		}
	}
}

func (p *Parser) keys() (keys []Expr) {
	for ok := true; ok; ok = p.take(",") {
		p.take("grouping", "sets")
		keys = append(keys, p.expr())
		p.direction()
	}
	return keys
}

func (p *Parser) bind(c *CTE) { p.ctes[c.Name] = append(p.ctes[c.Name], c) }

func (p *Parser) unbind(all ...*CTE) {
	for _, c := range all {
		if bound := p.ctes[c.Name]; len(bound) > 0 {
			p.ctes[c.Name] = bound[:len(bound)-1]
		}
	}
}

// with reads and binds common table expressions.
func (p *Parser) with() (all []*CTE) {
	if !p.take("with") {
		return nil
	}
	recursive := p.take("recursive")
	// The heads come first: under RECURSIVE a body may name a later one.
	var bodies []int
	for ok := true; ok; ok = p.take(",") {
		c := &CTE{Name: p.name()}
		if !p.startsQuery(1) {
			c.Columns = p.names()
		}
		p.take("as")
		_ = p.take("materialized") || p.take("not", "materialized")
		if !p.is("(") {
			p.fail("a query in brackets")
		}
		all, bodies = append(all, c), append(bodies, p.i)
		if p.skip(); recursive {
			p.bind(c)
		}
	}
	end, outer := p.i, p.reads
	for n, c := range all {
		if p.i, p.reads = bodies[n], nil; !recursive && p.Dialect.In(lex.TSQL|lex.Snowflake) {
			p.pending = c
		}
		writes := len(p.stmt.Writes)
		c.Query = p.subquery()
		if c.Reads = p.reads; len(p.stmt.Writes) > writes { // it runs even if nothing names it
			outer = append(outer, &Table{CTE: c})
		}
		if !recursive {
			p.bind(c)
		}
	}
	p.i, p.reads = end, outer
	return all
}
