package parse

import (
	"strings"

	"lineal/lineage/sql/internal/lex"
)

// statement consumes at least one token.
func (p *Parser) statement() {
	s := p.stmt
	switch w := p.word(0); w {
	case "select", "with", "values", "table", "from", "(", "insert", "update", "delete", "merge":
		if p.take("update", "statistics") {
			p.other()
			return
		}
		s.Kind = "select"
		s.Query = p.query()
		if n := len(s.Writes); n > 0 && (s.Kind == "create table" || s.Kind == "copy") {
			s.Writes[n-1].Query, s.Query = s.Query, nil // SELECT … INTO
		}
	case "replace", "upsert":
		s.Query = &Query{Write: p.write()}
	case "create":
		if p.create(); s.Kind == "other" { // a routine's body may follow
			return
		}
	case "alter":
		p.alter()
	case "drop", "truncate":
		p.drop()
	case "rename":
		p.rename()
	case "copy", "unload", "load", "export", "bulk":
		p.copy()
	case "use":
		p.use()
	case "set":
		p.set()
	case "explain":
		if p.i++; p.analyzes() && !p.is("explain") && !p.done() {
			return
		}
		s.Kind, p.i = "other", len(p.Tokens)
	case "call", "exec", "execute", "do":
		s.Hidden = "what " + strings.ToUpper(w) + " runs is not known"
		p.i++
		p.other()
	case "grant", "revoke", "deny", "show", "prepare":
		s.Kind, p.i = "other", len(p.Tokens)
	case "commit", "rollback", "abort":
		p.i++
		p.takeAny("work", "transaction")
		s.EndsTransaction = !p.is("to")
		p.other()
	case "reset", "discard":
		p.i++
		s.Reset = p.is("all", "search_path") && p.Dialect.In(lex.Postgres|lex.DuckDB)
		p.other()
	case "start", "savepoint", "release", "analyze", "analyse", "vacuum", "comment",
		"desc", "describe", "refresh", "cache", "uncache", "clear", "add", "lock", "unlock", "optimize",
		"msck", "pragma", "print", "raise", "raiserror", "throw", "return", "open", "close", "fetch", "deallocate",
		"checkpoint", "cluster", "reindex", "listen", "notify", "unlisten", "install", "attach", "detach",
		"exit", "leave", "break", "continue", "iterate", "flush", "assert", "put", "get", "list", "remove", "dbcc",
		"waitfor", "signal", "unset", "undrop", "move", "reassign", "security", "null", "goto", "save":
		p.i++
		p.other()
	default:
		p.control()
		return
	}
	if !p.done() && !p.nextStatement() {
		if p.unread(); !p.done() && !p.nextStatement() {
			p.fail("the end of the statement")
		}
	}
}

// analyzes passes the options of an EXPLAIN, and reports whether it runs its statement.
func (p *Parser) analyzes() (runs bool) {
	if !p.is("(") || p.startsQuery(1) {
		runs = p.takeAny("analyze", "analyse")
		p.take("verbose")
		return runs
	}
	for p.i++; !p.closing(); p.skipEntry() {
		runs = runs || p.takeAny("analyze", "analyse") && !p.is("false", "off", "0")
	}
	p.i++
	return runs
}

// other passes a statement that moves no data.
func (p *Parser) other() {
	p.stmt.Kind = "other"
	p.skipStatement()
}

func (p *Parser) skipStatement() {
	for !p.done() && !p.nextStatement() {
		p.skip()
	}
}

// nextStatement reports whether a statement starts here with no semicolon.
func (p *Parser) nextStatement() bool {
	if p.Dialect != lex.TSQL {
		return false
	}
	switch p.word(0) {
	case "update", "delete":
		return p.word(-1) != "on" && p.word(-1) != "for"
	case "if":
		return p.word(1) != "exists" || p.word(2) == "("
	case "with":
		return p.isName(1) && p.word(2) == "as" && p.word(3) == "("
	case "select", "insert", "merge", "create", "alter", "drop", "truncate", "declare", "set", "use", "exec", "execute",
		"print", "begin", "end", "else", "while", "return", "commit", "rollback", "raiserror", "throw", "grant", "bulk":
		return true
	}
	return false
}

// control passes the words that steer a routine, up to the statement they guard.
func (p *Parser) control() {
	switch {
	case p.take("begin"):
		if p.done() || p.takeAny("transaction", "tran", "work", "isolation", "read", "distributed") {
			p.other()
		}
		_ = p.takeAny("try", "catch", "atomic")
	case p.take("end"):
		if p.Dialect == lex.Postgres && (p.done() || p.is("work", "transaction")) {
			p.stmt.Kind, p.stmt.EndsTransaction = "other", true
		}
		p.takeAny("try", "catch")
		p.skipStatement()
	case p.takeAny("else", "loop", "repeat", "exception"):
	case p.takeAny("if", "elseif", "elsif", "while", "when", "for", "case", "until"):
		if p.guarded = true; p.word(1) == "in" {
			p.declare(p.name())
		}
		for !p.done() && !p.takeAny("then", "do", "loop") && !p.nextStatement() {
			if p.take("case") {
				for !p.done() && !p.take("end") {
					p.skipUnknown()
				}
			} else {
				p.skipUnknown()
			}
		}
		p.readsOnly()
	case p.take("declare"):
		for p.isName(0) {
			if p.declare(p.name()); !p.take(",") {
				break
			}
		}
		for !p.done() && !p.nextStatement() && !p.is("select", "with") {
			p.skipUnknown()
		}
		p.readsOnly()
	case p.isName(0) && p.word(1) == ":=":
		p.set()
	case p.isName(0) && p.word(1) == ":": // a label
		p.i += 2
	default:
		p.fail("a statement")
	}
}

// readsOnly makes a statement of a condition or assignment that holds a query.
func (p *Parser) readsOnly() {
	if len(p.reads) > 0 {
		p.stmt.Kind = "select"
	}
}

func (p *Parser) declare(name string) {
	p.variables[name] |= 1
	p.routine = append(p.routine, name)
}

// routineHead passes the head of a procedure, function or trigger. The
// statements of its body follow, unless the body is a string.
func (p *Parser) routineHead() {
	p.stmt.Kind = "other"
	for _, name := range p.routine {
		delete(p.variables, name)
	}
	p.routine = nil
	var params []string
	for p.i++; !p.done() && !p.is("begin", "declare"); {
		switch {
		case params == nil && p.take("("):
			for ; !p.take(")"); p.skipEntry() {
				if p.takeAny("in", "out", "inout"); p.isName(0) {
					params = append(params, p.name())
				} else if p.done() {
					p.fail("a parameter")
				}
			}
		case p.Dialect == lex.TSQL && p.word(-1) == "as" && p.nextStatement():
			p.guarded = true
			return
		default:
			p.skip()
		}
	}
	if p.done() {
		p.stmt.Hidden = "the body of the routine is not read"
		return
	}
	p.guarded = true
	for _, name := range params {
		p.declare(name)
	}
}

func (p *Parser) set() {
	p.stmt.Kind = "other"
	p.i++
	p.stmt.Local = p.is("local")
	p.takeAny("session", "local")
	if p.take("search_path", "to") || p.take("search_path", "=") || p.Dialect.In(lex.Postgres|lex.DuckDB) && p.take("schema") {
		p.take("=")
		var path []string
		for ; !p.closing(); p.take(",") {
			if p.takeAny(`"$user"`, "'$user'", "pg_catalog", "pg_temp", "''") {
				continue
			}
			if p.take("default") {
				p.stmt.Reset = true
			} else {
				path = append(path, p.name())
			}
		}
		p.stmt.Schemas = append([]string{}, path...)
	}
	for !p.done() && !p.nextStatement() {
		p.skipUnknown()
	}
	p.readsOnly()
}

func (p *Parser) use() {
	s := p.stmt
	s.Kind = "other"
	p.i++
	level := ""
	if p.isName(1) && !p.is("default") && p.takeAny("database", "schema", "catalog", "namespace", "role", "warehouse", "secondary") {
		level = p.word(-1)
	}
	switch parts := p.table().Parts; {
	case level == "role", level == "warehouse", level == "secondary":
	case len(parts) > 1:
		s.Database, s.Schemas = parts[0], parts[1:2]
	case level == "schema", level != "catalog" && p.Dialect.In(lex.TwoLevels):
		s.Schemas = parts
	default:
		s.Database = parts[0]
	}
	p.skipStatement()
}
