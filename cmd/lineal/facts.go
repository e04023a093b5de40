package main

import (
	"slices"
	"strings"

	"lineal/cmd/lineal/internal/term"
)

// facts are labelled lines.
type facts struct {
	w     *term.Writer
	table term.Table
}

// add adds a line for each value that is not empty, and labels the first.
func (f *facts) add(label string, values ...any) {
	for _, value := range values {
		if text := term.Sprintf("%v", value); text != "" {
			f.table.Add(f.w.Paint(term.Dim, "  "+label), text)
			label = ""
		}
	}
}

func words(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

func lines(text string) []any {
	return each(strings.Split(strings.TrimSpace(text), "\n"), func(line string) any { return strings.ReplaceAll(firstLine(line), "\t", "    ") })
}
