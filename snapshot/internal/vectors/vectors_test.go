// Package vectors checks the test vectors in docs/format.md against the code.
package vectors

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/zeebo/blake3"

	"lineal/objstore/journal"
	"lineal/snapshot"
	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/chunk"
	"lineal/snapshot/internal/pack"
	"lineal/snapshot/internal/tree"
)

var hello = []byte("hello\n")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// block returns the fenced block of the page that has the given label.
func block(t *testing.T, label string) string {
	page, err := os.ReadFile("../../../docs/format.md")
	check(t, err)
	_, rest, _ := strings.Cut(string(page), "```"+label+"\n")
	text, _, ok := strings.Cut(rest, "```")
	if !ok {
		t.Fatalf("the page has no block %q", label)
	}
	return text
}

// expect compares a value with the page's, whose spaces and line breaks are only
// for the eye.
func expect(t *testing.T, name string, got any) {
	t.Helper()
	if data, ok := got.([]byte); ok {
		got = hex.EncodeToString(data)
	}
	_, rest, _ := strings.Cut(strings.ReplaceAll("\n"+block(t, "vectors"), "\n ", " "), "\n"+name+":")
	want, _, _ := strings.Cut(rest, "\n")
	if strings.ReplaceAll(want, " ", "") != fmt.Sprint(got) {
		t.Errorf("%s: the code gives %v, and the page%s", name, got, want)
	}
}

func file(kind tree.Type, data []byte) tree.Node {
	return tree.Node{Type: kind, ID: blob.KeyOf(blob.Data, data).ID, Size: int64(len(data)), Files: 1}
}

func folder(t *testing.T, entries ...tree.Entry) (id blob.ID, top []byte) {
	b := tree.NewBuilder(func(_ blob.Key, page []byte) error { top = page; return nil })
	for _, e := range entries {
		check(t, b.Add(e.Name, e.Node))
	}
	root, err := b.Finish()
	check(t, err)
	return root.ID, top
}

func TestFolders(t *testing.T) {
	expect(t, "hello id", file(tree.File, hello).ID)
	expect(t, "link to a", tree.NewLink("a").ID)
	id, _ := folder(t)
	expect(t, "empty folder id", id)
	id, page := folder(t,
		tree.Entry{Name: "a", Node: file(tree.File, hello)},
		tree.Entry{Name: "b", Node: file(tree.Executable, hello)},
		tree.Entry{Name: "c", Node: tree.Node{Type: tree.Folder}},
		tree.Entry{Name: "d", Node: tree.NewLink("a")})
	expect(t, "small page", page)
	expect(t, "small id", id)
	wide := make([]tree.Entry, 10_000)
	for i := range wide {
		wide[i] = tree.Entry{Name: fmt.Sprintf("%04d", i), Node: file(tree.File, nil)}
	}
	id, _ = folder(t, wide...)
	expect(t, "wide id", id)
}

func TestChunks(t *testing.T) {
	noise := make([]byte, 400_000)
	_, err := blake3.New().Digest().Read(noise)
	check(t, err)
	var sizes []string
	list := chunk.ListBuilder{Put: func(key blob.Key, _ []byte) error {
		expect(t, "noise head key", key.Append(nil))
		return nil
	}}
	for rest := noise; len(rest) > 0; {
		n := chunk.Default.Cut(rest)
		check(t, list.Add(chunk.Ref{ID: blob.KeyOf(blob.Data, rest[:n]).ID, Size: int64(n)}))
		sizes, rest = append(sizes, fmt.Sprint(n)), rest[n:]
	}
	check(t, list.Finish(blob.KeyOf(blob.Data, noise).ID))
	expect(t, "noise chunks", strings.Join(sizes, ","))
}

func TestPackAndTable(t *testing.T) {
	b := pack.NewBuilder(pack.Data, nil)
	b.Add(blob.KeyOf(blob.Data, hello), hello, len(hello))
	info, data, _ := b.Finish()
	expect(t, "pack", data)
	info.Name = pack.Name{byte(pack.Data)}
	entries, err := pack.Contents(info.Name, data)
	var table bytes.Buffer
	check(t, errors.Join(err, pack.WriteTable(&table, []pack.Info{info}, pack.Sorted(entries))))
	expect(t, "table", table.Bytes())
}

func TestEntry(t *testing.T) {
	e, err := journal.Decode([]byte(block(t, "entry")))
	check(t, err)
	if e.Number != 1 || e.Op != "commit" || len(e.Adds) != 2 || len(e.Records) != 1 {
		t.Fatalf("decoded as %+v", e)
	}
	r, err := snapshot.DecodeRecord(e.Records[0])
	check(t, err)
	expect(t, "record id", r.ID)
	if v, ok := r.Version(); !ok || v.Dataset != "hello.txt" || v.Root != file(tree.File, hello) {
		t.Errorf("the record states %+v", v)
	}
}
