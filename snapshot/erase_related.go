package snapshot

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/tree"
)

// addCopies makes the redacted copies of a file go with it, but for those that some
// other file still needs: a redacted table may have been committed as it is.
func (e *Erasure) addCopies(ctx context.Context, erased erasures) error {
	copies := slices.Concat(slices.Collect(maps.Values(erased.copies))...)
	if !slices.ContainsFunc(copies, func(f erasedFile) bool { return e.goes(f.ID) }) {
		return nil
	}
	related, needed, places := map[ID]bool{}, map[ID]string{}, map[ID]string{}
	for _, f := range copies {
		related[f.ID], related[f.Redacted.ID] = true, true
	}
	err := e.repo.findKept(ctx, func(id ID) bool { return related[id] }, func(record *Record, _ Keep, file Item) error {
		if record.Kind == KindErasure {
			return nil
		}
		place, goes := content.Place{Root: &content.Root{Name: record.String()}, Path: file.Path}.String(), false
		for _, id := range erased.chain(file.ID) {
			if goes = goes || e.goes(id); goes {
				places[id] = cmp.Or(places[id], place)
			} else {
				needed[id] = cmp.Or(needed[id], place)
			}
		}
		return nil
	})
	listed := map[ID]bool{}
	for before := -1; before != len(listed); {
		before = len(listed)
		for _, f := range copies {
			left := f.Redacted
			if !e.goes(f.ID) || e.goes(left.ID) || left.Size == 0 || listed[left.ID] {
				continue
			}
			if listed[left.ID], places[left.ID] = true, places[f.ID]; needed[left.ID] == "" {
				e.files[left.ID] = left.Size
			}
			// A copy that lost another row has no bytes of its own, and its copy stands for it.
			if last, stays := erased.left(left); stays && (last == left || !e.goes(left.ID)) {
				e.Copies = append(e.Copies, RedactedCopy{last.ID, last.Size, cmp.Or(places[f.ID], "file "+f.ID.Short()), needed[left.ID]})
			}
		}
	}
	slices.SortFunc(e.Copies, func(a, b RedactedCopy) int { return cmp.Or(cmp.Compare(a.Of, b.Of), a.ID.Compare(b.ID)) })
	return err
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
	err := e.repo.view(ctx, func(c catalog) error {
		for _, h := range e.Holders {
			v, ok := h.Record.Version()
			if !ok {
				continue
			}
			for dataset, inner := range c.aliases(path.Join(v.Dataset, h.Path)) {
				if paths[dataset] == nil {
					paths[dataset] = map[string]bool{}
				}
				paths[dataset][inner] = true
			}
		}
		return nil
	})
	if err != nil {
		return err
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
				if stays && !e.goes(n.ID) && !e.goes(left.ID) && !v.Expired && n.Type.IsFile() && n.Size > 0 && !listed[n.ID] {
					listed[n.ID], e.Namesakes = true, append(e.Namesakes, &Target{Version: v, Path: path, Node: n})
				}
			}
		}
	}
	return nil
}
