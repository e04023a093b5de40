package metrics

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
)

// fromPairs reads lines of "name: value" or "name=value". As in YAML, a name with
// no value stands over the lines that are indented under it.
func (all values) fromPairs(text string) error {
	type level struct {
		indent int
		prefix string
	}
	stack := []level{{-1, ""}}
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, " #")
		cut := strings.IndexAny(line, ":=")
		if cut < 0 || strings.ContainsAny(line[:cut], ",;#") {
			continue
		}
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		for stack[len(stack)-1].indent >= indent {
			stack = stack[:len(stack)-1]
		}
		name := stack[len(stack)-1].prefix + strings.Trim(line[:cut], " \t\"'")
		if v, ok := parseValue(line[cut+1:]); ok {
			if err := all.set(name, v); err != nil {
				return err
			}
		} else if strings.TrimSpace(line[cut+1:]) == "" && len(stack) < maxDepth && len(name) < maxName {
			stack = append(stack, level{indent, name + "."})
		}
	}
	return nil
}

// fromTable reads rows of a name and a value, or else columns under a heading.
// The heading is the fullest row above the numbers, so a title is passed over.
func (all values) fromTable(text string) error {
	last := text[strings.LastIndexByte(text, '\n')+1:]
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord, reader.LazyQuotes = -1, true
	for _, separator := range ";\t" {
		if strings.ContainsRune(last, separator) {
			reader.Comma = separator
		}
	}
	value := func(cell string) (Value, bool) {
		if reader.Comma == ';' {
			cell = strings.Replace(cell, ",", ".", 1)
		}
		return parseValue(cell)
	}
	isValue := func(cell string) bool { _, ok := value(cell); return ok }
	var heading []string
	for {
		row, err := reader.Read()
		if err == io.EOF { //nolint:errorlint // never wrapped
			return nil
		} else if err != nil {
			return fmt.Errorf("read it as a table: %w", err)
		}
		if len(all) == 0 && !slices.ContainsFunc(row, isValue) {
			if filled(row) >= filled(heading) {
				heading = row
			}
			continue
		}
		names := heading
		if len(row) == 2 && row[0] != "" && !isValue(row[0]) {
			names = []string{"", row[0]}
		}
		for i, name := range names[:min(len(names), len(row))] {
			if v, ok := value(row[i]); ok && strings.TrimSpace(name) != "" {
				if err := all.set(strings.TrimSpace(name), v); err != nil {
					return err
				}
			}
		}
	}
}

func filled(row []string) (n int) {
	for _, cell := range row {
		if cell != "" {
			n++
		}
	}
	return n
}
