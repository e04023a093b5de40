package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/zeebo/blake3"

	"lineal/snapshot/internal/disk"
)

const (
	// opErase marks the entries that erase, and that rewrite packs for an erasure.
	opErase = "erase"
	// opScrub marks an entry that says the store holds no byte of any erasure before it.
	opScrub = "scrub"
)

// scrub makes the store obey its erasures. It redacts the tables that have an erased
// row, and then leaves only what records need. Looking for the chunks of erased
// files would not do: a stopped upload or an earlier gc leaves chunks that no list names.
func (r *Repository) scrub(ctx context.Context) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s %w: %w", r.name, ErrUnscrubbed, err)
		}
	}()
	for done := false; !done; {
		st, err := r.refresh(ctx)
		if err != nil {
			return err
		}
		for _, dataset := range slices.Sorted(maps.Keys(st.erased.rules)) {
			if err := r.screenHeld(ctx, dataset); err != nil {
				return err
			}
		}
		if r.current().unscrubbed != st.unscrubbed {
			continue
		}
		g, err := r.PlanGC(ctx, GCOptions{erasing: true})
		if err == nil {
			err = errors.Join(g.Apply(ctx), r.forgetQuotes())
		}
		if err != nil {
			return err
		}
		err = r.Update(ctx, opScrub, nil, func(tx *Tx) error {
			now := r.current()
			if done = len(now.erased.records) == len(st.erased.records) && max(g.Packs, g.Orphans) < maxRetired; !done || now.unscrubbed == 0 {
				return nil
			}
			return tx.addOperation(ctx, Operation{Name: opScrub, Objects: g.Packs + g.Orphans})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// scrubIfDue ends the work of erasures that have just come, or that were stopped.
func (r *Repository) scrubIfDue(ctx context.Context) error {
	if r.current().unscrubbed == 0 {
		return nil
	}
	return r.scrub(ctx)
}

// forgetQuotes drops what this host has worked out from the repository's content,
// here and for its remotes, since that may quote an erased file.
func (r *Repository) forgetQuotes() error {
	caches := []string{r.cache}
	stores, _ := os.ReadDir(filepath.Join(r.cache, "stores"))
	for _, store := range stores {
		caches = append(caches, filepath.Join(r.cache, "stores", store.Name()))
	}
	if r.opener != nil && r.location != "" {
		if shared, err := r.opts.CacheDir(); err == nil {
			caches = append(caches, filepath.Join(shared, "stores", filepath.Base(r.cache)))
		}
	}
	var err error
	for _, cache := range caches {
		err = errors.Join(err, os.RemoveAll(filepath.Join(cache, derivedFolder)))
	}
	return err
}

// obeyErasures follows a write. Overtaken is set if an erasure came while it was
// uploading, so that it may have stored bytes which the eraser never saw.
func (r *Repository) obeyErasures(ctx context.Context, op string, records [][]byte, overtaken bool) {
	if op == opErase || op == opScrub || !overtaken && len(r.current().erased.rules) == 0 {
		return
	}
	var redacted bool
	var err error
	if op != opPull && op != opPush {
		var added []*Record
		for _, raw := range records {
			if record, err := DecodeRecord(raw); err == nil {
				added = append(added, record)
			}
		}
		redacted, _, err = r.screenRecords(ctx, added)
	}
	if err == nil && (redacted || overtaken) {
		err = r.scrub(ctx)
	}
	if err != nil {
		r.opts.Warn(fmt.Sprintf("this %s may have stored erased content in %s; to be sure that it is gone, run lineal erase --finish: %v", op, r.name, err))
	}
}

// unlessErased reads ahead as far as the longest erased file, since a stream is stored
// before its id is known. It returns the whole stream again, or else the node of the
// erased file that it is.
func (tx *Tx) unlessErased(start []byte, rest io.Reader) (all io.Reader, n Node, release func(), err error) {
	erased := tx.writer.Erased()
	all = io.MultiReader(bytes.NewReader(start), rest)
	if erased.Longest() < int64(len(start)) {
		return all, n, func() {}, nil
	}
	f, release, err := disk.Scratch(tx.repo.cache)
	if err != nil {
		return nil, n, func() {}, err
	}
	hash := blake3.New()
	size, err := io.Copy(io.MultiWriter(f, hash), io.LimitReader(all, erased.Longest()+1))
	if id := ID(hash.Sum(nil)); size <= erased.Longest() && erased.Has(id) {
		return nil, Node{Type: File, ID: id, Size: size, Files: 1}, release, err
	}
	return io.MultiReader(io.NewSectionReader(f, 0, size), all), n, release, err
}
