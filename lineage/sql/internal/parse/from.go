package parse

import (
	"cmp"
	"slices"
	"strings"

	"lineal/lineage/sql/internal/lex"
)

func (p *Parser) from() []From {
	p.enter()
	all := []From{p.source()}
	for {
		switch {
		case p.take(","):
			all = append(all, p.path(all, p.source()))
		case p.take("lateral", "view"):
			all = append(all, p.lateralView())
		default:
			f, ok := p.join()
			if !ok {
				p.leave()
				return all
			}
			all = append(all, p.path(all, f))
		}
	}
}

// path turns BigQuery's FROM orders o, o.items into the UNNEST that it means.
func (p *Parser) path(before []From, f From) From {
	if p.Dialect != lex.BigQuery || f.Table == nil || len(f.Table.Parts) < 2 {
		return f
	}
	var parts []string
	for _, part := range f.Table.Parts {
		parts = append(parts, p.Key(part))
	}
	if slices.ContainsFunc(before[:min(len(before), maxTargets)], func(b From) bool {
		return b.Alias == parts[0] || b.Alias == "" && b.Table != nil && len(b.Table.Parts) == 1 && p.Key(b.Table.Parts[0]) == parts[0]
	}) {
		f.Table.Target = true // so that it is not counted as read
		f.Table, f.Func, f.Args = nil, "unnest", []Expr{{Refs: []Ref{{Parts: parts}}}}
		f.Alias = cmp.Or(f.Alias, parts[len(parts)-1])
	}
	return f
}

// doubtPaths gives up on a table that may be an array of an outer query's row.
func (p *Parser) doubtPaths() {
	for _, t := range p.mentions {
		if len(t.Parts) > 1 && !t.Target && p.aliases[p.Key(t.Parts[0])] {
			t.Target = true
			p.stmt.Unread = &lex.Error{Pos: p.stmt.Pos, Cause: strings.Join(t.Parts, ".") + " may be a table or an array"}
		}
	}
}

func (p *Parser) join() (f From, ok bool) {
	kind, natural, n := Left, false, 0
	for ; ; n++ {
		switch w := p.word(n); w {
		case "left", "inner", "cross", "outer", "asof", "positional", "hash", "loop":
		case "natural":
			natural = true
		case "right":
			kind = Right
		case "full":
			kind = Full
		case "semi", "anti":
			kind = Semi
		case "join", "straight_join", "apply":
			p.i += n + 1
			f = p.source()
			f.Join, f.Natural, f.Lateral = kind, natural, f.Lateral || w == "apply"
			if p.take("match_condition") {
				f.On = append(f.On, p.expr())
			}
			if p.is("on") && p.word(1) != "conflict" && p.word(1) != "duplicate" {
				p.i++
				f.On = append(f.On, p.expr())
			} else if p.word(1) == "(" && p.take("using") {
				f.Using = p.names()
			}
			return f, true
		default:
			return f, false
		}
	}
}

func (p *Parser) lateralView() From {
	f := From{Join: Left}
	p.take("outer")
	parts := p.dotted()
	p.function(&f, parts[len(parts)-1])
	if !p.is("as") {
		f.Alias = p.alias()
	}
	for ok := p.take("as"); ok; ok = p.take(",") {
		f.Columns = append(f.Columns, p.name())
	}
	return f
}

func (p *Parser) source() (f From) {
	f.Lateral = p.take("lateral")
	if p.isName(1) && p.Dialect.In(lex.Postgres|lex.ANSI) {
		p.take("only")
	}
	switch last := p.token(0).Last; {
	case p.is("(") && p.startsQuery(1):
		f.Query = p.subquery()
	case p.take("("):
		f.Nested = p.from()
		p.closeBracket(last)
	case p.is("values") && p.kind(1) != lex.None:
		f.Query = p.term()
	case p.word(1) == "(" && p.take("table"):
		last = p.token(0).Last
		p.i++
		parts := p.dotted()
		p.function(&f, parts[len(parts)-1])
		p.closeBracket(last)
	case p.is("dual") && p.word(1) != "." && p.Dialect.In(lex.ANSI|lex.MySQL|lex.Snowflake):
		p.i++
		f.Query = &Query{}
	default:
		t := p.table()
		if p.is("(") && !t.Location && !p.tableHint() {
			p.function(&f, t.Parts[len(t.Parts)-1])
		} else {
			f.Table = p.read(t)
		}
	}
	p.sourceOptions(&f)
	if f.Alias = p.alias(); f.Alias != "" && !p.tableHint() {
		f.Columns = p.names()
	}
	if p.Dialect == lex.BigQuery && f.Table != nil {
		p.mentions = append(p.mentions, f.Table)
	}
	// FROM sales.orders AS sales names no array.
	if p.Dialect == lex.BigQuery && f.Alias != "" && (f.Table == nil || len(f.Table.Parts) == 1 || p.Key(f.Table.Parts[0]) != f.Alias) {
		if p.aliases == nil {
			p.aliases = map[string]bool{}
		}
		p.aliases[f.Alias] = true
	}
	if p.sourceOptions(&f); f.Reshaped != "" {
		if alias := p.alias(); alias != "" {
			f.Alias = alias
			p.skipBrackets()
		}
	}
	return f
}

func (p *Parser) tableHint() bool {
	if p.Dialect != lex.TSQL || !p.is("(") {
		return false
	}
	switch p.word(1) {
	case "nolock", "readuncommitted", "readpast", "holdlock", "updlock", "rowlock", "tablock", "noexpand":
		return true
	}
	return false
}

// sourceOptions passes hints, samples and points in time.
func (p *Parser) sourceOptions(f *From) {
	for {
		switch next := p.word(1); {
		case p.tableHint(), p.is("(") && f.Table != nil && f.Table.Location:
			p.skip()
		case p.take("with", "ordinality"):
			f.Counter = p.builtin("ordinality")
		case p.take("with", "offset"):
			if f.Counter = p.alias(); f.Counter == "" {
				f.Counter = "offset"
			}
		case next == "(" && p.takeAny("with", "at", "before", "sample", "repeatable", "partition"):
			p.skip()
		case p.take("tablesample"), (next == "index" || next == "key") && p.takeAny("use", "force", "ignore"):
			for !p.closing() && !p.is("(") {
				p.i++
			}
			p.skipBrackets()
		case p.take("for", "system_time", "as", "of"), p.take("version", "as", "of"), p.take("timestamp", "as", "of"):
			p.expr()
		case p.is("pivot", "unpivot", "match_recognize") && p.endsClause():
			f.Reshaped = strings.ToUpper(p.word(0))
			if p.i++; !p.is("(") {
				p.i += 2
			}
			p.skipUnknown()
		default:
			return
		}
	}
}

// function reads a table function. One that reads a named file is that file.
func (p *Parser) function(f *From, name string) {
	if !p.is("(") {
		p.fail("the arguments of a function")
	}
	lower := strings.ToLower(name)
	if (strings.HasPrefix(lower, "read_") || strings.HasSuffix(lower, "_scan")) && p.Dialect.In(lex.DuckDB|lex.Spark) &&
		p.kind(1) == lex.String && (p.word(2) == ")" || p.word(2) == "," && p.isName(3)) {
		end := p.i + p.after(0)
		p.i++
		f.Table, p.i = p.read(p.table()), end
		return
	}
	f.Func, f.Lateral = p.Key(name), true
	if lower == "unnest" && p.Dialect.In(lex.ANSI|lex.Postgres) { // each argument gives a column
		p.i++
		f.Args = p.keys()
		p.expect(")")
		return
	}
	f.Args = []Expr{{Refs: p.collect(func() { p.arguments(Transformation, lower) })}}
}
