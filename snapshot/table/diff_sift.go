package table

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
)

// A digest is a sorter's record of one row: 16 bytes of its key's hash, 8 of the hash of
// its values, and its place. Sorted, the rows with one key meet, and equal ones lie together.
type digest []byte

const digestSize = 32

// A place is twice a row's number, plus its side.
type place uint64

// twinned marks the place of a row that both sides have, and that counts only towards the
// keys that repeat. Its digest has its number on the side after, instead of its values.
const twinned place = 1 << 63

func placeOf(side int, row int64) place { return place(row)<<1 | place(side) }

func (p place) side() int  { return int(p & 1) }
func (p place) row() int64 { return int64(p &^ twinned >> 1) }

func appendDigest(dst, key []byte, values uint64, at place) digest {
	hash := xxh3.Hash128(key)
	order := binary.BigEndian
	dst = order.AppendUint64(order.AppendUint64(dst, hash.Hi), hash.Lo)
	return order.AppendUint64(order.AppendUint64(dst, values), uint64(at))
}

func (d digest) key() [16]byte  { return [16]byte(d) }
func (d digest) values() uint64 { return binary.BigEndian.Uint64(d[16:]) }
func (d digest) place() place   { return place(binary.BigEndian.Uint64(d[24:])) }

func hashOf(text []byte) uint64 { return xxh3.Hash(text) }

// sift sums up both tables, and cancels the rows whose text is the same in both. It
// leaves the side and number of each other row in suspects, and returns the first rows
// of some keys that repeat.
func (c *comparison) sift(ctx context.Context, suspects *Sorter) (repeated [2]lowest, err error) {
	digests := c.sides[before].source.NewSorter()
	defer digests.Close()
	workers, err := c.scanBoth(ctx, digests)
	if err != nil {
		return repeated, err
	}
	c.sumUp(workers)
	group, groupCtx := errgroup.WithContext(ctx)
	shards := make([]*canceller, len(workers))
	for i := range shards {
		shards[i] = &canceller{comparison: c, out: suspects.Writer()}
		group.Go(func() error {
			for d, err := range digests.Sorted(groupCtx, i, len(shards)) {
				if err == nil {
					err = shards[i].add(d)
				}
				if err != nil {
					return err
				}
			}
			shards[i].endKey()
			return shards[i].flush()
		})
	}
	err = group.Wait()
	for i, all := range []*Duplicates{&c.diff.Duplicates.Old, &c.diff.Duplicates.New} {
		for _, shard := range shards {
			all.Keys, all.Rows = all.Keys+shard.duplicates[i].Keys, all.Rows+shard.duplicates[i].Rows
			for _, rows := range shard.repeated[i] {
				repeated[i].offer(c.Samples, rows)
			}
		}
	}
	return repeated, err
}

// scanBoth reads the two tables, and returns the sifter of each worker.
func (c *comparison) scanBoth(ctx context.Context, digests *Sorter) (workers []*sifter, err error) {
	old, new := c.sides[before], c.sides[after]
	passes := []*pass{{table: old.Table, columns: old.read[:len(c.names)], side: before}, {table: new.Table, columns: new.read[:len(c.names)], side: after}}
	twins := old.formats&new.formats&^parquetFile != 0
	for i := range c.names {
		twins = twins && old.style(old.read[i]) == new.style(new.read[i])
	}
	for range min(old.Workers(), new.Workers()) {
		s := &sifter{comparison: c, out: digests.Writer(), shared: old.newCensus(passes[before].columns, true)}
		for i, p := range passes {
			s.own[i] = p.table.newCensus(p.columns, true)
		}
		workers = append(workers, s)
	}
	return workers, scan(ctx, passes, len(workers), abreast(passes, twins), func(b *Batch) error { return workers[b.Worker].add(b) })
}

func (c *comparison) sumUp(workers []*sifter) {
	for i, rows := range []*int64{&c.diff.Rows.Old, &c.diff.Rows.New} {
		all := workers[0].own[i]
		for n, s := range workers {
			if all.merge(s.shared); n > 0 {
				all.merge(s.own[i])
			}
			for _, y := range s.shared.tallies {
				y.oddRow += y.oddShift // for the side after
			}
		}
		*rows = all.rows
		for column, y := range all.tallies {
			c.sides[i].summaries = append(c.sides[i].summaries, y.summary(c.names[column]))
		}
	}
}

// A sifter sums up the batches that one worker sees, and makes digests from their exact text.
type sifter struct {
	*comparison
	// own has the rows of each side, less those of twins, which are in shared.
	own    [2]*census
	shared *census
	out    *SortWriter
	sums   []uint64
}

func (s *sifter) add(b *Batch) error {
	s.sums = slices.Grow(s.sums[:0], b.Len)[:b.Len]
	first := placeOf(b.side, b.First)
	if b.twin == nil {
		clear(s.sums)
		s.own[b.side].add(b, s.sums, s.strict)
	} else if s.shared.add(b, nil, false); !s.keyed {
		return nil
	} else {
		first |= twinned
		for row := range s.sums {
			s.sums[row] = uint64(b.twin.First) + uint64(row)
		}
	}
	var record [digestSize]byte
	key := make([]byte, 0, 256)
	for row, sum := range s.sums {
		key = key[:0]
		for _, column := range s.key {
			k, text := b.cell(row, column)
			if size := uint64(len(text)) + 1; k == null || size == 1 && !s.strict {
				key = append(key, 0)
			} else {
				key = append(binary.AppendUvarint(key, size), text...)
			}
		}
		if err := s.out.Add(appendDigest(record[:0], key, sum, first+placeOf(0, int64(row)))); err != nil {
			return err
		}
	}
	return nil
}
