package content

import (
	"context"
	"errors"
	"fmt"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/pack"
)

// ErrErased reports a file that was removed from all history on purpose.
var ErrErased = errors.New("was erased")

// Erased is the files that a store must neither give nor take. A chunk of another
// file may have the same id, and is not affected. A nil one is empty.
type Erased struct {
	// by has the erasure of each file.
	by    map[blob.ID]blob.ID
	sizes map[int64]bool
}

// Add notes that an erasure names a file.
func (e *Erased) Add(file blob.ID, size int64, by blob.ID) {
	if e.by == nil {
		e.by, e.sizes = map[blob.ID]blob.ID{}, map[int64]bool{}
	}
	if e.sizes[size] = true; !e.Has(file) {
		e.by[file] = by
	}
}

// Has reports whether the file is erased.
func (e *Erased) Has(file blob.ID) bool { return !e.By(file).IsZero() }

// By returns the first erasure of the file, or zero.
func (e *Erased) By(file blob.ID) blob.ID {
	if e == nil {
		return blob.ID{}
	}
	return e.by[file]
}

// HasSize reports whether a file of that size could be an erased one.
func (e *Erased) HasSize(size int64) bool { return e != nil && e.sizes[size] }

// Longest returns the size of the longest erased file.
func (e *Erased) Longest() (longest int64) {
	if e != nil {
		for size := range e.sizes {
			longest = max(longest, size)
		}
	}
	return longest
}

// Erase makes the store refuse the files, which must not change afterwards.
func (s *Store) Erase(files *Erased) { s.erased.Store(files) }

// Erased returns the files that the writer's store refuses.
func (w *Writer) Erased() *Erased { return w.store.erased.Load() }

// Refuse fails if the file is erased.
func (s *Store) Refuse(file blob.ID) error {
	if by := s.erased.Load().By(file); !by.IsZero() {
		return fmt.Errorf("it %w on purpose, by erasure %s in %s", ErrErased, by.Short(), s.Name)
	}
	return nil
}

// orErased keeps an erasure that overtook a read from being reported as damage.
func (r *Reader) orErased(ctx context.Context, file blob.ID, err error) error {
	for i := 0; i < len(r.sources) && IsLoss(err) && !errors.Is(err, ErrErased); i++ {
		if s, openErr := r.sources[i](ctx); openErr == nil && s.Refuse(file) != nil {
			return s.Refuse(file)
		}
	}
	return err
}

// Sharing calls found with each file under the roots that has a chunk of one of the
// given files, and the size of each such chunk. It passes over what is lost.
func (r *Reader) Sharing(ctx context.Context, files map[blob.ID]bool, roots []Root, found func(Place, int64)) error {
	chunks := map[blob.Key]bool{}
	own := Walker{Reader: r, Failed: func(Place, error) {}, Visit: func(key blob.Key, _ pack.Class, _ Place) error {
		chunks[key] = key.Kind == blob.Data
		return nil
	}}
	for id := range files {
		if err := own.Walk(ctx, []Root{{ID: id, Extent: Full}}); err != nil {
			return err
		}
	}
	others := Walker{Reader: r, Failed: own.Failed, Done: func(id blob.ID) (bool, error) { return files[id], nil }}
	others.Visit = func(key blob.Key, _ pack.Class, at Place) error {
		if !chunks[key] {
			return nil
		}
		where, err := r.locate(ctx, key)
		found(at, int64(where.Size))
		return err
	}
	return others.Walk(ctx, roots)
}
