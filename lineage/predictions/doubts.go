package predictions

import (
	"fmt"
	"slices"
	"time"

	"lineal/lineage/rows"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// clockSlack is how far the clock of a server may be behind that of whoever made its model.
const clockSlack = time.Minute

// A checked version is one that a log names.
type checked struct {
	*snapshot.Version
	// served is the dataset of its predictions.
	served string
	// erasedID, if set, reports whether a prediction with some id was erased from there.
	erasedID func(key []string) bool
	// erasedRows each report whether its row with a key, of so many columns, was erased.
	erasedRows []func(key []string) bool
	columns    int
}

// check reads what a version's erasures and time say of the predictions that name it.
func (r *reading) check(id snapshot.ID) (_ *checked, err error) {
	if c := r.checked[id]; c != nil {
		return c, nil
	} else if len(r.checked) == maxRefs {
		clear(r.checked)
	}
	c := &checked{}
	if c.Version, err = r.Repo.Version(r.ctx, id); err != nil {
		return nil, err
	}
	c.served = datasetOf(c.Version)
	if c.erasedID, err = r.Repo.ErasedKeys(r.ctx, c.served, []string{"id"}); err != nil {
		return nil, err
	}
	r.checked[id] = c
	return c, r.findErasedRows(c)
}

// findErasedRows takes in the erasures from other datasets that had the same bytes.
func (r *reading) findErasedRows(c *checked) error {
	sure, maybe, err := r.Repo.ErasuresOfRow(r.ctx, c.Root, nil, nil)
	if err != nil || len(sure)+len(maybe) == 0 && len(c.Key) == 0 {
		return err
	}
	key, datasets := c.Key, map[string]bool{c.Dataset: true}
	if len(key) == 0 {
		if key, err = (rows.Lineage{Repo: r.Repo, Graph: r.Graph}).KeyOf(r.ctx, c.Dataset); err != nil {
			return err
		}
	}
	for _, id := range append(sure, maybe...) {
		erasure, err := r.Repo.Record(r.ctx, id)
		if err != nil {
			return err
		}
		_, dataset := erasure.Erases()
		datasets[dataset] = true
	}
	c.columns = len(key)
	for dataset := range datasets {
		if erased, err := r.Repo.ErasedKeys(r.ctx, dataset, key); err != nil {
			return err
		} else if erased != nil {
			c.erasedRows = append(c.erasedRows, erased)
		}
	}
	return nil
}

// admit reports whether a prediction may be stored, which one that was erased may not, and
// notes on it what should be doubted.
func (r *reading) admit(s *Served) (bool, error) {
	model, err := r.check(s.Model.Version)
	if err != nil || model.erasedID != nil && model.erasedID([]string{s.ID}) {
		return false, err
	}
	s.dataset, s.early = model.served, !s.time.IsZero() && s.time.Add(clockSlack).Before(model.Time)
	for _, p := range s.Parents {
		if p.Version.IsZero() {
			continue
		}
		in, err := r.check(p.Version)
		if err != nil {
			return false, err
		}
		for _, erased := range in.erasedRows {
			if erased(table.KeyValues(in.columns, []string{p.Key})) {
				s.erasedFrom = in.Dataset
			}
		}
	}
	return true, nil
}

// accept counts a prediction that was stored.
func (r *reading) accept(s *Served) {
	t := s.tally
	t.Accepted++
	if s.Model.Assumed {
		t.Assumed++
	}
	if s.early {
		t.Early++
	}
	if slices.ContainsFunc(s.Parents, func(p Parent) bool { return p.Version.IsZero() }) {
		t.UnknownParent++
	}
	if s.erasedFrom == "" {
		return
	}
	if t.ErasedParent++; r.warn != nil {
		r.warn(s.line, fmt.Sprintf("its parent was erased from %s, and it may hold that row's values; if so, erase the row %.200q from %s", s.erasedFrom, s.ID, s.dataset))
	}
}
