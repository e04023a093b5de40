package rows_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// A model has plain edges between rows, NAME:KEY, and whole tables, NAME.
type model map[lineage.Direction]map[string][]string

func (m model) add(from, to string) {
	m[lineage.Downstream][from] = append(m[lineage.Downstream][from], to)
	m[lineage.Upstream][to] = append(m[lineage.Upstream][to], from)
}

// search returns the depth of all that it reaches.
func (m model) search(start string, q lineage.Query) map[string]int {
	depths := map[string]int{start: 0}
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		name, _, isRow := strings.Cut(queue[0], ":")
		next := m[q.Direction][queue[0]]
		if isRow {
			next = slices.Concat(next, m[q.Direction]["any row of "+name])
		}
		for _, to := range next {
			to = strings.TrimPrefix(to, "any row of ")
			if _, seen := depths[to]; !seen && (q.Depth == 0 || depths[queue[0]] < q.Depth) {
				depths[to], queue = depths[queue[0]]+1, append(queue, to)
			}
		}
	}
	return depths
}

// grow adds a table that is made from one or two earlier ones, in a random form.
func (w *world) grow(random *rand.Rand, m model, tables []*snapshot.Target, size int) *snapshot.Target {
	name, form := fmt.Sprintf("t%d.csv", len(tables)), random.IntN(6)
	var inputs []*snapshot.Target
	var from []string
	for _, i := range random.Perm(len(tables))[:min(len(tables), 1+random.IntN(2))] {
		inputs, from = append(inputs, tables[i]), append(from, tables[i].Version.Dataset)
	}
	text, pairs := "id,group,parents\n", "child,parent\n"
	for _, row := range random.Perm(size) {
		var list, sides []string
		for i, in := range from {
			first := random.IntN(size - 2)
			last := first + random.IntN(3)
			if form == 4 {
				first, last = row/2*2, row/2*2+1
			}
			var keys []string
			for n := first; n <= last && form != 5; n++ {
				keys, pairs = append(keys, fmt.Sprintf(`""%03d""`, n)), pairs+fmt.Sprintf("%03d,%s:%03d\n", row, in, n)
				m.add(fmt.Sprintf("%s:%03d", in, n), fmt.Sprintf("%s:%03d", name, row))
			}
			list = append(list, fmt.Sprintf("%s:%03d..%03d", in, first, last))
			sides = append(sides, fmt.Sprintf(`""%s"":[%s]`, map[bool]string{true: []string{"left", "right"}[i], false: in}[form == 1 && len(from) == 2], strings.Join(keys, ",")))
		}
		cell := strings.Join(list, ",")
		if form == 1 || form == 2 {
			cell = "{" + strings.Join(sides, ",") + "}"
		}
		text += fmt.Sprintf("%03d,g%d,\"%s\"\n", row, row/2, cell)
	}
	made := w.add(name, text, inputs...)
	for _, in := range from {
		if m.add(in, name); form == 5 {
			m.add("any row of "+in, "any row of "+name)
		}
	}
	switch form {
	case 0, 2:
		w.record(made, rows.Spec{Parents: "parents"})
	case 1:
		w.record(made, rows.Spec{Parents: "parents", From: from})
	case 3:
		w.record(made, rows.Spec{Pairs: new(table.Stored(w.Repo, w.add("pairs.csv", pairs)))})
	case 4:
		w.record(made, rows.Spec{Match: []string{"group"}})
	}
	return made
}

func TestQueriesAgreeWithANaiveSearch(t *testing.T) {
	const size = 24
	for seed := range uint64(4) {
		w, random := newWorld(t), rand.New(rand.NewPCG(seed, 7))
		m, text := model{lineage.Upstream: {}, lineage.Downstream: {}}, "id,group\n"
		for _, row := range random.Perm(size) {
			text += fmt.Sprintf("%03d,g%d\n", row, row/2)
		}
		tables := []*snapshot.Target{w.add("t0.csv", text)}
		for range 7 {
			tables = append(tables, w.grow(random, m, tables, size))
		}
		for range 25 {
			from, key := tables[random.IntN(len(tables))], fmt.Sprintf("%03d", random.IntN(size))
			q := lineage.Query{Direction: random.IntN(2) == 0, Depth: random.IntN(4)}
			want, got := m.search(from.Version.Dataset+":"+key, q), map[string]int{}
			answer, names := w.follow(from, key, q), map[snapshot.ID]string{}
			for _, n := range answer.Nodes {
				if n.Kind != lineage.KindRun {
					names[n.ID] = strings.TrimSuffix(n.Name+":"+n.Row, ":")
					got[names[n.ID]] = n.Depth
				}
			}
			if !maps.Equal(got, want) {
				t.Fatalf("seed %d, row %s of %s, %+v:\ngot  %v\nwant %v", seed, key, from, q, got, want)
			}
			for _, e := range answer.Edges {
				if !e.Uncertain && !slices.Contains(m[lineage.Downstream][names[e.From]], names[e.To]) {
					t.Fatalf("seed %d: nothing leads from %s to %s", seed, names[e.From], names[e.To])
				}
			}
			q.Count = true
			if counts := w.follow(from, key, q).Counts; counts["row"]+counts["dataset"] != len(want)-1 {
				t.Fatalf("seed %d: the counts are %v, of %d", seed, counts, len(want)-1)
			}
		}
	}
}
