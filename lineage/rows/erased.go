package rows

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sort"

	"lineal/snapshot"
	"lineal/snapshot/table"
)

// errRenumbered reports a table whose rows cannot be given their old numbers: it lost a whole
// part or very many rows, or its flags number the rows otherwise than the erasure did.
var errRenumbered = errors.New("lost rows to an erasure in a way that leaves the others with no sure numbers")

// erasedRows are the numbers, rising, of those that erasures took from a table. The table
// is read without them, so later rows have moved up.
type erasedRows []int64

// original returns the number that a row had before.
func (e erasedRows) original(present int64) uint64 {
	if len(e) == 0 {
		return uint64(present)
	}
	return uint64(present) + uint64(sort.Search(len(e), func(i int) bool { return e[i]-int64(i) > present }))
}

// present returns the number that a row has now, if it is still there.
func (e erasedRows) present(original uint64) (int64, bool) {
	before, gone := slices.BinarySearch(e, int64(original))
	return int64(original) - int64(before), !gone
}

// An erasedFile is as a record of an erasure states it.
type erasedFile struct {
	ID       snapshot.ID `json:"id"`
	Redacted file        `json:"redacted"`
	Rows     []int64     `json:"rows"`

	by snapshot.ID
}

// readErasures keeps the earliest of each file's, unless another takes all of it.
func (s *session) readErasures() error {
	if s.erasures != nil {
		return nil
	}
	all := map[snapshot.ID]erasedFile{}
	for r, err := range s.Repo.Records(s.ctx, snapshot.KindErasure) {
		if err != nil {
			return err
		}
		var body struct{ Files []erasedFile }
		if json.Unmarshal(r.Body, &body) != nil {
			continue
		}
		for _, f := range body.Files {
			if later, ok := all[f.ID]; !ok || !later.Redacted.ID.IsZero() {
				f.by = r.ID
				all[f.ID] = f
			}
		}
	}
	s.erasures = all
	return nil
}

func (s *session) erasedIn(h *sheet) (all erasedRows, err error) {
	if err := s.readErasures(); err != nil || len(s.erasures) == 0 {
		return nil, err
	}
	byPart, takers := map[string]erasedRows{}, map[string]map[int64]snapshot.ID{}
	for item, err := range s.Repo.Walk(s.ctx, h.target.Node) {
		if err != nil {
			return nil, err
		}
		steps := 0
		for f, ok := s.erasures[item.ID]; ok; f, ok = s.erasures[f.Redacted.ID] {
			if steps++; f.Redacted.ID.IsZero() || len(f.Rows) == 0 || steps > len(s.erasures) {
				return nil, fmt.Errorf("%s %w", h.target, errRenumbered)
			}
			gone := slices.Clone(byPart[item.Path])
			if takers[item.Path] == nil {
				takers[item.Path] = map[int64]snapshot.ID{}
			}
			for _, n := range f.Rows {
				n = int64(byPart[item.Path].original(n))
				gone, takers[item.Path][n] = append(gone, n), f.by
			}
			slices.Sort(gone)
			byPart[item.Path] = gone
		}
	}
	if len(byPart) == 0 {
		return nil, nil
	}
	h.erasedBy = map[snapshot.ID][]int64{}
	parts, err := h.Parts(s.ctx)
	if err == nil && !h.format.IsZero() {
		err = s.checkNumbering(h, parts)
	}
	for _, p := range parts {
		before := p.First - 1 + int64(len(all))
		for _, n := range byPart[p.Path] {
			by := takers[p.Path][n]
			all, h.erasedBy[by] = append(all, before+n), append(h.erasedBy[by], before+n)
		}
	}
	return all, err
}

// checkNumbering compares a table's parts with those that an erasure saw, which has no flags.
func (s *session) checkNumbering(h *sheet, parts []table.Part) error {
	var detected []table.Part
	plain, err := table.Open(s.ctx, table.Stored(s.Repo, h.target), table.Options{})
	if err == nil {
		detected, err = plain.Parts(s.ctx)
	}
	if isMalformed(err) || err == nil && !slices.Equal(parts, detected) {
		return fmt.Errorf("%s %w", h.target, errRenumbered)
	}
	return err
}
