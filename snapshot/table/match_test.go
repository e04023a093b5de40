package table

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"lineal/snapshot"
)

// Whichever two cells get the stray quotes, and whichever row is asked for, no other line goes.
func TestStrayQuotesTakeNoOtherRow(t *testing.T) {
	forms := map[string]func(string) string{
		"a.csv":    func(text string) string { return text },
		"a.tsv":    strings.NewReplacer(",", "\t", "\n", "\r\n").Replace,
		"a.csv.gz": zipped,
		"wide.csv": func(text string) string { return wide(text, unicode.BigEndian) },
	}
	for name, encode := range forms {
		w := must(snapshot.Init(t.Context(), t.TempDir(), snapshot.Options{MatchRows: MatchRows}))
		defer w.Close()
		for column := range 3 {
			for opening := range 2 {
				cells := [][]string{{"name", "id", "town"}, {"Al", "k1", "Ayr"}, {"Bo", "k2", "Bath"}, {"Cy", "k3", "Cork"}, {"Di", "k4", "Diss"}}
				if column < 2 && opening == 0 {
					continue // the table would have no such key
				}
				cells[opening][column], cells[3][column] = `"`+cells[opening][column], cells[3][column]+`"`
				text, dataset := "", fmt.Sprint(column, opening, name)
				for _, row := range cells {
					text += strings.Join(row, ",") + "\n"
				}
				commit(t, w, dataset, encode(text))
				for row := 1; row <= 4; row++ {
					plan, err := w.PlanEraseRow(t.Context(), dataset, []string{"id"}, []string{fmt.Sprint("k", row)}, snapshot.RowOptions{})
					if row < 4 && !errors.Is(err, snapshot.ErrDoubtfulRow) {
						t.Errorf("row %d of %q in %s gave %v", row, text, name, err)
					}
					if want := (snapshot.Lines{First: 5, Last: 5}); row == 4 && (err != nil || len(plan.Removals) != 1 || plan.Removals[0].Lines != want) {
						t.Errorf("the last row of %q in %s gave %+v, %v", text, name, plan, err)
					}
				}
			}
		}
	}
}
