package lex

import "strings"

// boundary consumes what ends a statement, if that comes next.
func (s *Scanner) boundary() bool {
	switch c := s.Lower[s.pos]; {
	case s.stop > 0 && s.pos >= s.stop:
		s.stop = 0
	case s.delimiter != "" && s.has(s.delimiter):
		s.pos += len(s.delimiter)
	case c == ';':
		s.pos++
	case c == '\\' && (s.has(`\g`) || s.has(`\watch`) || s.has(`\crosstabview`)):
		s.pos = s.lineEnd()
	case c == 'g' && s.Dialect == TSQL && s.has("go") && s.startsLine():
		rest := strings.TrimLeft(s.Text[s.pos+2:s.lineEnd()], " \t")
		if len(rest) > 0 && isWord(s.at(s.pos+2)) {
			return false
		}
		if rest = strings.TrimLeft(rest, " \t;0123456789"); rest != "" && !strings.HasPrefix(rest, "--") {
			return false
		}
		s.pos = s.lineEnd()
	default:
		return false
	}
	return true
}

func (s *Scanner) startsLine() bool {
	before := strings.TrimRight(s.Text[:s.pos], " \t\ufeff")
	return before == "" || before[len(before)-1] == '\n' || before[len(before)-1] == '\r'
}

// maxDelimiter bounds the comparison made at each token.
const maxDelimiter = 16

// clientCommand consumes a line meant for psql, sqlcmd, SQL*Plus or mysql.
func (s *Scanner) clientCommand() bool {
	first := len(s.Tokens) == 0
	switch c := s.Lower[s.pos]; {
	case c == '\\' && first && s.has(`\copy `):
		s.stop = s.lineEnd()
		s.pos++
	case c == '\\' && (first || s.startsLine()), c == ':' && first && s.Dialect == TSQL, c == '/' && first && s.at(s.pos+1) <= ' ':
		s.pos = s.lineEnd()
	case c == 'd' && first && (s.has("delimiter ") || s.has("delimiter\t")):
		end := s.lineEnd()
		if words := strings.Fields(s.Lower[s.pos:end]); len(words) > 1 && len(words[1]) <= maxDelimiter {
			s.delimiter = words[1]
		}
		s.pos = end
	default:
		return false
	}
	return true
}

// skipCopyData skips the rows that follow COPY … FROM STDIN in a dump.
func (s *Scanner) skipCopyData() {
	word := func(i int) string { return s.Lower[s.Tokens[i].Pos:s.Tokens[i].End] }
	if len(s.Tokens) == 0 || word(0) != "copy" || s.unclosed >= maxUnclosed {
		return
	}
	for i := 2; i < len(s.Tokens); i++ {
		if word(i) != "stdin" || word(i-1) != "from" {
			continue
		}
		if end := strings.Index(s.Text[s.pos-1:], "\n\\."); end >= 0 {
			s.pos += end + 2
		} else {
			s.unclosed++
		}
		return
	}
}
