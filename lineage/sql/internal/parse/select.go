package parse

import "lineal/lineage/sql/internal/lex"

// selectBody reads a SELECT, whose FROM clause may have come before it.
func (p *Parser) selectBody(from []From) *Select {
	s := &Select{From: from}
	if p.take("select") {
		p.selectOptions(s)
		s.Items = p.items()
	} else {
		s.Items = star()
	}
	for {
		switch {
		case p.take("into"):
			p.into()
		case p.take("from"):
			s.From = p.from()
		case p.take("where"), p.take("start", "with"), p.take("connect", "by"):
			s.Where = append(s.Where, p.expr())
		case p.take("group", "by"):
			if s.GroupAll = p.take("all"); !s.GroupAll {
				s.Group = p.keys()
			}
			_ = p.take("with", "rollup") || p.take("with", "cube")
		case p.is("grouping"):
			s.Group = append(s.Group, p.keys()...)
		case p.takeAny("having", "qualify"):
			s.Having = append(s.Having, p.expr())
		case p.take("window"):
			s.Windows = map[string]Expr{}
			for ok := true; ok; ok = p.take(",") {
				name := p.name()
				p.expect("as")
				s.Windows[name] = Expr{Refs: p.collect(func() { p.window(Window) })}
			}
		default:
			return s
		}
	}
}

func (p *Parser) selectOptions(s *Select) {
	for {
		switch {
		case p.take("distinct", "on", "("):
			s.DistinctOn = p.keys()
			p.expect(")")
		case p.takeAny("distinct", "all", "distinctrow", "straight_join", "sql_calc_found_rows", "sql_no_cache", "high_priority"),
			p.take("as", "struct"), p.take("as", "value"), p.top():
		default:
			return
		}
	}
}

func (p *Parser) top() bool {
	if !p.is("top") || p.kind(1) != lex.Number && p.word(1) != "(" {
		return false
	}
	p.i++
	p.skipUnknown()
	p.take("percent")
	p.take("with", "ties")
	return true
}

// into reads the target of SELECT … INTO: a new table, a file or variables.
func (p *Parser) into() {
	switch {
	case p.takeAny("outfile", "dumpfile"):
		p.stmt.Kind = "copy"
		p.stmt.Writes = append(p.stmt.Writes, &Write{Table: p.table()})
		for !p.closing() && !p.is("from") {
			p.skip()
		}
	case p.Dialect.In(lex.MySQL|lex.Snowflake) || p.variables[p.word(0)] > 0:
		for !p.closing() && !p.is("from") {
			p.skip()
		}
	default:
		temporary := p.takeAny("temp", "temporary")
		p.take("unlogged")
		p.take("table")
		t := p.table()
		t.Temporary = t.Temporary || temporary
		p.stmt.Kind = "create table"
		p.stmt.Writes = append(p.stmt.Writes, &Write{Table: t})
		p.change(Change{Op: "create table", Table: t})
	}
}

func (p *Parser) items() (items []Item) {
	for ok := true; ok; ok = p.take(",") {
		if (p.is("from") || p.closing()) && (items != nil || p.Dialect == lex.Postgres && p.is("from")) {
			break
		}
		items = append(items, p.item())
	}
	return items
}

func (p *Parser) item() (it Item) {
	if p.Dialect == lex.TSQL && p.word(1) == "=" && (p.isName(0) || p.kind(0) == lex.String) {
		name := p.name()
		p.i++
		it.Expr = p.expr()
		it.Name = name
		return it
	}
	if it.Expr = p.expr(); p.word(-1) == "*" && len(it.Refs) == 1 && it.Refs[0].Kind == StarRef {
		it.Star = true
		p.starOptions(&it)
		return it
	}
	if p.is("as") && p.word(1) == "(" { // one function gives several columns
		p.stmt.Unread = &lex.Error{Pos: p.pos(), Cause: "a list of aliases is not followed"}
		p.i++
		p.skip()
	} else if p.kind(0) == lex.String && !p.Dialect.In(lex.MySQL|lex.TSQL) { // what came before may be its type
		p.stmt.Unread = &lex.Error{Pos: p.pos(), Cause: "a literal after an expression is not understood"}
		p.i++
		p.alias()
	} else if p.kind(0) == lex.String {
		it.Name = p.name()
	} else if alias := p.alias(); alias != "" {
		it.Name = alias
	}
	return it
}

func (p *Parser) starOptions(it *Item) {
	for p.is("exclude", "replace", "rename") || p.is("except") && p.word(1) == "(" && !p.startsQuery(2) {
		option := p.word(0)
		p.i++
		bracket := p.take("(")
		for ok := true; ok; ok = bracket && p.take(",") {
			switch option {
			case "replace":
				e := p.expr()
				e.Name = p.alias()
				it.Replace = append(it.Replace, Item{Expr: e})
			case "rename":
				it.Rename = append(it.Rename, [2]string{p.name(), p.alias()})
			default:
				parts := p.dotted()
				if len(parts) > 1 {
					p.stmt.Unread = &lex.Error{Pos: p.pos(), Cause: "leaving out a qualified column is not followed"}
				}
				it.Except = append(it.Except, parts[0])
			}
		}
		if bracket {
			p.expect(")")
		}
	}
}
