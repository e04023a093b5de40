package snapshot

import (
	"context"
	"io"

	"lineal/snapshot/internal/content"
)

// ReaderAt returns a way to read parts of a stored file until ctx ends. It fetches
// and checks only the chunks that it needs. Name stands for the file in errors.
func (r *Repository) ReaderAt(ctx context.Context, file Node, name string) (io.ReaderAt, error) {
	if err := r.ready(ctx); err != nil {
		return nil, err
	}
	if err := r.content.Refuse(file.ID); err != nil {
		return nil, &content.FileError{Name: name, Err: err}
	}
	return r.reader.Ranges(ctx, content.File{ID: file.ID, Size: file.Size, Name: name}), nil
}

// Available fails with ErrExpired if the target's files were given up.
func (t *Target) Available() error { return t.Version.available() }
