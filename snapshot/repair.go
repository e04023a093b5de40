package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"lineal/objstore"
	"lineal/objstore/journal"
	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/scan"
)

// mendEntry puts back the entry that follows at, from a checkpoint or the
// catalog, if the spare fits the chain on both sides. It returns nil if none does.
func (r *Repository) mendEntry(ctx context.Context, at journal.Position) (*journal.Entry, error) {
	n := at.Number + 1
	fromCheckpoint, err := r.log.Spare(ctx, n)
	if err != nil {
		return nil, err
	}
	var fromCatalog *journal.Entry
	_ = r.catalog.View(ctx, func(tx *journal.Tx) error { // a catalog that is gone has no spare
		fromCatalog, _ = journal.Decode(bytes.Clone(tx.Get(keyEntry + number(n))))
		return nil
	})
	next, _ := r.log.Entry(ctx, n+1)
	for _, spare := range []*journal.Entry{fromCatalog, fromCheckpoint} {
		if spare == nil || spare.Prev != at.Hash || next != nil && next.Prev != spare.Position().Hash {
			continue
		}
		_, err := r.log.Entry(ctx, n)
		if errors.Is(err, objstore.ErrNotFound) {
			return spare, r.log.PutBack(ctx, spare)
		}
		// A sound entry in its place is someone's work, and stays.
		if _, damaged := errors.AsType[*journal.DamagedError](err); !damaged {
			return nil, err
		}
		return spare, r.log.Replace(ctx, spare)
	}
	return nil, nil
}

func (in *inspection) repair(ctx context.Context) error {
	r, faults := in.repo, in.check.Faults
	if len(in.check.BadTables) > 0 {
		swap, err := in.check.Reindex(ctx)
		if err == nil {
			err = r.swap(ctx, "repair", swap)
		}
		if err != nil {
			return err
		}
	}
	from, err := in.spares(ctx)
	if err != nil {
		return err
	}
	// A page that comes back can show that files under it are lost too.
	mostLost := 0
	for gained := true; gained; {
		if err := in.walk(ctx); err != nil {
			return err
		}
		if mostLost = max(mostLost, in.Lost); in.Lost == 0 {
			break
		}
		if gained, err = in.salvage(ctx, from); err != nil {
			return err
		}
	}
	if in.Lost > 0 && in.Lost < mostLost {
		in.Repaired = append(in.Repaired, fmt.Sprintf("%d of %d lost files and folders were put back", mostLost-in.Lost, mostLost))
	}
	// A damaged pack goes only once nothing needs it: a backup may yet replace it.
	if in.Lost == 0 && len(in.check.BadPacks) > 0 {
		if _, err := r.retire(ctx, retirement{op: "repair", packs: in.check.BadPacks, extent: ownExtent, from: from}); err != nil {
			return err
		}
	}
	retired, err := query(ctx, r, func(c catalog) ([]*content.DamagedError, error) {
		return slices.DeleteFunc(slices.Clone(faults), func(f *content.DamagedError) bool { return !c.retired(f.Key) }), nil
	})
	for _, fault := range retired {
		in.Repaired = append(in.Repaired, fault.Error())
		in.Faults = slices.DeleteFunc(in.Faults, func(text string) bool { return text == fault.Error() })
	}
	return err
}

// spares returns a reader of the store, and of the others that its workspace has.
func (in *inspection) spares(ctx context.Context) (*content.Reader, error) {
	w := in.repo.opener
	if w == nil {
		return content.NewReader(in.repo.content), nil
	}
	others, err := w.remoteSources()
	if in.repo.name != w.name {
		others = slices.Insert(others, 0, w.content.Source)
		err = errors.Join(err, w.Refresh(ctx))
	}
	return content.NewReader(in.repo.content, others...), err
}

// salvage stores again what it can of the lost content, and reports whether it
// found any.
func (in *inspection) salvage(ctx context.Context, from *content.Reader) (gained bool, err error) {
	r := in.repo
	stored, err := r.update(ctx, "repair", func(tx *Tx) error {
		tx.writer.Avoid = in.check.BadPacks
		roots, err := r.rootsAfter(ctx, 0, ownExtent)
		if err == nil {
			err = in.fromFiles(ctx, tx)
		}
		if err != nil {
			return err
		}
		add, done := r.opts.Progress("repairing", 0)
		defer done()
		return content.Copy{From: from, To: tx.writer, Salvage: true, Progress: add}.Run(ctx, roots)
	}, func(*Tx) error { return nil })
	return err == nil && stored > 0, err
}

// fromFiles stores those of the workspace's files and folders that are lost, and
// no others: they may be work that nobody has chosen to share.
func (in *inspection) fromFiles(ctx context.Context, tx *Tx) error {
	w := in.repo.opener
	if w == nil {
		return nil
	}
	datasets, err := in.repo.Datasets(ctx)
	if err != nil {
		return err
	}
	code, err := w.Code(ctx, func(string, os.FileMode) bool { return false }, nil)
	if err != nil {
		return err
	}
	code.cache = "" // its entries stand for files that were vetted
	sources := []Source{code}
	for _, dataset := range datasets {
		if s, err := w.Source(dataset); err == nil && s.exists() {
			sources = append(sources, s)
		}
	}
	for _, s := range sources {
		opts := s.options()
		opts.Page = func(key blob.Key, data []byte) error {
			if !in.lost[key.ID] {
				return nil
			}
			return tx.writer.PutMetadata(key, data)
		}
		_, err := w.scan(ctx, "looking for good copies", s, opts, func(item *scan.Item) error {
			left, _ := in.repo.current().erased.left(item.Node)
			if item.Skip != scan.Included || !item.Type.IsFile() || !in.lost[left.ID] {
				return nil
			}
			path := filepath.Join(s.Path, filepath.FromSlash(item.Path))
			if left.ID != item.ID {
				_, err := tx.redactAgain(ctx, item.ID, path, left)
				return err
			}
			f, err := os.Open(path)
			if err != nil {
				return err
			}
			defer f.Close()
			_, err = tx.store(ctx, f)
			return err
		})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			w.opts.Warn("no good copies were taken from " + s.Path + ": " + err.Error())
		}
	}
	return nil
}
