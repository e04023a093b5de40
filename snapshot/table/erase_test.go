package table

import (
	"bytes"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding/unicode"

	"lineal/snapshot"
)

func TestErasedRowLeavesEachFormat(t *testing.T) {
	type person struct {
		ID   string `parquet:"id"`
		Name string `parquet:"name"`
	}
	var columnar bytes.Buffer
	if err := parquet.Write(&columnar, []person{{"7", "Bo"}, {"007", "Quill"}, {"8", "Cy"}, {"007", "Quill"}}); err != nil {
		t.Fatal(err)
	}
	const text = "id,name\n7,Bo\n007,\"Ada\nQuill\"\n8,Cy\n007,Quill"
	for name, content := range map[string]string{
		"a.csv": text, "a.csv.gz": zipped(text), "wide.csv": wide(text, unicode.LittleEndian), "a.parquet": columnar.String(),
		"a.jsonl": `{"id":7,"name":"Bo"}` + "\n" + `{"id":"007","name":"Quill"}` + "\n" + `{"id":8,"name":"Cy"}` + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			w := must(snapshot.Init(t.Context(), t.TempDir(), snapshot.Options{MatchRows: MatchRows}))
			defer w.Close()
			source := commit(t, w, name, content)
			before := must(lines(t, source, Options{}))
			if err := must(w.PlanEraseRow(t.Context(), name, []string{"id"}, []string{"007"}, snapshot.RowOptions{})).Apply(t.Context(), ""); err != nil {
				t.Fatal(err)
			}
			want := slices.DeleteFunc(slices.Clone(before), func(line string) bool { return bytes.Contains([]byte(line), []byte("Quill")) })
			if got := must(lines(t, source, Options{})); !slices.Equal(got, want) || len(want) == len(before) {
				t.Errorf("the table had %q and has %q", before, got)
			}
			var left bytes.Buffer
			if err := w.Cat(t.Context(), &left, source.target); err != nil || bytes.Contains(left.Bytes(), []byte("Quill")) {
				t.Errorf("the redacted file is %q: %v", left.Bytes(), err)
			}
		})
	}
}
