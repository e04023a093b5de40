package snapshot

import (
	"bytes"
	"context"
	"io"
	"path/filepath"

	"github.com/zeebo/blake3"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/chunk"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/pack"
	"lineal/snapshot/internal/scan"
)

// Snapshot stores the source.
func (tx *Tx) Snapshot(ctx context.Context, s Source) (Node, error) {
	return tx.scan(ctx, s, nil)
}

// scan stores a source, and in place of each erased file its redacted copy, if it has one.
func (tx *Tx) scan(ctx context.Context, s Source, seen func(*scan.Item)) (Node, error) {
	opts := s.options()
	opts.Writer = tx.writer
	var erased []Item
	root, err := tx.repo.scan(ctx, "storing", s, opts, func(item *scan.Item) error {
		if item.Skip == scan.Included && item.Type.IsFile() && tx.writer.Erased().Has(item.ID) {
			erased = append(erased, Item{Path: filepath.Join(s.Path, item.Path), Node: item.Node})
		}
		if seen != nil {
			seen(item)
		}
		return nil
	})
	var gone, redacted []string
	for i := 0; i < len(erased) && err == nil; i++ {
		if _, ok := tx.repo.current().erased.left(erased[i].Node); ok {
			redacted, err = append(redacted, erased[i].Path), tx.keepStandIn(ctx, erased[i].ID, erased[i].Path)
		} else {
			gone = append(gone, erased[i].Path)
		}
	}
	warn := func(text string, paths []string) {
		if len(paths) > 0 && err == nil {
			tx.repo.opts.Warn(text + some(paths, maxListed))
		}
	}
	warn("erased content is still on disk, and was not stored again, so a restore would remove it: ", gone)
	warn("an erased row is still on disk; only the other rows were stored, and a restore gives those: ", redacted)
	return root, err
}

// Store stores all that r gives as one file of data. Of a file that is erased, it
// stores only the redacted copy, if there is one.
func (tx *Tx) Store(ctx context.Context, r io.Reader) (Node, error) {
	n, err := tx.store(ctx, r)
	if err != nil {
		return n, err
	}
	return n, tx.keepStandIn(ctx, n.ID, "")
}

// store is Store that stores nothing of an erased file.
func (tx *Tx) store(ctx context.Context, r io.Reader) (Node, error) {
	n := Node{Type: File, Files: 1}
	start, err := io.ReadAll(io.LimitReader(r, int64(chunk.Default.Max)+1))
	switch {
	case err != nil:
	case len(start) <= chunk.Default.Max:
		n.ID, n.Size = blake3.Sum256(start), int64(len(start))
		if !tx.writer.Erased().Has(n.ID) {
			err = tx.writer.Put(pack.Data, blob.Key{ID: n.ID}, start)
		}
	default:
		all, erased, release, err := tx.unlessErased(start, r)
		defer release()
		if all == nil || err != nil {
			return erased, err
		}
		n.ID, n.Size, err = scan.Stream(ctx, all, pack.Data, scan.Options{Writer: tx.writer})
		return n, err
	}
	return n, err
}

// StoreMetadata stores a small file that every clone will fetch.
func (tx *Tx) StoreMetadata(ctx context.Context, data []byte) (Keep, error) {
	k := Keep{ID: blake3.Sum256(data), Metadata: true}
	if len(data) <= chunk.Default.Max {
		return k, tx.writer.PutMetadata(blob.Key{ID: k.ID}, data)
	}
	_, _, err := scan.Stream(ctx, bytes.NewReader(data), pack.Metadata, scan.Options{Writer: tx.writer})
	return k, err
}

// copy makes the store hold all that is under the roots.
func (tx *Tx) copy(ctx context.Context, task string, from *content.Reader, roots []content.Root) error {
	add, done := tx.repo.opts.Progress(task, 0)
	defer done()
	return content.Copy{From: from, To: tx.writer, Progress: add}.Run(ctx, roots)
}
