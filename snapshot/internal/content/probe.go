package content

import (
	"context"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/pack"
)

// A Probe looks for files without reading them, at the cost of one listing of each
// store. It notices a pack that is gone or cut short, or known to be damaged,
// but not a changed byte.
type Probe struct {
	Reader *Reader
	sizes  map[*Store]map[pack.Name]int64
}

// Finds reports whether every blob of the file is listed, in a pack that reaches it.
func (p *Probe) Finds(ctx context.Context, file blob.ID) bool {
	walker := Walker{Reader: p.Reader, Visit: func(key blob.Key, _ pack.Class, _ Place) error {
		at, err := p.Reader.locate(ctx, key)
		if err == nil && p.sizesIn(ctx, at.store)[at.Pack] < int64(at.Offset)+int64(at.Stored) {
			err = ErrMissing
		}
		return err
	}}
	return walker.Walk(ctx, []Root{{ID: file, Extent: Full}}) == nil
}

// sizesIn returns the size of each pack, as far as the listing got.
func (p *Probe) sizesIn(ctx context.Context, s *Store) map[pack.Name]int64 {
	if p.sizes == nil {
		p.sizes = map[*Store]map[pack.Name]int64{}
	}
	if p.sizes[s] == nil {
		p.sizes[s] = map[pack.Name]int64{}
		suspects := s.suspects()
		for info := range s.Objects.List(ctx, pack.Prefix, "") {
			if name, ok := pack.ParseKey(info.Key); ok && !suspects[name] {
				p.sizes[s][name] = info.Size
			}
		}
	}
	return p.sizes[s]
}
