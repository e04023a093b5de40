package parse

import (
	"strings"

	"lineal/lineage/sql/internal/lex"
)

// lambda is what a lambda's parameter adds to its count among the variables,
// to tell it from a routine's variable, which may hold a column's value.
const lambda = 1 << 16

// call reads the arguments and trailing clauses of a function, and returns the
// value of the first argument.
func (p *Parser) call(role Role, name string) (first value) {
	inner, before := role, len(p.refs)
	aggregate := isAggregate(name)
	if aggregate {
		inner = role.Through(Aggregation)
	}
	switch {
	case name == "count" && p.take("(", "*", ")"):
	case name == "values" && p.isName(1) && p.word(2) == ")": // MySQL's upsert
		p.refer(ColumnRef, role, append([]string{p.builtin("excluded")}, p.names()...))
	case name == "columns" && p.Dialect == lex.DuckDB:
		p.skip()
		p.stmt.Unread = &lex.Error{Pos: p.pos(), Cause: "COLUMNS is not expanded"}
	default:
		first = p.arguments(inner, name)
	}
	if aggregate && len(p.refs) == before {
		p.refer(RowsRef, inner, nil)
	}
	for {
		switch {
		case p.take("within", "group"):
			if strings.HasPrefix(name, "percentile") || name == "mode" {
				p.window(inner)
			} else {
				p.window(role.Through(Sort))
			}
		case p.word(1) == "(" && p.take("filter"):
			p.arguments(role.Through(Conditional), "")
		case p.word(1) == "(" && p.take("against"):
			p.skip()
		case p.take("ignore", "nulls"), p.take("respect", "nulls"):
		case (p.word(1) == "(" || p.isName(1) && !Reserved(p.word(1))) && p.take("over"):
			if p.window(role.Through(Window)); len(p.refs) == before {
				p.refer(RowsRef, role.Through(Window), nil)
			}
		default:
			return first
		}
	}
}

// window reads a window's name or definition.
func (p *Parser) window(role Role) {
	if !p.is("(") {
		p.refer(WindowRef, role, []string{p.name()})
		return
	}
	last := p.token(0).Last
	p.i++
	if p.isName(0) && p.word(1) != "by" && !p.is("rows", "range", "groups") {
		p.refer(WindowRef, role, []string{p.name()})
	}
	for p.word(1) == "by" && p.kind(0) == lex.Word {
		p.i += 2
		for ok := true; ok; ok = p.take(",") {
			p.walk(role)
			p.direction()
		}
	}
	if p.is("rows", "range", "groups") {
		p.i = int(last)
	}
	p.closeBracket(last)
}

func (p *Parser) direction() {
	p.takeAny("asc", "desc")
	_ = p.take("nulls", "first") || p.take("nulls", "last")
}

// arguments reads a bracket of expressions, among the keywords that functions
// allow there. It returns the value of a lone expression.
func (p *Parser) arguments(role Role, name string) (v value) {
	if p.is("(") && p.startsQuery(1) && p.word(1) != "(" {
		q := p.subquery()
		p.refs = append(p.refs, Ref{Kind: QueryRef, Role: role, Query: q})
		return value{}
	}
	last := int(p.token(0).Last)
	p.i++
	for n := 0; p.i < last; n++ {
		before, own := len(p.refs), role
		if n == 0 && (name == "if" || name == "iff" || name == "iif" || name == "nvl2") {
			own = role.Through(Conditional)
		}
		if v = p.argument(own, name, n); n > 0 {
			v = value{}
		}
		if p.i < last && p.is("order") && p.take("order", "by") {
			role = role.Through(Sort)
			continue
		}
		if p.i >= last || p.takeAny(",", ":", "from", "for", "placing", "separator", "limit", "value") {
			continue
		}
		// What looked like a column in this argument may have been a keyword.
		p.refs = append(p.refs[:before], Ref{Kind: UnknownRef, Role: role})
		for v = (value{}); p.i < last && !p.take(","); {
			p.skipUnknown()
		}
	}
	if p.i != last {
		p.fail("a closing bracket")
	}
	p.i++
	return v
}

// argument reads the argument at place n of a function.
func (p *Parser) argument(role Role, name string, n int) (v value) {
	if next := p.word(1); next != "," && next != ")" && next != "." {
		p.takeAny("distinct", "all", "where", "both", "leading", "trailing", "variadic")
	}
	switch next := p.word(1); {
	case p.is("from", ":", "for"):
		return v
	case p.isName(0) && (next == "=>" || next == ":=" || next == ":" && name == "{"):
		p.i += 2
	case n == 0 && p.Dialect == lex.TSQL && (name == "convert" || name == "try_convert"),
		n == 1 && p.Dialect == lex.MySQL && name == "convert":
		p.dataType()
		return v
	case n == 0 && name == "extract" && p.word(p.after(1)) == "from", n == 0 && name == "extract" && next == "from",
		p.kind(0) == lex.Word && p.takesDatePart(name, n) && isDatePart(p.word(0)) && (next == "," || next == ")" || p.is("week")):
		p.i++
		p.skipBrackets()
		return v
	}
	params := p.lambdaParameters()
	for _, param := range params {
		p.variables[param] += lambda
	}
	defer func() {
		for _, param := range params {
			p.variables[param] -= lambda
		}
	}()
	v = p.walk(role)
	if p.take("as") { // the type of a cast, or the name of a field
		for p.dataType(); strings.HasSuffix(name, "cast") && !p.closing(); {
			p.skip()
		}
	}
	if p.take("using") {
		p.name()
	}
	p.direction()
	_ = p.take("ignore", "nulls") || p.take("respect", "nulls")
	return v
}

func (p *Parser) lambdaParameters() (params []string) {
	arrow := p.after(0)
	if p.Dialect.In(lex.Postgres|lex.MySQL) || p.word(arrow) != "->" || p.kind(arrow+1) == lex.String ||
		p.Dialect == lex.DuckDB && p.kind(arrow+1) == lex.Number {
		return nil
	}
	if params = p.names(); params == nil {
		params = []string{p.name()}
	}
	p.expect("->")
	return params
}

// dataType passes the name of a type.
func (p *Parser) dataType() {
	nested := p.is("array", "struct", "map")
	p.dotted()
	if nested && p.is("<") {
		p.angles()
	}
	for {
		switch {
		case p.is("("), p.is("[") && (p.word(1) == "]" || p.word(2) == "]" && p.Dialect == lex.Postgres):
			p.skip()
		case p.takeAny("precision", "varying", "unsigned"), p.take("with", "time", "zone"),
			p.take("without", "time", "zone"), p.take("with", "local", "time", "zone"):
		default:
			return
		}
	}
}

// angles passes the parameters of a type such as ARRAY<STRUCT<a INT>>.
func (p *Parser) angles() {
	for depth := 0; !p.closing(); {
		if p.kind(0) == lex.Symbol {
			depth += strings.Count(p.word(0), "<") - strings.Count(p.word(0), ">")
		}
		if p.skip(); depth <= 0 {
			return
		}
	}
}
