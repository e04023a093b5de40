package table

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
)

// writeWithout writes one of the table's Parts again, less those of the given rows
// that it holds. Text keeps every other byte, though gzip is packed anew. Parquet is
// written afresh with the same schema, so no statistic or dictionary keeps a trace; that
// holds one row group in memory.
func (t *Table) writeWithout(ctx context.Context, w io.Writer, of Part, rows []int64) error {
	index := slices.IndexFunc(t.parts, func(p *part) bool { return p.path == of.Path })
	if index < 0 {
		return fmt.Errorf("%s has no part %q", t.source, of.Path)
	}
	rows = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(rows))), func(n int64) bool { return n < of.First || n >= of.First+of.Rows })
	p, out := t.parts[index], bufio.NewWriter(w)
	if p.format == parquetFile {
		err := p.copyParquet(ctx, out, func(row int64) bool {
			_, found := slices.BinarySearch(rows, of.First+row)
			return found
		})
		return cmp.Or(out.Flush(), err) // a failed write is not the file's fault
	}
	var lines []lineSpan
	for row, err := range t.Fetch(ctx, nil, slices.Values(rows)) {
		if err != nil {
			return err
		}
		lines = append(lines, row.batch.lines[row.index])
	}
	f, err := p.openWhole(ctx)
	if err != nil {
		return err
	}
	in, err := p.unzip(f)
	if err == nil && p.gzipped {
		zipped := gzip.NewWriter(out)
		err = cmp.Or(p.copyLines(zipped, in, lines), zipped.Close())
	} else if err == nil {
		err = p.copyLines(out, in, lines)
	}
	return cmp.Or(f.close(), err, out.Flush())
}

// copyLines copies text in its own encoding, less some lines.
func (p *part) copyLines(w io.Writer, in io.Reader, dropped []lineSpan) error {
	eol := []byte{p.eol}
	switch p.encoding {
	case "utf-16le":
		eol = []byte{p.eol, 0}
	case "utf-16be":
		eol = []byte{0, p.eol}
	}
	// A byte order mark is no part of the first line.
	bom := 0
	if p.marked {
		bom = len(byteOrderMark) + 1 - len(eol)
	}
	var block, kept []byte
	for line, ended := int64(1), false; !ended; bom = 0 {
		var err error
		if block, ended, err = fill(in, block[:0], blockSize); err != nil {
			return err
		}
		kept = append(kept[:0], block[:bom]...)
		for unit := range slices.Chunk(block[bom:], len(eol)) {
			if len(dropped) == 0 || line < dropped[0].first {
				kept = append(kept, unit...)
			}
			if string(unit) == string(eol) {
				if line++; len(dropped) > 0 && line > dropped[0].last {
					dropped = dropped[1:]
				}
			}
		}
		if _, err := w.Write(kept); err != nil {
			return err
		}
	}
	return nil
}

func (p *part) copyParquet(ctx context.Context, w io.Writer, dropped func(row int64) bool) error {
	f, err := p.open(ctx)
	if err != nil {
		return err
	}
	in, err := p.openParquet(f)
	if err != nil {
		return cmp.Or(f.close(), err)
	}
	var row int64
	err = p.guard(f, func() string { return fmt.Sprint("near row ", row+1) }, func() error {
		options := []parquet.WriterOption{parquet.NewSchema(in.Schema().Name(), portable{in.Schema()}), parquet.DataPageVersion(1)}
		for _, pair := range in.Metadata().KeyValueMetadata {
			options = append(options, parquet.KeyValueMetadata(pair.Key, pair.Value))
		}
		out := parquet.NewWriter(w, options...)
		keep := parquet.FilterRowWriter(out, func(parquet.Row) bool {
			row++
			return !dropped(row - 1)
		})
		for i, group := range in.RowGroups() {
			for column := range group.ColumnChunks() {
				if err := pagesOf(f, in, i, column).checkAll(); err != nil {
					return err
				}
			}
			rows := group.Rows()
			_, err := parquet.CopyRows(keep, struct{ parquet.RowReader }{rows})
			if err = errors.Join(err, rows.Close(), out.Flush(), ctx.Err()); err != nil {
				return err
			}
		}
		if row != p.rows {
			return fmt.Errorf("it has %d rows, and its footer says %d", row, p.rows)
		}
		return out.Close()
	})
	return cmp.Or(f.close(), context.Cause(ctx), err)
}

// portable is a schema that writes booleans plainly. One read from a file may ask for a
// dictionary of them, which other readers refuse.
type portable struct{ parquet.Node }

func (n portable) Fields() (fields []parquet.Field) {
	for _, f := range n.Node.Fields() {
		fields = append(fields, portableField{f})
	}
	return fields
}

type portableField struct{ parquet.Field }

func (f portableField) Fields() []parquet.Field { return portable{f.Field}.Fields() }

func (f portableField) Encoding() encoding.Encoding {
	if f.Leaf() && f.Type().Kind() == parquet.Boolean {
		return &parquet.Plain
	}
	return f.Field.Encoding()
}
