package page

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lineal/lineage"
	"lineal/repro/audit"
	"lineal/snapshot"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// The graphs have hubs, long chains and cycles.
func TestADrawingAccountsForEachNodeAndHidesNoBox(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		graph := &lineage.Result{}
		id := func(i int) snapshot.ID { return snapshot.ID{1, byte(i), byte(i >> 8)} }
		size, reach := rapid.IntRange(1, maxDrawn+20).Draw(t, "size"), rapid.IntRange(1, 50).Draw(t, "reach")
		for i := range size {
			graph.Nodes = append(graph.Nodes, &lineage.Node{ID: id(i), Kind: "dataset", Name: fmt.Sprint("n", i), Depth: i})
			if i > 0 {
				graph.Edges = append(graph.Edges, lineage.Edge{From: id(i), To: id(rapid.IntRange(max(0, i-reach), i-1).Draw(t, "to"))})
			}
		}
		for _, ends := range rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, size-1), 2, 2), 0, 20).Draw(t, "more") {
			graph.Edges = append(graph.Edges, lineage.Edge{From: id(ends[0]), To: id(ends[1])})
		}
		d := draw(&audit.Report{Result: graph})
		shown := 0
		for i, a := range d.Boxes {
			if shown += strings.Count(a.Title, "\n") + 1; a.X < 0 || a.Y < 0 || a.X+boxWidth > d.Width || a.Y+boxHeight > d.Height {
				t.Fatalf("%+v lies outside %d by %d", a, d.Width, d.Height)
			}
			for _, b := range d.Boxes[:i] {
				if a.Y == b.Y && max(a.X-b.X, b.X-a.X) < boxWidth {
					t.Fatalf("%+v covers %+v", a, b)
				}
			}
		}
		if shown+d.Omitted != size || !strings.HasPrefix(d.Boxes[0].Title+"\n", "n0\n") && len(graph.Edges) < size {
			t.Fatalf("of %d nodes, %d are shown and %d omitted, and the first is %q", size, shown, d.Omitted, d.Boxes[0].Title)
		}
	})
}
