package table

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"golang.org/x/sync/errgroup"

	"lineal/snapshot"
)

// A mark is a block of whole rows in a text file, once that is unzipped and out of UTF-16.
type mark struct {
	offset, size int64
	// line counts from 1, and row from 0 in the part.
	line, row int64
}

// index notes the part's next batch.
func (p *part) index(b *Batch) {
	if p.format == parquetFile {
		return
	}
	if b.mark.offset == p.start {
		p.marks, p.rows = nil, 0
	}
	if b.mark.row = p.rows; b.Len > 0 {
		p.marks, p.rows = append(p.marks, b.mark), p.rows+int64(b.Len)
	}
}

func (t *Table) indexName() string { return t.cacheName("index", t.source.target.Node.ID, "") }

// saveIndex follows a whole scan. The index has only numbers.
func (t *Table) saveIndex() {
	if t.indexed = true; t.source.repo == nil {
		return
	}
	var data []byte
	for _, p := range t.parts {
		data = binary.AppendVarint(binary.AppendVarint(data, p.rows), int64(len(p.marks)))
		for _, m := range p.marks {
			for _, n := range [...]int64{m.offset, m.size, m.line, m.row} {
				data = binary.AppendVarint(data, n)
			}
		}
	}
	t.source.repo.Remember(t.indexName(), data)
}

// needIndex finds where the rows are: from Parquet's footers, the cache, or a scan.
func (t *Table) needIndex(ctx context.Context) error {
	if t.indexed || t.formats&^parquetFile == 0 {
		return nil
	}
	var data []byte
	if t.source.repo != nil {
		data, t.indexed = t.source.repo.Recall(t.indexName())
	}
	if !t.indexed {
		return t.Scan(ctx, nil, func(*Batch) error { return nil })
	}
	next := func() int64 {
		n, size := binary.Varint(data)
		data = data[size:]
		return n
	}
	for _, p := range t.parts {
		p.rows = next()
		p.marks = make([]mark, next())
		for i := range p.marks {
			p.marks[i] = mark{next(), next(), next(), next()}
		}
	}
	return nil
}

// A Part is one file of a table.
type Part struct {
	// Item has its path under the table, which is empty if that is one file. On disk
	// it has no id.
	snapshot.Item
	// First is the number that its first row has in the table.
	First, Rows int64
}

// Parts returns the table's files in order. Like Fetch, it may need a scan.
func (t *Table) Parts(ctx context.Context) (parts []Part, err error) {
	if err := t.needIndex(ctx); err != nil {
		return nil, err
	}
	first := int64(1)
	for _, p := range t.parts {
		parts, first = append(parts, Part{snapshot.Item{Path: p.path, Node: p.node}, first, p.rows}), first+p.rows
	}
	return parts, nil
}

// Fetch yields the rows with the given numbers, which must not fall. It reads only the
// row groups of Parquet, and the blocks of about 128 KiB of text, that hold them; gzip
// and UTF-16 must be read up to there. Text is scanned first, unless that has been done
// to this Table, or on this host to the same stored content.
func (t *Table) Fetch(ctx context.Context, columns []int, numbers iter.Seq[int64]) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		c := cursor{table: t, columns: columns, first: 1}
		err := t.needIndex(ctx)
		for n := range numbers {
			if err == nil && (n < c.batch.First || n >= c.batch.First+int64(c.batch.Len)) {
				err = c.seek(ctx, n)
			}
			if err != nil {
				break
			}
			if !yield(Row{&c.batch, int(n - c.batch.First)}, nil) {
				_ = c.close() // there is no one left to tell
				return
			}
		}
		if err = cmp.Or(c.close(), err); err != nil {
			yield(Row{}, err)
		}
	}
}

// Pick is Fetch for rows that lie far apart. It gives them to visit on several goroutines.
func (t *Table) Pick(ctx context.Context, columns []int, numbers []int64, visit func(Row)) error {
	if err := t.needIndex(ctx); err != nil || len(numbers) == 0 {
		return err
	}
	shares := t.Workers()
	if slices.ContainsFunc(t.parts, func(p *part) bool { return p.gzipped || p.isUTF16() }) {
		shares = 1 // each would read from the start
	}
	group, ctx := errgroup.WithContext(ctx)
	for share := range slices.Chunk(numbers, (len(numbers)+shares-1)/shares) {
		group.Go(func() error {
			for row, err := range t.Fetch(ctx, columns, slices.Values(share)) {
				if err != nil {
					return err
				}
				visit(row)
			}
			return nil
		})
	}
	return group.Wait()
}

// A cursor moves forward through a table.
type cursor struct {
	table   *Table
	columns []int
	// part indexes the present one, whose first row has the number first.
	part   int
	first  int64
	reader reader
	batch  Batch
}

func (c *cursor) seek(ctx context.Context, n int64) (err error) {
	parts := c.table.parts
	for ; err == nil && c.part < len(parts) && n >= c.first+parts[c.part].rows; c.part++ {
		c.first, err = c.first+parts[c.part].rows, c.close()
	}
	switch err = cmp.Or(err, context.Cause(ctx)); {
	case err != nil:
		return err
	case n < 1 || c.part == len(parts):
		return fmt.Errorf("%s has no row %d", c.table.source, n)
	case n < c.batch.First:
		return fmt.Errorf("row %d of %s was asked for after a later one", n, c.table.source)
	case c.reader == nil:
		if c.reader, err = parts[c.part].reader(ctx, c.columns, true); err != nil {
			return err
		}
	}
	c.batch.part = parts[c.part]
	first, err := c.reader.seek(&c.batch, n-c.first)
	if c.batch.First = c.first + first; err == nil {
		err = c.batch.decode(c.columns)
	}
	if err == nil && n >= c.batch.First+int64(c.batch.Len) {
		err = fmt.Errorf("row %d of %s is not where it was", n, c.table.source)
	}
	return err
}

func (c *cursor) close() (err error) {
	if c.reader != nil {
		err, c.reader = c.reader.close(), nil
	}
	return err
}
