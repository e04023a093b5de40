package observe

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"sync"

	"lineal/repro/internal/settings"
)

// Mentions are the things in some source that a tracer cannot see it use.
type Mentions struct {
	Variables []string
	// Globs are the extensions that it has patterns for, as ".csv" for *.csv. The
	// empty one stands for a call that lists a folder.
	Globs []string
}

var globbed = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\*(\.[A-Za-z][A-Za-z0-9]{0,9})\b`) })

// Add takes in a program, its settings or a command line.
func (m *Mentions) Add(text []byte) {
	if bytes.IndexByte(text, 0) >= 0 {
		return
	}
	found := Mentions{Variables: settings.Named(text, func(name string) bool { _, ok := os.LookupEnv(name); return ok })}
	for _, match := range globbed().FindAllSubmatch(text, 100) {
		found.Globs = append(found.Globs, string(match[1]))
	}
	for _, call := range []string{"listdir(", "scandir(", "iterdir(", "os.walk(", "list.files("} {
		if bytes.Contains(text, []byte(call)) {
			found.Globs = append(found.Globs, "")
		}
	}
	m.Merge(found)
}

// Merge takes in other mentions.
func (m *Mentions) Merge(other Mentions) {
	union := func(a, b []string) []string {
		if len(b) == 0 {
			return a
		}
		return slices.Compact(slices.Sorted(slices.Values(append(a, b...))))
	}
	m.Variables, m.Globs = union(m.Variables, other.Variables), union(m.Globs, other.Globs)
}
