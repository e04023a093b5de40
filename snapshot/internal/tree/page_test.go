package tree

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func named(names ...string) []byte {
	var p Page
	for _, name := range names {
		p.Entries = append(p.Entries, Entry{name, file(1)})
	}
	return p.encode()
}

func malformedPages() map[string][]byte {
	var many []string
	for i := range maxEntries + 1 {
		many = append(many, fmt.Sprintf("%03d", i))
	}
	return map[string][]byte{
		"parent": named(".."), "self": named("."), "no name": named(""), "separator": named("a/b"), "NUL": named("a\x00"),
		"long name": named(strings.Repeat("n", MaxName+1)), "disorder": named("b", "a"), "repeat": named("a", "a"),
		"too many": named(many...), "cut short": named("a")[:20], "no bytes": {}, "padded number": {0x80, 0},
		"unknown type": {0, 1, 'a', 4}, "too high": {maxLevel + 1}, "empty upper page": {1},
		"file in an upper page": Page{1, []Entry{{"a", file(1)}}}.encode(),
		"link to nothing":       Page{0, []Entry{{"a", NewLink("")}}}.encode(),
	}
}

func TestDecodeRejectsMalformedPages(t *testing.T) {
	for name, data := range malformedPages() {
		if _, err := DecodePage(data); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzDecodePage(f *testing.F) {
	f.Add(Page{0, []Entry{{"a", file(1)}, {"b", NewLink("a")}, {"c", Node{Type: Folder, Files: 300}}}}.encode())
	for _, data := range malformedPages() {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := DecodePage(data)
		if err != nil {
			return
		}
		if !bytes.Equal(p.encode(), data) {
			t.Fatal("one page has two encodings")
		}
		for i, e := range p.Entries {
			if e.Name == ".." || strings.Contains(e.Name, "/") || i > 0 && e.Name <= p.Entries[i-1].Name {
				t.Fatalf("accepted the name %q", e.Name)
			}
		}
	})
}
