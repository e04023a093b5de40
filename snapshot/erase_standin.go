package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/zeebo/blake3"

	"lineal/snapshot/internal/chunk"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/disk"
)

// keepStandIn makes the store hold the redacted copy of a file, if it has one. A clone may
// have only heard of that copy, and what a record that it has not pushed keeps must be here.
// Path, if it is not empty, is where the original is on disk.
func (tx *Tx) keepStandIn(ctx context.Context, file ID, path string) error {
	left, ok := tx.repo.current().erased.left(Node{Type: File, ID: file})
	if !ok || left.ID == file {
		return nil
	}
	if here, err := tx.writer.HasFile(left.ID, left.Size <= int64(chunk.Default.Max)); here || err != nil {
		return err
	}
	if made, err := tx.redactAgain(ctx, file, path, left); made || err != nil {
		return err
	}
	root := content.Root{ID: left.ID, Extent: content.Full, Name: "file " + left.ID.Short()}
	err := content.Copy{From: tx.repo.reader, To: tx.writer, Progress: func(int64) {}}.Run(ctx, []content.Root{root})
	if err != nil && !errors.Is(err, ErrErased) { // then the remote has an erasure that the next pull brings
		return fmt.Errorf("file %s has an erased row, and is stored as its redacted copy, which must be fetched: %w", file.Short(), err)
	}
	return nil
}

// keepStandIns is keepStandIn for the files under a stored node.
func (tx *Tx) keepStandIns(ctx context.Context, root Node) error {
	erased := tx.repo.current().erased
	if len(erased.redacted) == 0 {
		return nil
	}
	files, err := tx.repo.finder(ctx, erased.files.Has).find(root, 0)
	for i := 0; i < len(files) && err == nil; i++ {
		err = tx.keepStandIn(ctx, files[i].ID, "")
	}
	return err
}

// redactAgain makes a file's redacted copy from the original on disk, which needs no
// network. It stores nothing unless that gives exactly the wanted bytes.
func (tx *Tx) redactAgain(ctx context.Context, file ID, path string, want Node) (made bool, err error) {
	r := tx.repo
	if path == "" || r.opts.MatchRows == nil {
		return false, nil
	}
	copies := r.current().erased.copies
	for _, dataset := range slices.Sorted(maps.Keys(copies)) {
		if !slices.ContainsFunc(copies[dataset], func(f erasedFile) bool { return f.ID == file }) {
			continue
		}
		rules, err := r.rules(ctx, dataset)
		if err != nil {
			return false, err
		}
		for _, q := range queries(rules) {
			q.Path = path
			if found, err := r.opts.MatchRows(ctx, r, q); err != nil || len(found.Numbers) == 0 {
				continue
			} else if made, err := tx.storeIf(ctx, want.ID, found.WriteWithout); made || err != nil {
				return made, err
			}
		}
	}
	return false, nil
}

func (tx *Tx) storeIf(ctx context.Context, want ID, write func(context.Context, io.Writer) error) (bool, error) {
	f, release, err := disk.Scratch(tx.repo.cache)
	if err != nil {
		return false, err
	}
	defer release()
	hash := blake3.New()
	if wrote := write(ctx, io.MultiWriter(f, hash)) == nil; !wrote || ID(hash.Sum(nil)) != want {
		return false, nil
	}
	if _, err = f.Seek(0, io.SeekStart); err == nil {
		_, err = tx.store(ctx, f)
	}
	return err == nil, err
}

// spareStandIns takes the erasures from the records to be evicted, if one that stays whole
// is read through a redacted copy.
func (r *Repository) spareStandIns(ctx context.Context, evicted []*Record) ([]*Record, error) {
	erased, leaving, needed := r.current().erased, map[ID]bool{}, false
	if len(erased.redacted) == 0 {
		return evicted, nil
	}
	for _, record := range evicted {
		leaving[record.ID] = true
	}
	err := r.findKept(ctx, func(id ID) bool { _, ok := erased.redacted[id]; return ok }, func(record *Record, _ Keep, _ Item) error {
		needed = needed || record.extent == content.Full && !leaving[record.ID] && record.Kind != KindErasure
		return nil
	})
	return slices.DeleteFunc(evicted, func(record *Record) bool { return needed && record.Kind == KindErasure }), err
}
