package tree

import (
	"strings"

	"lineal/snapshot/internal/blob"
)

// A page ends after at least minEntries, at the first name whose hash says so,
// or else at maxEntries: about 32 entries, and rarely far from it.
const (
	minEntries = 16
	maxEntries = 256
)

// endsPage is true of one name in 16, and of other names at each level. It is
// FNV-1a over the level and the name, with its high bits mixed once more.
func endsPage(level int, name string) bool {
	const prime = 1099511628211
	hash := (14695981039346656037 ^ uint64(level)) * prime
	for i := range len(name) {
		hash = (hash ^ uint64(name[i])) * prime
	}
	return (hash^hash>>32)*0x9E3779B97F4A7C15>>60 == 0
}

// A Builder makes the tree of a folder and all that is under it, holding one
// page per level of each folder that is open.
type Builder struct {
	put func(blob.Key, []byte) error
	// open is the root, then each folder down to the latest entry.
	open []folder
	// spare is the room for entries that the last finished folder left.
	spare []Entry
}

type folder struct {
	name   string
	levels []Page
}

// NewBuilder returns a builder that hands each finished page to put.
func NewBuilder(put func(blob.Key, []byte) error) *Builder {
	return &Builder{put: put, open: []folder{{levels: []Page{{}}}}}
}

// Add takes the next node in the order of Walk. A folder with an ID is taken
// whole; one with none is opened, and its entries follow.
func (b *Builder) Add(path string, n Node) error {
	if err := b.closeTo(strings.Count(path, "/") + 1); err != nil {
		return err
	}
	_, name := Split(path)
	if n.Type == Folder && n.ID.IsZero() {
		b.open, b.spare = append(b.open, folder{name: name, levels: []Page{{Entries: b.spare}}}), nil
		return nil
	}
	return b.add(0, Entry{name, n})
}

// Finish returns the root.
func (b *Builder) Finish() (Node, error) {
	if err := b.closeTo(1); err != nil {
		return Node{}, err
	}
	return b.finishFolder()
}

func (b *Builder) innermost() *folder { return &b.open[len(b.open)-1] }

func (b *Builder) closeTo(depth int) error {
	for len(b.open) > depth {
		name := b.innermost().name
		n, err := b.finishFolder()
		if err != nil {
			return err
		}
		b.spare = b.innermost().levels[0].Entries[:0]
		b.open = b.open[:len(b.open)-1]
		if err := b.add(0, Entry{name, n}); err != nil {
			return err
		}
	}
	return nil
}

func (b *Builder) finishFolder() (Node, error) {
	f := b.innermost()
	for level := 0; level < len(f.levels)-1; level++ {
		if err := b.endPage(level); err != nil {
			return Node{}, err
		}
	}
	return b.store(f.levels[len(f.levels)-1])
}

// add ends a page only once an entry follows it, so the last is never empty.
func (b *Builder) add(level int, e Entry) error {
	f := b.innermost()
	if level == len(f.levels) {
		f.levels = append(f.levels, Page{Level: level})
	}
	if have := f.levels[level].Entries; len(have) == maxEntries || len(have) >= minEntries && endsPage(level, have[len(have)-1].Name) {
		if err := b.endPage(level); err != nil {
			return err
		}
	}
	f.levels[level].Entries = append(f.levels[level].Entries, e)
	return nil
}

func (b *Builder) endPage(level int) error {
	f := b.innermost()
	page := f.levels[level]
	n, err := b.store(page)
	if err != nil {
		return err
	}
	f.levels[level].Entries = page.Entries[:0]
	return b.add(level+1, Entry{page.Entries[len(page.Entries)-1].Name, n})
}

func (b *Builder) store(p Page) (Node, error) {
	data := p.encode()
	key := blob.KeyOf(blob.TreePage, data)
	return p.node(key.ID), b.put(key, data)
}
