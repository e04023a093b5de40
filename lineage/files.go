package lineage

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"lineal/objstore/journal"
	"lineal/snapshot"
)

// The file index leads from content up to what holds it. It has each distinct tree
// page once, however many versions share it.
const (
	filesSchema = "files 2"

	keyHolder = "c" // the start of an id, a page that may list it
	keyRoot   = "r" // id of a snapshot, id of a version or code that has it
	keyDone   = "p" // a page that is indexed, with all under it
	keyUnread = "u" // a page that was lost when it was wanted

	// idStart is short because the page itself is read to confirm a hit.
	idStart = 8
	// pendingKeys bounds the memory of one large tree.
	pendingKeys = 200_000
	// maxPageDepth is above what any sound tree reaches.
	maxPageDepth = 4096
)

type fileIndexer struct {
	repo    *snapshot.Repository
	batch   *journal.Batch
	pending []string
	// met has the pages whose keyDone is pending.
	met map[snapshot.ID]bool
}

func (g *Graph) projectFiles(ctx context.Context, entries []*journal.Entry, batch *journal.Batch) (func(*journal.Tx) error, error) {
	if err := g.repo.Refresh(ctx); err != nil {
		return nil, err
	}
	_, done := g.repo.Options().Progress("indexing", 0)
	defer done()
	x := &fileIndexer{repo: g.repo, batch: batch, met: map[snapshot.ID]bool{}}
	var tops []snapshot.ID
	for _, r := range recordsIn(entries) {
		var root snapshot.Node
		holder := r.ID
		if v, ok := r.Version(); ok {
			root = v.Root
		} else if s, ok := StartOf(r); ok {
			root, holder = s.Code, s.Code.ID
		} else if e, ok := EndOf(r); ok && !e.Code.ID.IsZero() {
			root, holder = e.Code, e.Code.ID
		} else {
			continue
		}
		if x.pending = append(x.pending, keyRoot+string(root.ID[:])+string(holder[:])); root.Type == snapshot.Folder {
			tops = append(tops, root.ID)
		}
	}
	return x.write, x.add(ctx, tops, 0)
}

func (x *fileIndexer) write(tx *journal.Tx) error {
	for _, key := range x.pending {
		tx.Put(key, nil)
	}
	return nil
}

// add indexes pages, and marks each as done only after all that is under it.
func (x *fileIndexer) add(ctx context.Context, pages []snapshot.ID, depth int) error {
	if len(pages) == 0 {
		return ctx.Err()
	}
	if depth > maxPageDepth {
		return fmt.Errorf("%w: a tree nests too deeply", snapshot.ErrDamaged)
	}
	var todo []snapshot.ID
	err := x.batch.View(ctx, func(tx *journal.Tx) error {
		todo = slices.DeleteFunc(slices.Clone(pages), func(id snapshot.ID) bool { return tx.Get(keyDone+string(id[:])) != nil })
		return nil
	})
	for i := 0; i < len(todo) && err == nil; i++ {
		if !x.met[todo[i]] {
			err = x.addPage(ctx, todo[i], depth)
		}
	}
	return err
}

func (x *fileIndexer) addPage(ctx context.Context, page snapshot.ID, depth int) error {
	items, err := x.repo.Page(ctx, page)
	if isLoss(err) {
		x.pending = append(x.pending, keyUnread+string(page[:]))
	} else if err != nil {
		return err
	}
	var below []snapshot.ID
	for _, item := range items {
		if x.pending = append(x.pending, keyHolder+string(item.ID[:idStart])+string(page[:])); item.Type == snapshot.Folder {
			below = append(below, item.ID)
		}
	}
	if err := x.add(ctx, below, depth+1); err != nil {
		return err
	}
	if x.met[page], x.pending = true, append(x.pending, keyDone+string(page[:])); len(x.pending) < pendingKeys {
		return nil
	}
	err = x.batch.Write(ctx, x.write)
	x.pending, x.met = x.pending[:0], map[snapshot.ID]bool{}
	return err
}

func isLoss(err error) bool {
	return errors.Is(err, snapshot.ErrDamaged) || errors.Is(err, snapshot.ErrMissing)
}

// ids returns the ids that end the keys under each prefix.
func (g *Graph) ids(ctx context.Context, prefixes ...string) (ids [][]snapshot.ID, err error) {
	err = g.files.View(ctx, func(tx *journal.Tx) error {
		ids = make([][]snapshot.ID, len(prefixes))
		for i, prefix := range prefixes {
			for key := range tx.Scan(prefix) {
				ids[i] = append(ids[i], snapshot.ID(key))
			}
		}
		return ctx.Err()
	})
	return ids, err
}

// updateFiles starts afresh if a lost page is back, and warns if one is not.
func (g *Graph) updateFiles(ctx context.Context) error {
	if err := g.update(ctx, g.files); err != nil {
		return err
	}
	unread, err := g.ids(ctx, keyUnread)
	if err != nil || len(unread[0]) == 0 {
		return err
	}
	for _, page := range unread[0] {
		if _, err := g.repo.Page(ctx, page); err == nil {
			if err := g.files.Discard(); err != nil {
				return err
			}
			return g.updateFiles(ctx)
		}
	}
	g.repo.Options().Warn("some folders are damaged and were not searched, so the answer may lack versions; run lineal verify")
	return nil
}

// holders returns the versions and code that hold a file or folder, each with one
// path at which it does.
func (g *Graph) holders(ctx context.Context, content snapshot.ID) ([]Match, error) {
	if err := g.updateFiles(ctx); err != nil {
		return nil, err
	}
	var matches []Match
	paths := map[snapshot.ID]string{content: ""}
	for level := []snapshot.ID{content}; len(level) > 0; {
		var prefixes []string
		for _, id := range level {
			prefixes = append(prefixes, keyRoot+string(id[:]), keyHolder+string(id[:idStart]))
		}
		found, err := g.ids(ctx, prefixes...)
		if err != nil {
			return nil, err
		}
		var next []snapshot.ID
		for i, id := range level {
			for _, holder := range found[2*i] {
				matches = append(matches, Match{ID: holder, Path: paths[id]})
			}
			for _, page := range found[2*i+1] {
				if _, met := paths[page]; met {
					continue
				}
				items, err := g.repo.Page(ctx, page)
				if err != nil {
					return nil, err
				}
				if at := slices.IndexFunc(items, func(item snapshot.Item) bool { return item.ID == id }); at >= 0 {
					paths[page], next = path.Join(items[at].Path, paths[id]), append(next, page)
				}
			}
		}
		level = next
	}
	return matches, nil
}
