package lineage_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"lineal/lineage"
)

// A model is a random platform, and answers to questions about it that are worked out
// plainly from its runs. Nodes are texts, as label gives them.
type model struct {
	facts []*lineage.Fact
	runs  []modelRun
	// chief maps each name to the one that stands for it.
	chief map[string]string
}

type modelRun struct {
	id, job, env        string
	first, last         int64
	end                 lineage.State
	declared, overwrite bool
	uses                [2][]string
	// columns maps "output.column" to "input.column".
	columns map[string]string
}

const (
	space      = "kafka://broker:9092"
	assetCount = 10
	epoch      = 1_700_000_000
	in, out    = 0, 1
)

func assetName(name string) lineage.Name { return lineage.Name{Namespace: space, Name: name} }

func newModel(random *rand.Rand, declarations bool) *model {
	m := &model{chief: map[string]string{}}
	for i := range assetCount {
		name := fmt.Sprint("a", i)
		m.chief[name] = name
		m.facts = append(m.facts, &lineage.Fact{Time: time.Unix(epoch, 0), Evidence: lineage.Reported, Outputs: []lineage.Use{{Name: assetName(name)}}})
	}
	times := random.Perm(60)
	for i := range 24 {
		job := random.IntN(7)
		r := modelRun{id: lineage.RunIDOf(fmt.Sprint(i)).String(), job: fmt.Sprint("j", job), env: []string{"", "prod", "test"}[random.IntN(3)]}
		r.first, r.end = int64(100*times[i]+1), []lineage.State{lineage.StateComplete, lineage.StateComplete, lineage.StateComplete, lineage.StateFail, 0}[random.IntN(5)]
		r.last, r.overwrite = r.first+int64(100*random.IntN(5)+2+i), random.IntN(4) == 0
		for side, count := range []int{random.IntN(4), 1 + random.IntN(2)} {
			for _, n := range random.Perm(4)[:count] {
				r.uses[side] = append(r.uses[side], fmt.Sprint("a", (job+3*side+n)%assetCount))
			}
		}
		if r.declared = declarations && random.IntN(5) == 0; r.declared {
			r.first, r.end = r.last, lineage.StateComplete
		}
		if job%2 == 0 {
			r.columns = map[string]string{}
			for _, output := range r.uses[out] {
				for _, column := range []string{".x", ".y"} {
					r.columns[output+column] = fmt.Sprint("a", (job+random.IntN(4))%assetCount, []string{".x", ".y"}[random.IntN(2)])
				}
			}
		}
		m.runs, m.facts = append(m.runs, r), append(m.facts, r.facts()...)
	}
	return m
}

// facts names the inputs at the start and the outputs at the end, in spellings that differ.
func (r modelRun) facts() []*lineage.Fact {
	start := &lineage.Fact{Time: time.Unix(epoch+r.first, 0), Evidence: lineage.Reported, Job: lineage.Name{Namespace: "jobs", Name: r.job}, Run: lineage.RunIDOf(r.id), State: lineage.StateStart, Env: r.env}
	end := *start
	end.Time, end.State = time.Unix(epoch+r.last, 0), r.end
	for _, name := range r.uses[in] {
		start.Inputs = append(start.Inputs, lineage.Use{Name: lineage.Name{Namespace: "kafka://BROKER/", Name: name}})
	}
	for _, name := range r.uses[out] {
		facets := &lineage.Facets{}
		if r.overwrite {
			facets.Lifecycle = &lineage.Lifecycle{Change: "OVERWRITE"}
		}
		if r.columns != nil {
			facets.Columns = &lineage.Columns{Fields: map[string][]lineage.Source{}}
			for _, column := range []string{"x", "y"} {
				asset, source, _ := strings.Cut(r.columns[name+"."+column], ".")
				facets.Columns.Fields[column] = []lineage.Source{{Name: assetName(asset), Column: source}}
			}
		}
		end.Outputs = append(end.Outputs, lineage.Use{Name: assetName(name), Facets: facets})
	}
	if r.declared {
		end.Run, end.State, end.Inputs = lineage.RunID{}, 0, start.Inputs
		return []*lineage.Fact{&end}
	}
	return []*lineage.Fact{start, &end}
}

func (m *model) join(a, b string) {
	a, b = m.chief[a], m.chief[b]
	for name, chief := range m.chief {
		if chief == a || chief == b {
			m.chief[name] = min(a, b)
		}
	}
}

func label(n *lineage.Node) string {
	switch {
	case n.Kind == lineage.KindRun:
		return "run " + n.Run
	case n.Kind == lineage.KindJob:
		return "job " + n.Name
	case n.Column != "":
		return n.Name + "." + n.Column
	case n.Version != "":
		return n.Name + "@" + n.Version
	}
	return n.Name
}

func seconds(t time.Time, otherwise int64) int64 {
	if t.IsZero() {
		return otherwise
	}
	return t.Unix() - epoch
}

func (m *model) runsAt(q lineage.Query) (runs []modelRun) {
	at := seconds(q.At, math.MaxInt64)
	for _, r := range m.runs {
		if r.last > at {
			r.last, r.end = at, 0
		}
		if r.first <= at && (q.Env == "" || r.env == "" || r.env == q.Env) {
			runs = append(runs, r)
		}
	}
	return runs
}

type use struct {
	job, name string
	side      int
}

type fold struct {
	first, last int64
	count       int
	followed    bool
}

func (m *model) folds(q lineage.Query) map[use]fold {
	folds, baselines := map[use]fold{}, map[string]int64{}
	for _, r := range m.runsAt(q) {
		if r.end == lineage.StateComplete {
			baselines[r.job] = max(baselines[r.job], r.last)
		}
	}
	for _, r := range m.runsAt(q) {
		current := r.last >= baselines[r.job]
		for side, names := range r.uses {
			for _, name := range names {
				f, ok := folds[use{r.job, name, side}]
				if !ok || r.first < f.first {
					f.first = r.first
				}
				if f.last, f.followed = max(f.last, r.last), f.followed || current || !q.Since.IsZero(); !r.declared {
					f.count++
				}
				if r.last >= seconds(q.Since, 0) || current && (r.declared || r.end == 0) {
					folds[use{r.job, name, side}] = f
				}
			}
		}
	}
	if q.Direction == lineage.Downstream {
		return folds
	}
	// Upstream, an asset that nothing writes any more leads to its last writer.
	last, written := map[string]int64{}, map[string]bool{}
	for u, f := range folds {
		if asset := m.chief[u.name]; u.side == out {
			last[asset], written[asset] = max(last[asset], f.last), written[asset] || f.followed
		}
	}
	for u, f := range folds {
		if asset := m.chief[u.name]; u.side == out && !written[asset] && f.last == last[asset] {
			f.followed = true
			folds[u] = f
		}
	}
	return folds
}

// edges returns all that a query may follow, at every level.
func (m *model) edges(q lineage.Query) map[[2]string]bool {
	edges, folds := map[[2]string]bool{}, m.folds(q)
	for u, f := range folds {
		if f.followed && u.side == in {
			edges[[2]string{m.chief[u.name], "job " + u.job}] = true
		} else if f.followed {
			edges[[2]string{"job " + u.job, m.chief[u.name]}] = true
		}
	}
	m.addVersions(q, edges)
	m.addColumns(q, folds, edges)
	return edges
}

func (m *model) addVersions(q lineage.Query, edges map[[2]string]bool) {
	runs := m.runsAt(q)
	for _, r := range runs {
		if r.last < seconds(q.Since, 0) && r.end != 0 {
			continue
		}
		for _, name := range r.uses[out] {
			edges[[2]string{"run " + r.id, m.chief[name] + "@" + r.id}] = true
		}
		for _, name := range r.uses[in] {
			asset, found := m.chief[name], false
			for _, w := range runs {
				for _, written := range w.uses[out] {
					superseded := slices.ContainsFunc(runs, func(later modelRun) bool {
						return later.end == lineage.StateComplete && later.last > w.last && later.last <= r.first && slices.ContainsFunc(later.uses[out], func(other string) bool {
							return later.job == w.job && other == written || later.overwrite && m.chief[other] == asset
						})
					})
					if m.chief[written] == asset && w.id != r.id && (w.first <= r.last || r.end == 0) && !superseded {
						edges[[2]string{asset + "@" + w.id, "run " + r.id}], found = true, true
					}
				}
			}
			if !found && q.Direction == lineage.Upstream {
				edges[[2]string{asset, "run " + r.id}] = true
			}
		}
	}
}

func (m *model) addColumns(q lineage.Query, folds map[use]fold, edges map[[2]string]bool) {
	for u, f := range folds {
		var latest modelRun
		for _, r := range m.runs {
			if r.job == u.job && (u.side == in || slices.Contains(r.uses[out], u.name)) && r.last > latest.last {
				latest = r
			}
		}
		for _, column := range []string{".x", ".y"} {
			here := m.chief[u.name] + column
			source, sourceColumn, _ := strings.Cut(latest.columns[u.name+column], ".")
			read, everRead := folds[use{u.job, source, in}]
			switch {
			case !f.followed:
			case latest.columns == nil && u.side == in && q.Direction == lineage.Downstream:
				edges[[2]string{here, "job " + u.job}] = true
			case latest.columns == nil && u.side == out && q.Direction == lineage.Upstream:
				edges[[2]string{"job " + u.job, here}] = true
			case latest.columns != nil && u.side == out && (!everRead || read.followed):
				edges[[2]string{m.chief[source] + "." + sourceColumn, here}] = true
			}
		}
	}
}

func passes(node string) bool {
	return strings.HasPrefix(node, "run ") || strings.HasPrefix(node, "job ")
}

// search relaxes every edge until no depth falls.
func search(edges map[[2]string]bool, from string, q lineage.Query) map[string]int {
	depths := map[string]int{from: 0}
	for changed := true; changed; {
		changed = false
		for e := range maps.Keys(edges) {
			if q.Direction == lineage.Upstream {
				e[0], e[1] = e[1], e[0]
			}
			depth, reached := depths[e[0]]
			if !passes(e[0]) || e[0] == from {
				depth++
			}
			if old, known := depths[e[1]]; reached && (!known || depth < old) && (q.Depth == 0 || depth <= q.Depth) {
				depths[e[1]], changed = depth, true
			}
		}
	}
	return depths
}
