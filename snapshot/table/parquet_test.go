package table

import (
	"bytes"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"lineal/snapshot/internal/unpack"
)

func parquetOf[T any](rows []T, options ...parquet.WriterOption) []byte {
	var out bytes.Buffer
	must(0, parquet.Write(&out, rows, options...))
	return out.Bytes()
}

func TestDecimalsAreComparedInAllTheirDigits(t *testing.T) {
	type exact struct {
		V int64 `parquet:"v,decimal(18:18)"`
	}
	type float struct {
		V float64 `parquet:"v"`
	}
	const decimal, digits = 300000000000000001, "v\n0.300000000000000001\n"
	for i, c := range []struct {
		old, new string
		differs  bool
	}{
		{string(parquetOf([]exact{{decimal}})), string(parquetOf([]exact{{decimal + 1}})), true},
		{string(parquetOf([]exact{{decimal + 1}})), digits, true},
		{string(parquetOf([]exact{{decimal}})), digits, false},
		{string(parquetOf([]float{{0.3}})), digits, false},
	} {
		if d := must(Compare(t.Context(), written(t, "old", c.old), written(t, "new", c.new), DiffOptions{})); d.Differs() != c.differs {
			t.Errorf("case %d: %s", i, counts(d))
		}
	}
}

func TestAHugePageIsRefusedBeforeItIsAllocated(t *testing.T) {
	type row struct {
		V *int64 `parquet:"v"`
	}
	rows := make([]row, 200_000)
	for i := range rows {
		rows[i].V = new(int64(i) * 0x1234567890123)
	}
	whole := parquetOf(rows, parquet.Compression(&parquet.Snappy), parquet.PageBufferSize(16<<10))
	pages := must(must(parquet.OpenFile(bytes.NewReader(whole), int64(len(whole)))).RowGroups()[0].ColumnChunks()[0].OffsetIndex())
	for _, page := range []int{0, pages.NumPages() - 2} {
		for name, edit := range map[string]func(*meta.PageHeader){
			"stored size": func(h *meta.PageHeader) { h.CompressedPageSize = math.MaxInt32 },
			"plain size":  func(h *meta.PageHeader) { h.UncompressedPageSize = math.MaxInt32 },
			"values":      func(h *meta.PageHeader) { h.DataPageHeaderV2.V.NumValues = math.MaxInt32 },
		} {
			var h meta.PageHeader
			data := slices.Clone(whole)
			must(0, thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(whole[pages.Offset(page):])).Decode(&h))
			edit(&h)
			copy(data[pages.Offset(page):], must(thrift.Marshal(new(thrift.CompactProtocol), &h)))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := ProfileOf(t.Context(), written(t, "a.parquet", string(data)), Options{})
			runtime.ReadMemStats(&after)
			if fault, ok := errors.AsType[*Error](err); !ok || !strings.Contains(fault.Place, "column v") || fault.Reason != errLargePage.Error() || after.TotalAlloc-before.TotalAlloc > 1<<28 {
				t.Errorf("the %s of page %d: %v, after %d MiB", name, page, err, (after.TotalAlloc-before.TotalAlloc)>>20)
			}
			opened := must(Open(t.Context(), written(t, "a.parquet", string(data)), Options{}))
			err = opened.writeWithout(t.Context(), io.Discard, must(opened.Parts(t.Context()))[0], []int64{1})
			if fault, ok := errors.AsType[*Error](err); !ok || fault.Reason != errLargePage.Error() {
				t.Errorf("writing without a row, with the %s of page %d: %v", name, page, err)
			}
		}
	}
}

func TestAPageThatUnderstatesItsSizeIsRefused(t *testing.T) {
	type row struct {
		V string `parquet:"v,plain"`
	}
	for _, codec := range []compress.Codec{&parquet.Snappy, &parquet.Gzip, &parquet.Brotli, &parquet.Zstd, &parquet.Lz4Raw} {
		data := parquetOf([]row{{strings.Repeat("a", 500_000)}}, parquet.Compression(codec), parquet.DataPageStatistics(false))
		if got := must(lines(t, written(t, "a.parquet", string(data)), Options{})); len(got[1]) != 500_000 {
			t.Errorf("%s: the honest page gave %d bytes", codec, len(got[1]))
		}
		var h meta.PageHeader
		page := data[len("PAR1"):]
		must(0, thrift.NewDecoder(new(thrift.CompactProtocol).NewReaderFromBytes(page)).Decode(&h))
		h.UncompressedPageSize = 10_000 // takes as many bytes as the true size
		copy(page, must(thrift.Marshal(new(thrift.CompactProtocol), &h)))
		_, err := ProfileOf(t.Context(), written(t, "a.parquet", string(data)), Options{})
		if fault, ok := errors.AsType[*Error](err); !ok || !strings.Contains(fault.Place, "column v") || !strings.Contains(fault.Reason, unpack.ErrOverrun.Error()) {
			t.Errorf("%s: %v", codec, err)
		}
	}
}
