package table

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"lineal/snapshot/internal/unpack"
)

const getAgain = "get the whole file again, or write it again"

// guard runs a call into the Parquet library, which a damaged file can make panic,
// and gives a failure its place.
func (p *part) guard(f *file, place func() string, call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		if _, placed := errors.AsType[*Error](err); errors.Is(err, errLargePage) {
			err = p.fail(place(), "write it again with smaller pages or row groups", "%v", errLargePage)
		} else if err != nil && !placed {
			err = cmp.Or[error](f.failure, p.fail(place(), getAgain, "the Parquet file is damaged: %v", err))
		}
	}()
	return call()
}

func (p *part) openParquet(f *file) (opened *parquet.File, err error) {
	var head [4]byte
	var tail [8]byte
	_, _ = f.ReadAt(head[:], 0)
	_, _ = f.ReadAt(tail[:], max(0, p.node.Size-int64(len(tail))))
	switch footer := int64(binary.LittleEndian.Uint32(tail[:])); {
	case f.failure != nil:
		return nil, f.failure
	case string(head[:]) == "PARE":
		return nil, p.fail("", "write it with no encryption", "the Parquet file is encrypted")
	case string(head[:]) != "PAR1":
		return nil, p.fail("byte 0", "check the file, or say what it is with --format", "it does not begin as Parquet does")
	case string(tail[4:]) != "PAR1" || footer > p.node.Size-12:
		return nil, p.fail(fmt.Sprint("byte ", p.node.Size), getAgain, "the Parquet file is cut short: it ends with no footer")
	case footer > maxFooter:
		return nil, p.fail("footer", "write it as several files", "it is above the limit of %d MiB", maxFooter>>20)
	}
	err = p.guard(f, func() string { return "footer" }, func() (err error) {
		buffer := max(16<<10, min(1<<20, 16<<20/(len(p.names)+1)))
		opened, err = parquet.OpenFile(f, p.node.Size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(buffer), unpack.WithinStatedSize())
		return err
	})
	return opened, err
}

func (p *part) inspectParquet(f *file) error {
	opened, err := p.openParquet(f)
	if err != nil {
		return err
	}
	for _, column := range opened.Root().Columns() {
		isFloat := column.Leaf() && (column.Type().Kind() == parquet.Float || column.Type().Kind() == parquet.Double)
		p.names, p.floats = append(p.names, column.Name()), append(p.floats, isFloat)
	}
	p.names = distinctNames(p.names)
	for _, group := range opened.RowGroups() {
		if p.rows += group.NumRows(); group.NumRows() < 0 || p.rows < 0 || len(p.names) == 0 && p.rows > 0 {
			return p.fail("footer", getAgain, "the Parquet file is damaged: a row group has %d rows", group.NumRows())
		}
	}
	return nil
}

// hasFloats reports whether any part stores a column in binary floating point.
func (t *Table) hasFloats(column int) bool {
	return slices.ContainsFunc(t.parts, func(p *part) bool {
		index, ok := p.fields[column]
		return ok && index < len(p.floats) && p.floats[index]
	})
}

// A parquetReader puts rows together from the pages of the chosen columns.
type parquetReader struct {
	part   *part
	file   *file
	opened *parquet.File
	nodes  []*node
	leaves []*leaf
	// group indexes the present row group, which has left rows from the part's row on.
	group     int
	row, left int64
	// column is the one being read.
	column string
}

func (p *part) parquetReader(ctx context.Context, columns []int) (reader, error) {
	f, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	r := &parquetReader{part: p, file: f, group: -1}
	if r.opened, err = p.openParquet(f); err == nil {
		err = p.guard(f, func() string { return "footer" }, func() error {
			for _, column := range columns {
				if index, ok := p.fields[column]; ok && index < len(p.names) {
					n, err := newNode(r.opened.Root().Columns()[index], 1)
					if err != nil {
						return err
					}
					r.nodes, r.leaves = append(r.nodes, n), append(r.leaves, n.leaves...)
				}
			}
			return nil
		})
	}
	if err != nil {
		return nil, cmp.Or(f.close(), err)
	}
	return r, nil
}

func (r *parquetReader) place() string {
	return fmt.Sprintf("row group %d, column %s, near row %d", r.group+1, r.column, r.row+1)
}

func (r *parquetReader) close() error {
	for _, l := range r.leaves {
		l.start(nil)
	}
	return r.file.close()
}

func (r *parquetReader) next(b *Batch) error {
	if r.row == r.part.rows {
		return io.EOF
	}
	return r.part.guard(r.file, r.place, func() error { return r.fill(b, r.row, 32<<10) })
}

func (r *parquetReader) seek(b *Batch, row int64) (int64, error) {
	return row, r.part.guard(r.file, r.place, func() error { return r.fill(b, row, 1) })
}

// fill reads rows from the given one, until it has enough cells or the row group ends.
func (r *parquetReader) fill(b *Batch, row int64, enough int) error {
	for row >= r.row+r.left {
		r.group, r.row = r.group+1, r.row+r.left
		r.left = r.opened.RowGroups()[r.group].NumRows()
		for _, l := range r.leaves {
			l.start(pagesOf(r.file, r.opened, r.group, l.index))
		}
	}
	for _, n := range r.nodes {
		r.column = n.name
		for _, l := range n.leaves {
			if l.skipRows(row - r.row); l.err != nil {
				return l.err
			}
		}
	}
	r.row, r.left = row, r.left-(row-r.row)
	b.data, b.cells, b.Len = b.data[:0], b.cells[:0], 0
	for ; r.left > 0 && max(b.Len, len(b.cells)) < enough && len(b.data) < blockSize; r.row, r.left, b.Len = r.row+1, r.left-1, b.Len+1 {
		for _, n := range r.nodes {
			c := cell{start: uint32(len(b.data))}
			r.column = n.name
			b.data, c.kind = n.appendCell(b.data)
			for _, l := range n.leaves {
				if r.left == 1 && l.err == nil && l.more() {
					return errors.New("it has more values than rows")
				} else if l.err != nil {
					return l.err
				}
			}
			if len(b.data) > blockSize+maxRowSize {
				return r.part.fail(r.place(), "leave that column out of the table", "the row is longer than %d MiB", maxRowSize>>20)
			}
			c.end = uint32(len(b.data))
			b.cells = append(b.cells, c)
		}
	}
	b.read = int64(float64(r.part.node.Size) * float64(b.Len) / float64(r.part.rows))
	return nil
}
