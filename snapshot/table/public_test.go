package table

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lineal/objstore/storetest"
)

func decoded[T any](t *testing.T, data []byte) (value T) {
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %.200s", err, data)
	}
	return value
}

func TestCSVSpectrum(t *testing.T) {
	dir := storetest.Shared(t, "data/csv")
	files := must(filepath.Glob(filepath.Join(dir, "csvs", "*.csv")))
	for _, file := range files {
		got := must(lines(t, at(file), Options{}))
		want := got[:1:1]
		for _, row := range decoded[[]map[string]string](t, must(os.ReadFile(filepath.Join(dir, "json", strings.TrimSuffix(filepath.Base(file), "csv")+"json")))) {
			var values []string
			for name := range strings.SplitSeq(got[0], "|") {
				values = append(values, row[name])
			}
			if want = append(want, strings.Join(values, "|")); len(values) != len(row) {
				t.Errorf("%s has the columns %s", file, got[0])
			}
		}
		if !slices.Equal(got, want) || len(files) != 11 {
			t.Errorf("%s: %q, want %q", file, got, want)
		}
	}
}

func TestPublicParquet(t *testing.T) {
	dir, w := storetest.Shared(t, "data/parquet"), workspace(t)
	arrow := map[string]Type{"int": Integer, "uin": Integer, "boo": Boolean, "flo": Number, "dou": Number, "dec": Number, "bin": Text, "str": Text, "tim": Timestamp, "lis": List, "map": Struct}
	for name, want := range decoded[map[string]struct {
		Rows    int64
		Columns []struct {
			Name  string
			Type  string `json:"arrow_type"`
			Nulls int64
		}
	}](t, must(os.ReadFile(filepath.Join(dir, "expected.json")))) {
		source := commit(t, w, name, string(must(os.ReadFile(filepath.Join(dir, name)))))
		p := must(ProfileOf(t.Context(), source, Options{}))
		if p.Rows != want.Rows || len(p.Columns) != len(want.Columns) {
			t.Fatalf("%s: %d rows, %d columns", name, p.Rows, len(p.Columns))
		}
		for i, c := range want.Columns {
			kind := arrow[c.Type[:3]]
			if c.Nulls == want.Rows {
				kind = Null
			} else if strings.HasPrefix(c.Type, "struct") {
				kind = Struct
			}
			if got := p.Columns[i]; got.Name != c.Name || got.Nulls != c.Nulls || got.Type != kind {
				t.Errorf("%s: %+v, want %+v", name, got, c)
			}
		}
		all := must(lines(t, source, Options{}))
		if expected, err := lines(t, at(filepath.Join(dir, strings.TrimSuffix(name, ".parquet")+"_expect.csv")), Options{}); !errors.Is(err, os.ErrNotExist) && !slices.Equal(all, expected) {
			t.Errorf("%s differs from its CSV: %v", name, err)
		}
		table, some := must(Open(t.Context(), source, Options{})), []int64{p.Rows/2 + 1, p.Rows}
		for row, err := range table.Fetch(t.Context(), must(table.Select()), slices.Values(some)) {
			if err != nil || joined(row, len(p.Columns)) != all[row.Number()] {
				t.Errorf("%s: a fetched row differs: %v", name, err)
			}
		}
		var out strings.Builder
		err := table.writeWithout(t.Context(), &out, must(table.Parts(t.Context()))[0], some[:1])
		if got, readErr := lines(t, written(t, name, out.String()), Options{}); err != nil || !slices.Equal(got, slices.Delete(all, int(some[0]), int(some[0])+1)) {
			t.Errorf("%s less one row: %v, %v", name, err, readErr)
		}
	}
}

func TestNestedParquetAgreesWithDuckDB(t *testing.T) {
	dir := storetest.Shared(t, "data/parquet")
	for _, name := range []string{"nullable.impala", "nested_lists.snappy", "nested_maps.snappy", "list_columns", "nulls.snappy", "datapage_v2.snappy", "fixed_length_decimal", "int32_decimal", "concatenated_gzip_members"} {
		file, scratch := filepath.Join(dir, name+".parquet"), t.TempDir()
		duckDB(t, scratch, "copy (from '"+file+"') to 'out.jsonl' (format json)")
		if d := must(Compare(t.Context(), at(file), at(filepath.Join(scratch, "out.jsonl")), DiffOptions{Samples: 1})); d.Differs() {
			t.Errorf("%s: %s %s", name, must(json.Marshal(d.Columns)), must(json.Marshal(d.Samples)))
		}
	}
}

func TestDamagedParquetIsAnErrorOrRows(t *testing.T) {
	whole, rng, faults := must(os.ReadFile(storetest.Shared(t, "data/parquet/nullable.impala.parquet"))), rand.New(rand.NewPCG(1, 2)), 0
	for range 200 {
		data := slices.Clone(whole)
		data[rng.IntN(len(data))] ^= 1 << rng.IntN(8)
		_, err := lines(t, written(t, "a.parquet", string(data)), Options{})
		if fault, ok := errors.AsType[*Error](err); ok && fault.Place != "" {
			faults++
		} else if err != nil {
			t.Error(err)
		}
	}
	if faults == 0 {
		t.Error("no damage was noticed")
	}
}
