package table

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A guess is the start of a CSV file as one separator reads it.
type guess struct {
	dialect
	rows []sampled
	// header indexes the row of names, below any title. Share is how many rows are as wide.
	header int
	share  float64
	fault  *Error
}

type sampled struct {
	values []string
	// The row lies from start to end, after some lines.
	start, end    int
	lines, breaks int64
	// afterGap is set if a blank line is above it.
	afterGap bool
}

func (s sampled) filled() (n int) {
	for _, v := range s.values {
		if strings.TrimSpace(v) != "" {
			n++
		}
	}
	return n
}

func fields(n int) string {
	if n == 1 {
		return "1 field"
	}
	return fmt.Sprint(n, " fields")
}

// inspectCSV finds the separator, the header and the names.
func (p *part) inspectCSV(head []byte, whole bool) error {
	opts, separators := p.table.opts, []byte(",\t;|")
	skipLine := func() {
		line, _, _ := bytes.Cut(head[p.start:], []byte{p.eol})
		p.start, p.skipped = min(p.start+int64(len(line))+1, int64(len(head))), p.skipped+1
	}
	if first := head[p.start:]; opts.Skip != nil {
		for n := *opts.Skip; n > 0 && p.start < int64(len(head)); n-- {
			skipLine()
		}
	} else if len(first) > 5 && string(first[:4]) == "sep=" && (first[5] == '\r' || first[5] == '\n') {
		separators = []byte{first[4]}
		skipLine()
	}
	if opts.Separator != 0 {
		separators = []byte{opts.Separator}
	}
	var guesses []*guess
	for _, separator := range separators {
		guesses = append(guesses, p.guess(dialect{separator: separator, eol: p.eol, quotes: !opts.NoQuotes}, head, whole))
	}
	name := strings.ToLower(p.table.source.fileName(p.path))
	if len(guesses) > 1 && (strings.Contains(name, ".tsv") || strings.Contains(name, ".tab")) && (guesses[1].share > 0 || guesses[2].share+guesses[0].share == 0) {
		guesses = guesses[1:2]
	}
	slices.SortStableFunc(guesses, func(a, b *guess) int { return cmp.Compare(b.share, a.share) })
	best := guesses[0]
	switch {
	case len(best.rows) == 0 && best.fault != nil:
		return best.fault
	case len(best.rows) == 0:
		return p.fail("", "check --skip and --format", "it has no header")
	case len(guesses) > 1 && best.share == 1 && guesses[1].share == 1:
		return p.fail("", fmt.Sprintf("say which, as in --separator %q", best.separator), "its separator could be %q or %q", best.separator, guesses[1].separator)
	}
	return p.adopt(best)
}

func (p *part) guess(d dialect, head []byte, whole bool) *guess {
	const enoughRows = 400
	g, data := &guess{dialect: d}, bytes.Clone(head[p.start:])
	first, _, _ := bytes.Cut(data, []byte{d.eol})
	if n := bytes.Count(first, []byte{d.separator}); n > 0 && d.separator != '\t' {
		g.spaced = n == bytes.Count(first, []byte{d.separator, ' '})
	}
	if !whole {
		data = data[:g.cut(data)]
	}
	var cells []cell
	for at, lines, gap := 0, p.skipped, false; at < len(data) && len(g.rows) < enoughRows; lines++ {
		var r record
		if cells, r = g.record(cells[:0], data, at); r.fault != "" {
			g.fault = p.failAt(lines+1+int64(r.breaks), mendQuotes, "%s, in field %d", r.fault, len(cells)+1)
			break
		}
		if !r.blank {
			row := sampled{start: at, end: r.next, lines: lines, breaks: int64(r.breaks), afterGap: gap}
			for _, c := range cells[:min(len(cells), maxColumns+1)] {
				row.values = append(row.values, string(data[c.start:c.end]))
			}
			g.rows = append(g.rows, row)
		}
		at, lines, gap = r.next, lines+int64(r.breaks), r.blank
	}
	if len(g.rows) == 0 {
		if !whole && g.fault == nil {
			g.fault = p.failAt(p.skipped+1, mendQuotes, "the header never ends")
		}
		return g
	}
	if p.table.opts.Skip == nil && p.table.opts.Header != "no" {
		g.header = headerIn(g.rows)
	}
	if width := len(g.rows[g.header].values); width > 1 {
		agree := 0
		for _, row := range g.rows[g.header:] {
			if len(row.values) == width || row.filled() <= width && len(row.values) == width+1 {
				agree++
			}
		}
		if g.share = float64(agree) / float64(len(g.rows)); g.fault != nil {
			g.share /= 2
		}
	}
	return g
}

// headerIn returns the first row that is mostly filled, if it has only names and the
// rows above it look like a title. Otherwise the header is the first row.
func headerIn(rows []sampled) int {
	const longestTitle = 30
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
		if seen[base]++; name != "" && seen[base] == 1 {
			continue
		}
		for names[i] = base; taken[names[i]]; seen[base]++ {
			names[i] = fmt.Sprint(base, "_", max(2, seen[base]))
		}
		taken[names[i]] = true
	}
	return names
}
