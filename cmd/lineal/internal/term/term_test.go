package term

import (
	"bufio"
	"errors"
	"strings"
	"testing"

	"lineal/snapshot"
)

func TestOnlyTextMayCommandTheTerminal(t *testing.T) {
	got := Sprintf("%s %v %v %d %s", "a\x1b[2J\u009b\u202e\xff", errors.New("b\n"), []string{"\a"}, 7, Text("\x1b[1m"))
	if want := Text(`a\x1b[2J\u009b\u202e\xff b\n [\a] 7 ` + "\x1b[1m"); got != want {
		t.Errorf("got %q", got)
	}
}

func TestQuote(t *testing.T) {
	if got := Quote(`x\'; y`); got != `'x'\\''\''; y'` {
		t.Errorf("a backslash is inside quotes in %s", got)
	}
	if got := Quote("a/b@v1", "", "it's", "a;b", "a b c", "$x"); got != `a/b@v1 '' 'it'\''s' 'a;b' 'a b c' '$x'` {
		t.Errorf("got %s", got)
	}
}

func TestColumnsLineUpUnderColourAndWideLetters(t *testing.T) {
	var out strings.Builder
	w := &Writer{Writer: bufio.NewWriter(&out), color: true}
	var table Table
	table.Add(w.Paint(Red, "ab"), "", "x")
	table.Add("数据", "", "y")
	w.Table(table)
	if w.Flush(); out.String() != "\x1b[31mab\x1b[0m    x\n数据  y\n" {
		t.Errorf("got %q", out.String())
	}
}

func TestLanes(t *testing.T) {
	var lanes Lanes
	var rows []string
	for _, v := range [][]snapshot.ID{{{6}, {4}, {3}}, {{5}, {1}}, {{4}, {2}}, {{3}, {1}}, {{2}, {1}}, {{1}}} {
		rows = append(rows, string(lanes.Row(v[0], v[1:])))
	}
	if got := strings.Join(rows, "\n"); got != "●─╮\n│ │ ●\n● │ │\n│ ● │\n● │ │\n●─┴─╯" {
		t.Errorf("got\n%s", got)
	}
}
