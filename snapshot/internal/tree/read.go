package tree

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"

	"lineal/snapshot/internal/blob"
)

// A Loader returns the page with the given id.
type Loader func(blob.ID) (Page, error)

// An Item is a node and its slash-separated path under a root.
type Item struct {
	Path string
	Node
}

// Join returns the path of name in dir, where "" is the root.
func Join(dir, name string) string {
	if dir == "" || name == "" {
		return dir + name
	}
	return dir + "/" + name
}

// Split undoes Join.
func Split(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

// Under reports whether path lies strictly inside dir.
func Under(path, dir string) bool {
	return len(path) > len(dir) && (dir == "" || path[len(dir)] == '/' && path[:len(dir)] == dir)
}

// ComparePaths is the order of Walk: a folder, then its entries by name.
func ComparePaths(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch x, y := a[i], b[i]; {
		case x == y:
		case x == '/':
			return -1
		case y == '/':
			return 1
		default:
			return cmp.Compare(x, y)
		}
	}
	return cmp.Compare(len(a), len(b))
}

// A cursor runs through one folder. Its stack holds entries and pages still to
// come, the next one last.
type cursor struct {
	load  Loader
	stack []pending
	last  string
}

// A pending item is an entry of a page of the given level.
type pending struct {
	Entry
	level int
}

func (load Loader) open(n *Node) (*cursor, error) {
	c := &cursor{load: load}
	if n == nil || n.Type != Folder {
		return c, nil
	}
	page, err := load(n.ID)
	if err != nil {
		return nil, err
	}
	return c, c.push(page, *n)
}

// push checks that the page is what its parent said, so that totals are true.
func (c *cursor) push(page Page, claimed Node) error {
	if page.node(claimed.ID) != claimed || len(page.Entries) > 0 && page.Entries[0].Name <= c.last {
		return ErrMalformed
	}
	for _, e := range slices.Backward(page.Entries) {
		c.stack = append(c.stack, pending{e, page.Level})
	}
	return nil
}

// level returns that of the next item: 0 for an entry, -1 at the end.
func (c *cursor) level() int {
	if len(c.stack) == 0 {
		return -1
	}
	return c.peek().level
}

func (c *cursor) peek() *pending { return &c.stack[len(c.stack)-1] }

func (c *cursor) pop() *Entry {
	e := c.peek().Entry
	c.stack, c.last = c.stack[:len(c.stack)-1], e.Name
	return &e
}

// expand replaces the next item, a page, with what it holds.
func (c *cursor) expand() error {
	top := *c.peek()
	page, err := c.load(top.ID)
	if err != nil {
		return err
	}
	if n := len(page.Entries); page.Level != top.level-1 || n == 0 || page.Entries[n-1].Name != top.Name {
		return ErrMalformed
	}
	c.stack = c.stack[:len(c.stack)-1]
	return c.push(page, top.Node)
}

// A Change is a path at which two trees differ. Old or New is nil where that
// tree has nothing.
type Change struct {
	Path     string
	Old, New *Node
}

var errStop = errors.New("stop")

// Diff yields, in the order of Walk, every path at which the trees differ,
// folders and the root "" included. It does not read pages that both share.
func (load Loader) Diff(old, new *Node) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		if err := load.diff(Change{"", old, new}, 0, yield); err != nil && !errors.Is(err, errStop) {
			yield(Change{}, err)
		}
	}
}

func (load Loader) diff(at Change, depth int, yield func(Change, error) bool) error {
	if at.Old == at.New || at.Old != nil && at.New != nil && *at.Old == *at.New {
		return nil
	}
	if depth > MaxDepth {
		return fmt.Errorf("%w: folders nest more than %d deep", ErrMalformed, MaxDepth)
	}
	if !yield(at, nil) {
		return errStop
	}
	if (at.Old == nil || at.Old.Type != Folder) && (at.New == nil || at.New.Type != Folder) {
		return nil
	}
	a, err := load.open(at.Old)
	if err != nil {
		return err
	}
	b, err := load.open(at.New)
	for err == nil {
		switch la, lb := a.level(), b.level(); {
		case la < 0 && lb < 0:
			return nil
		case la > 0 && la == lb && a.peek().ID == b.peek().ID:
			a.pop()
			b.pop()
		case la > 0 && la >= lb:
			err = a.expand()
		case lb > 0:
			err = b.expand()
		default:
			err = load.diff(nextPair(at.Path, a, b), depth+1, yield)
		}
	}
	return err
}

// nextPair takes the entry with the lowest name from one cursor or from both.
func nextPair(dir string, a, b *cursor) (c Change) {
	order := b.level() - a.level()
	if order == 0 {
		order = strings.Compare(a.peek().Name, b.peek().Name)
	}
	var e *Entry
	if order <= 0 {
		e = a.pop()
		c.Old = &e.Node
	}
	if order >= 0 {
		e = b.pop()
		c.New = &e.Node
	}
	c.Path = Join(dir, e.Name)
	return c
}

// Walk yields root as "", then all that is under it, depth first by name.
func (load Loader) Walk(root Node) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for c, err := range load.Diff(nil, &root) {
			if err != nil {
				yield(Item{}, err)
			} else if !yield(Item{c.Path, *c.New}, nil) {
				return
			}
		}
	}
}

// List yields the entries of one folder.
func (load Loader) List(folder Node) iter.Seq2[Item, error] { return load.ListFrom(folder, "") }

// ListFrom is List from a name on. It reads no page that lies wholly before that.
func (load Loader) ListFrom(folder Node, name string) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		c, err := load.open(&folder)
		for err == nil && c.level() >= 0 {
			if c.peek().Name < name {
				c.pop()
			} else if c.level() > 0 {
				err = c.expand()
			} else if e := c.pop(); !yield(Item{e.Name, e.Node}, nil) {
				return
			}
		}
		if err != nil {
			yield(Item{}, err)
		}
	}
}

// ErrNoPath reports a path that a tree does not hold.
var ErrNoPath = errors.New("no such path")

// Lookup returns the node at path, following no links, or ErrNoPath.
func (load Loader) Lookup(n Node, path string) (Node, error) {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		for above := maxLevel + 1; above > 0; {
			if n.Type != Folder {
				return Node{}, ErrNoPath
			}
			page, err := load(n.ID)
			if err != nil {
				return Node{}, err
			}
			if page.Level >= above {
				return Node{}, ErrMalformed
			}
			i := sort.Search(len(page.Entries), func(i int) bool { return page.Entries[i].Name >= name })
			if i == len(page.Entries) || page.Level == 0 && page.Entries[i].Name != name {
				return Node{}, ErrNoPath
			}
			n, above = page.Entries[i].Node, page.Level
		}
	}
	return n, nil
}
