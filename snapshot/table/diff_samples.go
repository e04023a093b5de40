package table

import (
	"bytes"
	"context"
	"maps"
	"slices"
)

// lowest keeps the least pairs of row numbers, one number for each side.
type lowest [][2]int64

func rowOn(side int, row int64) (rows [2]int64) {
	rows[side] = row
	return rows
}

func (l *lowest) offer(limit int, rows [2]int64) {
	if *l = append(*l, rows); len(*l)/2 > limit {
		l.trim(limit)
	}
}

// trim leaves the least pairs, rising. Until then there may be more, in any order.
func (l *lowest) trim(limit int) {
	slices.SortFunc(*l, func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) })
	*l = (*l)[:min(len(*l), limit)]
}

// A kept row has its text in each column, and its spelling in those that are compared.
type kept struct {
	texts   []*string
	spelled [][]byte
}

func keep(row Row, width int, spellings []spelling) (k kept) {
	for column := range width {
		k.texts = append(k.texts, row.text(column))
	}
	for column := range spellings {
		k.spelled = append(k.spelled, row.spell(nil, &spellings[column], column))
	}
	return k
}

// show fetches the rows that are the samples.
func (c *comparison) show(ctx context.Context, found *findings, repeated [2]lowest) error {
	for _, l := range []*lowest{&found.firstOnly[before], &found.firstOnly[after], &found.firstChanged, &repeated[before], &repeated[after]} {
		l.trim(c.Samples)
	}
	var rows [2]map[int64]kept
	for i, s := range c.sides {
		rows[i] = map[int64]kept{}
		for _, pair := range slices.Concat(found.firstOnly[i], found.firstChanged, repeated[i]) {
			rows[i][pair[i]] = kept{}
		}
		values, _ := c.spellings(i)
		for row, err := range s.Fetch(ctx, s.read, slices.Values(slices.Sorted(maps.Keys(rows[i])))) {
			if err != nil {
				return err
			}
			rows[i][row.Number()] = keep(row, len(s.read), values)
		}
	}
	samples := func(pairs lowest, withFields bool) []Sample {
		all := []Sample{}
		for _, pair := range pairs {
			s := c.sample(pair, rows[before][pair[before]], rows[after][pair[after]])
			if !withFields {
				s.Fields = []Field{}
			}
			all = append(all, s)
		}
		return all
	}
	d := c.diff
	d.Samples.Removed, d.Samples.Added = samples(found.firstOnly[before], true), samples(found.firstOnly[after], true)
	d.Samples.Changed = samples(found.firstChanged, true)
	d.Duplicates.Old.Samples, d.Duplicates.New.Samples = samples(repeated[before], false), samples(repeated[after], false)
	return nil
}

func (c *comparison) sample(pair [2]int64, old, new kept) Sample {
	s := Sample{OldRow: pair[before], NewRow: pair[after], Key: []*string{}}
	own, row := c.sides[after], new
	if s.NewRow == 0 {
		own, row = c.sides[before], old
	}
	for i := 0; c.keyed && i < len(c.key); i++ {
		s.Key = append(s.Key, row.texts[c.key[i]])
	}
	for i, text := range row.texts {
		switch name := own.columns[own.read[i]]; {
		case s.NewRow == 0:
			s.Fields = append(s.Fields, Field{name, text, nil})
		case s.OldRow == 0:
			s.Fields = append(s.Fields, Field{name, nil, text})
		case i < len(c.names) && !bytes.Equal(old.spelled[i], new.spelled[i]):
			s.Fields = append(s.Fields, Field{name, old.texts[i], text})
		}
	}
	return s
}
