package querylog

import (
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"lineal/lineage/sql"
)

// A step is what a statement does to its transaction, if anything, and the savepoint that it names.
type step struct{ verb, name string }

// A sent text is what is kept of one until its fate is known. A log may have millions of
// sessions that never say that they have ended.
type sent struct {
	number int
	hash   uint64
	steps  []step
}

func send(number int, text string) *sent {
	s := &sent{number: number, hash: xxh3.HashString(text)}
	for _, statement := range sql.Split(text, sql.Postgres) {
		s.steps = append(s.steps, stepOf(statement))
	}
	return s
}

func stepOf(text string) (s step) {
	if len(text) > 256 {
		return s
	}
	normal, _ := sql.Normalize(text, sql.Postgres)
	words := strings.Fields(normal)
	if len(words) == 0 {
		return s
	}
	switch s.verb = words[0]; s.verb {
	case "begin", "commit", "rollback", "savepoint", "release":
	case "start":
		s.verb = "begin"
	case "end":
		s.verb = "commit"
	case "abort":
		s.verb = "rollback"
	default:
		return step{}
	}
	s.name = strings.Trim(words[len(words)-1], `"`)
	if s.verb == "rollback" && slices.Contains(words, "to") {
		s.verb = "rollback to"
	} else if s.name == "chain" && slices.Contains(words, "no") {
		s.name = ""
	}
	return s
}
