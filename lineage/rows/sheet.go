package rows

import (
	"math/bits"
	"slices"

	"lineal/snapshot"
	"lineal/snapshot/table"
)

const (
	// blockRows is how closely a finder places a row.
	blockRows = 1024
	// A table of up to scannedRows is searched with no finder.
	scannedRows = 16 * blockRows
)

// finderBits is how much of a hash a finder has: enough that few lead to a wrong block.
func finderBits(rows int64) int { return min(40, bits.Len64(uint64(rows))+3) }

// A sheet is a table that is open. Its rows keep the numbers that they had before any erasure.
type sheet struct {
	*table.Table
	target *snapshot.Target
	format table.Options
	erased erasedRows
	// erasedBy has the same rows by the erasure that took them.
	erasedBy map[snapshot.ID][]int64
	// key names its rows, and is empty if nothing says how.
	key []string
	// recorded is the key that it would have if none had been asked for.
	recorded []string
}

func (s *session) sheet(t *snapshot.Target, opts table.Options) (*sheet, error) {
	opened, format, err := s.openTable(t, opts)
	if err != nil {
		return nil, err
	}
	h := &sheet{Table: opened, target: t, format: format, key: table.Stored(s.Repo, t).Key(s.ctx)}
	if _, lacks := h.Select(h.key...); lacks != nil {
		h.key = nil
	}
	records, err := s.about(t.Version.ID)
	if err != nil {
		return nil, err
	}
	for _, r := range records {
		if _, lacks := h.Select(r.Table.Key...); r.Table.place == placeOf(t) && lacks == nil {
			h.key = r.Table.Key
		}
	}
	h.erased, err = s.erasedIn(h)
	return h, err
}

// listings returns what records say of a table, newest first.
func (s *session) listings(p place) (found []listing, err error) {
	records, err := s.about(p.Version)
	for _, r := range slices.Backward(records) {
		found = append(found, r.Table)
		for _, in := range r.Sources {
			found = append(found, in.listing)
		}
	}
	return slices.DeleteFunc(found, func(l listing) bool { return l.place != p }), err
}

// names returns columns as the table spells them.
func (h *sheet) names(typed []string) (names []string, err error) {
	columns, err := h.Select(typed...)
	for _, i := range columns {
		names = append(names, h.Columns()[i])
	}
	return names, err
}

// appendKey appends the values of some columns, with a separator between.
func appendKey(to []byte, separator byte, from, count int, value cells) []byte {
	for i := range count {
		if i > 0 {
			to = append(to, separator)
		}
		to = append(to, value(from+i).Text...)
	}
	return to
}
