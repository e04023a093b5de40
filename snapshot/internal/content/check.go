package content

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/pack"
)

// A Check is what reading every table and pack of a store showed.
type Check struct {
	Blobs, Bytes int64
	Faults       []*DamagedError
	BadPacks     map[pack.Name]bool
	BadTables    []string

	store *Store
	// unindexed are the present packs that no sound table lists.
	unindexed []pack.Info
}

// Check reads every byte of the live tables and of the packs that the journal
// says are present. The store's cache should be empty, or it is checked instead.
func (s *Store) Check(ctx context.Context, present map[pack.Name]int64, progress func(int64)) (*Check, error) {
	c := &Check{BadPacks: map[pack.Name]bool{}, store: s}
	seed := maphash.MakeSeed()
	// listed sums a hash of each pack's entries, to be compared with its footer.
	listed := map[pack.Name]uint64{}
	for _, t := range s.tables() {
		sums, err := t.check(ctx, seed, present)
		if err := c.note(err); err != nil {
			return nil, err
		}
		if err != nil {
			c.BadTables = append(c.BadTables, t.Key)
		}
		maps.Copy(listed, sums)
	}
	var mu sync.Mutex
	buffers := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for name, size := range present {
		want, indexed := listed[name]
		if !indexed {
			c.unindexed = append(c.unindexed, pack.Info{Name: name, Size: size})
		}
		group.Go(func() error {
			buf := buffers.Get().(*bytes.Buffer)
			defer buffers.Put(buf)
			entries, err := s.checkPack(groupCtx, pack.Info{Name: name, Size: size}, buf)
			var sum uint64
			for _, e := range entries {
				sum += maphash.Comparable(seed, e)
			}
			if err == nil && indexed && sum != want {
				err = s.damaged(name.Key(), errors.New("its footer and the index disagree"))
			}
			progress(size)
			mu.Lock()
			defer mu.Unlock()
			if c.Blobs, c.Bytes = c.Blobs+int64(len(entries)), c.Bytes+size; err != nil {
				c.BadPacks[name] = true
			}
			return c.note(err)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if len(c.unindexed) > 0 && len(c.BadTables) == 0 {
		_ = c.note(s.damaged(c.unindexed[0].Name.Key(), errors.New("no index table lists it")))
	}
	slices.SortFunc(c.Faults, func(a, b *DamagedError) int { return bytes.Compare([]byte(a.Key), []byte(b.Key)) })
	return c, nil
}

// note keeps an error that tells of damage, and returns any other.
func (c *Check) note(err error) error {
	var damaged *DamagedError
	if !errors.As(err, &damaged) {
		return err
	}
	c.Faults = append(c.Faults, damaged)
	return nil
}

func (t *table) check(ctx context.Context, seed maphash.Seed, present map[pack.Name]int64) (map[pack.Name]uint64, error) {
	packs, err := t.packs(ctx)
	if err != nil {
		return nil, err
	}
	sums := map[pack.Name]uint64{}
	for _, p := range packs {
		if sums[p.Name] = 0; present[p.Name] != p.Size {
			return nil, t.store.damaged(t.Key, fmt.Errorf("it lists %s, which the journal does not", p.Name.Key()))
		}
	}
	var last blob.Key
	for e, err := range t.entries(ctx) {
		if err != nil {
			return nil, err
		}
		if e.Key.Compare(last) < 0 {
			return nil, t.store.damaged(t.Key, errors.New("its entries are out of order"))
		}
		sums[e.Pack] += maphash.Comparable(seed, e)
		last = e.Key
	}
	return sums, nil
}

// checkPack returns what the footer lists, even if a blob is damaged.
func (s *Store) checkPack(ctx context.Context, p pack.Info, buf *bytes.Buffer) ([]pack.Entry, error) {
	buf.Reset()
	buf.Grow(int(max(0, min(p.Size, dataPackSize+512<<10))) + bytes.MinRead) // the size may be a lie
	data, err := s.readPack(ctx, p.Name, buf)
	if err != nil {
		return nil, err
	}
	if int64(len(data)) != p.Size {
		return nil, s.damaged(p.Name.Key(), fmt.Errorf("it has %d bytes and should have %d", len(data), p.Size))
	}
	entries, err := pack.Contents(p.Name, data)
	if err != nil {
		return nil, s.damaged(p.Name.Key(), err)
	}
	var scratch []byte
	for _, e := range entries {
		if e.Stored != e.Size {
			scratch = grown(scratch, int(e.Size)+pack.Slack)
		}
		if _, err := pack.Expand(e, data[e.Offset:][:e.Stored], scratch); err != nil {
			return entries, s.damaged(p.Name.Key(), fmt.Errorf("%v: %w", e.Key, err))
		}
	}
	return entries, nil
}

// Sound fails unless the blob has a copy that can be read.
func (c *Check) Sound(ctx context.Context, key blob.Key) error {
	_, ok, err := c.store.locate(ctx, key, c.BadPacks)
	if !ok && err == nil {
		_, _, err = NewReader(c.store).blob(ctx, key)
	}
	return err
}

// Reindex returns the swap that replaces the bad tables with ones made from the
// footers of their packs.
func (c *Check) Reindex(ctx context.Context) (Swap, error) {
	swap := Swap{Retires: c.BadTables}
	var buf bytes.Buffer
	var entries []pack.Entry
	from := 0
	for i, p := range c.unindexed {
		listed, err := c.store.checkPack(ctx, p, &buf)
		if err != nil && !IsLoss(err) {
			return Swap{}, err
		}
		if entries = append(entries, listed...); len(entries) < saveBlobs && i < len(c.unindexed)-1 {
			continue
		}
		table, err := c.store.putTable(ctx, c.unindexed[from:i+1], pack.Sorted(entries))
		if err != nil {
			return Swap{}, err
		}
		swap.Adds, entries, from = append(swap.Adds, table), entries[:0], i+1
	}
	return swap, nil
}
