package querylog

import (
	"slices"
	"strings"

	"lineal/lineage/sql"
)

// control returns what a statement does to its transaction, if anything, and the
// savepoint that it names.
func control(text string) (verb, name string) {
	if len(text) > 256 {
		return "", ""
	}
	normal, _ := sql.Normalize(text, sql.Postgres)
	words := strings.Fields(normal)
	if len(words) == 0 {
		return "", ""
	}
	name = strings.Trim(words[len(words)-1], `"`)
	verb = map[string]string{
		"begin": "begin", "start": "begin", "commit": "commit", "end": "commit", "rollback": "rollback", "abort": "rollback",
		"savepoint": "savepoint", "release": "release",
	}[words[0]]
	if verb == "rollback" && slices.Contains(words, "to") {
		return "rollback to", name
	} else if name == "chain" && slices.Contains(words, "no") {
		return verb, ""
	}
	return verb, name
}
