package table

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"sort"
)

// blockSize is about how much text a batch has, which a core's cache can hold with its cells.
const blockSize = 128 << 10

// A textReader cuts a file into blocks of whole rows.
type textReader struct {
	part *part
	file *file
	// in is nil if the file can be read at any offset.
	in io.Reader
	// rest was read beyond the last block. It begins at offset, on the given line.
	rest         []byte
	offset, line int64
	ended        bool
}

func (p *part) textReader(ctx context.Context, seeks bool) (_ reader, err error) {
	r := &textReader{part: p, line: p.skipped + 1}
	if seeks && !p.gzipped && !p.isUTF16() {
		r.file, err = p.open(ctx)
		return r, err
	}
	if r.file, err = p.openWhole(ctx); err != nil {
		return nil, err
	}
	if r.in, err = p.unzip(r.file); err == nil {
		r.in = p.narrow(r.in)
		err = r.skipTo(p.start)
	}
	if err != nil {
		return nil, cmp.Or(r.close(), err)
	}
	return r, nil
}

func (r *textReader) close() error { return r.file.close() }

func (r *textReader) skipTo(offset int64) error {
	_, err := io.CopyN(io.Discard, r.in, offset-r.offset)
	r.offset = offset
	return err
}

func (r *textReader) next(b *Batch) (err error) {
	p, size := r.part, blockSize
	if p.format == jsonLines {
		// Each row has a cell for every column, however few it names.
		size = max(512, min(size, 32*size/(len(p.names)+1)))
	}
	b.data = append(b.data[:0], r.rest...)
	whole := 0
	for ; whole == 0; size = min(2*size, maxRowSize) {
		if !r.ended {
			if b.data, r.ended, err = fill(r.in, b.data, size); err != nil {
				if fault, ok := err.(*Error); ok { //nolint:errorlint // only this package's own has a place to fill in
					return p.failAt(r.line+int64(bytes.Count(b.data, []byte{p.eol})), fault.Next, "%s", fault.Reason)
				}
				return err
			}
		}
		if p.table.anchored {
			if end := anchor(b.data, p.eol, size); end < len(b.data) {
				if whole = p.cut(b.data[:end]); whole > 0 {
					break
				}
			}
		}
		switch whole = p.cut(b.data); {
		case len(b.data) == 0:
			return io.EOF
		case r.ended:
			whole = len(b.data)
		case whole == 0 && size == maxRowSize:
			return p.failAt(r.line, "close the quote, or pass --no-quotes if quotation marks are plain text", "the row is longer than %d MiB, as if a quote were never closed", maxRowSize>>20)
		}
	}
	r.rest, b.data = append(r.rest[:0], b.data[whole:]...), b.data[:whole]
	b.mark, b.read = mark{offset: r.offset, size: int64(whole), line: r.line}, int64(whole)
	r.offset, r.line = r.offset+int64(whole), r.line+int64(bytes.Count(b.data, []byte{p.eol}))
	return nil
}

func (r *textReader) seek(b *Batch, row int64) (first int64, err error) {
	marks, in := r.part.marks, r.in
	b.mark = marks[sort.Search(len(marks), func(i int) bool { return marks[i].row > row })-1]
	if in == nil {
		in = io.NewSectionReader(r.file, b.mark.offset, b.mark.size)
	} else if err := r.skipTo(b.mark.offset); err != nil {
		return 0, err
	}
	b.data, _, err = fill(in, b.data[:0], int(b.mark.size))
	r.offset += b.mark.size
	return b.mark.row, err
}
