// Package words writes times, counts and lists in the same way for every form of an audit.
package words

import (
	"fmt"
	"strings"
	"time"
)

// When writes a time, to the minute.
func When(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// Some joins the first few of a list, and counts the rest.
func Some(items []string, separator string) string { return SomeOf(items, len(items), separator) }

// SomeOf is Some for a list that has only the first of total items.
func SomeOf(items []string, total int, separator string) string {
	const most = 5
	if items = items[:min(len(items), most)]; total > len(items) {
		return fmt.Sprintf("%s and %d more", strings.Join(items, separator), total-len(items))
	}
	return strings.Join(items, separator)
}

// Count writes a number of things.
func Count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}
