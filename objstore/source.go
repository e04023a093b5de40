package objstore

import (
	"context"
	"errors"
	"io"
	"iter"

	"lineal/objstore/internal/transfer"
)

// A Source is outside data to import: an S3 prefix or object, a file on a web
// server, or a folder. It only reads, and is safe for concurrent use.
type Source interface {
	// String returns the source's URL with no password, query or trailing slash.
	String() string
	// Files yields the files in the byte order of their paths. It ends with
	// ErrNotFound if there are none, and with an error at a path that is unsafe
	// to create.
	Files(ctx context.Context) iter.Seq2[SourceFile, error]
	// Open reads a file as it was when Files yielded it, or fails with ErrChanged
	// or ErrNotFound. The bytes are whole and checked only once Read gives io.EOF.
	Open(ctx context.Context, file SourceFile) (io.ReadCloser, error)
}

// A SourceFile is one state of one file of a [Source].
type SourceFile struct {
	// Path is slash-separated and relative to the source. It is empty when the
	// source is a single file.
	Path string
	// Size is -1 when a web server does not say.
	Size int64
	// Pin changes whenever the content may have. When it is empty nothing is
	// known, and the file must be read again.
	Pin string
}

// ErrChanged reports content that was replaced between listing and reading it,
// or in the middle of a read.
var ErrChanged = transfer.ErrChanged

// OpenSource returns the source at an s3://, https:// or http:// URL, or in a folder.
// Like [Open], it does not use the network.
func OpenSource(ctx context.Context, url string) (Source, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	switch schemeOf(url) {
	case "s3":
		return openS3Source(url)
	case "https", "http":
		return openWebSource(url)
	case "", "file":
		if url != "" {
			return openFolderSource(url)
		}
	}
	return nil, errors.New("a source is an s3://, https:// or http:// URL, or a folder")
}
