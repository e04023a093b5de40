package table

import (
	"bytes"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
)

var errLargePage = fmt.Errorf("a page has over %d MiB or %d values", maxPageSize>>20, maxPageValues)

// checkedPages is a column chunk's bytes. The Parquet library allocates whatever a page's
// header asks for, so each header is checked here as it passes.
type checkedPages struct {
	file  *file
	chunk *parquet.FileColumnChunk
	// next is where the first header that is not checked begins, and end where the chunk ends.
	next, end int64
}

func pagesOf(f *file, opened *parquet.File, group, column int) *checkedPages {
	about := &opened.Metadata().RowGroups[group].Columns[column].MetaData
	start := about.DictionaryPageOffset
	if start == 0 {
		start = about.DataPageOffset
	}
	chunk := opened.RowGroups()[group].ColumnChunks()[column].(*parquet.FileColumnChunk)
	return &checkedPages{f, chunk, start, start + about.TotalCompressedSize}
}

// checkAll checks every header, for a reader that does not come this way.
func (c *checkedPages) checkAll() error {
	for head := make([]byte, 256); c.next < c.end; {
		if n, err := c.ReadAt(head[:min(int64(len(head)), c.end-c.next)], c.next); n == 0 {
			return err
		}
	}
	return nil
}

// ReadAt relies on the library to leave no gaps.
func (c *checkedPages) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.file.ReadAt(p, offset)
	for read := offset + int64(n); c.next < read; {
		var h meta.PageHeader
		in := new(thrift.CompactProtocol).NewReader(io.MultiReader(bytes.NewReader(p[c.next-offset:n]), io.NewSectionReader(c.file, read, c.end-read)))
		switch fault := thrift.NewDecoder(in).Decode(&h); {
		case c.file.failure != nil:
			return 0, c.file.failure
		case fault != nil || h.CompressedPageSize < 0:
			c.next = c.end // the library stops there too, and says why
		case max(h.CompressedPageSize, h.UncompressedPageSize) > maxPageSize,
			max(h.DataPageHeader.V.NumValues, h.DataPageHeaderV2.V.NumValues, h.DictionaryPageHeader.V.NumValues) > maxPageValues:
			return 0, errLargePage
		default:
			c.next += int64(in.BytesRead()) + int64(h.CompressedPageSize)
		}
	}
	return n, err
}
