package sql

import (
	"slices"
	"strings"

	"lineal/lineage/sql/internal/lex"
	"lineal/lineage/sql/internal/parse"
)

// Normalize returns text without its literals and comments, in one spelling.
// Each literal or placeholder becomes ?, a list of them after IN or ARRAY becomes
// one, and so do equal rows of VALUES. The numbers in GROUP BY 1 and ORDER BY 1
// stay, since they name columns. The text need not be valid.
func Normalize(text string, d Dialect) (string, error) {
	s, err := d.scan(text)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	for s.Next() {
		if s.Err != nil && s.Err.Limit {
			return "", &Error{(&lex.Lines{Text: s.Text}).Line(s.Err.Pos), s.Err.Cause, true}
		}
		if b.Len() > 0 {
			b.WriteString("; ")
		}
		words := normalWords(s)
		for i, w := range words {
			if i > 0 && !isOneOf(w, ",", ")", "]", ".", "::") && !isOneOf(words[i-1], "(", "[", ".", "::") {
				b.WriteByte(' ')
			}
			b.WriteString(w)
		}
	}
	return b.String(), nil
}

func isOneOf(w string, choices ...string) bool { return slices.Contains(choices, w) }

// A bracket is one that is open while words are gathered.
type bracket struct {
	start int
	keys  bool // a GROUP BY or ORDER BY is under way
	// row is where the last row of a VALUES started, or 0.
	row int
}

func normalWords(s *lex.Scanner) (words []string) {
	open := []bracket{{}}
	back := func(n int) string {
		if n > len(words) {
			return ""
		}
		return words[len(words)-n]
	}
	for i, t := range s.Tokens {
		w, next, top := s.Lower[t.Pos:t.End], "", &open[len(open)-1]
		if i+1 < len(s.Tokens) {
			next = s.Lower[s.Tokens[i+1].Pos:s.Tokens[i+1].End]
		}
		switch {
		case t.Kind == lex.Number && top.keys && isOneOf(back(1), "by", ",") && len(w) <= 4 && (next == "" || !lex.IsOperator(next[0])):
		case t.Kind == lex.String, t.Kind == lex.Number, t.Kind == lex.Param && w[0] != '@',
			isOneOf(w, "true", "false", "null") && !isOneOf(back(1), "is", "not"),
			// After a stray quote, the inside of a literal looks like words.
			s.Err != nil && t.Kind != lex.Symbol && !parse.Reserved(w) && strings.HasPrefix(s.Err.Cause, "this quote"):
			if isOneOf(back(1), "-", "+") && startsValue(back(2)) {
				words = words[:len(words)-1]
			}
			w = "?"
		case w == "s" && back(1) == "%" && s.Tokens[i-1].End == t.Pos && startsValue(back(2)),
			t.Kind == lex.Word && back(1) == ":" && startsValue(back(2)):
			words, w = words[:len(words)-1], "?"
		case t.Kind == lex.Quoted, s.Dialect.In(lex.ExactTables) && (next == "." || isOneOf(back(1), "from", "join", "into", "update", "table", ".")):
			w = s.Text[t.Pos:t.End]
		case w == "by":
			top.keys = isOneOf(back(1), "group", "order")
		case parse.Reserved(w) || w == "limit":
			top.keys, top.row = false, 0
		case w == "(" || w == "[":
			open = append(open, bracket{start: len(words)})
		case (w == ")" || w == "]") && len(open) > 1:
			open = open[:len(open)-1]
			words = foldList(append(words, w), top.start, &open[len(open)-1])
			continue
		}
		words = append(words, w)
	}
	return words
}

// startsValue reports whether a value, and no operator, comes after a word.
func startsValue(w string) bool {
	return w == "" || lex.IsOperator(w[0]) || parse.Reserved(w) || isOneOf(w, "(", "[", ",", "between", "limit", "offset", "like", "interval")
}

// foldList shortens the bracket that runs from start to the end of words.
func foldList(words []string, start int, outer *bracket) []string {
	if start == 0 {
		return words
	}
	inside := words[start+1 : len(words)-1]
	switch before := words[start-1]; {
	case before == "in" || before == "array":
		width := 0
		for depth := 0; width < len(inside) && width < 64 && (depth > 0 || inside[width] != ","); width++ {
			depth += strings.Count(inside[width], "(") - strings.Count(inside[width], ")")
		}
		for i, w := range inside {
			if k := i % (width + 1); k < width && w != inside[k] || k == width && w != "," {
				return words
			}
		}
		if len(inside)%(width+1) == width {
			return append(words[:start+1+width], words[len(words)-1])
		}
	case before == "," && outer.row > 0 && slices.Equal(words[outer.row:start-1], words[start:]):
		return words[:start-1]
	case before == "values", before == "," && outer.row > 0:
		outer.row = start
	}
	return words
}
