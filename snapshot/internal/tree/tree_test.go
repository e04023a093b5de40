package tree

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lineal/snapshot/internal/blob"
)

// The properties run from one seed unless -rapid.seed names another.
func init() { _ = flag.Set("rapid.seed", "1") }

// A shelf holds pages, and counts reads.
type shelf struct {
	pages map[blob.ID][]byte
	reads int
}

func newShelf() *shelf { return &shelf{pages: map[blob.ID][]byte{}} }

func (s *shelf) put(key blob.Key, data []byte) error { s.pages[key.ID] = data; return nil }

func (s *shelf) load(id blob.ID) (Page, error) { s.reads++; return DecodePage(s.pages[id]) }

func (s *shelf) store(p Page) Node {
	n, _ := NewBuilder(s.put).store(p)
	return n
}

func (s *shelf) build(nodes map[string]Node) Node {
	b := NewBuilder(s.put)
	for _, path := range slices.SortedFunc(maps.Keys(nodes), ComparePaths) {
		_ = b.Add(path, nodes[path]) // put never fails
	}
	root, _ := b.Finish()
	return root
}

func file(n int) Node { return Node{ID: blob.ID{1, byte(n)}, Size: int64(n), Files: 1} }

// edit puts or deletes runs of entries, some long enough to span levels of pages.
func edit(t *rapid.T, nodes map[string]Node) {
	for range rapid.IntRange(0, 5).Draw(t, "edits") {
		dir := rapid.SampledFrom([]string{"", "1", "1/1", "10", "1-"}).Draw(t, "folder")
		for above := dir; above != ""; above, _ = Split(above) {
			nodes[above] = Node{Type: Folder}
		}
		n := rapid.SampledFrom([]Node{{}, file(1), file(2), NewLink("x"), {Type: Folder}}).Draw(t, "node")
		from := rapid.IntRange(0, 1000).Draw(t, "from")
		for i := range rapid.SampledFrom([]int{1, 40, 1200}).Draw(t, "run") {
			if path := Join(dir, fmt.Sprint(from+i)); n == (Node{}) {
				delete(nodes, path)
			} else {
				nodes[path] = n
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(nodes)) {
		if dir, _ := Split(path); dir != "" && nodes[dir].Type != Folder {
			delete(nodes, path)
		}
	}
}

// flatten walks the tree that nodes make, which must give them back.
func flatten(t *rapid.T, s *shelf, nodes map[string]Node) map[string]Node {
	root, flat := s.build(nodes), map[string]Node{}
	for item, err := range Loader(s.load).Walk(root) {
		want := nodes[item.Path]
		if err != nil || item.Path != "" && item.Node != want && (item.Type != Folder || want.Type != Folder) {
			t.Fatalf("walked to %v, %v; want %v", item, err, want)
		}
		if flat[item.Path] = item.Node; len(flat)%97 == 2 {
			if got, err := Loader(s.load).Lookup(root, item.Path); err != nil || got != item.Node {
				t.Fatalf("looked up %q: %v, %v", item.Path, got, err)
			}
			if _, err := Loader(s.load).Lookup(root, item.Path+"/!"); !errors.Is(err, ErrNoPath) {
				t.Fatalf("looked under %q: %v", item.Path, err)
			}
		}
	}
	if len(flat) != len(nodes)+1 {
		t.Fatalf("walked %d of %d", len(flat)-1, len(nodes))
	}
	return flat
}

func TestDiffEqualsANaiveDiff(t *testing.T) {
	orZero := func(n *Node) Node {
		if n == nil {
			return Node{}
		}
		return *n
	}
	rapid.Check(t, func(t *rapid.T) {
		s, nodes := newShelf(), map[string]Node{}
		edit(t, nodes)
		a := flatten(t, s, nodes)
		edit(t, nodes)
		b := flatten(t, s, nodes)
		want := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
		want = slices.DeleteFunc(want, func(path string) bool { return a[path] == b[path] })
		slices.SortFunc(want, func(x, y string) int { return slices.Compare(strings.Split(x, "/"), strings.Split(y, "/")) })
		var got []string
		for c, err := range Loader(s.load).Diff(new(a[""]), new(b[""])) {
			if got = append(got, c.Path); err != nil || orZero(c.Old) != a[c.Path] || orZero(c.New) != b[c.Path] {
				t.Fatalf("wrong change %v, %v", c, err)
			}
		}
		if want = slices.Compact(want); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestOneEditTouchesFewPages(t *testing.T) {
	s, nodes := newShelf(), map[string]Node{}
	for i := range 40_000 {
		nodes[fmt.Sprintf("img%06d.jpg", i)] = file(1)
	}
	old := s.build(nodes)
	if n := len(s.pages); n < 1000 || n > 1600 {
		t.Errorf("%d pages, want about 32 entries in each", n)
	}
	for name, change := range map[string]func(){
		"change": func() { nodes["img020000.jpg"] = file(2) },
		"insert": func() { nodes["img000100.png"] = file(2) },
		"delete": func() { delete(nodes, "img030000.jpg") },
	} {
		change()
		before := len(s.pages)
		root, changes := s.build(nodes), 0
		s.reads = 0
		for range Loader(s.load).Diff(&old, &root) {
			changes++
		}
		if written := len(s.pages) - before; written > 6 || s.reads > 16 || changes != 2 {
			t.Errorf("%s: wrote %d pages, and read %d to find %d changes", name, written, s.reads, changes)
		}
		old = root
	}
}

func TestWalkRejectsPagesThatDisagree(t *testing.T) {
	s := newShelf()
	page := func(level int, entries ...Entry) Node { return s.store(Page{level, entries}) }
	ab, bc := page(0, Entry{"a", file(1)}, Entry{"b", file(1)}), page(0, Entry{"b", file(1)}, Entry{"c", file(1)})
	larger, deep := ab, ab
	larger.Size++
	for range MaxDepth {
		deep = page(0, Entry{"d", deep})
	}
	for name, root := range map[string]Node{
		"a name in two pages": page(1, Entry{"b", ab}, Entry{"c", bc}),
		"wrong last name":     page(1, Entry{"z", ab}),
		"wrong level":         page(2, Entry{"b", ab}),
		"wrong size":          page(0, Entry{"d", larger}),
		"too deep":            deep,
	} {
		var last error
		for _, last = range Loader(s.load).Walk(root) {
			continue
		}
		if !errors.Is(last, ErrMalformed) {
			t.Errorf("%s: got %v", name, last)
		}
	}
}
