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
