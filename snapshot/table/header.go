package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// headerIn returns the first row that is mostly filled, if it has only names and the
// rows above it look like a title. Otherwise the header is the first row.
func headerIn(rows []sampled) int {
	const longestTitle = 30
	if first := rows[0]; first.values[0] == "" && first.filled() == len(first.values)-1 {
		return 0 // as pandas writes a header over an index
	}
	weights, width := map[int]int{}, 0
	for _, row := range rows {
		if n := row.filled(); n > 1 {
			if weights[n] += n; weights[n] > weights[width] {
				width = n
			}
		}
	}
	for i, row := range rows[:min(len(rows), longestTitle)] {
		// A blank line sets a title off more surely, so one above it may be fuller.
		setOff := slices.ContainsFunc(rows[i+1:min(len(rows), i+8)], func(r sampled) bool { return r.afterGap && r.filled() >= width })
		if 2*row.filled() <= width || row.filled() < width && (setOff || strings.HasPrefix(row.values[0], "#")) {
			continue
		}
		if row.filled() >= width-1 && i+1 < len(rows) && !slices.ContainsFunc(row.values, isData) {
			return i
		}
		break
	}
	return 0
}

// isData reports whether a field is a number or a time, as names seldom are.
func isData(value string) bool {
	k, _, _ := new(classifier).classify(field, []byte(value))
	return k >= integer && k <= timestamp && strings.ContainsAny(value, "0123456789")
}

// adopt takes the names, and where the rows begin, from the best guess.
func (p *part) adopt(g *guess) error {
	header, rows := g.rows[g.header], g.rows[g.header+1:]
	names := slices.Clone(header.values)
	if g.header > 0 {
		p.note("title", "took line %d as the header, and what is above it as a title; --skip N settles it", header.lines+1)
	}
	if p.table.opts.Header == "no" {
		clear(names)
		rows, p.start, p.skipped = g.rows, p.start+int64(header.start), header.lines
	} else {
		p.start, p.skipped = p.start+int64(header.end), header.lines+header.breaks+1
		if p.table.opts.Header == "" && slices.ContainsFunc(names, isData) {
			p.note("header", "took line %d as the header, though it looks like a row; --header yes or no settles it", header.lines+1)
		}
	}
	// Some writers end the header, or each row, or both with a separator.
	p.dialect = g.dialect
	p.width = len(names)
	emptyAt := func(i int) bool {
		return !slices.ContainsFunc(rows, func(r sampled) bool { return i < len(r.values) && r.values[i] != "" })
	}
	for p.table.opts.Header != "no" && len(names) > 1 && strings.TrimSpace(names[len(names)-1]) == "" && emptyAt(len(names)-1) {
		names = names[:len(names)-1]
	}
	if len(rows) > 0 {
		n := len(rows[0].values)
		if n >= len(names) && n <= p.width+1 && (n == len(names) || emptyAt(n-1)) && !slices.ContainsFunc(rows, func(r sampled) bool { return len(r.values) != n }) {
			p.width = n
		}
	}
	for i, name := range names {
		text, err := p.appendUTF8(nil, []byte(name), header.lines+1)
		if names[i] = strings.TrimSpace(string(text)); err != nil {
			return err
		}
	}
	p.names, p.evidence = distinctNames(names), make([]evidence, len(names))
	for _, row := range rows {
		for i, value := range row.values[:min(len(row.values), len(names))] {
			text, _ := p.appendUTF8(nil, []byte(value), row.lines+1) // a scan reports the fault
			p.evidence[i] |= evidenceOf(text)
		}
	}
	return nil
}

// distinctNames names the columns that have none, and numbers those that repeat one.
func distinctNames(names []string) []string {
	taken, seen := map[string]bool{}, map[string]int{}
	for _, name := range names {
		taken[name] = true
	}
	for i, name := range names {
		base := cmp.Or(name, fmt.Sprint("column", i+1))
		if name != "" && seen[base] == 0 {
			seen[base] = 1
			continue
		}
		for names[i] = base; taken[names[i]]; names[i] = fmt.Sprint(base, "_", seen[base]) {
			seen[base] = max(1, seen[base]) + 1
		}
		taken[names[i]] = true
	}
	return names
}
