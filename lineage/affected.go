package lineage

import (
	"cmp"
	"context"
	"slices"

	"lineal/lineage/internal/nodes"
	"lineal/snapshot"
)

// A Consumer is an asset that depends on a column, or a job that reads it and writes nothing.
type Consumer struct {
	Kind string `json:"kind"`
	Name
	// Columns are those of it that are reached one by one.
	Columns []string `json:"columns"`
	Owners  []string `json:"owners"`
	// Uncertain is set if every way to it has an uncertain edge.
	Uncertain bool `json:"uncertain"`
}

// isWhole reports whether assets of a kind are used whole, and not by column.
func isWhole(kind string) bool {
	return kind == kindModel || kind == "metric" || kind == "dashboard" || kind == "api"
}

// widened reports whether a question about a column has only whole assets to go by from a
// node on. Nothing is lost on the way from one that is used whole to the next asset.
func (s *scope) widened(from, to ref) bool {
	kind := s.kindOf(from)
	return kind != KindColumn && (!isWhole(kind) || from.space() != named || to.space() != named || s.kindOf(to) == KindJob)
}

// consumers walks if there is no result, or the query's kinds hid the ways to its nodes.
func (s *scope) consumers(ctx context.Context, from []ref, q Query, r *Result) (all []Consumer, err error) {
	kinds := q.Kinds
	if r == nil || len(kinds) > 0 {
		q.Kinds, q.Limit = nil, 0
		if r, err = newWalk(s, q).result(ctx, from); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(s.consumersIn(r), func(c Consumer) bool {
		return len(kinds) > 0 && !slices.Contains(kinds, c.Kind) && (len(c.Columns) == 0 || !slices.Contains(kinds, KindColumn))
	}), nil
}

// consumersIn sums up a walk downstream, by kind and name.
func (s *scope) consumersIn(r *Result) []Consumer {
	sure, leads := sureIn(r)
	type identity struct {
		Name
		job bool
	}
	all, place := []Consumer{}, map[identity]int{}
	for _, n := range r.Nodes {
		if n.Depth == 0 || n.Kind == KindRun || n.Kind == KindJob && leads[n.ID] {
			continue
		}
		key := identity{Name{n.Namespace, n.Name}, n.Kind == KindJob}
		i, ok := place[key]
		if !ok {
			c := Consumer{Kind: n.Kind, Name: key.Name, Columns: []string{}, Owners: append([]string{}, n.Owners...), Uncertain: true}
			if asset := s.Find(nodes.Asset, n.Namespace, n.Name); asset != 0 && !key.job {
				c.Kind = s.kindOf(namedRef(asset))
			}
			i, place[key], all = len(all), len(all), append(all, c)
		}
		if all[i].Uncertain = all[i].Uncertain && !sure[n.ID]; n.Kind == KindColumn {
			all[i].Columns = append(all[i].Columns, n.Column)
		}
	}
	for i := range all {
		slices.Sort(all[i].Columns)
	}
	kinds := Kinds()
	slices.SortFunc(all, func(a, b Consumer) int {
		return cmp.Or(slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), a.compare(b.Name))
	})
	return all
}

// sureIn returns the nodes that a subject reaches with no uncertain edge, and those that
// lead anywhere.
func sureIn(r *Result) (sure, leads map[snapshot.ID]bool) {
	sure, leads = map[snapshot.ID]bool{}, map[snapshot.ID]bool{}
	next := map[snapshot.ID][]snapshot.ID{}
	for _, e := range r.Edges {
		if leads[e.From] = true; !e.Uncertain {
			next[e.From] = append(next[e.From], e.To)
		}
	}
	var queue []snapshot.ID
	for _, n := range r.Nodes {
		if n.Depth == 0 {
			queue = append(queue, n.ID)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; !sure[id] {
			sure[id], queue = true, append(queue, next[id]...)
		}
	}
	return sure, leads
}
