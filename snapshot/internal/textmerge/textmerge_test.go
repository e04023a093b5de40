package textmerge

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMerge(t *testing.T) {
	t.Parallel()
	const conflict = "conflict"
	for name, c := range map[string]struct{ base, a, b, want string }{
		"apart":             {"1\n2\n3\n", "A\n2\n3\n", "1\n2\nB\n", "A\n2\nB\n"},
		"one line":          {"1\n2\n3\n", "1\nA\n3\n", "1\nB\n3\n", conflict},
		"next lines":        {"1\n2\n3\n", "A\n2\n3\n", "1\nB\n3\n", conflict},
		"one fix twice":     {"1\n2\n3\n4\n5\n", "A\n2\nC\n4\n5\n", "1\n2\nC\n4\nB\n", "A\n2\nC\n4\nB\n"},
		"both append":       {"1\n", "1\nA\n", "1\nB\n", conflict},
		"gone and changed":  {"1\n2\n3\n", "1\n3\n", "1\nB\n3\n", conflict},
		"moved and changed": {"1\n2\n3\n4\n", "2\n3\n4\n1\n", "B\n2\n3\n4\n", conflict},
		"column and row":    {"a\n1\n", "a,b\n1,2\n", "a\n1\n3\n", conflict},
		"among equal lines": {"w\n0\n0\n0\n1\nz\n", "w\n0\n0\n1\nz\n", "W\n0\n0\n1\nz\n", conflict},
		"added to equals":   {"w\n0\n0\n0\nz\n", "w\n0\n0\n0\n0\nz\n", "w\n1\n0\n0\nz\n", conflict},
		"far from equals":   {"0\n0\n1\nz\n", "0\n1\nz\n", "0\n0\n1\nZ\n", "0\n1\nZ\n"},
		"empty base":        {"", "A\n", "B\n", conflict},
		"BOM and CRLF":      {"\uFEFF1\r\n2\r\n3\r\n", "\uFEFFA\r\n2\r\n3\r\n", "\uFEFF1\r\n2\r\n", "\uFEFFA\r\n2\r\n"},
		"other line ends":   {"1\n2\n3\n", "1\r\n2\r\n3\r\n", "1\n2\nB\n", conflict},
		"no last end":       {"1\n2\n3", "A\n2\n3", "1\n2\n3\nB", "A\n2\n3\nB"},
		"lines like a diff": {"+++ \n@@ -9\n\\ x\n-\n", "+++ \n+\n\\ x\n-\n", "+++ \n@@ -9\n\\ x\n\\\n", "+++ \n+\n\\ x\n\\\n"},
	} {
		for _, sides := range [][2]string{{c.a, c.b}, {c.b, c.a}} {
			got, ok := Merge([]byte(c.base), []byte(sides[0]), []byte(sides[1]))
			if !ok {
				got = []byte(conflict)
			}
			if string(got) != c.want {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		}
	}
}

func TestChangesToRowsThatLieApartAreAllKept(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var base, want strings.Builder
		var sides [2]strings.Builder
		for i := range rapid.IntRange(1, 60).Draw(t, "rows") {
			row, by := fmt.Sprintf("%d,old\n", i), -1
			changed := row
			if i%2 == 0 {
				by = rapid.IntRange(0, 1).Draw(t, "side")
				changed = rapid.SampledFrom([]string{row, row, row, "", fmt.Sprintf("%d,new\n", i), fmt.Sprintf("%s%d,more\n", row, i)}).Draw(t, "change")
			}
			base.WriteString(row)
			want.WriteString(changed)
			for side := range sides {
				sides[side].WriteString(map[bool]string{true: changed, false: row}[side == by])
			}
		}
		got, ok := Merge([]byte(base.String()), []byte(sides[0].String()), []byte(sides[1].String()))
		if !ok || string(got) != want.String() {
			t.Fatalf("got %q, %v, want %q", got, ok, want.String())
		}
	})
}
