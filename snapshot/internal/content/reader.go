package content

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/chunk"
	"lineal/snapshot/internal/pack"
	"lineal/snapshot/internal/tree"
)

// A Source opens a store. It may be called many times.
type Source func(context.Context) (*Store, error)

// A Reader reads content from the first of its stores that has a good copy, and
// checks every blob against its id. It is safe for concurrent use.
type Reader struct {
	// Hint, if set, returns words to add to a report of missing content.
	Hint func(context.Context) string
	// Excerpt is set if the first store lacks some content on purpose.
	Excerpt bool

	first   *Store
	sources []Source

	mu sync.Mutex
	// pages holds recent tree pages, and is emptied when it is full.
	pages map[blob.ID]tree.Page
}

// NewReader returns a reader of first. The others are opened only for content
// that it cannot give.
func NewReader(first *Store, others ...Source) *Reader {
	return &Reader{first: first, sources: append([]Source{first.Source}, others...)}
}

// Source returns s, as a Source does.
func (s *Store) Source(context.Context) (*Store, error) { return s, nil }

// search calls try with each store until it reports success. If none does, the
// error tells of every failure, or else that what is wanted is missing.
func (r *Reader) search(ctx context.Context, wanted func() string, try func(*Store) (bool, error)) error {
	var failures []error
	for _, source := range r.sources {
		s, err := source(ctx)
		done := false
		if err == nil {
			done, err = try(s)
		}
		if done {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			failures = append(failures, err)
		}
	}
	if failures != nil {
		return errors.Join(failures...)
	}
	if r.Excerpt {
		return fmt.Errorf("%w: %s was %w", ErrMissing, wanted(), ErrLeftOut)
	}
	hint := ""
	if r.Hint != nil {
		hint = r.Hint(ctx)
	}
	return fmt.Errorf("%w: no store has %s%s", ErrMissing, wanted(), hint)
}

// A located blob is one copy, in one store.
type located struct {
	store *Store
	pack.Entry
}

func (r *Reader) locate(ctx context.Context, key blob.Key) (at located, err error) {
	err = r.search(ctx, key.String, func(s *Store) (ok bool, err error) {
		at.store = s
		at.Entry, ok, err = s.locate(ctx, key, nil)
		return ok, err
	})
	return at, err
}

// blob returns a blob, and the form in which it is stored, trying every copy.
func (r *Reader) blob(ctx context.Context, key blob.Key) (data, stored []byte, err error) {
	err = r.search(ctx, key.String, func(s *Store) (ok bool, err error) {
		err = s.fresh(ctx, func() error {
			copies, err := s.entries(ctx, key.ID)
			for _, e := range copies {
				if e.Key != key {
					continue
				}
				var readErr error
				if data, stored, readErr = s.blob(ctx, e); readErr == nil {
					ok = true
					return nil
				}
				err = errors.Join(err, readErr)
			}
			return err
		})
		return ok, err
	})
	return data, stored, err
}

// entries returns every copy of every blob that has the id.
func (s *Store) entries(ctx context.Context, id blob.ID) (all []pack.Entry, err error) {
	const enough = 64 // a crafted index could list millions
	err = s.find(ctx, &id, func(e pack.Entry) bool { all = append(all, e); return len(all) < enough })
	return all, err
}

func (s *Store) blob(ctx context.Context, e pack.Entry) (data, stored []byte, err error) {
	stored = make([]byte, e.Stored)
	for retried := false; ; retried = true {
		if err = s.read(ctx, e.Pack, int64(e.Offset), stored); err == nil {
			if data, err = pack.Expand(e, stored, nil); err != nil {
				err = s.damaged(e.Pack.Key(), fmt.Errorf("%v: %w", e.Key, err))
			}
		}
		if !errors.Is(err, ErrDamaged) {
			return data, stored, err
		}
		if s.caches(e.Pack) {
			if s.Forget(e.Pack.Key()); !retried {
				continue
			}
		}
		s.suspect(e.Pack)
		return nil, nil, err
	}
}

// cachedPages is enough for the way down to a few files in deep folders.
const cachedPages = 128

// Trees returns a loader of tree pages.
func (r *Reader) Trees(ctx context.Context) tree.Loader {
	return func(id blob.ID) (tree.Page, error) {
		if ctx.Err() != nil {
			return tree.Page{}, context.Cause(ctx)
		}
		r.mu.Lock()
		page, ok := r.pages[id]
		r.mu.Unlock()
		if ok {
			return page, nil
		}
		data, _, err := r.blob(ctx, blob.Key{ID: id, Kind: blob.TreePage})
		if err != nil {
			return page, err
		}
		if page, err = tree.DecodePage(data); err != nil {
			return page, fmt.Errorf("%w %s", err, id.Short())
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.pages == nil || len(r.pages) == cachedPages {
			r.pages = map[blob.ID]tree.Page{}
		}
		r.pages[id] = page
		return page, nil
	}
}

// Has reports whether the stores list every blob of the file.
func (r *Reader) Has(ctx context.Context, file blob.ID) (bool, error) {
	_, err := r.layouts(ctx, file)
	if errors.Is(err, ErrMissing) || errors.Is(err, ErrErased) {
		return false, nil
	}
	return err == nil, err
}

// Lists is Has that takes a damaged chunk list for a file that is here.
func (r *Reader) Lists(ctx context.Context, file blob.ID) (bool, error) {
	ok, err := r.Has(ctx, file)
	if errors.Is(err, ErrDamaged) {
		return true, nil
	}
	return ok, err
}

// A layout is one way in which a file is stored: the blob under its id, which
// is either its bytes or the head of a chunk list.
type layout struct {
	located
	size int64
}

// layouts returns the complete layouts of a file, from the first store that has
// one. A store can hold a head whose chunks gc has freed, so each is checked.
func (r *Reader) layouts(ctx context.Context, file blob.ID) (found []layout, err error) {
	var incomplete error
	err = r.search(ctx, func() string { return "file " + file.Short() }, func(s *Store) (bool, error) {
		if err := s.Refuse(file); err != nil {
			return true, err
		}
		entries, err := s.entries(ctx, file)
		for _, e := range entries {
			if e.Key.Kind > blob.Head || slices.ContainsFunc(found, func(l layout) bool { return l.Key == e.Key }) {
				continue
			}
			size, listErr := r.complete(ctx, e)
			switch {
			case listErr == nil:
				found = append(found, layout{located{s, e}, size})
			case errors.Is(listErr, ErrMissing):
				incomplete = listErr
			default:
				err = errors.Join(err, listErr)
			}
		}
		if len(found) > 0 {
			return true, nil
		}
		return false, err
	})
	if errors.Is(err, ErrMissing) && incomplete != nil {
		err = incomplete
	}
	return found, err
}

// complete checks that all under a file's blob is listed, and returns its size.
func (r *Reader) complete(ctx context.Context, e pack.Entry) (size int64, err error) {
	if e.Key.Kind == blob.Data {
		return int64(e.Size), nil
	}
	for p, err := range r.pieces(ctx, e.Key) {
		if err == nil && p.key.Kind == blob.Data {
			size += p.size
			_, err = r.locate(ctx, p.key)
		}
		if err != nil {
			return 0, err
		}
	}
	return size, nil
}

// A piece is a blob under a head, and the bytes of the file that it covers.
type piece struct {
	key  blob.Key
	size int64
}

// pieces yields the pages and chunks under a head, in the file's order.
func (r *Reader) pieces(ctx context.Context, head blob.Key) iter.Seq2[piece, error] {
	return func(yield func(piece, error) bool) {
		var walk func(at piece, level int) bool
		walk = func(at piece, level int) bool {
			page, err := r.listPage(ctx, at, level)
			if err != nil {
				yield(piece{}, err)
				return false
			}
			for _, ref := range page.Refs {
				p := piece{page.Key(ref), ref.Size}
				if !yield(p, nil) || page.Level > 0 && !walk(p, page.Level-1) {
					return false
				}
			}
			return true
		}
		walk(piece{key: head}, 0)
	}
}

func (r *Reader) listPage(ctx context.Context, at piece, level int) (chunk.Page, error) {
	if ctx.Err() != nil {
		return chunk.Page{}, context.Cause(ctx)
	}
	data, _, err := r.blob(ctx, at.key)
	if err != nil {
		return chunk.Page{}, err
	}
	if at.key.Kind == blob.Head {
		data = blob.HeadPage(data)
	}
	page, err := chunk.DecodePage(data)
	if err != nil || at.key.Kind != blob.Head && (page.Level != level || page.Size() != at.size) {
		return page, fmt.Errorf("%w: %v is malformed", ErrDamaged, at.key)
	}
	return page, nil
}
