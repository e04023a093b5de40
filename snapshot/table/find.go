package table

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"lineal/snapshot"
)

// mostFound bounds the rows that Find returns.
const mostFound = 1 << 20

func (t *Table) tooAlike(limit int) *Error {
	return &Error{File: t.source.String(), Reason: fmt.Sprintf("over %d rows have that key", limit), Next: "name columns that tell rows apart, with --key"}
}

// KeyValues returns a value for each of a key's columns, which may be given as one with commas between.
func KeyValues(columns int, values []string) []string {
	if len(values) == 1 && columns > 1 {
		return strings.Split(values[0], ",")
	}
	return values
}

// Find returns the numbers of the rows that have the given values in the columns of a key,
// rising, and some keys that are near it. [snapshot.KeyMatcher] tells which are which.
func (t *Table) Find(ctx context.Context, key []int, values []string) (numbers []int64, near [][]string, err error) {
	if values = KeyValues(len(key), values); len(values) != len(key) {
		return nil, nil, fmt.Errorf("the key of %s has %d columns, so a row needs as many values, not %d", t.source, len(key), len(values))
	}
	var mu sync.Mutex
	err = t.Scan(ctx, key, func(b *Batch) error {
		m, row := snapshot.MatchKey(values), 0
		value := func(i int) []byte { _, text := b.cell(row, i); return text }
		for ; row < b.Len; row++ {
			likeness := m.Compare(value)
			if likeness == snapshot.OtherKey {
				continue
			}
			if mu.Lock(); likeness == snapshot.NearKey {
				near = snapshot.AddNearKey(near, len(key), value)
			} else if len(numbers) <= mostFound {
				numbers = append(numbers, b.First+int64(row))
			}
			mu.Unlock()
		}
		return nil
	})
	if len(numbers) > mostFound {
		return nil, nil, t.tooAlike(mostFound)
	}
	slices.Sort(numbers)
	return numbers, near, err
}
