package rows

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"lineal/lineage"
	"lineal/snapshot"
)

func (w *walk) downstream() bool { return w.q.Direction == lineage.Downstream }

// step goes one hop from the rows at a table's front.
func (w *walk) step(s *stop) error {
	links, err := w.linksAt(s)
	if err != nil {
		return err
	}
	covered, err := w.covered(links)
	if err != nil {
		return err
	}
	atRim := w.Truncated || w.q.Depth > 0 && w.depth > w.q.Depth
	beyond, err := w.widen(s, covered, atRim)
	if err != nil {
		return err
	}
	linked := roaring64.New()
	for _, l := range links {
		if err := w.cross(s, l, linked, atRim); err != nil {
			return err
		}
	}
	if !atRim && !w.Truncated && !w.downstream() && len(links) > 0 {
		return w.doubt(s, links, linked)
	}
	if atRim || w.Truncated {
		for n, node := range s.listed {
			node.More = node.More || s.front.Contains(n) && (atRim && (beyond || linked.Contains(n)) || !atRim && !linked.Contains(n))
		}
	}
	return nil
}

// linksAt returns those that lead on from a table, within the query's times.
func (w *walk) linksAt(s *stop) (links []link, err error) {
	if !w.downstream() {
		return w.session.linksOf(s.place)
	}
	all, err := w.session.linksFrom(s.place)
	for _, l := range all {
		far, err := w.stopAt(l.of.Table.place)
		if err != nil {
			return nil, err
		}
		if made := far.target.Version.Time; !made.Before(w.q.Since) && (w.q.At.IsZero() || !made.After(w.q.At)) {
			links = append(links, l)
		}
	}
	return links, err
}

// far returns the other end of a link, and the file that leads there.
func (w *walk) far(l link) (listing, file) {
	if w.downstream() {
		return l.of.Table, l.Children
	}
	return l.listing, l.Parents
}

// covered returns the versions of which links account for every file.
func (w *walk) covered(links []link) (map[snapshot.ID]bool, error) {
	files, whole := map[snapshot.ID]int64{}, map[snapshot.ID]bool{}
	for _, l := range links {
		end, _ := w.far(l)
		s, err := w.stopAt(end.place)
		if err != nil {
			return nil, err
		}
		files[end.Version] += end.Files
		whole[end.Version] = files[end.Version] >= s.target.Version.Root.Files
	}
	return whole, nil
}

// cross follows one link, and adds to linked the rows that it leads on from. At the rim it
// only finds those among the listed ones.
func (w *walk) cross(s *stop, l link, linked *roaring64.Bitmap, atRim bool) error {
	end, by := w.far(l)
	far, err := w.stopAt(end.place)
	if err != nil {
		return err
	}
	file, err := w.session.open(by, s.target)
	if err != nil {
		return err
	}
	evidence := lineage.Reported
	if l.of.Matched {
		evidence = lineage.Declared
	}
	var from *lineage.Node
	var leads, ever bool
	visit := func(n uint64) bool {
		if leads = true; atRim {
			return false
		}
		if to := w.reach(far, n); from != nil && to != nil {
			w.connect(from, to, lineage.Edge{Evidence: evidence})
		} else if from != nil && w.Truncated {
			from.More = true
		}
		return !w.Truncated
	}
	done := 0
	for n := range each(s.front) {
		if done++; done%4096 == 0 && w.session.ctx.Err() != nil {
			return w.session.ctx.Err()
		}
		if from, leads = s.listed[n], false; from == nil && (atRim || w.Truncated) {
			continue
		}
		if err := file.Of(n, visit); err != nil {
			return err
		}
		if ever = ever || leads; leads {
			linked.Add(n)
		}
	}
	if !w.downstream() || atRim || w.Truncated {
		return nil
	}
	if l.of.Unknown > 0 && (!l.of.Matched || !ever) {
		w.caveat(far.target.Version, "the parents of %d of the %d rows of %s are not all known, so those may come from it too", l.of.Unknown, end.Rows, far.target)
	} else if !ever {
		w.note("no row of %s was made from those reached in %s", far.target, s.target)
	}
	return nil
}

// doubt widens from the rows whose parents are not all known.
func (w *walk) doubt(s *stop, links []link, linked *roaring64.Bitmap) error {
	unknown := roaring64.AndNot(s.front, linked)
	for i, l := range links {
		if l.of.Doubtful.ID.IsZero() || slices.ContainsFunc(links[:i], func(other link) bool { return other.of == l.of }) {
			continue
		}
		file, err := w.session.open(l.of.Doubtful, s.target)
		if err != nil {
			return err
		}
		for n := range each(linked) {
			if err := file.Of(n, func(uint64) bool { unknown.Add(n); return false }); err != nil {
				return err
			}
		}
	}
	if unknown.IsEmpty() {
		return nil
	}
	for _, l := range links {
		v := w.at[l.place].target.Version
		w.note("%d of the rows reached in %s gave no parent, or an id that matches no row, so all of %s is followed", unknown.GetCardinality(), s.target, v)
		w.fan(s, unknown, w.widenTo(nodeOf(v)), lineage.Declared)
	}
	return nil
}
