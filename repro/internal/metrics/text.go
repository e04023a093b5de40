package metrics

import (
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// fromText goes by the last line, since the first may be a title.
func (all values) fromText(text string) error {
	text = strings.TrimRight(text, ",;\t\n \"\x1a")
	text += strings.Repeat(`"`, strings.Count(text, `"`)%2)
	last := text[strings.LastIndexByte(text, '\n')+1:]
	if i := strings.IndexAny(last, ":=,;\t|"); strings.HasPrefix(last, "#") || i >= 0 && strings.Contains(":=", last[i:i+1]) && !isTime(last[:i]) {
		return all.fromPairs(text)
	}
	separator := ','
	for _, other := range "|;\t" {
		if strings.ContainsRune(last, other) {
			separator = other
		}
	}
	if err := all.fromTable(text, separator); err != nil || len(all) > 0 {
		return err
	}
	return all.fromPairs(text)
}

// isTime reports whether text is what comes before the first colon of a time.
func isTime(text string) bool { return strings.Trim(text, "0123456789-/. T\"") == "" }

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
		if strings.TrimSpace(line[cut+1:]) == "" && len(stack) < maxDepth && len(name) < maxName {
			stack = append(stack, level{indent, name + "."})
		} else if err := all.setText(name, line[cut+1:]); err != nil {
			return err
		}
	}
	return nil
}

// grouped finds a number with a decimal comma or with its thousands set apart.
var grouped = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*-?\d+((,\d+)|([.,' \x{a0}\x{202f}]\d{3})+([.,]\d+)?)\s*$`)
})

func column(heading []string, names ...string) int {
	return slices.IndexFunc(heading, func(cell string) bool { return slices.Contains(names, strings.ToLower(cell)) })
}

// setText sets a name to a number, or forgets its earlier value if text is none.
func (all values) setText(name, text string) error {
	v, ok := Parse(text)
	if !ok && grouped().MatchString(text) {
		return fmt.Errorf("%s is %q, which can be read in two ways; write it with a decimal point and no separators", name, strings.TrimSpace(text))
	}
	if name = strings.TrimSpace(name); !ok || name == "" {
		delete(all, name)
		return nil
	}
	return all.set(name, v)
}

// fromTable reads rows of a name and a value, or else columns under a heading. The
// heading is the fullest row above the numbers, so a title is passed over. An empty
// cell leaves the value above it.
func (all values) fromTable(text string, separator rune) error {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	number := func(cell string) string {
		if separator == ';' {
			return strings.Replace(cell, ",", ".", 1)
		}
		return cell
	}
	isValue := func(cell string) bool { _, ok := Parse(number(cell)); return ok }
	var heading []string
	for {
		row, err := reader.Read()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return fmt.Errorf("read it as a table: %w", err)
		}
		for len(row) > 0 && strings.TrimSpace(row[len(row)-1]) == "" {
			row = row[:len(row)-1]
		}
		if !slices.ContainsFunc(row, func(cell string) bool { return isValue(cell) || grouped().MatchString(cell) }) {
			if len(row) > len(heading) {
				heading = row
				clear(all)
			}
			continue
		}
		names := heading
		if name, value := column(heading, "metric", "name", "key"), column(heading, "value"); min(name, value) >= 0 && max(name, value) < len(row) {
			names, row = []string{row[name]}, row[value:]
		} else if len(row) == 2 && len(heading) <= 2 && row[0] != "" && !isValue(row[0]) {
			names = []string{"", row[0]}
		} else if line, _ := reader.FieldPos(0); len(row) > len(heading) && heading != nil {
			return fmt.Errorf("line %d has more cells than the heading; write decimals with a point", line)
		}
		for i, name := range names[:min(len(names), len(row))] {
			if row[i] == "" {
				continue
			}
			if err := all.setText(name, number(row[i])); err != nil {
				return err
			}
		}
	}
}
