package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/tree"
)

// An Erasure is a plan to remove files, or a row, from all history.
type Erasure struct {
	// Files counts the distinct files to be erased or redacted, and Bytes their size.
	// With none, Apply only finishes what earlier erasures left undone.
	Files int
	Bytes int64
	// Holders are the places that have them.
	Holders []Holder
	// Shared are other files that have some of the same chunks, which stay.
	Shared []SharedFile
	// Namesakes are other bytes at a holder's path in other versions, which stay.
	Namesakes []*Target
	// Unsearched says which files could not be searched for the row, and why.
	Unsearched []string

	repo  *Repository
	files map[ID]int64
	row   *rowSearch
	// held has the files that some record keeps.
	held map[ID]bool
}

// A Holder is a file that a record keeps.
type Holder struct {
	Record *Record
	Path   string
	// InFolder is unset for a file that the record keeps by itself, such as a run's log.
	InFolder bool
}

// A SharedFile has Bytes in common with a file to be erased.
type SharedFile struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
}

// PlanErase finds all that holds the given files, or the files in the given stored
// folders. Their paths stand for them in errors. It changes nothing.
func (r *Repository) PlanErase(ctx context.Context, named ...Item) (*Erasure, error) {
	if err := r.Refresh(ctx); err != nil {
		return nil, err
	}
	e, erased := &Erasure{repo: r, files: map[ID]int64{}}, r.current().erased
	for _, n := range named {
		if n.Size == 0 || n.Type == Link {
			return nil, fmt.Errorf("%s has no bytes to erase: empty files, links and names cannot be erased", n.Path)
		}
		for item, err := range r.Walk(ctx, n.Node) {
			if err != nil {
				return nil, err
			}
			// An empty file says nothing, and every empty file has its id.
			if _, stays := erased.left(item.Node); stays && item.Type.IsFile() && item.Size > 0 {
				e.files[item.ID] = item.Size
			}
		}
	}
	e.addCopies(erased)
	if err := e.findHolders(ctx); err != nil || len(e.files) == 0 {
		return e, err
	}
	for _, n := range named {
		if _, goes := e.files[n.ID]; goes && !e.held[n.ID] && !erased.files.Has(n.ID) {
			return nil, fmt.Errorf("%w %s; if it was changed since, name the stored file, as in DATASET@VERSION:PATH", errUnheld, n.Path)
		}
	}
	return e, cmp.Or(e.findShared(ctx), e.findNamesakes(ctx))
}

var errUnheld = errors.New("nothing in the repository has the bytes of")

// addCopies makes the redacted copies of a file go with it.
func (e *Erasure) addCopies(erased erasures) {
	for before := -1; before != len(e.files); {
		before = len(e.files)
		for _, copies := range erased.copies {
			for _, f := range copies {
				if _, goes := e.files[f.ID]; goes && f.Redacted.Size > 0 {
					e.files[f.Redacted.ID] = f.Redacted.Size
				}
			}
		}
	}
}

func (e *Erasure) findHolders(ctx context.Context) error {
	for _, size := range e.files {
		e.Files, e.Bytes = e.Files+1, e.Bytes+size
	}
	erased := e.repo.current().erased
	e.held = map[ID]bool{}
	goes := func(id ID) bool { _, ok := e.files[id]; return ok }
	f := e.repo.finder(ctx, func(id ID) bool {
		return goes(id) || erased.files.Has(id) && slices.ContainsFunc(erased.chain(id), goes)
	})
	for record, err := range e.repo.Records(ctx, "") {
		if err != nil || len(e.files) == 0 {
			return err
		}
		for _, k := range record.Keeps {
			root := Node{Type: File, ID: k.ID}
			if k.Tree {
				root.Type = Folder
			}
			found, err := f.find(root, 0)
			for _, item := range found {
				e.held[item.ID] = true
			}
			switch {
			case err != nil:
				return fmt.Errorf("search %s: %w", record, err)
			case len(found) > 0 && k.Metadata:
				return fmt.Errorf("these bytes are also the metadata of %s, without which history cannot be read, so they cannot be erased", record)
			case record.Kind == KindErasure:
				continue
			}
			for _, item := range found {
				e.Holders = append(e.Holders, Holder{record, item.Path, k.Tree})
			}
		}
	}
	return nil
}

func (e *Erasure) findShared(ctx context.Context) error {
	roots, err := e.repo.rootsAfter(ctx, 0, wholeExtent)
	if err != nil {
		return err
	}
	files, places := map[ID]bool{}, map[ID]int{}
	for id := range e.files {
		files[id] = true
	}
	return e.repo.reader.Sharing(ctx, files, roots, func(at content.Place, size int64) {
		if _, ok := places[at.ID]; !ok {
			places[at.ID], e.Shared = len(e.Shared), append(e.Shared, SharedFile{Name: at.String()})
		}
		if shared := &e.Shared[places[at.ID]]; shared.Name == at.String() {
			shared.Bytes += size
		}
	})
}

func (e *Erasure) findNamesakes(ctx context.Context) error {
	paths := map[string]map[string]bool{}
	for _, h := range e.Holders {
		if v, ok := h.Record.Version(); ok {
			if paths[v.Dataset] == nil {
				paths[v.Dataset] = map[string]bool{}
			}
			paths[v.Dataset][h.Path] = true
		}
	}
	load, erased, listed := e.repo.trees(ctx), e.repo.current().erased, map[ID]bool{}
	for _, dataset := range slices.Sorted(maps.Keys(paths)) {
		sorted := slices.Sorted(maps.Keys(paths[dataset]))
		for v, err := range e.repo.Versions(ctx, dataset) {
			if err != nil {
				return err
			}
			for _, path := range sorted {
				n, err := load.Lookup(v.Root, path)
				if err != nil && !errors.Is(err, tree.ErrNoPath) {
					return err
				}
				left, stays := erased.left(n)
				if _, goes := e.files[left.ID]; stays && !goes && !v.Expired && n.Type.IsFile() && n.Size > 0 && !listed[n.ID] {
					listed[n.ID], e.Namesakes = true, append(e.Namesakes, &Target{Version: v, Path: path, Node: n})
				}
			}
		}
	}
	return nil
}

// filesPerErasure keeps a record within its limit.
const filesPerErasure = 4096

// Apply records the erasure, and deletes the bytes from this store. If it is stopped,
// the next erasure, pull or push ends the work. [Workspace.PushErasures] takes it to
// a remote.
func (e *Erasure) Apply(ctx context.Context, message string) error {
	if err := e.record(ctx, message); err != nil {
		return err
	}
	if e.repo.current().erased.records == nil {
		return nil
	}
	return e.repo.scrub(ctx)
}

func (e *Erasure) record(ctx context.Context, message string) error {
	if e.row != nil {
		return e.row.redact(ctx, message)
	}
	for ids := range slices.Chunk(slices.SortedFunc(maps.Keys(e.files), ID.Compare), filesPerErasure) {
		var body erasure
		for _, id := range ids {
			body.Files = append(body.Files, erasedFile{ID: id, Size: e.files[id]})
		}
		err := e.repo.Update(ctx, opErase, nil, func(tx *Tx) error { return tx.Add(ctx, &Record{Kind: KindErasure}, body, message) })
		if err != nil {
			return err
		}
	}
	return nil
}
