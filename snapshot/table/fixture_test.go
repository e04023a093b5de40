package table

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"lineal/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func at(path string) Source { return OnDisk(must(snapshot.SourceAt(path, "")), "") }

func writeIn(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func written(t testing.TB, name, content string) Source {
	return at(writeIn(t, t.TempDir(), name, content))
}

// commit stores a file as the next version of a dataset with its name.
func commit(t *testing.T, w *snapshot.Workspace, name, content string, key ...string) Source {
	c := must(w.Commit(t.Context(), writeIn(t, w.Root(), name, content), snapshot.CommitOptions{Key: key}))
	return Stored(w.Repository, snapshot.Whole(c.Version))
}

func workspace(t *testing.T) *snapshot.Workspace {
	w := must(snapshot.Init(t.Context(), t.TempDir(), snapshot.Options{Cache: t.TempDir()}))
	t.Cleanup(func() { w.Close() })
	return w
}

func joined(row Row, width int) string {
	var values []string
	for i := range width {
		values = append(values, string(row.Value(i).Text))
	}
	return strings.Join(values, "|")
}

// lines returns a table's names and rows, each with "|" between its values.
func lines(t testing.TB, s Source, opts Options) ([]string, error) {
	table, err := Open(t.Context(), s, opts)
	if err != nil {
		return nil, err
	}
	all := []string{strings.Join(table.Columns(), "|")}
	for row, err := range table.Rows(t.Context(), must(table.Select())) {
		if err != nil {
			return nil, err
		}
		all = append(all, joined(row, len(table.Columns())))
	}
	return all, nil
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(w.Write([]byte(text)))
	w.Close()
	return out.String()
}

func wide(text string, order unicode.Endianness) string {
	return must(unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(text))
}
