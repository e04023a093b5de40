package parse

import (
	"strconv"
	"strings"

	"lineal/lineage/sql/internal/lex"
)

// collect returns the references that read finds.
func (p *Parser) collect(read func()) []Ref {
	outer := p.refs
	p.refs = nil
	read()
	refs := p.refs
	p.refs = outer
	return refs
}

func (p *Parser) expr() (e Expr) {
	start := p.i
	var v value
	e.Refs = p.collect(func() { v = p.walk(Transformation) })
	if e.Name = v.name; v.bare && len(e.Refs) == 1 {
		e.Refs[0].Role = Identity
	}
	if p.i == start+1 && p.kind(-1) == lex.Number {
		e.Ordinal, _ = strconv.Atoi(p.word(-1)) // a fraction is no ordinal
	}
	return e
}

// A value is what an operand tells its select item.
type value struct {
	name string
	bare bool // a column or subquery, unchanged
}

func (p *Parser) refer(kind RefKind, role Role, parts []string) {
	p.refs = append(p.refs, Ref{Kind: kind, Role: role, Parts: parts})
}

// walk reads operands and operators. Precedence does not bear on lineage.
func (p *Parser) walk(role Role) value {
	p.enter()
	v := p.postfix(role, p.operand(role))
	for p.operator() {
		p.postfix(role, p.operand(role))
		v = value{}
	}
	p.leave()
	return v
}

func (p *Parser) operator() bool {
	w := p.word(0)
	switch p.kind(0) {
	case lex.Symbol:
		if !lex.IsOperator(w[0]) && w != ":=" {
			return false
		}
		p.i++
		return true
	case lex.Param: // PostgreSQL's tests for a key
		return p.Dialect == lex.Postgres && p.takeAny("?", "@@")
	case lex.Word:
	default:
		return false
	}
	not := 0
	if w == "not" {
		not, w = 1, p.word(1)
	}
	switch w {
	case "and", "or", "in", "like", "ilike":
	case "between", "rlike", "regexp", "glob", "xor", "div", "mod", "escape", "overlaps":
		if next := p.word(not + 1); next == "," || next == "from" || next == ")" || next == "" {
			return false
		}
	case "is":
		p.i += not + 1
		p.take("not")
		p.take("distinct", "from")
		return true
	default:
		return p.take("similar", "to") || p.take("not", "similar", "to") || p.take("at", "time", "zone") || p.take("member", "of")
	}
	p.i += not + 1
	p.take("symmetric")
	return true
}

func (p *Parser) postfix(role Role, v value) value {
	for {
		switch p.word(0) {
		case "::":
			p.i++
			p.dataType()
		case "[":
			p.arguments(role, "")
		case ":":
			if !p.Dialect.In(lex.Snowflake|lex.Spark) || !p.isName(1) {
				return v
			}
			fallthrough
		case ".":
			p.i++
			if p.is("*") { // the fields of a value are not known
				p.refer(UnknownRef, role, nil)
				p.i++
			} else if v.name = p.name(); p.is("(") {
				p.arguments(role, "")
				v.name = ""
			}
		case "collate":
			p.i++
			p.dotted()
		case "isnull", "notnull":
			p.i++
			v.name = ""
		default:
			return v
		}
		v.bare = false
	}
}

func (p *Parser) operand(role Role) value {
	start := p.i
	for p.is("not") || p.is("prior", "binary") && p.kind(1) == lex.Word && !Reserved(p.word(1)) ||
		p.kind(0) == lex.Symbol && lex.IsOperator(p.word(0)[0]) && !p.is("*") && (!p.is("%") || p.word(1) != "s") {
		p.i++
	}
	prefixed := p.i > start
	if v := p.primary(role); !prefixed {
		return v
	}
	return value{}
}

func (p *Parser) primary(role Role) value {
	switch w := p.word(0); p.kind(0) {
	case lex.String:
		for p.i++; p.kind(0) == lex.String; {
			p.i++
		}
	case lex.Param:
		if strings.HasPrefix(w, "${") || w[0] == '@' && p.Dialect.In(lex.TSQL|lex.MySQL) && !strings.HasPrefix(w, "@@") ||
			w[0] == '$' && p.Dialect == lex.Snowflake {
			p.refer(UnknownRef, role, []string{w})
		}
		p.i++
	case lex.Number:
		p.i++
	case lex.Quoted:
		return p.column(role)
	case lex.Word:
		return p.keyword(role, w)
	default:
		switch {
		case w == "(" && p.startsQuery(1):
			q := p.subquery()
			p.refs = append(p.refs, Ref{Kind: QueryRef, Role: role, Query: q})
			if p.Dialect == lex.Postgres && q.Select != nil && len(q.Select.Items) > 0 {
				return value{q.Select.Items[0].Name, true}
			}
			return value{bare: true}
		case w == "(":
			return p.arguments(role, "")
		case w == "[", w == "{" && p.word(1) != "{" && p.word(1) != "%":
			p.arguments(role, w)
		case w == "*":
			p.i++
			p.refer(StarRef, role, nil)
		case w == ":" && p.kind(1) != lex.Symbol, w == "%":
			p.i += 2
		default:
			p.fail("an expression")
		}
	}
	return value{}
}

// keyword reads an operand that starts with a word.
func (p *Parser) keyword(role Role, w string) value {
	next := p.word(1)
	switch {
	case w == "case":
		p.caseExpr(role)
	case w == "exists" && next == "(" && p.startsQuery(1):
		p.i++
		q := p.subquery()
		p.refs = append(p.refs, Ref{Kind: ExistsRef, Role: role, Query: q})
	case w == "interval" && (p.kind(1) != lex.Symbol && p.kind(1) != lex.None && !Reserved(next) && p.Dialect != lex.TSQL || next == "(" || next == "-"):
		p.interval(role)
	case Reserved(w):
		p.fail("an expression")
	case p.niladic(w) && next != "(" && next != ".":
		p.i++
	case p.kind(1) == lex.String && (isTypeName(w) || p.Dialect == lex.Postgres):
		p.i += 2
	case (w == "timestamp" || w == "time") && p.word(2) == "time" && p.kind(4) == lex.String:
		p.i += 5
	case w == "array" && next == "[":
		p.i++
		p.arguments(role, "")
	case (w == "array" || w == "struct") && next == "<":
		p.i++
		p.angles()
		p.primary(role)
	case w == "next" && p.take("next", "value", "for"):
		p.dotted()
	default:
		return p.column(role)
	}
	return value{}
}

func (p *Parser) column(role Role) value {
	parts := p.dotted()
	last := parts[len(parts)-1]
	switch {
	case p.take("(", "+", ")"):
	case p.is("("):
		first := p.call(role, strings.ToLower(last))
		switch {
		case last == "values":
			return value{bare: true}
		case p.Dialect != lex.Postgres, last == "trim":
			return value{}
		case last == "cast":
			return value{name: first.name}
		}
		return value{name: last}
	case p.take(".", "*"):
		p.refer(StarRef, role, parts)
		return value{}
	case p.is(".") && p.kind(1) == lex.Param: // a field of a staged file
		p.i += 2
		p.refer(UnknownRef, role, nil)
		return value{}
	}
	if n := p.variables[parts[0]]; n >= lambda {
		return value{}
	} else if n > 0 && len(parts) == 1 {
		p.refer(UnknownRef, role, parts)
		return value{name: last}
	}
	p.refer(ColumnRef, role, parts)
	return value{last, true}
}

func (p *Parser) caseExpr(role Role) {
	if p.i++; !p.is("when") {
		p.walk(role.Through(Conditional))
	}
	for p.take("when") {
		p.walk(role.Through(Conditional))
		p.expect("then")
		p.walk(role)
	}
	if p.take("else") {
		p.walk(role)
	}
	p.expect("end")
}

func (p *Parser) interval(role Role) {
	p.i++
	if p.kind(0) == lex.String {
		p.i++
	} else {
		p.walk(role)
	}
	for isDatePart(p.word(0)) && len(p.word(0)) > 2 {
		p.i++
		if p.skipBrackets(); p.is("to") || p.kind(0) == lex.Number {
			p.i++
		}
	}
}
