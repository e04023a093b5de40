package term

import (
	"strings"

	"github.com/rivo/uniseg"
)

// A Table is rows of cells, printed in columns.
type Table [][]Text

// Add adds a row.
func (t *Table) Add(cells ...any) {
	row := make([]Text, len(cells))
	for i, cell := range cells {
		row[i] = Sprintf("%v", cell)
	}
	*t = append(*t, row)
}

// width counts the columns that a text takes, less its colour.
func width(text Text) (n int) {
	for i, part := range strings.Split(string(text), "\x1b") {
		if i > 0 {
			_, part, _ = strings.Cut(part, "m")
		}
		n += uniseg.StringWidth(part)
	}
	return n
}

// Table prints a table, less the columns that are empty.
func (w *Writer) Table(t Table) {
	var widths []int
	for _, row := range t {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			if i < len(row)-1 || widths[i] == 0 && cell != "" {
				widths[i] = max(widths[i], width(cell))
			}
		}
	}
	for _, row := range t {
		var line Text
		for i, cell := range row {
			if widths[i] > 0 {
				line += cell + Text(strings.Repeat(" ", 2+max(0, widths[i]-width(cell))))
			}
		}
		w.Line("%s", line)
	}
}
