package journal

import (
	"context"
	"iter"
	"testing"
	"testing/synctest"
	"time"

	"lineal/objstore"
	"lineal/objstore/storetest"
)

// Each request takes a second of a false clock, which so counts the round trips.
func TestReadTakesFewRoundTrips(t *testing.T) {
	for _, c := range []struct{ from, length, trips int }{
		{0, 0, 1}, {5, 5, 1}, {32, 32, 1}, {0, 1, 2}, {0, 16, 2}, {5, 6, 3}, {0, 31, 11}, {0, 64, 6},
	} {
		synctest.Test(t, func(t *testing.T) {
			store, positions := objstore.NewMemory(), []Position{{}}
			for i := range c.length {
				e := &Entry{}
				check(t, New(store).Append(t.Context(), positions[i], e))
				positions = append(positions, e.Position())
			}
			far := New(storetest.Intercept(store, func(_ context.Context, _ storetest.Op, do func() error) error {
				time.Sleep(time.Second)
				return do()
			}))
			began, at := time.Now(), positions[c.from]
			for e, err := range far.Read(t.Context(), at) {
				check(t, err)
				at = e.Position()
			}
			if trips := int(time.Since(began).Seconds()); trips > c.trips || at != positions[c.length] {
				t.Errorf("%+v: reached entry %d in %d round trips", c, at.Number, trips)
			}
		})
	}
}

// A lagging store lists only its first objects.
type lagging struct {
	objstore.Store
	last string
}

func (s lagging) List(ctx context.Context, prefix, after string) iter.Seq2[objstore.Info, error] {
	return func(yield func(objstore.Info, error) bool) {
		for info, err := range s.Store.List(ctx, prefix, after) {
			if info.Key > s.last || !yield(info, err) {
				return
			}
		}
	}
}

func TestReadGoesPastALaggingListing(t *testing.T) {
	const length = 5
	store := objstore.NewMemory()
	for end := (Position{}); end.Number < length; {
		e := &Entry{}
		check(t, New(store).Append(t.Context(), end, e))
		end = e.Position()
	}
	for listed := range uint64(length + 1) {
		count := 0
		for _, err := range New(lagging{store, entryKey(listed)}).Read(t.Context(), Position{}) {
			check(t, err)
			count++
		}
		if count != length {
			t.Errorf("with %d entries listed, read %d of %d", listed, count, length)
		}
	}
}
