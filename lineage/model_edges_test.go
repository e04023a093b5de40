package lineage_test

import (
	"maps"
	"slices"
	"strings"

	"lineal/lineage"
)

type use struct {
	job, name string
	side      int
}

// entered names a job as it is entered by an edge, since that decides where it leads.
func (u use) entered() string { return "job " + u.job + "#" + u.name }

type fold struct {
	first, last       int64
	count             int
	current, followed bool
}

// holds reports whether what a run names on a side is current in its environment.
func holds(runs []modelRun, r modelRun, side int) bool {
	var completed, replaced, restarted bool
	for _, o := range runs {
		if o.job == r.job && o.env == r.env && len(o.uses[side]) > 0 && o.last < future {
			if o.end == lineage.StateComplete {
				completed, replaced = true, replaced || o.last > r.last
			}
			restarted = restarted || o.running && r.end != 0 && o.first >= r.last
		}
	}
	return !replaced && (completed || !restarted)
}

func (m *model) folds(q lineage.Query) map[use]fold {
	folds, runs := map[use]fold{}, m.runsAt(q)
	for _, r := range runs {
		for side, names := range r.uses {
			for _, name := range names {
				f, ok := folds[use{r.job, name, side}]
				if !ok || r.first < f.first {
					f.first = r.first
				}
				if f.last = max(f.last, r.last); !r.declared {
					f.count++
				}
				f.current = f.current || holds(runs, r, side)
				f.followed = f.current || !q.Since.IsZero()
				if r.last >= seconds(q.Since, 0) || holds(runs, r, side) && (r.declared || r.end == 0) {
					folds[use{r.job, name, side}] = f
				}
			}
		}
	}
	return folds
}

// entries returns the edges by which a query enters jobs. Upstream, an asset that nothing
// writes any more leads to its last writer.
func (m *model) entries(q lineage.Query, folds map[use]fold) (entries []use) {
	for u, f := range folds {
		if (u.side == in) != (q.Direction == lineage.Downstream) {
			continue
		}
		isLast := u.side == out
		for other, o := range folds {
			if other.side == out && m.chief[other.name] == m.chief[u.name] && (o.followed || o.last > f.last) {
				isLast = false
			}
		}
		if f.followed || isLast {
			entries = append(entries, u)
		}
	}
	return entries
}

// leads returns the names on the far side of a job that is entered by an edge.
func (m *model) leads(q lineage.Query, folds map[use]fold, u use) (names []string) {
	runs, far := m.runsAt(q), 1-u.side
	for _, r := range runs {
		if r.job != u.job || !slices.Contains(r.uses[u.side], u.name) {
			continue
		}
		ran := !q.Since.IsZero() && r.last >= seconds(q.Since, 0) || !folds[u].followed && r.last == folds[u].last
		peers := slices.DeleteFunc(slices.Clone(runs), func(o modelRun) bool { return o.job != r.job || o.env != r.env || len(o.uses[far]) == 0 })
		for _, o := range peers {
			speaks := o.id == r.id || len(r.uses[far]) == 0 && o.last <= r.last &&
				!slices.ContainsFunc(peers, func(p modelRun) bool { return o.last < p.last && p.last <= r.last })
			if ran && speaks || holds(runs, r, u.side) && holds(runs, o, far) {
				names = append(names, o.uses[far]...)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return folds[use{u.job, name, far}].last == 0 })
}

// edges returns all that a query may follow, at every level.
func (m *model) edges(q lineage.Query) map[[2]string]bool {
	edges, folds := map[[2]string]bool{}, m.folds(q)
	step := func(near, far string) {
		if q.Direction == lineage.Upstream {
			near, far = far, near
		}
		edges[[2]string{near, far}] = true
	}
	for u, f := range folds {
		if f.followed && (u.side == out) == (q.Direction == lineage.Downstream) {
			step("job "+u.job, m.chief[u.name])
		}
	}
	for _, u := range m.entries(q, folds) {
		step(m.chief[u.name], u.entered())
		for _, name := range m.leads(q, folds, u) {
			step(u.entered(), m.chief[name])
		}
		if q.Column != "" {
			m.widen(q, folds, u, step)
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

// sources returns those that hold of a column of a job's output, as "input.column".
func (m *model) sources(q lineage.Query, job, output, column string) (sources []string) {
	writes := slices.DeleteFunc(m.runsAt(q), func(r modelRun) bool { return r.job != job || r.columns[output+column] == "" })
	for _, r := range writes {
		if !slices.ContainsFunc(writes, func(o modelRun) bool {
			return o.env == r.env && o.last > r.last && o.last < future && (o.end == lineage.StateComplete || r.end != lineage.StateComplete)
		}) {
			sources = append(sources, r.columns[output+column])
		}
	}
	return sources
}

// widen adds the steps from the columns of an asset for which a job states nothing.
func (m *model) widen(q lineage.Query, folds map[use]fold, u use, step func(near, far string)) {
	outputs := []string{u.name}
	if u.side == in {
		outputs = m.leads(q, folds, u)
	}
	var sources []string
	for _, name := range outputs {
		sources = slices.Concat(sources, m.sources(q, u.job, name, ".x"), m.sources(q, u.job, name, ".y"))
	}
	cited := slices.ContainsFunc(sources, func(source string) bool { return m.chief[source[:len(source)-2]] == m.chief[u.name] })
	for _, column := range []string{".x", ".y"} {
		if sources == nil {
			step(m.chief[u.name]+column, u.entered())
		} else if u.side == in && !cited {
			for _, name := range outputs {
				step(m.chief[u.name]+column, m.chief[name])
			}
		}
	}
}

func (m *model) addColumns(q lineage.Query, folds map[use]fold, edges map[[2]string]bool) {
	entries := m.entries(q, folds)
	for u, f := range folds {
		if u.side == in || !f.followed && !slices.Contains(entries, u) {
			continue
		}
		for _, column := range []string{".x", ".y"} {
			for _, source := range m.sources(q, u.job, u.name, column) {
				asset, sourceColumn, _ := strings.Cut(source, ".")
				if read, everRead := folds[use{u.job, asset, in}]; !everRead || read.followed || !f.current {
					edges[[2]string{m.chief[asset] + "." + sourceColumn, m.chief[u.name] + column}] = true
				}
			}
		}
	}
}

func passes(node string) bool {
	return strings.HasPrefix(node, "run ") || strings.HasPrefix(node, "job ")
}

// search relaxes every edge until no depth falls. It returns the depths, and the edges from
// the nodes that have one, with each job as one node however it was entered.
func search(edges map[[2]string]bool, from string, q lineage.Query) (map[string]int, map[[2]string]bool) {
	depths, met := map[string]int{from: 0}, map[[2]string]bool{}
	whole := func(node string) string { node, _, _ = strings.Cut(node, "#"); return node }
	for changed := true; changed; {
		changed = false
		for e := range maps.Keys(edges) {
			near, far := e[0], e[1]
			if q.Direction == lineage.Upstream {
				near, far = far, near
			}
			depth, reached := depths[near]
			if !reached {
				continue
			}
			if met[[2]string{whole(e[0]), whole(e[1])}] = true; !passes(near) || near == from {
				depth++
			}
			if old, known := depths[far]; (!known || depth < old) && (q.Depth == 0 || depth <= q.Depth) {
				depths[far], changed = depth, true
			}
		}
	}
	least := map[string]int{}
	for node, depth := range depths {
		if old, known := least[whole(node)]; !known || depth < old {
			least[whole(node)] = depth
		}
	}
	return least, met
}
