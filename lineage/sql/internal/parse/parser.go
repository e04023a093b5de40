package parse

import (
	"fmt"
	"strings"

	"lineal/lineage/sql/internal/lex"
)

// A Parser parses the statements of one text. It never backtracks.
type Parser struct {
	*lex.Scanner
	i, depth int
	// run is the span of tokens that startsQuery last judged.
	run struct {
		first, end int
		query      bool
	}

	// mentions and aliases are those of the FROM clauses of a BigQuery statement.
	mentions []*Table
	aliases  map[string]bool

	// guarded is set once a condition or the head of a routine has been read.
	guarded bool

	stmt      *Statement
	refs      []Ref    // of the expression being read
	reads     []*Table // of the CTE or statement being read
	ctes      map[string][]*CTE
	pending   *CTE           // may name itself after its first set operator
	variables map[string]int // of routines and lambdas, which look like columns
	routine   []string       // the variables that the last routine declared
}

// New returns a parser of what s scans.
func New(s *lex.Scanner) *Parser {
	return &Parser{Scanner: s, ctes: map[string][]*CTE{}, variables: map[string]int{}}
}

// Statements parses the scanner's current tokens. They are several statements
// where semicolons are optional, and none where they only steer control.
func (p *Parser) Statements() (all []*Statement) {
	if p.Err != nil {
		return []*Statement{{Pos: int(p.Tokens[0].Pos), End: int(p.Tokens[len(p.Tokens)-1].End), Err: p.Err}}
	}
	for p.i, p.run.end = 0, 0; !p.done(); {
		if s := p.one(); s.Kind != "" || s.Err != nil {
			all = append(all, s)
		}
	}
	return all
}

func (p *Parser) one() (s *Statement) {
	s = &Statement{Pos: p.pos()}
	p.stmt, p.refs, p.reads, p.pending, p.depth = s, nil, nil, nil, 0
	p.mentions, p.aliases = nil, nil
	start := p.i
	defer func() {
		if r := recover(); r != nil {
			err, ok := r.(*lex.Error)
			if !ok {
				panic(r)
			}
			*s, p.ctes = Statement{Pos: s.Pos, Err: err}, map[string][]*CTE{}
			p.resume(start, err)
		}
		s.End = int(p.Tokens[min(p.i, len(p.Tokens))-1].End)
	}()
	p.statement()
	p.doubtPaths()
	s.Reads, s.Guarded = p.reads, p.guarded
	return s
}

// resume moves past a bad statement. Where semicolons are optional, the next
// one starts with a word that cannot continue it.
func (p *Parser) resume(start int, err *lex.Error) {
	failed := max(p.i, start+1)
	for p.i = start; !p.done(); p.skip() {
		if p.Dialect == lex.TSQL && !err.Limit && p.i >= failed && p.is("insert", "create", "merge") && p.word(-1) != "then" {
			return
		}
	}
}

func (p *Parser) done() bool { return p.i >= len(p.Tokens) }

func (p *Parser) token(ahead int) lex.Token {
	if i := p.i + ahead; i >= 0 && i < len(p.Tokens) {
		return p.Tokens[i]
	}
	end := p.Tokens[len(p.Tokens)-1].End
	return lex.Token{Pos: end, End: end, Last: int32(p.i + ahead)}
}

func (p *Parser) pos() int                { return int(p.token(0).Pos) }
func (p *Parser) kind(ahead int) lex.Kind { return p.token(ahead).Kind }

// word returns a token in lower case. Quotes stay, so none passes for a keyword.
func (p *Parser) word(ahead int) string {
	t := p.token(ahead)
	return p.Lower[t.Pos:t.End]
}

// after returns how far ahead lies the token that follows a token or bracket.
func (p *Parser) after(ahead int) int { return int(p.token(ahead).Last) + 1 - p.i }

// skip passes a token, or a bracket with all that it holds.
func (p *Parser) skip() { p.i += p.after(0) }

func (p *Parser) skipBrackets() {
	if p.is("(") {
		p.skip()
	}
}

func (p *Parser) is(choices ...string) bool {
	w := p.word(0)
	for _, c := range choices {
		if w == c {
			return true
		}
	}
	return false
}

// take consumes a sequence of words if all of them come next.
func (p *Parser) take(words ...string) bool {
	for i, w := range words {
		if p.word(i) != w {
			return false
		}
	}
	p.i += len(words)
	return true
}

func (p *Parser) takeAny(choices ...string) bool {
	ok := p.is(choices...)
	if ok {
		p.i++
	}
	return ok
}

func (p *Parser) expect(word string) {
	if !p.take(word) {
		p.fail(strings.ToUpper(word))
	}
}

func (p *Parser) closing() bool { return p.done() || p.is(")", "]", "}") }

// found describes the next token, without quoting a literal.
func (p *Parser) found() string {
	switch t := p.token(0); t.Kind {
	case lex.None:
		return "the end of the statement"
	case lex.String, lex.Number:
		return "a literal"
	default:
		return fmt.Sprintf("%.40q", p.Text[t.Pos:t.End])
	}
}

func (p *Parser) fail(wanted string) {
	if p.is("{") || strings.HasPrefix(p.word(0), "${") {
		wanted += " (render templates first)"
	}
	panic(&lex.Error{Pos: p.pos(), Cause: "expected " + wanted + ", found " + p.found()})
}

// enter and leave bound the nesting that has no brackets, such as CASE. One
// level of brackets may enter three times.
func (p *Parser) enter() {
	if p.depth++; p.depth > 3*lex.MaxDepth+3 {
		panic(lex.TooDeep(p.pos()))
	}
}

func (p *Parser) leave() { p.depth-- }

// unread gives up on columns, and collects the tables named from here to the
// end of the bracket or statement.
func (p *Parser) unread() {
	if p.stmt.Unread == nil {
		p.stmt.Unread = &lex.Error{Pos: p.pos(), Cause: p.found() + " is not understood"}
	}
	for !p.closing() && !p.nextStatement() {
		switch {
		case p.word(-1) != "distinct" && p.take("from"), p.take("join"):
			p.from()
		default:
			p.skipUnknown()
		}
	}
}

// skipUnknown passes a token or bracket, but still reads the queries inside.
func (p *Parser) skipUnknown() {
	for end := p.i + p.after(0); p.i < end; {
		if p.is("(") && p.startsQuery(1) {
			p.subquery()
		} else {
			p.i++
		}
	}
}

// closeBracket consumes the bracket at index last and anything left before it.
func (p *Parser) closeBracket(last int32) {
	if p.i < int(last) {
		p.unread()
	}
	if p.i != int(last) {
		p.fail("a closing bracket")
	}
	p.i++
}
