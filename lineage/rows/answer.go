package rows

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/zeebo/blake3"

	"lineal/lineage"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// An Answer is the part of the graph that a walk from some rows reached. A row whose key
// cannot be read has "#" and its number in place of one.
type Answer struct {
	*lineage.Result
	// Notes say where the walk widened to whole versions, or ended, and why.
	Notes []string `json:"notes"`
	// Caveats are the notes that tell of rows which the walk may have missed, or that are erased.
	Caveats []Caveat `json:"-"`
	// Unsearched says why each start that is followed whole could not be searched for the row.
	Unsearched []error `json:"-"`
	// Key names the columns in which the row was first found.
	Key []string `json:"-"`

	session *session
	rows    map[snapshot.ID]rowAt
}

// A Caveat is a note about the rows of one version.
type Caveat struct {
	Version snapshot.ID
	Text    string
}

func (a *Answer) caveat(v *snapshot.Version, format string, args ...any) {
	a.note(format, args...)
	a.Caveats = append(a.Caveats, Caveat{v.ID, fmt.Sprintf(format, args...)})
}

type rowAt struct {
	*stop
	number uint64
}

const maxNotes = 100

func (a *Answer) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); len(a.Notes) < maxNotes && !slices.Contains(a.Notes, text) {
		a.Notes = append(a.Notes, text)
	} else if len(a.Notes) == maxNotes {
		a.Notes = append(a.Notes, "further notes are left out")
	}
}

// admit counts a node, and reports whether to list it.
func (w *walk) admit(kind string, depth int) bool {
	switch {
	case depth == 0:
		w.Truncated = w.Truncated || w.q.Limit > 0 && len(w.Nodes) >= max(w.q.Limit, 1000)
		return !w.Truncated && !w.q.Count
	case len(w.q.Kinds) > 0 && !slices.Contains(w.q.Kinds, kind):
		return false
	case w.q.Limit > 0 && w.found == w.q.Limit:
		w.Truncated = true
		return false
	}
	w.found++
	w.counts[kind]++
	return !w.q.Count
}

// reach takes in a row, and returns its node if it is listed.
func (w *walk) reach(s *stop, n uint64) *lineage.Node {
	if !s.seen.CheckedAdd(n) {
		return s.listed[n]
	}
	if s.next.Add(n); !w.admit(lineage.KindRow, w.depth) {
		return nil
	}
	v := s.target.Version
	node := &lineage.Node{
		ID: blake3.Sum256(fmt.Appendf(nil, "lineal 1 row\x00%s\x00%s\x00%d", v.ID, s.Path, n)), Kind: lineage.KindRow,
		Name: nameOf(s.target), Version: v.ID.String(), Row: fmt.Sprint("#", n), Time: v.Time, Depth: w.depth, Expired: v.Expired,
	}
	s.listed[n], w.rows[node.ID], w.Nodes = node, rowAt{s, n}, append(w.Nodes, node)
	return node
}

// connect adds the edge by which the walk went from near to far.
func (w *walk) connect(near, far *lineage.Node, e lineage.Edge) {
	if e.From, e.To = far.ID, near.ID; w.downstream() {
		e.From, e.To = e.To, e.From
	}
	if ends := [2]snapshot.ID{e.From, e.To}; !w.edges[ends] {
		w.edges[ends], w.Edges = true, append(w.Edges, e)
	}
}

func (w *walk) finish() error {
	if w.q.Count {
		w.Counts = w.counts
		return nil
	}
	for _, s := range w.stops {
		if err := w.label(s); w.session.ctx.Err() != nil {
			return w.session.ctx.Err()
		} else if err != nil {
			w.note("rows of %s are given by number, since their keys cannot be read: %v", s.target, err)
		}
	}
	slices.SortStableFunc(w.Nodes, func(a, b *lineage.Node) int { return a.Depth - b.Depth })
	rank := make(map[snapshot.ID]int, len(w.Nodes))
	for i, n := range w.Nodes {
		if rank[n.ID] = i; w.downstream() && n.Depth > 0 {
			w.Owners = append(w.Owners, n.Owners...)
		}
	}
	slices.Sort(w.Owners)
	w.Owners = slices.Compact(w.Owners)
	slices.SortFunc(w.Edges, func(a, b lineage.Edge) int { return cmp.Or(rank[a.From]-rank[b.From], rank[a.To]-rank[b.To]) })
	return nil
}

// label gives the listed rows of a table their keys.
func (w *walk) label(s *stop) (err error) {
	if len(s.listed) == 0 {
		return nil
	}
	if s.sheet == nil {
		if s.sheet, err = w.session.keyed(s.target, nil); err != nil {
			s.sheet = nil
			return err
		}
	}
	var present []int64
	for _, n := range slices.Sorted(maps.Keys(s.listed)) {
		if now, ok := s.sheet.erased.present(n); ok {
			present = append(present, now)
		} else {
			s.listed[n].Status = "erased"
		}
	}
	// Rows that share the key that was asked for go by their own.
	key := s.sheet.key
	if len(s.listed) > 1 && len(s.sheet.recorded) > 0 {
		key = s.sheet.recorded
	}
	columns, err := s.sheet.Select(key...)
	if err != nil {
		return err
	}
	return s.sheet.Pick(w.session.ctx, columns, present, func(row table.Row) {
		s.listed[s.sheet.erased.original(row.Number())].Row = w.session.shownKey(len(columns), row.Value)
	})
}

// File returns the path, in its version, of the file that has a row of the answer. It is empty
// for a version that is one file, another node, or a row that was erased or expired.
func (a *Answer) File(n *lineage.Node) (string, error) {
	at, now, ok := a.present(n)
	if !ok {
		return "", nil
	}
	parts, err := at.sheet.Parts(a.session.ctx)
	for _, p := range slices.Backward(parts) {
		if p.First <= now {
			return path.Join(at.Path, p.Path), nil
		}
	}
	return "", err
}

// present returns where a row of the answer is now, if it can be read.
func (a *Answer) present(n *lineage.Node) (at rowAt, now int64, ok bool) {
	if at, ok = a.rows[n.ID]; !ok || at.sheet == nil {
		return at, 0, false
	}
	now, ok = at.sheet.erased.present(at.number)
	return at, now, ok
}

// Values returns the cells of a row in the answer by column, with nil for null. It returns
// none for another node, or a row that was erased or expired. With a secret, it leaves out
// the key.
func (a *Answer) Values(n *lineage.Node) (map[string]*string, error) {
	at, now, ok := a.present(n)
	if !ok {
		return nil, nil
	}
	values := map[string]*string{}
	columns, _ := at.sheet.Select()
	for row, err := range at.sheet.Fetch(a.session.ctx, columns, slices.Values([]int64{now})) {
		if err != nil {
			return nil, err
		}
		for i, name := range at.sheet.Columns() {
			if a.session.Secret != "" && (slices.Contains(at.sheet.key, name) || slices.Contains(at.sheet.recorded, name)) {
				continue
			}
			if values[name] = nil; row.Value(i).Type != table.Null {
				values[name] = new(string(row.Value(i).Text))
			}
		}
	}
	return values, nil
}
