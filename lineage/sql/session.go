package sql

import (
	"maps"

	"lineal/lineage/sql/internal/parse"
)

// Split returns the text of each statement. A text with a fault is not split.
func Split(text string, d Dialect) (statements []string) {
	s, err := d.scan(text)
	if err != nil {
		return []string{text}
	}
	for s.Next() {
		if s.Err != nil {
			return []string{text}
		}
		statements = append(statements, s.Text[s.Tokens[0].Pos:s.Tokens[len(s.Tokens)-1].End])
	}
	return statements
}

// A Session is one connection to a database. Its temporary tables and its defaults last
// from one text to the next. Other tables are asked of [Options.Columns] for each text,
// since other sessions change them too.
type Session struct {
	options Options
	script  *script
	folder  folder
}

// NewSession returns a session that has run nothing.
func NewSession(o Options) *Session {
	return &Session{options: o, folder: folder{temps: map[Table]*temp{}}}
}

// Use sets the defaults, as a USE statement would.
func (s *Session) Use(database, schema string) {
	if s.options.Database, s.options.Schema = database, schema; s.script != nil {
		s.script.Database, s.script.schemas = database, []string{schema}
	}
}

// Analyze is [Analyze] and then [Fold], for the next text.
func (s *Session) Analyze(text string) (all []Statement, err error) {
	scanner, err := s.options.Dialect.scan(text)
	if err != nil {
		return nil, err
	}
	next := newScript(parse.New(scanner), s.options)
	if last := s.script; last != nil {
		maps.DeleteFunc(last.tables, func(name Table, t *table) bool { return !name.Temporary || !t.exists })
		next.Database, next.schemas, next.lasting, next.tables = last.Database, last.schemas, last.lasting, last.tables
	}
	s.script = next
	for scanner.Next() {
		for _, tree := range next.parser.Statements() {
			plain := next.statement(tree)
			s.folder.steps = baseSteps
			if folded, keep := s.folder.statement(plain); s.folder.steps < 0 {
				clear(s.folder.temps) // what they hold is no longer known
				all = append(all, plain)
			} else if keep {
				all = append(all, folded)
			}
		}
	}
	return all, nil
}
