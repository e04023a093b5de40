package content

import (
	"context"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/pack"
)

// A Probe looks for files without reading them, at one request for each pack. It
// notices a pack that is gone or cut short, but not a changed byte.
type Probe struct {
	Reader *Reader
	whole  map[pack.Name]bool
}

// Finds reports whether every blob of the file is listed, in a pack that is whole.
func (p *Probe) Finds(ctx context.Context, file blob.ID) bool {
	walker := Walker{Reader: p.Reader, Visit: func(key blob.Key, _ pack.Class, _ Place) error {
		at, err := p.Reader.locate(ctx, key)
		if err != nil || p.whole[at.Pack] {
			return err
		}
		return p.checkPack(ctx, at)
	}}
	return walker.Walk(ctx, []Root{{ID: file, Extent: Full}}) == nil
}

// checkPack reads the last byte of the blob's pack.
func (p *Probe) checkPack(ctx context.Context, at located) error {
	for _, t := range at.store.tables() {
		packs, err := t.packs(ctx)
		if err != nil {
			return err
		}
		for _, info := range packs {
			if info.Name != at.Pack {
				continue
			}
			if p.whole == nil {
				p.whole = map[pack.Name]bool{}
			}
			err := at.store.readRange(ctx, info.Name.Key(), info.Size-1, make([]byte, 1))
			p.whole[at.Pack] = err == nil
			return err
		}
	}
	return ErrMissing
}
