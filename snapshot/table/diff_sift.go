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

func placeOf(side int, row int64) place { return place(row)<<1 | place(side) }

func (p place) side() int  { return int(p & 1) }
func (p place) row() int64 { return int64(p >> 1) }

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
	workers := make([]sifter, max(c.sides[before].Workers(), c.sides[after].Workers()))
	for i := range workers {
		workers[i] = sifter{comparison: c, out: digests.Writer()}
	}
	for i, rows := range []*int64{&c.diff.Rows.Old, &c.diff.Rows.New} {
		s := &c.sides[i]
		counted, err := s.census(ctx, s.read[:len(c.names)], true, func(b *Batch, tallies []*tally) error { return workers[b.Worker].add(i, b, tallies) })
		if err != nil {
			return repeated, err
		}
		*rows = counted.rows
		for column, y := range counted.tallies {
			s.summaries = append(s.summaries, y.summary(c.names[column]))
		}
	}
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

// A sifter makes the digests of the batches that one worker sees, from their exact text.
type sifter struct {
	*comparison
	out  *SortWriter
	sums []uint64
}

func (s *sifter) add(side int, b *Batch, tallies []*tally) error {
	s.sums = slices.Grow(s.sums[:0], b.Len)[:b.Len]
	clear(s.sums)
	for i, y := range tallies {
		y.add(b, i, s.sums, s.strict)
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
		if err := s.out.Add(appendDigest(record[:0], key, sum, placeOf(side, b.First+int64(row)))); err != nil {
			return err
		}
	}
	return nil
}

// A canceller takes digests in order, and pairs off equal rows of the two sides.
type canceller struct {
	*comparison
	out *SortWriter
	// The present key has count rows on each side, of which the first is first.
	key          [16]byte
	count, first [2]int64
	// pending are rows with the present key and values, not yet paired.
	values     uint64
	pending    []place
	duplicates [2]Duplicates
	repeated   [2]lowest
	// No two in use by different cores share a cache line.
	_ [64]byte
}

func (k *canceller) add(d digest) error {
	// What a full list passes on unpaired is paired later, by value.
	const mostPending = 1 << 16
	if len(k.pending) > 0 && (d.key() != k.key || d.values() != k.values || len(k.pending) == mostPending) {
		if err := k.flush(); err != nil {
			return err
		}
	}
	if d.key() != k.key {
		k.endKey()
	}
	at := d.place()
	if k.count[at.side()]++; k.count[at.side()] == 1 || at.row() < k.first[at.side()] {
		k.first[at.side()] = at.row()
	}
	// Of many equal rows, those that kept their numbers pair first.
	if k.key, k.values = d.key(), d.values(); len(k.pending) > 0 && k.pending[len(k.pending)-1] == at^1 {
		k.pending = k.pending[:len(k.pending)-1]
	} else {
		k.pending = append(k.pending, at)
	}
	return nil
}

func (k *canceller) flush() error {
	var surplus [2]int
	for _, at := range k.pending {
		surplus[at.side()]++
		surplus[1-at.side()]--
	}
	for _, at := range slices.Backward(k.pending) {
		if surplus[at.side()]--; surplus[at.side()] >= 0 {
			var record [8]byte
			binary.BigEndian.PutUint64(record[:], uint64(at.side())<<63|uint64(at.row()))
			if err := k.out.Add(record[:]); err != nil {
				return err
			}
		}
	}
	k.pending = k.pending[:0]
	return nil
}

func (k *canceller) endKey() {
	for side, n := range k.count {
		if n > 1 && k.keyed {
			k.duplicates[side].Keys++
			k.duplicates[side].Rows += n
			k.repeated[side].offer(k.Samples, rowOn(side, k.first[side]))
		}
	}
	k.count = [2]int64{}
}
