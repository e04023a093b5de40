package term

import (
	"slices"

	"lineal/snapshot"
)

// Lanes draws a history beside its list of versions, newest first. Each lane waits
// for one version.
type Lanes []snapshot.ID

// Row returns the drawing for the next version.
func (l *Lanes) Row(id snapshot.ID, parents []snapshot.ID) Text {
	var free snapshot.ID
	at := slices.Index(*l, id)
	if at < 0 {
		if at = slices.Index(*l, free); at < 0 {
			at, *l = len(*l), append(*l, free)
		}
	}
	cells, last := slices.Repeat([]Text{" "}, len(*l)), at
	for i, awaited := range *l {
		switch awaited {
		case free:
		case id:
			cells[i], (*l)[i], last = "╯", free, i
		default:
			cells[i] = "│"
		}
	}
	cells[at] = "●"
	for i, parent := range parents {
		if i == 0 {
			(*l)[at] = parent
		} else {
			cells, *l, last = append(cells, "╮"), append(*l, parent), len(cells)
		}
	}
	crossed := map[Text]Text{" ": "─", "│": "┼", "╯": "┴", "╮": "┬", "●": "●"}
	var row Text
	for i, cell := range cells {
		if i >= at && i < last {
			row += crossed[cell] + "─"
		} else {
			row += cell + " "
		}
	}
	for len(*l) > 0 && (*l)[len(*l)-1] == free {
		*l = (*l)[:len(*l)-1]
	}
	return row[:len(row)-1]
}
