package lineage

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"lineal/snapshot"
)

// Summarize says what was done to make a record of ingested facts or of an alias, and to what.
// It reports false for any other record.
func Summarize(r *snapshot.Record) (verb, subject string, ok bool) {
	if b, ok := batchOf(r); ok && b.Count == 1 {
		return "ingest", "1 event", true
	} else if ok {
		return "ingest", humanize.Comma(int64(b.Count)) + " events", true
	}
	a, ok := aliasOf(r)
	if !ok {
		return "", "", false
	} else if a.Undo {
		return "alias", fmt.Sprint(a.Names[0], " is not ", a.Names[1]), true
	}
	return "alias", fmt.Sprint(a.Names[0], " is ", a.Names[1]), true
}
