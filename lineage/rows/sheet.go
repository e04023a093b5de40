package rows

import (
	"bytes"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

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
	// key names its rows, and is empty if nothing says how.
	key []string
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
func appendKey(to []byte, separator byte, from, count int, value func(column int) table.Value) []byte {
	for i := range count {
		if i > 0 {
			to = append(to, separator)
		}
		to = append(to, value(from+i).Text...)
	}
	return to
}

// find returns the rows that have a key, or its pseudonym.
func (s *session) find(h *sheet, key string) (*roaring64.Bitmap, error) {
	columns, err := h.Select(h.key...)
	if err != nil {
		return nil, err
	}
	hidden, notHex := strconv.ParseUint(strings.TrimPrefix(key, "~"), 16, 64)
	isHidden := s.Secret != "" && notHex == nil && key == pseudonym(hidden)
	matcher := func() func([]byte) bool {
		if hash := hasher(s.Secret); isHidden {
			return func(text []byte) bool { return hash(text) == hidden }
		}
		return func(text []byte) bool { return bytes.Equal(text, []byte(key)) }
	}
	listings, err := s.listings(placeOf(h.target))
	if err != nil {
		return nil, err
	}
	for _, l := range listings {
		switch {
		case l.Finder.ID.IsZero() || !slices.Equal(l.Key, h.key) || !reflect.DeepEqual(l.Format, h.format):
		case l.Secret == "" && !isHidden:
			return s.findBy(h, l, hasher("")([]byte(key)), columns, matcher())
		case l.Secret == s.secretMark():
			if !isHidden {
				hidden = hasher(s.Secret)([]byte(key))
			}
			return s.findBy(h, l, hidden, columns, matcher())
		}
	}
	var mu sync.Mutex
	found := roaring64.New()
	return found, h.Scan(s.ctx, columns, func(b *table.Batch) error {
		var text []byte
		matches := matcher()
		for row := range b.Len {
			if text = appendKey(text[:0], ',', 0, len(columns), func(i int) table.Value { return b.Value(row, i) }); matches(text) {
				mu.Lock()
				found.Add(h.erased.original(b.First + int64(row)))
				mu.Unlock()
			}
		}
		return nil
	})
}

// findBy reads only the blocks that a finder gives.
func (s *session) findBy(h *sheet, l listing, hash uint64, columns []int, matches func([]byte) bool) (*roaring64.Bitmap, error) {
	finder, err := s.open(l.Finder, h.target)
	if err != nil {
		return nil, err
	}
	var findErr error
	numbers := func(yield func(int64) bool) {
		findErr = finder.Of(hash>>(64-finderBits(l.Rows)), func(block uint64) bool {
			for n := block*blockRows + 1; n <= min((block+1)*blockRows, uint64(l.Rows)); n++ {
				if now, ok := h.erased.present(n); ok && !yield(now) {
					return false
				}
			}
			return true
		})
	}
	var text []byte
	found := roaring64.New()
	for row, err := range h.Fetch(s.ctx, columns, numbers) {
		if err != nil {
			return nil, fmt.Errorf("look for the row: %w", err)
		}
		if text = appendKey(text[:0], ',', 0, len(columns), row.Value); matches(text) {
			found.Add(h.erased.original(row.Number()))
		}
	}
	return found, findErr
}
