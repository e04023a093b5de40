package snapshot

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/tree"
)

// An erasure is the body of a record of KindErasure.
type erasure struct {
	Files []erasedFile `json:"files,omitempty"`
	// Dataset is the table that rows were taken from. Rule, if set, is the metadata
	// file by which its erased row is known wherever it turns up.
	Dataset string `json:"dataset,omitempty"`
	Rule    ID     `json:"rule,omitzero"`
}

type erasedFile struct {
	ID   ID    `json:"id"`
	Size int64 `json:"size"`
	// Redacted is the file less its Rows, which count from 1. Without it, all is gone.
	Redacted Node    `json:"redacted,omitzero"`
	Rows     []int64 `json:"rows,omitempty"`
	// Extension is the end of the file's name, which hints at its format.
	Extension string `json:"extension,omitempty"`
}

// erasure returns the erasure that the record states, if it is a sound one.
func (r *Record) erasure() (e erasure, ok bool) {
	if r.Kind != KindErasure || json.Unmarshal(r.Body, &e) != nil {
		return erasure{}, false
	}
	kept := map[ID]bool{{}: true}
	for _, k := range r.Keeps {
		kept[k.ID] = !k.Tree
	}
	if !kept[e.Rule] || slices.ContainsFunc(e.Files, func(f erasedFile) bool { return !kept[f.Redacted.ID] }) {
		return erasure{}, false
	}
	return e, true
}

// original returns the id of an erasure, or of the one that it restates.
func (r *Record) original() ID {
	if len(r.About) == 1 && !r.About[0].IsZero() {
		return r.About[0]
	}
	return r.ID
}

// isErasure tells an erasure by its first bytes, at no cost to other records.
func isErasure(raw []byte) bool { return bytes.HasPrefix(raw, []byte(`{"kind":"`+KindErasure+`"`)) }

// Erases returns the number of files that an erasure names, and the dataset if it
// takes only rows from them.
func (r *Record) Erases() (files int, dataset string) {
	e, _ := r.erasure()
	return len(e.Files), e.Dataset
}

// erasures is what all the erasures of a store add up to.
type erasures struct {
	records []ID
	// local leads from the id by which an erasure is known to its record here. The two differ
	// in an excerpt, which restates the original.
	local map[ID]ID
	// files is nil if there are none.
	files *content.Erased
	// redacted leads from a file to what stands in for it, which may be erased in turn.
	redacted map[ID]Node
	// rules and copies are the erased rows and the redacted files of each dataset.
	rules  map[string][]ID
	copies map[string][]erasedFile
}

// erasures gives the same answer for the same records, in whatever order they came.
// Of two redactions of a file the older counts, and erasing all of it beats both.
func (c catalog) erasures() (all erasures) {
	for key := range c.Scan(keyKind + KindErasure + sep) {
		if all.records == nil {
			all = erasures{local: map[ID]ID{}, files: &content.Erased{}, redacted: map[ID]Node{}, rules: map[string][]ID{}, copies: map[string][]erasedFile{}}
		}
		id := idIn(key)
		all.records = append(all.records, id)
		record := c.record(id)
		e, _ := record.erasure()
		all.local[record.original()] = id
		if !e.Rule.IsZero() {
			all.rules[e.Dataset] = append(all.rules[e.Dataset], e.Rule)
		}
		for _, f := range e.Files {
			if f.Redacted.ID.IsZero() {
				delete(all.redacted, f.ID)
			} else if all.copies[e.Dataset] = append(all.copies[e.Dataset], f); !all.files.Has(f.ID) {
				all.redacted[f.ID] = f.Redacted
			}
			all.files.Add(f.ID, f.Size, record.original())
		}
	}
	return all
}

// chain returns a file's id, and those of the files that have stood in for it.
func (e erasures) chain(id ID) []ID {
	ids := []ID{id}
	for next, ok := e.redacted[id]; ok && !slices.Contains(ids, next.ID); next, ok = e.redacted[next.ID] {
		ids = append(ids, next.ID)
	}
	return ids
}

// left returns what is left of a node, if anything is.
func (e erasures) left(n Node) (Node, bool) {
	if !n.Type.IsFile() || !e.files.Has(n.ID) {
		return n, true
	}
	ids := e.chain(n.ID)
	if e.files.Has(ids[len(ids)-1]) {
		return n, false
	}
	last := e.redacted[ids[len(ids)-2]]
	n.ID, n.Size = last.ID, last.Size
	return n, true
}

// Readable returns the node to read in place of n: n itself, or a redacted copy if
// rows were erased from it. It fails with ErrErased if the whole file was. Name
// stands for it in that error.
func (r *Repository) Readable(ctx context.Context, n Node, name string) (Node, error) {
	if err := r.ready(ctx); err != nil {
		return n, err
	}
	e := r.current().erased
	left, ok := e.left(n)
	if !ok {
		return n, e.gapAt(Item{Node: n}).err(name)
	}
	return left, nil
}

// A finder looks for some files in trees, and reads each page once.
type finder struct {
	load   tree.Loader
	wanted func(ID) bool
	pages  map[ID][]Item
}

func (r *Repository) finder(ctx context.Context, wanted func(ID) bool) *finder {
	return &finder{r.trees(ctx), wanted, map[ID][]Item{}}
}

// find returns the wanted files at or under n.
func (f *finder) find(n Node, depth int) (found []Item, err error) {
	if n.Type != Folder {
		if n.Type.IsFile() && f.wanted(n.ID) {
			found = []Item{{Node: n}}
		}
		return found, nil
	}
	if found, ok := f.pages[n.ID]; ok {
		return found, nil
	}
	if depth > 8*tree.MaxDepth {
		return nil, tree.ErrMalformed
	}
	page, err := f.load(n.ID)
	for i := 0; i < len(page.Entries) && err == nil; i++ {
		var below []Item
		below, err = f.find(page.Entries[i].Node, depth+1)
		for _, item := range below {
			if page.Level == 0 {
				item.Path = tree.Join(page.Entries[i].Name, item.Path)
			}
			found = append(found, item)
		}
	}
	f.pages[n.ID] = found
	return found, err
}
