package lake

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"lineal/snapshot/internal/unpack"
)

const (
	maxPageValues = 1 << 26
	maxRows       = 1 << 28
)

// parquetRows visits each row of a file, with the path of each of its leaf columns.
// A row is valid until the visit ends.
func parquetRows(data []byte, visit func(row parquet.Row, columns [][]string) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // a damaged file can make the library panic
			err = fmt.Errorf("%v", cause)
		}
	}()
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), unpack.WithinStatedSize())
	if err != nil {
		return err
	}
	if err := checkPages(data, file.Metadata()); err != nil {
		return err
	}
	columns, batch, total := file.Schema().Columns(), make([]parquet.Row, 64), int64(0)
	for _, group := range file.RowGroups() {
		rows := group.Rows()
		for err == nil {
			var n int
			n, err = rows.ReadRows(batch)
			if total += int64(n); total > maxRows {
				err = fmt.Errorf("it has over %d rows", maxRows)
			} else if n == 0 && err == nil {
				err = io.ErrNoProgress
			}
			for _, row := range batch[:n] {
				if err := visit(row, columns); err != nil {
					return errors.Join(err, rows.Close())
				}
			}
		}
		if _ = rows.Close(); !errors.Is(err, io.EOF) {
			return err
		}
		err = nil
	}
	if total != file.NumRows() {
		return fmt.Errorf("it has %d of its %d rows", total, file.NumRows())
	}
	return nil
}

// checkPages reads each page's header, since the library allocates whatever one asks for.
func checkPages(data []byte, footer *format.FileMetaData) error {
	unpacked := int64(0)
	for _, group := range footer.RowGroups {
		for _, column := range group.Columns {
			start := column.MetaData.DictionaryPageOffset
			if start == 0 {
				start = column.MetaData.DataPageOffset
			}
			for rest := data[start : start+column.MetaData.TotalCompressedSize]; len(rest) > 0; {
				var h format.PageHeader
				in := bytes.NewReader(rest)
				if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(in)).Decode(&h); err != nil {
					return fmt.Errorf("a page's header is damaged: %v", err)
				}
				unpacked += int64(max(h.UncompressedPageSize, 0))
				if h.CompressedPageSize < 0 || h.UncompressedPageSize > maxFile || unpacked > 8*maxMetadata ||
					max(h.DataPageHeader.V.NumValues, h.DataPageHeaderV2.V.NumValues, h.DictionaryPageHeader.V.NumValues) > maxPageValues {
					return errors.New("its pages are above the limits")
				}
				rest = rest[len(rest)-in.Len()+int(h.CompressedPageSize):]
			}
		}
	}
	return nil
}
