package snapshot

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// Unnamed returns, oldest first, the unexpired versions that no tag or branch
// points at, that were made before a time, and whose dataset matches a pattern
// such as "runs/**". A zero time or an empty pattern selects all. Forgotten datasets count.
func (r *Repository) Unnamed(ctx context.Context, pattern string, before time.Time) ([]*Version, error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("%q is not a valid pattern: check its brackets and braces", pattern)
	}
	matched := pattern == ""
	versions, err := query(ctx, r, func(c catalog) (found []*Version, err error) {
		for _, dataset := range c.allNames("") {
			if pattern != "" && !doublestar.MatchUnvalidated(pattern, dataset) {
				continue
			}
			matched = true
			named := map[ID]bool{}
			for _, ref := range c.refs(dataset) {
				for _, id := range append(ref.Diverged, ref.Version) {
					named[id] = true
				}
			}
			for key := range c.Scan(keyVersion + dataset + sep) {
				if v := c.version(idIn(key)); !v.Expired && !named[v.ID] && (before.IsZero() || v.Time.Before(before)) {
					found = append(found, v)
				}
			}
		}
		slices.SortStableFunc(found, func(a, b *Version) int { return a.Time.Compare(b.Time) })
		return found, nil
	})
	if !matched && err == nil {
		r.opts.Warn(fmt.Sprintf("%q matches the name of no dataset; only whole versions expire, not files inside them, so give checkpoints a folder of their own", pattern))
	}
	return versions, err
}

// Expire gives up the files of versions for good, in every store that hears of
// it. Their names, trees and lineage stay, and gc frees the space. A workspace
// takes them out of its lineal.lock.
func (r *Repository) Expire(ctx context.Context, versions []*Version, message string) error {
	const perRecord = 4096
	for part := range slices.Chunk(versions, perRecord) {
		err := r.Update(ctx, "expire", nil, func(tx *Tx) error {
			ids, err := query(ctx, r, func(c catalog) (ids []ID, err error) {
				for _, v := range part {
					if !c.expired(v.ID) {
						ids = append(ids, v.ID)
					}
				}
				return ids, nil
			})
			if len(ids) == 0 || err != nil {
				return err
			}
			return tx.Add(ctx, &Record{Kind: KindExpiry, About: ids}, struct{}{}, message)
		})
		if err != nil {
			return err
		}
	}
	if r.workspace != nil {
		r.workspace.unpin(versions)
	}
	return nil
}
