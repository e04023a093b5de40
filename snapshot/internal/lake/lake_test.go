package lake

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

type files map[string]string

func (f files) with(more files) files {
	f = maps.Clone(f)
	maps.Copy(f, more)
	return f
}

func (f files) find(t testing.TB, opts Options) (table *Table, warnings string, err error) {
	folder := Folder{Sizes: map[string]int64{}, Read: func(_ context.Context, path string) ([]byte, error) {
		text, ok := f[path]
		if !ok {
			t.Fatalf("%s was read, though it is not listed", path)
		}
		return []byte(text), nil
	}}
	for path, text := range f {
		folder.Sizes[path] = int64(len(text))
	}
	opts.Home, opts.Warn = "copy", func(text string) { warnings += text }
	table, err = Find(t.Context(), folder, opts)
	return table, warnings, err
}

func (f files) hasLive(t *testing.T, want ...string) {
	t.Helper()
	table, _, err := f.find(t, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := slices.Sorted(maps.Keys(table.Live)); !slices.Equal(got, want) {
		t.Fatalf("the live files are %q, want %q", got, want)
	}
}

func (f files) isRefused(t *testing.T, class error, naming string) {
	t.Helper()
	if _, _, err := f.find(t, Options{}); err == nil || class != nil && !errors.Is(err, class) || !strings.Contains(err.Error(), naming) {
		t.Errorf("the error is %v, want %v naming %s", err, class, naming)
	}
}

func deltaWith(lines ...string) files {
	return files{"a": "1", "b c": "2", "t=0:0/d": "3", commitPath(1): strings.Join(lines, "\r\n"), commitPath(0): `
		{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
		{"metaData":{"id":"t","format":{"provider":"parquet"},"schemaString":"{}"}}
		{"add":{"path":"a","size":1}}`}
}

func add(path string) string { return fmt.Sprintf(`{"add":{"path":%q,"size":1}}`, path) }

func addVector(storage, text string) string {
	return fmt.Sprintf(`{"add":{"path":"a","size":1,"deletionVector":{"storageType":%q,"pathOrInlineDv":%q,"offset":1,"sizeInBytes":2}}}
		{"remove":{"path":"a"}}`, storage, text)
}

// The protocol's own example of a vector's name.
const vectorText, vectorFile = "ab^-aqEH.-t@S}K{vb[*k^", "ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin"

func TestDeltaReconcilesActions(t *testing.T) {
	deltaWith(add("b%20c"), add("t=0:0/d"), `{"remove":{"path":"%61"}}`, `{"future":{}}`).hasLive(t, "b c", "t=0:0/d")
	deltaWith(add("a"), `{"remove":{"path":"a"}}`).hasLive(t, "a")
	deltaWith(addVector("i", "inline")).hasLive(t, "a")
	deltaWith(addVector("u", vectorText)).with(files{vectorFile: "12345678901"}).hasLive(t, "a", vectorFile)
}

func TestDeltaRefusesByName(t *testing.T) {
	for _, path := range []string{"../a", "%2E%2E/a", "x/../../a", "/t/a", "%2Ft/a", "s3://other/a", "file:/t/a", `..\a`, commitPath(0)} {
		deltaWith(add(path)).isRefused(t, ErrUnsupported, fmt.Sprintf("%q", path))
	}
	for line, name := range map[string]string{
		`{"protocol":{"minReaderVersion":4}}`:                                                 "reader version 4",
		`{"protocol":{"minReaderVersion":1,"minWriterVersion":8}}`:                            "writer version 8",
		`{"protocol":{"minReaderVersion":3,"readerFeatures":["catalogManaged"]}}`:             "catalogManaged",
		`{"protocol":{"minReaderVersion":1,"writerFeatures":["coordinatedCommits-preview"]}}`: "coordinatedCommits",
		`{"metaData":{"format":{"provider":"orc"}}}`:                                          "orc",
		`{"add":{"path":"b%20c","size":1,"deletionVector":{"storageType":"z"}}}`:              `type "z"`,
		addVector("p", "s3://other/v.bin"):                                                    "s3://other/v.bin",
		addVector("u", "../"+vectorText):                                                      "../ab",
	} {
		deltaWith(line).isRefused(t, ErrUnsupported, name)
	}
	deltaWith(add("gone")).isRefused(t, ErrIncomplete, `"gone" is missing`)
	deltaWith(`{"add":{"path":"a","size":2}}`).isRefused(t, ErrIncomplete, `"a" has 1 bytes`)
	deltaWith(addVector("u", vectorText)).isRefused(t, ErrIncomplete, vectorFile)
	deltaWith(addVector("u", vectorText)).with(files{vectorFile: "1234567890"}).isRefused(t, ErrIncomplete, vectorFile)
	deltaWith(add("a")).with(files{commitPath(3): add("a")}).isRefused(t, ErrIncomplete, commitPath(2))
	for _, text := range []string{"", `{"add":{"pa`, `{"x":` + strings.Repeat("[", 20_000)} {
		deltaWith(text).isRefused(t, nil, commitPath(1))
	}
	const checkpoint = logFolder + "00000000000000000001.checkpoint.parquet"
	deltaWith(add("a")).with(files{checkpoint: "PAR1\xff\xff\xff\x7fPAR1"}).isRefused(t, nil, checkpoint)
}

func TestATableInBothFormatsWarns(t *testing.T) {
	table, warnings, err := deltaWith(add("a")).with(icebergWith(t, 1, nil)).find(t, Options{})
	if err != nil || table.Format != Delta || !strings.Contains(warnings, "taken as Delta") {
		t.Fatal(table, warnings, err)
	}
}

func TestLargeMetadataIsRefusedUnread(t *testing.T) {
	_, err := Find(t.Context(), Folder{Sizes: map[string]int64{commitPath(0): maxFile + 1}}, Options{})
	if err == nil || !strings.Contains(err.Error(), "512 MiB") {
		t.Fatal(err)
	}
}

func avroFile(t testing.TB, fields string, records ...map[string]any) string {
	var data bytes.Buffer
	w, err := ocf.NewWriter(&data, avro.MustParse(`{"type":"record","name":"r","fields":[`+fields+`]}`))
	for _, r := range records {
		err = errors.Join(err, w.Encode(r))
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

const (
	firstMetadata = "metadata/v1.metadata.json"
	metadataText  = `{"format-version":2,"location":"s3://b/t/","schemas":[{"schema-id":0}],"current-snapshot-id":9007199254740993,
		"properties":{"write.data.path":"s3://b/t/data"},"statistics":[{"statistics-path":"s3://b/t/s"}],
		"snapshots":[{"snapshot-id":9007199254740993,"manifest-list":"s3://b/t/metadata/list.avro","summary":{"total-data-files":"1"}}]}`
	listFields = `{"name":"manifest_path","type":"string"},{"name":"manifest_length","type":"long"}`
)

// icebergWith returns a table whose one entry has these fields in its data_file.
func icebergWith(t testing.TB, status int, fields map[string]any) files {
	file := map[string]any{"content": 0, "file_path": "s3a://b/t/data/a", "file_format": "PARQUET", "file_size_in_bytes": 1, "key_metadata": nil}
	maps.Copy(file, fields)
	manifest := avroFile(t, `{"name":"status","type":"int"},{"name":"data_file","type":{"type":"record","name":"f","fields":[
		{"name":"content","type":"int"},{"name":"file_path","type":"string"},{"name":"file_format","type":"string"},
		{"name":"file_size_in_bytes","type":"long"},{"name":"key_metadata","type":["null","bytes"]}]}}`,
		map[string]any{"status": status, "data_file": file})
	return files{
		"data/a": "1", "data/dead": "2", firstMetadata: metadataText, "metadata/m.avro": manifest,
		"metadata/list.avro": avroFile(t, listFields, map[string]any{"manifest_path": "s3://b/t/metadata/m.avro", "manifest_length": len(manifest)}),
	}
}

func TestIcebergCopyNeverNamesItsSource(t *testing.T) {
	table, _, err := icebergWith(t, 1, map[string]any{"content": contentEqualityDeletes}).find(t, Options{})
	if err != nil || table.Version != "9007199254740993" || table.Obstacle != "delete files" || len(table.Live) != 1 {
		t.Fatal(table, err)
	}
	copied := files{"data/a": "1"}
	for path, data := range table.Metadata {
		if copied[path] = string(data); bytes.Contains(data, []byte("//b/t")) {
			t.Errorf("%s names the source", path)
		}
	}
	copied.hasLive(t, "data/a")
}

func TestIcebergRefusesByName(t *testing.T) {
	for _, path := range []string{"s3://b/t2/a", "s3://c/t/data/a", "s3://b/t/../u/a", "data/a", "s3://b/t/" + firstMetadata} {
		icebergWith(t, 1, map[string]any{"file_path": path}).isRefused(t, ErrUnsupported, path)
	}
	icebergWith(t, 3, nil).isRefused(t, ErrUnsupported, "status 3")
	icebergWith(t, 1, map[string]any{"content": 3}).isRefused(t, ErrUnsupported, "content 3")
	icebergWith(t, 1, map[string]any{"content": 1, "file_format": "ORC"}).isRefused(t, ErrUnsupported, "ORC")
	icebergWith(t, 1, map[string]any{"key_metadata": []byte{1}}).isRefused(t, ErrUnsupported, "encryption")
	sound := icebergWith(t, 1, nil)
	edited := func(old, new string) files {
		return sound.with(files{firstMetadata: strings.Replace(metadataText, old, new, 1)})
	}
	edited(":2,", ":3,").isRefused(t, ErrUnsupported, "format version 3")
	edited("manifest-list", "other").isRefused(t, ErrUnsupported, "no manifest list")
	edited("t/metadata/list", "u/metadata/list").isRefused(t, ErrUnsupported, "s3://b/u/metadata/list.avro")
	sound.with(files{"metadata/m.avro": "short"}).isRefused(t, ErrIncomplete, "m.avro")
	sound.with(files{"metadata/list.avro": avroFile(t, listFields)}).isRefused(t, ErrIncomplete, "list.avro")
	list := sound["metadata/list.avro"]
	for cut := range len(list) {
		sound.with(files{"metadata/list.avro": list[:cut]}).isRefused(t, nil, "list.avro")
	}
}

func TestIcebergChoosesItsMetadata(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(metadataText))
	_ = w.Close()
	const newest = "metadata/00010-b.metadata.json.gz"
	table := icebergWith(t, 1, nil).with(files{firstMetadata: "bad", "metadata/00009-a.metadata.json": "bad", newest: packed.String()})
	for _, c := range []struct {
		more           files
		exact, warning string
	}{
		{nil, "", "only a guess"},
		{files{hintPath: "\ufeff10\r\n"}, "", ""},
		{files{hintPath: "00010-b.metadata.json.gz", "metadata/00011-c.metadata.json": "bad"}, "", "00011-c.metadata.json is newer"},
		{files{"metadata/00011-c.metadata.json": "bad"}, newest, ""},
	} {
		_, warnings, err := table.with(c.more).find(t, Options{Metadata: c.exact})
		if err != nil || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("with %v: %q, %v", c.more, warnings, err)
		}
	}
	table.with(files{"metadata/00010-c.metadata.json": metadataText}).isRefused(t, nil, "may be current")
	table.with(files{firstMetadata: `{"table-uuid":"new"}`, newest: `{"table-uuid":"dropped"}`}).isRefused(t, nil, "different tables")
	table.with(files{hintPath: "12"}).isRefused(t, ErrIncomplete, "version 12")
	table.with(files{hintPath: "../../secret"}).isRefused(t, ErrIncomplete, "secret")
}

func FuzzFind(f *testing.F) {
	delta, iceberg := deltaWith(add("a")), icebergWith(f, 1, nil)
	for _, seed := range []string{addVector("u", vectorText), metadataText, iceberg["metadata/list.avro"], "PAR1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, folder := range []files{
			delta.with(files{commitPath(1): text}), delta.with(files{logFolder + "00000000000000000001.checkpoint.parquet": text}),
			iceberg.with(files{firstMetadata: text}), iceberg.with(files{"metadata/list.avro": text}),
		} {
			if table, _, err := folder.find(t, Options{}); err == nil {
				for path := range table.Live {
					if _, listed := folder[path]; !listed {
						t.Fatalf("%q is live, and not in the folder", path)
					}
				}
			}
		}
	})
}
