package lineage_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"lineal/lineage"
	"lineal/snapshot"
)

func (x *world) graph() *lineage.Graph { return lineage.Open(x.w.Repository) }

func (x *world) ingest(facts ...*lineage.Fact) lineage.Tally {
	return must(x.graph().Ingest(x.ctx, func(yield func(lineage.Event, error) bool) {
		for i := 0; i < len(facts) && yield(lineage.Event{Fact: facts[i]}, nil); i++ {
		}
	}))
}

func (x *world) explore(name string, q lineage.Query) *lineage.Result {
	g := x.graph()
	return must(g.Explore(x.ctx, must(g.Locate(x.ctx, lineage.Name{Name: name})), q))
}

// load ingests a model in parts, shuffled and with repeats, and joins and parts some names.
func (x *world) load(m *model, random *rand.Rand, aliases []int) {
	facts, accepted := slices.Concat(m.facts, m.facts[:20]), 0
	random.Shuffle(len(facts), func(i, j int) { facts[i], facts[j] = facts[j], facts[i] })
	for part := range slices.Chunk(facts, 30) {
		accepted += x.ingest(part...).Accepted
	}
	if accepted != len(m.facts) {
		x.Fatalf("%d of %d facts were accepted", accepted, len(m.facts))
	}
	for i := 0; i < len(aliases); i += 2 {
		a, b := fmt.Sprint("a", aliases[i]), fmt.Sprint("a", aliases[i+1])
		if must(x.graph().Join(x.ctx, assetName(a), assetName(b))); i == 0 {
			must(x.graph().Part(x.ctx, assetName(b), assetName(a)))
		} else {
			m.join(a, b)
		}
	}
}

// question returns a random one, and its subject as a user and as the model name it.
func (m *model) question(random *rand.Rand, byVersion bool) (name, node string, q lineage.Query) {
	q = lineage.Query{Direction: random.IntN(2) == 0, Depth: random.IntN(4), Env: []string{"", "", "prod"}[random.IntN(3)]}
	name = fmt.Sprint("a", random.IntN(assetCount))
	level := random.IntN(5)
	if level == 0 {
		q.Column = "x"
		return name, m.chief[name] + ".x", q
	}
	if random.IntN(3) == 0 {
		q.At = time.Unix(epoch+int64(100*(20+random.IntN(40))+50), 0)
	}
	if random.IntN(3) == 0 {
		q.Since = time.Unix(epoch+int64(100*random.IntN(20)+50), 0)
	}
	runs := m.runsAt(q)
	switch r := runs[random.IntN(len(runs))]; {
	case level == 1:
		return r.job, "job " + r.job, q
	case level == 2 && byVersion && r.end <= lineage.StateComplete && r.last >= seconds(q.Since, 0):
		return r.id, "run " + r.id, q
	case level == 3 && byVersion && r.uses[out] != nil:
		return r.uses[out][0] + "@" + r.id, m.chief[r.uses[out][0]] + "@" + r.id, q
	}
	return name, m.chief[name], q
}

func TestEveryKindOfQueryAgreesWithANaiveSearch(t *testing.T) {
	seeds := uint64(10)
	if testing.Short() {
		seeds = 2
	}
	for seed := range seeds {
		random := rand.New(rand.NewPCG(seed, 6))
		m, x, twin := newModel(random, seed%2 == 1), newWorld(t, snapshot.Options{}), newWorld(t, snapshot.Options{})
		aliases := random.Perm(assetCount)[:2*(seed%4)]
		x.load(m, random, aliases)
		twin.load(m, random, aliases)
		for i := range 60 {
			name, from, q := m.question(random, seed%2 == 0)
			about := fmt.Sprintf("seed %d, %s, %+v", seed, name, q)
			want, edges := search(m.edges(q), from, q)
			r := x.explore(name, q)
			x.compare(about, m, r, edges, want, q)
			x.compareBounded(about, name, want, q, random)
			if i%20 == 0 {
				twin.spoil(random, "platform.db")
			}
			if other := twin.explore(name, q); !bytes.Equal(r.AppendJSON(nil), must(json.Marshal(other))) {
				t.Fatalf("%s: another order of facts gives\n%s\nand not\n%s", about, other.AppendJSON(nil), r.AppendJSON(nil))
			}
			if from == m.chief[name] && q.Direction == lineage.Downstream {
				x.comparePath(about, m, name, fmt.Sprint("a", random.IntN(assetCount)), edges, want, q)
			}
		}
		x.compareSearch(m)
	}
}

func (x *world) compare(about string, m *model, r *lineage.Result, edges map[[2]string]bool, want map[string]int, q lineage.Query) {
	got, gotEdges, folds := map[string]int{}, map[[2]string]bool{}, m.folds(q)
	for _, n := range r.Nodes {
		got[label(n)] = n.Depth
	}
	if !maps.Equal(got, want) || len(r.Nodes) != len(want) || r.Truncated {
		x.Fatalf("%s:\ngot  %v\nwant %v", about, got, want)
	}
	for _, e := range r.Edges {
		from, to := r.Node(e.From), r.Node(e.To)
		if gotEdges[[2]string{label(from), label(to)}] = true; !edges[[2]string{label(from), label(to)}] {
			x.Fatalf("%s: a stray edge from %s to %s", about, from, to)
		}
		f := folds[use{to.Name, from.Name, in}]
		if to.Kind == lineage.KindJob && from.Kind == "dataset" && from.Aliases == nil && (e.Count != f.count || seconds(e.FirstSeen, 0) != f.first || seconds(e.LastSeen, 0) != f.last) {
			x.Fatalf("%s: from %s to %s is %+v, not %+v", about, from, to, e, f)
		}
	}
	for _, n := range r.Nodes {
		for e := range edges {
			near, far := e[0], e[1]
			if q.Direction == lineage.Upstream {
				near, far = far, near
			}
			_, listed := want[far]
			if expanded := q.Depth == 0 || n.Depth < q.Depth || passes(near); near == label(n) && (expanded && !gotEdges[e] || !listed && !n.More) {
				x.Fatalf("%s: the edge %v is left out in silence", about, e)
			}
		}
	}
}

func (x *world) compareBounded(about, name string, want map[string]int, q lineage.Query, random *rand.Rand) {
	counted, limited, filtered := q, q, q
	counted.Count, limited.Limit, filtered.Kinds = true, 1+random.IntN(len(want)), []string{lineage.KindJob}
	total, jobs := 0, 0
	for _, n := range x.explore(name, counted).Counts {
		total += n
	}
	for node, depth := range want {
		if depth == 0 || strings.HasPrefix(node, "job ") {
			jobs++
		}
	}
	if listed := len(x.explore(name, filtered).Nodes); total != len(want)-1 || listed != jobs {
		x.Fatalf("%s: counted %d of %d, and listed %d of %d jobs", about, total, len(want)-1, listed, jobs)
	}
	cut := x.explore(name, limited)
	says := slices.ContainsFunc(cut.Nodes, func(n *lineage.Node) bool { return n.More })
	if len(cut.Nodes) != min(len(want), limited.Limit+1) || cut.Truncated != (len(want) > limited.Limit+1) || cut.Truncated && !says {
		x.Fatalf("%s: at a limit of %d, %s", about, limited.Limit, cut.AppendJSON(nil))
	}
	for _, n := range cut.Nodes {
		if want[label(n)] != n.Depth {
			x.Fatalf("%s: a cut answer has %s at depth %d", about, n, n.Depth)
		}
	}
}

func (x *world) comparePath(about string, m *model, from, to string, edges map[[2]string]bool, depths map[string]int, q lineage.Query) {
	g := x.graph()
	r := must(g.Path(x.ctx, must(g.Locate(x.ctx, assetName(from))), must(g.Locate(x.ctx, assetName(to))), q))
	depth, reached := depths[m.chief[to]]
	if !reached && len(r.Nodes) > 0 || reached && (len(r.Nodes) != 2*depth+1 || label(r.Nodes[0]) != m.chief[from] || label(r.Nodes[2*depth]) != m.chief[to]) {
		x.Fatalf("%s: the path to %s is %v", about, to, r.Nodes)
	}
	bounded := q
	bounded.Limit = 2
	if short := must(g.Path(x.ctx, must(g.Locate(x.ctx, assetName(from))), must(g.Locate(x.ctx, assetName(to))), bounded)); len(short.Nodes) > 3 || reached && len(short.Nodes) == 0 && !short.Truncated {
		x.Fatalf("%s: among two nodes, the path to %s is %v", about, to, short.Nodes)
	}
	q.Depth = 0
	further, _ := search(m.edges(q), m.chief[from], q)
	if _, exists := further[m.chief[to]]; exists && !reached && !r.Truncated {
		x.Fatalf("%s: the search for %s was cut in silence", about, to)
	}
	for i, e := range r.Edges {
		if e.From != r.Nodes[i].ID || e.To != r.Nodes[i+1].ID || !edges[[2]string{label(r.Nodes[i]), label(r.Nodes[i+1])}] {
			x.Fatalf("%s: the path %v has a gap", about, r.Nodes)
		}
	}
}

func (x *world) compareSearch(m *model) {
	for name, chief := range m.chief {
		r := must(x.graph().Search(x.ctx, "BROKER "+name, lineage.Query{}))
		if len(r.Nodes) != 1 || label(r.Nodes[0]) != chief {
			x.Fatalf("a search for %s gives %v", name, r.Nodes)
		}
	}
}
