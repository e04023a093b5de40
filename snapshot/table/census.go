package table

import (
	"context"
	"math"
	"slices"

	"lineal/snapshot/internal/scalar"
	"lineal/snapshot/table/internal/sketch"
)

// A census is the tallies of some columns, over the rows that one worker saw.
type census struct {
	rows    int64
	tallies []*tally
	hashes  []uint64
}

// newCensus with brief counts each value only of columns that have few.
func (t *Table) newCensus(columns []int, brief bool) *census {
	c, limit := &census{}, max(64, min(sketch.MaxLimit, 1<<18/max(1, len(columns))))
	for _, column := range columns {
		y := &tally{values: sketch.Counter{Limit: limit}, numbers: sketch.Numbers{Limit: limit}, least: extreme{x: math.Inf(1)}, most: extreme{x: math.Inf(-1)}}
		if y.style = t.style(column); brief {
			y.values = sketch.Counter{Limit: min(limit, 1024), OnlyDistinct: true}
		}
		c.tallies = append(c.tallies, y)
	}
	return c
}

// add takes a batch that has the same columns. The rest is as for a tally.
func (c *census) add(b *Batch, sums []uint64, strict bool) {
	c.rows, c.hashes = c.rows+int64(b.Len), slices.Grow(c.hashes[:0], b.Len)[:b.Len]
	for i, y := range c.tallies {
		b.hashCells(c.hashes, i)
		y.add(b, i, c.hashes, sums, strict)
	}
}

// merge leaves other as it is, which must not have taken in any itself.
func (c *census) merge(other *census) {
	c.rows += other.rows
	for i, y := range c.tallies {
		y.merge(other.tallies[i])
	}
}

// summaries scans the table, and sums up each of its columns.
func (t *Table) summaries(ctx context.Context) (all []summary, rows int64, err error) {
	columns, _ := t.Select()
	var workers []*census
	for range t.Workers() {
		workers = append(workers, t.newCensus(columns, false))
	}
	if err := t.Scan(ctx, columns, func(b *Batch) error { workers[b.Worker].add(b, nil, false); return nil }); err != nil {
		return nil, 0, err
	}
	for _, other := range workers[1:] {
		workers[0].merge(other)
	}
	for i, y := range workers[0].tallies {
		all = append(all, y.summary(t.columns[i]))
	}
	return all, workers[0].rows, nil
}

// style is Plain for the column -1, which no part has.
func (t *Table) style(column int) scalar.Style {
	if column < 0 {
		return scalar.Plain
	}
	return t.styles[column]
}
