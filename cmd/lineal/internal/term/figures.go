package term

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// Bars draws counts as a line of bars. Only a count of zero has none.
func Bars(counts []int64) Text {
	bars, line := []rune(" ▁▂▃▄▅▆▇█"), []rune{}
	if len(counts) == 0 {
		return ""
	}
	most := max(1, slices.Max(counts))
	for _, n := range counts {
		line = append(line, bars[(8*n+most-1)/most])
	}
	return Text(line)
}

// Value shows a cell of a table in about the given width. Text that could be taken
// for a null, or whose ends would not show, is quoted.
func Value(value *string, columns int) Text {
	if value == nil {
		return "null"
	}
	text, rest, state := "", *value, -1
	for rest != "" && columns > 0 {
		var cluster string
		var width int
		cluster, rest, width, state = uniseg.FirstGraphemeClusterInString(rest, state)
		text, columns = text+cluster, columns-max(1, width)
	}
	if rest != "" {
		text += "…"
	}
	if text == "" || text == "null" || strings.TrimFunc(text, unicode.IsSpace) != text {
		text = strconv.Quote(text)
	}
	return Escape(text)
}

// Values shows two values that differ, from near where they begin to.
func Values(old, new *string, columns int) (Text, Text) {
	if old != nil && new != nil {
		a, b, same := []rune(*old), []rune(*new), 0
		for same < min(len(a), len(b)) && a[same] == b[same] {
			same++
		}
		if from := same - columns/4; same > columns/2 && max(len(a), len(b)) > columns/2+8 {
			oldEnd, newEnd := "…"+string(a[from:]), "…"+string(b[from:])
			old, new = &oldEnd, &newEnd
		}
	}
	return Value(old, columns), Value(new, columns)
}
