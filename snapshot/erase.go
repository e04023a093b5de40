package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// An Erasure is a plan to remove files, or a row, from all history.
type Erasure struct {
	// Rows is the most that any one file loses, if a row is erased.
	Rows int
	// Removals are all those rows.
	Removals []Removal
	// Files counts the distinct files to be erased or redacted, and Bytes their size.
	// With none, Apply only finishes what earlier erasures left undone.
	Files int
	Bytes int64
	// Holders are the places that have them.
	Holders []Holder
	// Copies are the redacted copies of them, which go too unless something else needs them.
	Copies []RedactedCopy
	// Shared are other files that have some of the same chunks, which stay.
	Shared []SharedFile
	// Namesakes are other bytes at a holder's path in other versions, which stay.
	Namesakes []*Target
	// Unsearched says which files could not be searched for the row, and why.
	Unsearched []string
	// Columns and Key are those of the row. Near are keys like it, whose rows stay; Survivors adds to them.
	Columns, Key []string
	Near         NearMatches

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
	// InTable is set if it lies in a Delta or Iceberg table, whose metadata no erasure updates.
	InTable bool
}

// A RedactedCopy is what an earlier erasure left of a file that is now to go whole.
type RedactedCopy struct {
	ID    ID    `json:"id"`
	Bytes int64 `json:"bytes"`
	// Of is the newest place that has the original.
	Of string `json:"of"`
	// NeededBy is empty if the copy goes. Otherwise it is a place that restores as these bytes.
	NeededBy string `json:"needed_by,omitempty"`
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
	if err := e.addCopies(ctx, erased); err != nil {
		return nil, err
	}
	if err := e.findHolders(ctx); err != nil || len(e.files) == 0 {
		return e, err
	}
	for _, n := range named {
		if e.goes(n.ID) && !e.held[n.ID] && !erased.files.Has(n.ID) {
			return nil, fmt.Errorf("%w %s; if it was changed since, name the stored file, as in DATASET@VERSION:PATH", errUnheld, n.Path)
		}
	}
	return e, cmp.Or(e.findShared(ctx), e.findNamesakes(ctx))
}

var errUnheld = errors.New("nothing in the repository has the bytes of")

func (e *Erasure) goes(file ID) bool {
	_, ok := e.files[file]
	return ok
}

func (e *Erasure) findHolders(ctx context.Context) error {
	for _, size := range e.files {
		e.Files, e.Bytes = e.Files+1, e.Bytes+size
	}
	if e.held = map[ID]bool{}; e.Files == 0 {
		return nil
	}
	erased, tables := e.repo.current().erased, e.repo.tableFinder(ctx)
	wanted := func(id ID) bool {
		return e.goes(id) || erased.files.Has(id) && slices.ContainsFunc(erased.chain(id), e.goes)
	}
	return e.repo.findKept(ctx, wanted, func(record *Record, k Keep, file Item) error {
		if e.held[file.ID] = true; k.Metadata {
			return fmt.Errorf("these bytes are also the metadata of %s, without which history cannot be read, so they cannot be erased", record)
		}
		if record.Kind == KindErasure {
			return nil
		}
		inTable, err := tables.above(Node{Type: Folder, ID: k.ID}, file.Path)
		e.Holders = append(e.Holders, Holder{record, file.Path, k.Tree, inTable})
		return err
	})
}

// findKept calls found with each wanted file that a record keeps, newest first.
func (r *Repository) findKept(ctx context.Context, wanted func(ID) bool, found func(*Record, Keep, Item) error) error {
	f := r.finder(ctx, wanted)
	for record, err := range r.Records(ctx, "") {
		if err != nil {
			return err
		}
		for _, k := range record.Keeps {
			root := Node{Type: File, ID: k.ID}
			if k.Tree {
				root.Type = Folder
			}
			files, err := f.find(root, 0)
			if err != nil {
				return fmt.Errorf("search %s: %w", record, err)
			}
			for _, file := range files {
				if err := found(record, k, file); err != nil {
					return err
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
