package table

import (
	"cmp"
	"context"
	"encoding/binary"

	"golang.org/x/sync/errgroup"

	"lineal/snapshot/internal/scalar"
)

// spellings returns how a side writes the values and the keys of the columns of both.
// A column is compared by value if it holds like things on both sides, and otherwise as
// text. So is a key, unless its sides could have written it alike.
func (c *comparison) spellings(i int) (values, keys []spelling) {
	own, other := c.sides[i], c.sides[1-i]
	for column := range c.names {
		a, b := own.summaries[column].kind, other.summaries[column].kind
		s := spelling{family: plainText, strict: c.strict}
		switch {
		case a == null || b == null || a.family() == b.family():
			s.family = cmp.Or(a, b, plainText).family()
		case a == plainText && own.formats == csv && other.formats != csv:
			s.family = b.family()
		case b == plainText && other.formats == csv && own.formats != csv:
			s.family = a.family()
		}
		s.style = own.style(own.read[column])
		s.binary = own.hasFloats(own.read[column]) || other.hasFloats(other.read[column])
		values = append(values, s)
		if c.keyed {
			commas := s.style == scalar.DecimalComma != (other.style(other.read[column]) == scalar.DecimalComma)
			if s.strict = false; a == b && own.formats == other.formats && !commas {
				s.family = plainText
			}
		}
		keys = append(keys, s)
	}
	return values, keys
}

// settle reads the suspects again, now that the types are known, and compares them by value.
func (c *comparison) settle(ctx context.Context, suspects *Sorter) (*findings, error) {
	digests := c.sides[before].source.NewSorter()
	defer digests.Close()
	group, groupCtx := errgroup.WithContext(ctx)
	for i := range c.sides {
		group.Go(func() error { return c.digest(groupCtx, i, suspects, digests.Writer()) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	f := &findings{samples: c.Samples, keyed: c.keyed, cells: make([]int64, len(c.names)), sums: make([]uint64, len(c.names))}
	for d, err := range digests.Sorted(ctx, 0, 1) {
		if err != nil {
			return nil, err
		}
		f.add(d)
	}
	f.endKey()
	return f, nil
}

// digest writes a digest of each of a side's suspects, followed by a hash of each value.
func (c *comparison) digest(ctx context.Context, i int, suspects *Sorter, out *SortWriter) (failure error) {
	numbers := func(yield func(int64) bool) {
		for record, err := range suspects.Sorted(ctx, i, 2) {
			if failure = err; err != nil || !yield(int64(binary.BigEndian.Uint64(record)<<1>>1)) {
				return
			}
		}
	}
	values, keys := c.spellings(i)
	var key, value, hashes, record []byte
	for row, err := range c.sides[i].Fetch(ctx, c.sides[i].read[:len(c.names)], numbers) {
		if err != nil {
			return err
		}
		key, hashes = key[:0], hashes[:0]
		for column := range values {
			value = row.spell(value[:0], &values[column], column)
			if hashes = binary.LittleEndian.AppendUint64(hashes, hashOf(value)); !c.keyed {
				key = append(binary.AppendUvarint(key, uint64(len(value))), value...)
			}
		}
		for n := 0; c.keyed && n < len(c.key); n++ {
			value = row.spell(value[:0], &keys[c.key[n]], c.key[n])
			key = append(binary.AppendUvarint(key, uint64(len(value))), value...)
		}
		record = append(appendDigest(record[:0], key, hashOf(hashes), placeOf(i, row.Number())), hashes...)
		if err := out.Add(record); err != nil {
			return err
		}
	}
	return failure
}

func (r Row) spell(dst []byte, s *spelling, column int) []byte {
	k, text := r.batch.cell(r.index, column)
	return s.append(dst, k, text)
}

// findings takes digests in order, and counts the rows that differ.
type findings struct {
	samples int
	keyed   bool

	// only counts the rows that one side has, and cells the changed rows by column.
	only    [2]int64
	changed int64
	cells   []int64
	// sums is zero for a column whose values are the same multiset on both sides.
	sums         []uint64
	firstOnly    [2]lowest
	firstChanged lowest

	// The rows with the present key and values, and the first of them.
	present   digest
	equal     [2]int64
	equalRows [2][]int64
	// The rows with the present key that none equals, the first of them, and the last one's hashes.
	left     [2]int64
	leftRows [2]lowest
	hashes   [2][]byte
}

func (f *findings) add(d digest) {
	switch {
	case f.present == nil:
	case d.key() != f.present.key():
		f.endKey()
	case d.values() != f.present.values():
		f.endValues()
	}
	f.present = append(f.present[:0], d...)
	side := d.place().side()
	if f.equal[side]++; len(f.equalRows[side]) < f.samples {
		f.equalRows[side] = append(f.equalRows[side], d.place().row())
	}
}

func (f *findings) endValues() {
	for side, n := range f.equal {
		surplus := n - f.equal[1-side]
		if surplus <= 0 {
			continue
		}
		f.left[side], f.hashes[side] = f.left[side]+surplus, append(f.hashes[side][:0], f.present[digestSize:]...)
		for _, row := range f.equalRows[side][:min(surplus, int64(len(f.equalRows[side])))] {
			f.leftRows[side].offer(f.samples, rowOn(side, row))
		}
		for column := range f.sums {
			f.sums[column] += uint64(surplus*int64(2*side-1)) * f.hash(side, column)
		}
	}
	f.equal, f.equalRows = [2]int64{}, [2][]int64{f.equalRows[before][:0], f.equalRows[after][:0]}
}

func (f *findings) hash(side, column int) uint64 {
	return binary.LittleEndian.Uint64(f.hashes[side][8*column:])
}

func (f *findings) endKey() {
	if f.endValues(); f.keyed && f.left == [2]int64{1, 1} {
		for column := range f.cells {
			if f.hash(before, column) != f.hash(after, column) {
				f.cells[column]++
			}
		}
		if f.changed++; f.samples > 0 {
			f.firstChanged.offer(f.samples, [2]int64{f.leftRows[before][0][before], f.leftRows[after][0][after]})
		}
	} else {
		for side, n := range f.left {
			f.only[side] += n
			for _, rows := range f.leftRows[side] {
				f.firstOnly[side].offer(f.samples, rows)
			}
		}
	}
	f.left, f.leftRows = [2]int64{}, [2]lowest{f.leftRows[before][:0], f.leftRows[after][:0]}
}
