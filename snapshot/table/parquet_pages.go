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

func (r *parquetReader) pagesOf(column int) *checkedPages {
	about := &r.opened.Metadata().RowGroups[r.group].Columns[column].MetaData
	start := about.DictionaryPageOffset
	if start == 0 {
		start = about.DataPageOffset
	}
	chunk := r.opened.RowGroups()[r.group].ColumnChunks()[column].(*parquet.FileColumnChunk)
	return &checkedPages{r.file, chunk, start, start + about.TotalCompressedSize}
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
