package ids

import (
	"fmt"
	"strings"
	"testing"
)

func TestForms(t *testing.T) {
	for cell, want := range map[string]string{
		``:                                 "",
		`007, 9007199254740993`:            "007 9007199254740993",
		`["a,b", null, 9007199254740993]`:  "a,b 9007199254740993",
		`['a', 'b']`:                       "a b",
		`{1,2}`:                            "1 2",
		`["\u00e9", ["events:e1"]]`:        "é 0/e1",
		`other:e1`:                         "other:e1",
		`{"left": "a", "right": [1, 2]}`:   "0/a 1/1 1/2",
		`{'left': 7, 'right': None}`:       "0/7",
		`[{"table": "users", "id": "u1"}]`: "1/u1",
		`events:e_098..e_101, 5..7, a..b`:  "0/e_098..e_101 5..7 a..b",
		`events:3:10..19`:                  "0/3:10..3:19",
		`{"from": 4, "until": 4}`:          "",
		`{"from": 4, "to": 5, "step": 2}`:  "error",
		`{"nobody": 1}`:                    "error",
		`9..3`:                             "error",
		`0..99999999999`:                   "error",
		`["a]`:                             "error",
		`[[1], [2]] [3]`:                   "error",
		`{"topic":"events","partition":3,"from":10,"until":20}`: "0/3:10..3:19",
	} {
		var found []string
		add := func(in Scope, id any) error {
			found = append(found, strings.TrimPrefix(fmt.Sprintf("%d/%s", in, id), "255/"))
			return nil
		}
		p := Parser{
			Names: map[string]Scope{"events": 0, "left": 0, "users": 1, "right": 1},
			ID:    func(in Scope, id []byte) error { return add(in, id) }, Range: func(in Scope, r Range) error { return add(in, r) },
		}
		if err := p.Cell(Anywhere, []byte(cell)); err != nil {
			found = []string{"error"}
		}
		if got := strings.Join(found, " "); got != want {
			t.Errorf("%s: got %q, want %q", cell, got, want)
		}
	}
}
