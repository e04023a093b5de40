package content

import (
	"context"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/pack"
)

// A Copy makes a writer's store hold all that is under some roots. It looks for
// every blob, since holding a page does not mean holding its children, and
// checks each one that it moves.
type Copy struct {
	From *Reader
	To   *Writer
	// Salvage passes over what is damaged or missing, instead of failing.
	Salvage bool
	// Erasing are files to pass over, besides those that the destination has erased.
	Erasing map[blob.ID]bool
	// Progress is told of the bytes moved.
	Progress func(int64)
}

type copied struct {
	class pack.Class
	place Place
}

// Run copies what the destination lacks. Of a Sparse root it takes only the
// files that the destination lists already, in packs to avoid or not.
func (c Copy) Run(ctx context.Context, roots []Root) error {
	return fetch(ctx, c.From, func(f *fetcher[copied]) error { return c.request(f, roots) }, c.store)
}

func (c Copy) request(f *fetcher[copied], roots []Root) error {
	if f.onlyStored = true; c.To.store.Near == nil {
		f.farWindow /= 3 // the uploads have most of the memory
	}
	own := NewReader(c.To.store)
	// asked spares a second read of a blob that is still on its way.
	asked := map[blob.Key]struct{}{}
	walker := Walker{
		Reader: c.From,
		Erased: func(id blob.ID) bool { return c.Erasing[id] || c.To.Erased().Has(id) },
		Here:   func(at Place) (bool, error) { return own.Lists(f.ctx, at.ID) },
		Done:   func(id blob.ID) (bool, error) { return c.To.Has(blob.Key{ID: id}) },
		Visit: func(key blob.Key, class pack.Class, place Place) error {
			if _, ok := asked[key]; ok {
				return nil
			}
			if ok, err := c.To.Has(key); ok || err != nil {
				return err
			}
			at, err := c.From.locate(f.ctx, key)
			if err != nil {
				return err
			}
			if len(asked) == 4*windowBlobs {
				clear(asked)
			}
			asked[key] = struct{}{}
			return f.add(at, copied{class, place})
		},
	}
	if c.Salvage {
		walker.Failed = func(Place, error) {}
	}
	return walker.Walk(f.ctx, roots)
}

func (c Copy) store(ctx context.Context, w *window[copied]) error {
	byClass := map[pack.Class][]packed{}
	var moved int64
	for _, b := range w.blobs {
		if b.err != nil && c.Salvage && IsLoss(b.err) {
			continue
		}
		if b.err != nil {
			return &FileError{b.tag.place.String(), c.From.orErased(ctx, b.tag.place.ID, b.err)}
		}
		byClass[b.tag.class] = append(byClass[b.tag.class], packed{b.Key, b.stored, len(b.data)})
		moved += int64(len(b.stored))
	}
	// Packs keep the order of the walk, which is the order of later reads.
	if err := w.awaitTurn(ctx); err != nil {
		return err
	}
	for class, blobs := range byClass {
		if err := c.To.add(class, blobs); err != nil {
			return err
		}
	}
	c.Progress(moved)
	return nil
}
