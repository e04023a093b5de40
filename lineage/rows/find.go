package rows

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"lineal/snapshot"
	"lineal/snapshot/table"
)

// A search is for the rows of one table that have a key, or its pseudonym.
type search struct {
	*session
	*sheet
	columns []int
	// values is nil for a pseudonym, which is hidden.
	values []string
	hidden uint64

	mu    sync.Mutex
	found *roaring64.Bitmap
	near  [][]string
}

// hiddenIn returns the hash that a pseudonym stands for.
func hiddenIn(row []string) (hash uint64, ok bool) {
	text := strings.Join(row, ",")
	hash, err := strconv.ParseUint(strings.TrimPrefix(text, "~"), 16, 64)
	return hash, err == nil && text == pseudonym(hash)
}

// isPseudonym reports whether a row is named as answers name it under a secret.
func isPseudonym(row []string) bool {
	_, is := hiddenIn(row)
	return is
}

// appendHashed appends a key as it is hashed. A pseudonym must tell near keys apart. With no
// secret they share a hash, so that a finder leads to them too.
func appendHashed(to []byte, secret string, count int, value cells) []byte {
	for i := range count {
		if i > 0 {
			to = append(to, ',')
		}
		if secret == "" {
			to = snapshot.AppendLooseKey(to, value(i).Text)
		} else {
			to = append(to, snapshot.PlainKey(value(i).Text)...)
		}
	}
	return to
}

func textCells(values []string) cells {
	return func(i int) table.Value { return table.Value{Text: []byte(values[i])} }
}

func (s *session) find(h *sheet, row []string) (_ *search, err error) {
	q := &search{session: s, sheet: h, found: roaring64.New()}
	if q.columns, err = h.Select(h.key...); err != nil {
		return nil, err
	}
	var isHidden bool
	if q.hidden, isHidden = hiddenIn(row); !isHidden || s.Secret == "" {
		if len(q.columns) == 1 {
			row = []string{strings.Join(row, ",")}
		}
		if q.values = table.KeyValues(len(q.columns), row); len(q.values) != len(q.columns) {
			return q, nil
		}
	}
	listings, err := s.listings(placeOf(h.target))
	if err != nil {
		return nil, err
	}
	for _, l := range listings {
		switch {
		case l.Finder.ID.IsZero() || !slices.Equal(l.Key, h.key) || !reflect.DeepEqual(l.Format, h.format):
		case l.Secret == "" && q.values != nil:
			return q, q.useFinder(l, "")
		case l.Secret == s.secretMark():
			if err := q.useFinder(l, s.Secret); err != nil || q.values == nil || !q.found.IsEmpty() {
				return q, err
			}
			return q, q.scan() // for near keys
		}
	}
	return q, q.scan()
}

// visitor returns a function that takes in a row if it matches. It is for one goroutine.
func (q *search) visitor() func(number int64, value cells) {
	var hashed []byte
	matcher, hash := snapshot.MatchKey(q.values), hasher(q.Secret)
	return func(number int64, value cells) {
		text, likeness := func(i int) []byte { return value(i).Text }, snapshot.OtherKey
		if q.values != nil {
			likeness = matcher.Compare(text)
		} else if hashed = appendHashed(hashed[:0], q.Secret, len(q.columns), value); hash(hashed) == q.hidden {
			likeness = snapshot.SameKey
		}
		if likeness == snapshot.OtherKey {
			return
		}
		q.mu.Lock()
		defer q.mu.Unlock()
		if likeness == snapshot.SameKey {
			q.found.Add(q.erased.original(number))
		} else {
			q.near = snapshot.AddNearKey(q.near, len(q.columns), text)
		}
	}
}

func (q *search) scan() error {
	return q.Scan(q.ctx, q.columns, func(b *table.Batch) error {
		visit, row := q.visitor(), 0
		value := func(i int) table.Value { return b.Value(row, i) }
		for ; row < b.Len; row++ {
			visit(b.First+int64(row), value)
		}
		return nil
	})
}

// useFinder reads only the blocks that a finder gives, whose hashes a secret may have keyed.
func (q *search) useFinder(l listing, secret string) error {
	finder, err := q.open(l.Finder, q.target)
	if err != nil {
		return err
	}
	hash := q.hidden
	if q.values != nil {
		hash = hasher(secret)(appendHashed(nil, secret, len(q.values), textCells(q.values)))
	}
	var findErr error
	numbers := func(yield func(int64) bool) {
		findErr = finder.Of(hash>>(64-finderBits(l.Rows)), func(block uint64) bool {
			for n := block*blockRows + 1; n <= min((block+1)*blockRows, uint64(l.Rows)); n++ {
				if now, ok := q.erased.present(n); ok && !yield(now) {
					return false
				}
			}
			return true
		})
	}
	visit := q.visitor()
	for row, err := range q.Fetch(q.ctx, q.columns, numbers) {
		if err != nil {
			return fmt.Errorf("look for the row: %w", err)
		}
		visit(row.Number(), row.Value)
	}
	return findErr
}

// ErrMaybeErased reports a table that has no row with a key, and lost one whose key cannot be told,
// as when it was erased by another column. It is a [snapshot.ErrErased].
var ErrMaybeErased = fmt.Errorf("a row that may have had it %w", snapshot.ErrErased)

// addErased adds the rows that erasures of the key took, and returns those erasures. It fails
// with [ErrMaybeErased] if there is no row, and one that cannot be told may have been it.
func (q *search) addErased() (by []snapshot.ID, err error) {
	if len(q.erased) == 0 {
		return nil, nil
	}
	sure, maybe, err := q.Repo.ErasuresOfRow(q.ctx, q.target.Node, q.key, q.values)
	for _, id := range sure {
		for _, n := range q.erasedBy[id] {
			q.found.Add(uint64(n))
		}
	}
	if doubtful := slices.Concat(maybe, sure); err == nil && q.found.IsEmpty() && len(doubtful) > 0 {
		err = fmt.Errorf("%s has no row with this key now, and %w, by erasure %s", q.target, ErrMaybeErased, doubtful[0].Short())
	}
	return sure, err
}
