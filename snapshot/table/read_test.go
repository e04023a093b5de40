package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "id,name,n\n007,Zoë,1\n008,Al,2\n"
	with := func(old, new string) string { return strings.ReplaceAll(clean, old, new) }
	for _, c := range []struct{ name, content, warning string }{
		{"plain.csv", clean, ""},
		{"bom.csv", "\ufeff" + clean, ""},
		{"crlf.csv", with("\n", "\r\n"), ""},
		{"mac.csv", with("\n", "\r"), ""},
		{"unended.csv", strings.TrimSpace(clean), ""},
		{"blank.csv", with("\n", "\n\n  \n"), ""},
		{"semicolons.csv", with(",", ";"), ""},
		{"tabs.tsv", with(",", "\t"), ""},
		{"pipes.txt", with(",", "|"), ""},
		{"spaced.csv", with(",", ", "), ""},
		{"trailing.csv", with("\n", ",\n"), ""},
		{"excel.csv", "sep=;\n" + with(",", ";"), ""},
		{"quoted.csv", `"id","name","n"` + "\n" + `"007","Zoë","1"` + "\n" + `"008","Al","2"`, ""},
		{"zipped.csv.gz", zipped(clean), ""},
		{"le.csv", wide("\ufeff"+clean, unicode.LittleEndian), ""},
		{"be.csv", wide(clean, unicode.BigEndian), ""},
		{"ansi.csv", with("ë", "\xeb"), "--encoding"},
		{"title.csv", "Report, final\n\n" + clean, "--skip"},
		{"padded.csv", "Report,,\n,,\n" + clean, "--skip"},
		{"separators.csv", clean + ",,\n", "only separators"},
		{"rows.jsonl", `{"id":"007","name":"Zo\u00eb","n":1}` + "\r\n\n" + ` {"n": 2, "id": "008", "name": "Al"}`, ""},
		{"rows.gz", zipped("\ufeff" + `{"id":"007","name":"Zoë","n":1}` + "\n" + `{"id":"008","name":"Al","n":2}`), ""},
	} {
		warned := ""
		got, err := lines(t, written(t, c.name, c.content), Options{Warn: func(text string) { warned += text }})
		if !slices.Equal(got, []string{"id|name|n", "007|Zoë|1", "008|Al|2"}) || !strings.Contains(warned, c.warning) || c.warning == "" && warned != "" {
			t.Errorf("%s: %q, %v, warned %q", c.name, got, err, warned)
		}
	}
}

func TestSkipPassesALongPreamble(t *testing.T) {
	source := written(t, "a.csv", strings.Repeat("# a line of remarks\n", 5000)+"id\n1\n")
	if got, err := lines(t, source, Options{Skip: new(5000)}); !slices.Equal(got, []string{"id", "1"}) {
		t.Error(got, err)
	}
}

func TestNames(t *testing.T) {
	for content, want := range map[string]string{",name\na,x\nb,y\n": "column1|name", "a,a, b ,\n1,2,3,4\n": "a|a_2|b|column4"} {
		if got := must(lines(t, written(t, "a.csv", content), Options{}))[0]; got != want {
			t.Errorf("%q has the names %s", content, got)
		}
	}
}

func TestFaultsHaveTheirPlace(t *testing.T) {
	long := "a,b\n" + strings.Repeat("1,\"x\ny\"\n", 60_000)
	for _, c := range []struct{ name, content, want string }{
		{"a.csv", "a,b\n1,2\n3\n", "line 3: the row has 1 field, and the table has 2"},
		{"a.csv", "a,b\n1,2,3\n4,5,6\n", "line 2: the row has 3 fields"},
		{"a.csv", "a,b\nx,y,z\nu,v,w\n", "line 2: the row has 3 fields"},
		{"a.csv", long + "1,2,3\n" + long + "4\n", "line 120002: the row has 3 fields"},
		{"a.csv", long + "1,\"open\n2,3\n", "line 120002: a quote is never closed"},
		{"a.csv", "a,b\n1,\"x\"y\n", "line 2: a quoted field goes on"},
		{"a.csv", "a,b;c\n1,2;3\n", "could be ',' or ';'"},
		{"a.csv", "\ufeffa,b\n1,\xeb\n", "line 2: it is not UTF-8"},
		{"a.csv.gz", zipped(long)[:400], "gzip stream is cut"},
		{"a.jsonl", "{\"a\":1}\n{\"a\":[1,}\n", "line 2"},
		{"a.jsonl", `{"a":1,"a":2}`, "twice"},
		{"a.jsonl", `{"a":` + strings.Repeat("[", 500), "nest more than"},
		{"a.json", `[{"a":1}]`, "not a JSON object"},
		{"a.parquet", "PAR1\x15 and no more", "byte 17: the Parquet file is cut short"},
		{"model.pt", "\x80\x02\x00\x01", "is not CSV"},
	} {
		_, err := ProfileOf(t.Context(), written(t, c.name, c.content), Options{})
		if fault, ok := errors.AsType[*Error](err); !ok || fault.Next == "" || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.30q: %v, want %q", c.content, err, c.want)
		}
	}
}

func TestPartsAreNumberedAsOneTable(t *testing.T) {
	dir := t.TempDir()
	writeIn(t, dir, "y=1/a.csv", "id,v\n1,a\n2,b\n")
	writeIn(t, dir, "y=2/b.jsonl", `{"w":[1, 2],"id":3}`)
	writeIn(t, dir, "_SUCCESS", "")
	writeIn(t, dir, "README.md", "hello")
	if got := must(lines(t, at(dir), Options{})); !slices.Equal(got, []string{"id|v|y|w", "1|a|1|", "2|b|1|", "3||2|[1, 2]"}) {
		t.Errorf("rows %q", got)
	}
	table := must(Open(t.Context(), at(dir), Options{}))
	if parts := must(table.Parts(t.Context())); len(parts) != 2 || parts[1].First != 3 || parts[1].Rows != 1 {
		t.Errorf("parts %+v", parts)
	}
}

func TestFetchAndWriteWithout(t *testing.T) {
	const count = 30_000
	wanted := []int64{1, 2, 9_999, 20_000, count}
	text := func(format, head string, without ...int64) string {
		all := []string{head}
		for n := int64(1); n <= count; n++ {
			if !slices.Contains(without, n) {
				all = append(all, fmt.Sprintf(format, n))
			}
		}
		return strings.Join(all, "")
	}
	same := func(text string) string { return text }
	w := workspace(t)
	for _, c := range []struct {
		name, head, format string
		encode             func(string) string
	}{
		{"a.csv", "\ufeffTitle\n\nid,v\r\n", "%d,\"x\r\n\"\"y\"\r\n", same},
		{"ansi.csv", "id;v\n", "%d;\xeb and more\n", same},
		{"wide.csv", "\ufeffid,v\n", "%d,\u0a0a\u010a\n", func(text string) string { return wide(text, unicode.LittleEndian) }},
		{"a.jsonl", "\ufeff", "{\"id\":%d, \"v\":\"\\n\"}\n", same},
		{"a.csv.gz", "id,v\n", "%d,some text\n", zipped},
	} {
		source := commit(t, w, c.name, c.encode(text(c.format, c.head)))
		for range 2 { // the second time, the index is from the cache
			table := must(Open(t.Context(), source, Options{}))
			var got []int64
			for row, err := range table.Fetch(t.Context(), must(table.Select("id")), slices.Values(wanted)) {
				if err != nil || joined(row, 1) != fmt.Sprint(row.Number()) {
					t.Fatalf("%s: %v after %v", c.name, err, got)
				}
				got = append(got, row.Number())
			}
			var out strings.Builder
			err := table.writeWithout(t.Context(), &out, must(table.Parts(t.Context()))[0], wanted)
			want := c.encode(text(c.format, c.head, wanted...))
			equal := out.String() == want
			if c.name == "a.csv.gz" {
				equal = slices.Equal(must(lines(t, written(t, c.name, out.String()), Options{})), must(lines(t, written(t, c.name, want), Options{})))
			}
			if err != nil || !equal || !slices.Equal(got, wanted) {
				t.Errorf("%s: fetched %v; %v; the same without: %v", c.name, got, err, equal)
			}
		}
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"a,b\n1,\"2\"\"\"\n", "T\n\na;b\r\n1,5;x\r\n", `{"a":[1,{"b":"\n"}],"c":null}`, "\xff\xfea\x00,\x00", "sep=;", "\"", ",\n,"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		source := written(t, "table", content)
		d, err := Compare(t.Context(), source, source, DiffOptions{})
		if _, placed := errors.AsType[*Error](err); err != nil && !placed || err == nil && d.Differs() {
			t.Fatalf("%+v, %v", d, err)
		}
	})
}
