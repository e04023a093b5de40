package parse

import (
	"strings"
	"unicode/utf8"

	"lineal/lineage/sql/internal/lex"
)

// Reserved reports whether a word in lower case can never start a column's name.
func Reserved(w string) bool {
	switch w {
	case "select", "from", "where", "group", "having", "order", "union", "intersect", "except",
		"join", "on", "using", "as", "and", "or", "when", "then", "else", "into", "with", "inner", "create":
		return true
	}
	return false
}

// endsClause reports whether the next word is a keyword, where an alias without
// AS could stand.
func (p *Parser) endsClause() bool {
	switch w := p.word(0); w {
	case "limit", "fetch", "for", "left", "right", "full", "cross", "natural", "outer", "lateral", "set",
		"returning", "qualify", "tablesample", "straight_join", "insert", "not", "end":
		return true
	case "offset", "minus", "values", "option":
		return p.word(1) != "," && p.word(1) != "from" && p.word(1) != ")" && p.kind(1) != lex.None
	case "window":
		return p.word(2) == "as"
	case "cluster", "distribute", "sort", "connect":
		return p.word(1) == "by"
	case "start":
		return p.word(1) == "with"
	case "semi", "anti", "asof", "positional":
		return p.word(1) == "join" || p.word(1) == "left"
	case "pivot", "unpivot", "match_recognize", "sample", "match_condition":
		return p.word(1) == "(" || p.word(2) == "nulls"
	case "use", "force", "ignore":
		return p.word(1) == "index" || p.word(1) == "key" || p.nextStatement()
	case "output":
		return p.Dialect == lex.TSQL
	default:
		return Reserved(w) || p.nextStatement()
	}
}

func (p *Parser) isName(ahead int) bool {
	k := p.kind(ahead)
	return k == lex.Word || k == lex.Quoted
}

// text consumes a token and returns it without its quotes.
func (p *Parser) text() string {
	t := p.token(0)
	p.i++
	s := p.Text[t.Pos:t.End]
	if t.Kind != lex.Quoted && t.Kind != lex.String {
		return s
	}
	if s[0] == '$' {
		tag := strings.IndexByte(s[1:], '$') + 2
		return s[tag : len(s)-tag]
	}
	end := s[len(s)-1:]
	return strings.ReplaceAll(s[strings.IndexAny(s, "'\"`[")+1:len(s)-1], end+end, end)
}

// postgresName is the most bytes of a name that PostgreSQL keeps.
const postgresName = 63

// name consumes a name and returns it as the database compares it.
func (p *Parser) name() string {
	if !p.isName(0) && p.kind(0) != lex.String {
		p.fail("a name")
	}
	bare, s := p.kind(0) == lex.Word, p.word(0)
	switch raw := p.text(); {
	case s == `""`, s == "``", s == "[]", s == "''":
		p.i--
		p.fail("a name that is not empty")
	case !p.Dialect.In(lex.ExactQuotes):
		if !bare {
			s = raw
		}
		s = strings.ToLower(s)
	case !bare:
		s = raw
	case p.Dialect == lex.Snowflake:
		s = strings.ToUpper(raw)
	}
	if p.Dialect == lex.Postgres && len(s) > postgresName {
		n := postgresName
		for n > 0 && !utf8.RuneStart(s[n]) {
			n--
		}
		s = s[:n]
	}
	return s
}

// builtin spells a name that the database gives.
func (p *Parser) builtin(name string) string {
	if p.Dialect == lex.Snowflake {
		return strings.ToUpper(name)
	}
	return name
}

func (p *Parser) dotted() []string {
	parts := []string{p.name()}
	for p.is(".") && p.isName(1) {
		p.i++
		parts = append(parts, p.name())
	}
	return parts
}

// names reads the first name of each entry in a bracket, if one comes next.
func (p *Parser) names() (names []string) {
	if !p.take("(") {
		return nil
	}
	for !p.closing() {
		parts := p.dotted()
		names = append(names, parts[len(parts)-1])
		p.skipEntry()
	}
	p.i++
	return names
}

// skipEntry passes the rest of an entry of a list, and its comma.
func (p *Parser) skipEntry() {
	for !p.closing() && !p.take(",") {
		p.skip()
	}
}

func (p *Parser) alias() string {
	if p.take("as") || p.kind(0) == lex.Quoted || p.kind(0) == lex.Word && !p.endsClause() {
		return p.name()
	}
	return ""
}

func (p *Parser) touches() bool { return !p.done() && p.token(0).Pos == p.token(-1).End }

// table reads the name of a table, or a location.
func (p *Parser) table() *Table {
	switch w := p.word(0); {
	case p.kind(0) == lex.String, p.Dialect == lex.Snowflake && strings.HasPrefix(w, "@"):
		return &Table{Parts: []string{p.text()}, Location: true}
	case p.Dialect == lex.TSQL && strings.HasPrefix(w, "@"):
		p.i++
		return &Table{Parts: []string{w}, Temporary: true}
	case p.Dialect.In(lex.Spark|lex.Hive) && p.word(1) == "." && p.kind(2) == lex.Quoted && strings.Contains(p.word(2), "/"):
		p.i += 2
		return &Table{Parts: []string{p.text()}, Location: true}
	case !p.isName(0), Reserved(w):
		p.fail("a table")
	case w == "identifier" && p.word(1) == "(":
		p.fail("a table whose name is not computed")
	}
	t := &Table{}
	for {
		t.Parts = append(t.Parts, p.tablePart()...)
		if !p.take(".") {
			break
		}
		if len(t.Parts) > 4 {
			p.fail("a table's name of at most five parts")
		}
		if p.take(".") {
			t.Parts = append(t.Parts, "")
		}
	}
	if p.touches() && (p.kind(0) == lex.Param || p.is("{")) {
		p.fail("the end of the table's name")
	}
	t.Temporary = strings.HasPrefix(t.Parts[len(t.Parts)-1], "#")
	return t
}

func (p *Parser) tablePart() []string {
	if !p.Dialect.In(lex.ExactTables) || !p.isName(0) {
		return []string{p.name()}
	}
	start, quoted := p.pos(), p.kind(0) == lex.Quoted
	s := p.text()
	if p.Dialect != lex.BigQuery {
		return []string{s}
	}
	// Projects have hyphens, and a star matches many tables.
	for !quoted && p.touches() && (p.is("-", "*") || p.word(-1) == "-") {
		s = p.Text[start:p.token(0).End]
		p.i++
	}
	return strings.Split(s, ".")
}

// read notes that a table is read, or the CTE that hides it.
func (p *Parser) read(t *Table) *Table {
	if len(t.Parts) == 1 && !t.Location {
		if bound := p.ctes[p.Key(t.Parts[0])]; len(bound) > 0 {
			t.CTE = bound[len(bound)-1]
			t.CTE.Recursive = t.CTE.Recursive || t.CTE.Query == nil
		}
	}
	p.reads = append(p.reads, t)
	return t
}

// Key returns a stored name in the form that references to it have.
func (p *Parser) Key(name string) string {
	if p.Dialect.In(lex.ExactQuotes) {
		return name
	}
	return strings.ToLower(name)
}

// TableName parses text that is only the name of a table.
func (p *Parser) TableName() (t *Table, err *lex.Error) {
	if !p.Next() {
		return nil, &lex.Error{Cause: "the name is empty"}
	}
	if p.Err != nil {
		return nil, p.Err
	}
	defer func() {
		if r := recover(); r != nil {
			if err, _ = r.(*lex.Error); err == nil {
				panic(r)
			}
		}
	}()
	if t = p.table(); !p.done() {
		p.fail("the end of the name")
	}
	return t, nil
}
