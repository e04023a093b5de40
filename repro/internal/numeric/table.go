package numeric

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A table reads rows, each within maxPiece.
type table struct {
	source io.Reader
	rows   *csv.Reader
	budget int
}

func newTable(r *bufio.Reader) *table {
	sample, _ := r.Peek(bufferSize) // an error comes again when the rows are read
	t := &table{source: r}
	t.rows = newRows(t, separatorOf(sample))
	return t
}

func newRows(r io.Reader, separator rune) *csv.Reader {
	rows := csv.NewReader(r)
	rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes, rows.ReuseRecord = separator, -1, true, true
	return rows
}

// separatorOf returns the one that splits the most rows into the same number of
// cells, so a title does not mislead it. A comma loses ties, as it may be decimal.
func separatorOf(sample []byte) rune {
	best, most := ',', 0
	for _, separator := range "\t;,|" {
		widths := map[int]int{}
		for rows := newRows(bytes.NewReader(sample), separator); ; {
			row, err := rows.Read()
			if err != nil {
				break
			}
			if widths[len(row)]++; len(row) > 1 && widths[len(row)] > most {
				best, most = separator, widths[len(row)]
			}
		}
	}
	return best
}

func (t *table) Read(p []byte) (int, error) {
	if t.budget < 0 {
		return 0, errTooLong
	}
	n, err := t.source.Read(p)
	t.budget -= n
	return n, err
}

// next returns a row and its line, or nil at the end.
func (t *table) next() (row []string, line int, err error) {
	t.budget = maxPiece
	if row, err = t.rows.Read(); err == io.EOF {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	line, _ = t.rows.FieldPos(0)
	return row, line, nil
}

// numeral returns a cell as [parse] would want it. Only beside semicolons is a comma
// decimal: elsewhere 1,234 may be a count, and 1,2 a list.
func (t *table) numeral(cell string) string {
	if cell = strings.TrimSpace(cell); t.rows.Comma == ';' {
		return strings.Replace(cell, ",", ".", 1)
	}
	return cell
}

// A heading is the fullest row above the first number, so a title is passed over.
type heading struct {
	names   []string
	filled  int
	settled bool
}

func (h *heading) consider(t *table, row []string) {
	filled := 0
	for _, cell := range row {
		if _, ok := parse(t.numeral(cell)); ok {
			h.settled = h.filled > 1 // a title may hold a number
			return
		} else if cell != "" {
			filled++
		}
	}
	if filled > h.filled {
		h.names, h.filled = slices.Clone(row), filled
	}
}

func (h *heading) name(column int) string {
	if column < len(h.names) && strings.TrimSpace(h.names[column]) != "" {
		return short(strings.TrimSpace(h.names[column]))
	}
	return fmt.Sprint(column + 1)
}

func (c *comparison) table(recorded, replayed *bufio.Reader) error {
	a, b := newTable(recorded), newTable(replayed)
	var head heading
	for {
		rowA, line, errA := a.next()
		rowB, lineB, errB := b.next()
		switch {
		case errA != nil || errB != nil || rowA == nil && rowB == nil:
			return cmp.Or(errA, errB)
		case rowA == nil || rowB == nil:
			return onlyIn(fmt.Sprint("line ", max(line, lineB)), rowB == nil)
		case line != lineB: // in a single column, an empty line is a missing value
			return onlyIn(fmt.Sprint("an empty line ", min(line, lineB)), line > lineB)
		case len(rowA) != len(rowB):
			return other(fmt.Sprintf("line %d: had %d cells, now %d", line, len(rowA), len(rowB)))
		}
		for i, cell := range rowA {
			if cell == rowB[i] {
				continue
			}
			place := func() string { return fmt.Sprintf("line %d, column %s", line, head.name(i)) }
			x, y := a.numeral(cell), b.numeral(rowB[i])
			if strings.HasSuffix(x, "%") && strings.HasSuffix(y, "%") {
				x, y = x[:len(x)-1], y[:len(y)-1]
			}
			if !c.numerals(x, y, place) {
				return differ(place(), cell, rowB[i])
			}
		}
		if !head.settled {
			head.consider(a, rowA)
		}
	}
}
