package rows

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"lineal/lineage"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// A Start is the rows of a table that have a key.
type Start struct {
	// Target may be a folder of several tables. Its Node is not needed.
	Target *snapshot.Target
	// Key names the columns. It defaults to those that were recorded.
	Key []string
	// Row has a value for each, or all of them with commas between, or a pseudonym.
	Row []string
}

// A stop is a table that a walk has reached.
type stop struct {
	place
	target *snapshot.Target
	// sheet is nil until the table is needed.
	sheet *sheet
	// front has the rows of the depth that is being left, and next those of the one after.
	seen, front, next *roaring64.Bitmap
	listed            map[uint64]*lineage.Node
}

// A walk goes breadth first from table to table, with each set of rows whole.
type walk struct {
	*Answer
	q     lineage.Query
	stops []*stop
	at    map[place]*stop
	depth int
	// found counts the nodes that are listed, besides the subjects.
	found  int
	counts map[string]int

	// whole has the nodes that are no rows, or nil for those that are not listed.
	whole map[snapshot.ID]*lineage.Node
	// widened are the versions from which the walk is yet to go on with no rows.
	widened []*lineage.Node
	edges   map[[2]snapshot.ID]bool
	// near are the keys at the starts that are like the one asked for, and nearIn the version of each.
	near   snapshot.NearMatches
	nearIn []*snapshot.Version
}

// Follow walks from rows to their parents or children, nearest first. Where a step has no row
// lineage it goes on from whole versions, marks those edges uncertain, and adds a note. Of
// the query, Column, Assets and Written do not count. It fails with [table.ErrNoRow] if no
// start has the row.
func (l Lineage) Follow(ctx context.Context, starts []Start, q lineage.Query) (*Answer, error) {
	w := &walk{
		Answer: &Answer{Result: &lineage.Result{Nodes: []*lineage.Node{}, Edges: []lineage.Edge{}}, Notes: []string{}, session: l.session(ctx), rows: map[snapshot.ID]rowAt{}},
		q:      q, at: map[place]*stop{}, counts: map[string]int{}, whole: map[snapshot.ID]*lineage.Node{}, edges: map[[2]snapshot.ID]bool{},
	}
	if q.Count {
		w.q.Limit = 0
	}
	if err := w.begin(starts); err != nil {
		return nil, err
	}
	for going := true; going; {
		w.depth, going = w.depth+1, false
		stops := w.stops
		for _, s := range stops {
			s.front, s.next = s.next, roaring64.New()
		}
		for _, s := range stops {
			if s.front.IsEmpty() {
				continue
			}
			going = true
			if err := w.step(s); err != nil {
				return nil, err
			}
		}
	}
	if err := w.goOn(); err != nil {
		return nil, err
	}
	return w.Answer, w.finish()
}

func (w *walk) stopAt(p place) (*stop, error) {
	if s := w.at[p]; s != nil {
		return s, nil
	}
	v, err := w.session.Repo.Version(w.session.ctx, p.Version)
	if err != nil {
		return nil, err
	}
	s := &stop{place: p, target: &snapshot.Target{Version: v, Path: p.Path}, seen: roaring64.New(), next: roaring64.New(), listed: map[uint64]*lineage.Node{}}
	w.at[p], w.stops = s, append(w.stops, s)
	return s, w.session.Repo.Lookup(w.session.ctx, s.target)
}

// begin lists the subjects. A version that cannot be searched may hold the row, and so is
// followed whole.
func (w *walk) begin(starts []Start) error {
	var unreadable error
	missed := false
	for _, start := range starts {
		found, err := w.beginAt(start)
		switch gone := isGone(err); {
		case gone || len(starts) > 1 && (isMalformed(err) || errors.Is(err, table.ErrNoKey) || errors.Is(err, table.ErrNoColumn)):
			if !gone {
				unreadable = err
			}
			w.beginWhole(start.Target.Version, err)
		case err != nil:
			return err
		case !found:
			missed = true
		}
	}
	if len(w.stops) == 0 && unreadable != nil && !missed {
		return unreadable
	} else if len(w.stops)+len(w.widened) > 0 || len(starts) == 0 {
		for i, near := range w.near {
			w.caveat(w.nearIn[i], "%s", near)
		}
		return nil
	}
	err := fmt.Errorf("%s %w with that key", starts[0].Target, table.ErrNoRow)
	if len(starts) > 1 {
		err = fmt.Errorf("%s %w with that key, in any of %d versions", nameOf(starts[0].Target), table.ErrNoRow, len(starts))
	}
	return w.near.Explain(w.session.Missed(starts[0].Row, err))
}

// rowsAt returns the rows of a table that have a key, or had it until they were erased.
func (w *walk) rowsAt(h *sheet, row []string) (*roaring64.Bitmap, error) {
	q, err := w.session.find(h, row)
	if err != nil {
		return nil, err
	}
	for _, key := range q.near {
		if w.near.Add(h.target, h.key, w.session.ShowKey(key)); len(w.near) > len(w.nearIn) {
			w.nearIn = append(w.nearIn, h.target.Version)
		}
	}
	by, err := q.addErased()
	if len(by) > 0 && err == nil {
		w.caveat(h.target.Version, "the row was erased from %s, by erasure %s, and is followed by its number", h.target, by[0].Short())
	}
	return q.found, err
}

func (w *walk) beginWhole(v *snapshot.Version, why error) {
	w.note("all of %s is followed, since the row cannot be looked for there: %v", v, why)
	w.Unsearched = append(w.Unsearched, why)
	w.widenTo(nodeOf(v))
}

func (w *walk) beginAt(start Start) (found bool, err error) {
	s := w.session
	t := &snapshot.Target{Path: start.Target.Path}
	if t.Version, err = s.Repo.Version(s.ctx, start.Target.Version.ID); err != nil {
		return false, err
	}
	if err := s.Repo.Lookup(s.ctx, t); err != nil {
		return false, err
	}
	tables := []*snapshot.Target{t}
	if t.Node.Type == snapshot.Folder && t.Node.Files > 1 {
		if known, err := s.listings(placeOf(t)); err != nil {
			return false, err
		} else if len(known) == 0 {
			if several, err := s.tables(t); err != nil {
				return false, err
			} else if len(several) > 0 {
				tables = several
			}
		}
	}
	var lacks error
	searched := false
	for _, t := range tables {
		var rows *roaring64.Bitmap
		h, err := s.keyed(t, start.Key)
		if err == nil {
			rows, err = w.rowsAt(h, start.Row)
		}
		switch {
		case err != nil && len(tables) == 1:
			return false, err
		case errors.Is(err, table.ErrNoKey) || errors.Is(err, table.ErrNoColumn):
			w.note("not searched: %v", err)
			lacks = err
			continue
		case isMalformed(err) || isGone(err):
			w.beginWhole(t.Version, err)
			searched = true
			continue
		case err != nil:
			return false, err
		}
		if searched = true; rows.IsEmpty() {
			continue
		}
		at, err := w.stopAt(placeOf(h.target))
		if err != nil {
			return false, err
		}
		if at.sheet, found = h, true; w.Key == nil {
			w.Key = h.key
		}
		for n := range each(rows) {
			if w.reach(at, n); w.Truncated {
				break
			}
		}
	}
	if !searched {
		return false, lacks
	}
	return found, nil
}

// keyed opens a table whose rows are named by the given key, or else by one that was recorded.
func (s *session) keyed(t *snapshot.Target, key []string) (h *sheet, err error) {
	if t, err = s.widest(t); err != nil {
		return nil, err
	}
	if h, err = s.sheet(t, table.Options{}); err != nil {
		if fault, ok := errors.AsType[*table.Error](err); ok && strings.Contains(fault.Next, "--") {
			fault.Next += "; such flags go to lineal rows, which records them"
		}
		return nil, err
	}
	if len(h.Columns()) == 0 && h.erasedBy != nil {
		return nil, fmt.Errorf("every row of %s %w", t, snapshot.ErrErased)
	}
	listings, err := s.listings(placeOf(t))
	if len(h.key) == 0 && len(listings) > 0 {
		h.key = listings[0].Key
	}
	if h.recorded = h.key; err == nil && len(key) > 0 {
		h.key, err = h.names(key)
	} else if err == nil && len(h.key) == 0 {
		err = fmt.Errorf("%s %w", t, table.ErrNoKey)
	}
	return h, err
}
