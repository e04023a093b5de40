package chunk

import (
	"errors"

	"lineal/snapshot/internal/blob"
)

// A Ref is an item of a chunk list: a chunk, or a lower page of the list.
type Ref struct {
	ID blob.ID
	// Size counts the file's bytes behind the item.
	Size int64
}

// A Page is part of a chunk list. The items of level 0 are chunks.
type Page struct {
	Level int
	Refs  []Ref
}

// Pages end where an item's id says so, so that an edit changes few of them.
const (
	minRefs  = 32
	maxRefs  = 512
	cutMask  = 31
	maxLevel = 12
)

// Size returns the bytes of the file that the page covers.
func (p Page) Size() (size int64) {
	for _, r := range p.Refs {
		size += r.Size
	}
	return size
}

// Key returns the key of the blob that r, an item of p, names.
func (p Page) Key(r Ref) blob.Key {
	if p.Level == 0 {
		return blob.Key{ID: r.ID, Kind: blob.Data}
	}
	return blob.Key{ID: r.ID, Kind: blob.ListPage}
}

func (p Page) encode() []byte {
	b := blob.AppendNumber(make([]byte, 0, 40*len(p.Refs)), int64(p.Level))
	for _, r := range p.Refs {
		b = append(blob.AppendNumber(b, r.Size), r.ID[:]...)
	}
	return b
}

// DecodePage reads a page of at most 512 items and 12 levels.
func DecodePage(data []byte) (Page, error) {
	d := blob.NewDecoder(data)
	p := Page{Level: int(d.Number(maxLevel))}
	for d.More() {
		r := Ref{Size: d.Size(), ID: d.ID()}
		if p.Refs = append(p.Refs, r); len(p.Refs) > maxRefs || r.Size == 0 || p.Level == 0 && r.Size > blob.MaxSize {
			d.Fail()
		}
	}
	if !d.Done() || len(p.Refs) == 0 {
		return Page{}, errors.New("malformed chunk list")
	}
	return p, nil
}

// A ListBuilder makes the chunk list of one file, holding a page per level.
type ListBuilder struct {
	// Put stores each finished blob.
	Put    func(blob.Key, []byte) error
	levels []Page
}

// Add appends the file's next chunk.
func (b *ListBuilder) Add(r Ref) error { return b.add(0, r) }

func (b *ListBuilder) add(level int, r Ref) error {
	if level == len(b.levels) {
		b.levels = append(b.levels, Page{Level: level})
	}
	// A page is closed only once an item follows it, so the last is never empty.
	if refs := b.levels[level].Refs; len(refs) == maxRefs || len(refs) >= minRefs && refs[len(refs)-1].ID[0]&cutMask == 0 {
		if err := b.close(level); err != nil {
			return err
		}
	}
	b.levels[level].Refs = append(b.levels[level].Refs, r)
	return nil
}

func (b *ListBuilder) close(level int) error {
	page := b.levels[level]
	data := page.encode()
	key := blob.KeyOf(blob.ListPage, data)
	if err := b.Put(key, data); err != nil {
		return err
	}
	b.levels[level].Refs = page.Refs[:0]
	return b.add(level+1, Ref{ID: key.ID, Size: page.Size()})
}

// Finish stores the rest of a list of at least one chunk, under the file's id.
func (b *ListBuilder) Finish(file blob.ID) error {
	for level := 0; level < len(b.levels)-1; level++ {
		if err := b.close(level); err != nil {
			return err
		}
	}
	return b.Put(blob.NewHead(file, b.levels[len(b.levels)-1].encode()))
}
