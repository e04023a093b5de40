package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"lineal/objstore"
	"lineal/objstore/storetest"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// grow appends n entries, each with its number as its record, and returns the end.
func grow(t testing.TB, l *Log, at Position, n int) Position {
	t.Helper()
	for range n {
		e := &Entry{Op: "test", Records: [][]byte{fmt.Append(nil, at.Number+1)}}
		check(t, l.Append(t.Context(), at, e))
		at = e.Position()
	}
	return at
}

func collect(seq iter.Seq2[*Entry, error]) (entries []*Entry, err error) {
	for e, err := range seq {
		if err != nil {
			return entries, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func appendAtEnd(ctx context.Context, l *Log, at Position, record string) (Position, error) {
	for {
		for e, err := range l.Read(ctx, at) {
			if err != nil {
				return at, err
			}
			at = e.Position()
		}
		if err := l.Append(ctx, at, &Entry{Records: [][]byte{[]byte(record)}}); !errors.Is(err, ErrTaken) {
			return at, err
		}
	}
}

func TestRacingAppendersEachLandOnce(t *testing.T) {
	const writers, each = 8, 10
	for _, store := range []objstore.Store{objstore.NewMemory(), objstore.NewFolder(t.TempDir())} {
		var group sync.WaitGroup
		for w := range writers {
			group.Go(func() {
				var at Position
				var err error
				for i := 0; i < each && err == nil; i++ {
					at, err = appendAtEnd(t.Context(), New(store), at, fmt.Sprint(w, i))
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		entries, err := collect(New(store).ReadEach(t.Context()))
		check(t, err)
		distinct := map[string]bool{}
		for _, e := range entries {
			distinct[string(e.Records[0])] = true
		}
		if len(entries) != writers*each || len(distinct) != len(entries) {
			t.Errorf("%v: %d entries, %d distinct; want %d", store, len(entries), len(distinct), writers*each)
		}
	}
}

func TestAppendLearnsWhatBecameOfItsWrite(t *testing.T) {
	cut := errors.New("connection cut")
	for name, c := range map[string]struct {
		firstPut func(do func() error, direct *Log) error
		want     error
		entries  int
	}{
		"lost request":            {func(func() error, *Log) error { return cut }, cut, 0},
		"lost reply":              {func(do func() error, _ *Log) error { return errors.Join(do(), cut) }, nil, 1},
		"retry meets its own":     {func(do func() error, _ *Log) error { return errors.Join(do(), do()) }, nil, 1},
		"lost reply of a refusal": {func(_ func() error, l *Log) error { grow(t, l, Position{}, 1); return cut }, ErrTaken, 1},
	} {
		store, first := objstore.NewMemory(), true
		l := New(storetest.Intercept(store, func(_ context.Context, op storetest.Op, do func() error) error {
			if op.Verb != "put" || !first {
				return do()
			}
			first = false
			return c.firstPut(do, New(store))
		}))
		err := l.Append(t.Context(), Position{}, &Entry{})
		entries, readErr := collect(l.Read(t.Context(), Position{}))
		if !errors.Is(err, c.want) || readErr != nil || len(entries) != c.entries {
			t.Errorf("%s: got %v, then %d entries and %v", name, err, len(entries), readErr)
		}
	}
}

func TestReadNamesTheDamagedEntry(t *testing.T) {
	ctx := t.Context()
	other := New(objstore.NewMemory())
	grow(t, other, Position{}, 4)
	foreign, err := other.Entry(ctx, 4)
	check(t, err)
	for name, alter := range map[string]func(raw []byte) []byte{
		"hole":        func([]byte) []byte { return nil },
		"cut short":   func(raw []byte) []byte { return raw[:len(raw)-2] },
		"altered":     func(raw []byte) []byte { return bytes.Replace(raw, []byte("test"), []byte("best"), 1) },
		"another log": func([]byte) []byte { return foreign.Bytes() },
	} {
		store := objstore.NewMemory()
		l := New(store)
		seen := grow(t, l, Position{}, 2)
		grow(t, l, seen, 4)
		e, err := l.Entry(ctx, 4)
		check(t, errors.Join(err, store.Delete(ctx, entryKey(4))))
		if raw := alter(e.Bytes()); raw != nil {
			check(t, store.Put(ctx, entryKey(4), bytes.NewReader(raw), objstore.Always))
		}
		for _, from := range []Position{{}, seen} {
			_, err := collect(l.Read(ctx, from))
			if damaged, ok := errors.AsType[*DamagedError](err); !ok || damaged.Number != 4 {
				t.Errorf("%s, from entry %d: got %v", name, from.Number, err)
			}
		}
		check(t, l.Replace(ctx, e))
		if entries, err := collect(l.Read(ctx, Position{})); err != nil || len(entries) != 6 {
			t.Errorf("%s, once mended: %d entries, %v", name, len(entries), err)
		}
	}
}

func TestReadRefusesARewoundLog(t *testing.T) {
	for _, regrown := range []int{0, 4, 40} {
		store := objstore.NewMemory()
		l := New(store)
		fork := grow(t, l, Position{}, 28)
		seen := grow(t, l, fork, 4)
		for n := fork.Number; n < seen.Number; n++ {
			check(t, store.Delete(t.Context(), entryKey(n+1)))
		}
		end := grow(t, l, fork, regrown)
		if _, err := collect(l.Read(t.Context(), seen)); !errors.Is(err, ErrRewritten) {
			t.Errorf("regrown by %d: got %v", regrown, err)
		}
		// A checkpoint of the old entries must not bring them back.
		if entries, err := collect(l.Read(t.Context(), Position{})); err != nil || entries[len(entries)-1].Position() != end {
			t.Errorf("regrown by %d: a new reader got %d entries, %v", regrown, len(entries), err)
		}
	}
}

func TestCheckpointsKeepReadsFew(t *testing.T) {
	ctx, store := t.Context(), objstore.NewMemory()
	end := grow(t, New(store), Position{}, 10_000)
	// A read returns the requests that found something. How many look past the end depends on timing.
	var requests atomic.Int64
	read := func() int64 {
		var answered atomic.Int64
		entries, err := collect(New(storetest.Intercept(store, func(_ context.Context, _ storetest.Op, do func() error) error {
			err := do()
			if requests.Add(1); err == nil {
				answered.Add(1)
			}
			return err
		})).Read(ctx, Position{}))
		if err != nil || len(entries) != 10_000 || entries[9999].Position() != end {
			t.Fatalf("read %d entries, %v", len(entries), err)
		}
		return answered.Load()
	}
	few := read()
	if requests.Load() >= 200 {
		t.Errorf("reading took %d requests", requests.Load())
	}
	check(t, store.Put(ctx, checkpointKey(0, 1024), strings.NewReader("damaged"), objstore.Always))
	if read() <= few {
		t.Error("a damaged checkpoint cost nothing")
	}
	check(t, errors.Join(store.Delete(ctx, checkpointKey(0, 1024)), store.Delete(ctx, checkpointKey(32, 32))))
	check(t, New(store).WriteCheckpoints(ctx, end.Number))
	if got := read(); got != few {
		t.Errorf("%d requests after WriteCheckpoints, want %d", got, few)
	}
	check(t, store.Delete(ctx, entryKey(40)))
	if spare, err := New(store).Spare(ctx, 40); err != nil || spare == nil || string(spare.Records[0]) != "40" {
		t.Errorf("spare of entry 40: %v, %v", spare, err)
	}
}

func TestAppendRefusesWhatCouldNotBeRead(t *testing.T) {
	l := New(objstore.NewMemory())
	for name, e := range map[string]*Entry{
		"empty record": {Records: [][]byte{{}}},
		"newline":      {Records: [][]byte{[]byte("a\nb")}},
		"too large":    {Records: [][]byte{make([]byte, maxEntrySize)}},
		"many records": {Records: slices.Repeat([][]byte{{'x'}}, maxRecords)},
		"many objects": {Retires: make([]string, 4*maxRecords)},
	} {
		if l.Append(t.Context(), Position{}, e) == nil {
			t.Errorf("%s: appended", name)
		}
	}
	if entries, err := collect(l.Read(t.Context(), Position{})); err != nil || entries != nil {
		t.Errorf("the log has %d entries, %v", len(entries), err)
	}
}
