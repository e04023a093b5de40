// Package objstore stores named objects in a folder or an S3 bucket.
//
// Start at [Store], and get one from [Open]. A [Source], from [OpenSource], is outside
// data that is only read, and a [Web] reads from an HTTP service. Failures are told
// apart with errors.Is and this package's errors, such as [ErrNotFound].
package objstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"
)

// A Store holds named objects. It is safe for concurrent use.
//
// Keys are slash-separated, and no key is the parent of another. A failed
// write may still have happened, but never in part. A write that succeeded is
// durable.
type Store interface {
	// Get fails with ErrNotFound when the key is absent. A span that runs past
	// the end of the object gives the bytes that are there, which may be none.
	Get(ctx context.Context, key string, span Span) (io.ReadCloser, error)
	// Put fails with ErrConflict when cond does not hold. After a lost reply
	// the conflict can be with the caller's own write.
	Put(ctx context.Context, key string, body Body, cond Condition) error
	// List yields, in key order, the objects under prefix whose keys sort after
	// the given one. A listing that was cut short ends with an error.
	List(ctx context.Context, prefix, after string) iter.Seq2[Info, error]
	// Delete succeeds when the key is already gone.
	Delete(ctx context.Context, key string) error
}

// A Body is what Put stores; *bytes.Reader and *io.SectionReader are bodies.
// A store may read it more than once.
type Body interface {
	io.ReaderAt
	Size() int64
}

// A Span selects Length bytes from Offset. A Length of zero runs to the end, so
// the zero Span is the whole object.
type Span struct {
	Offset, Length int64
}

// A Condition says when a Put may happen.
type Condition int

const (
	// Always replaces any object under the key.
	Always Condition = iota
	// IfAbsent creates the key. Of several racing writers, exactly one wins.
	IfAbsent
)

// Info describes a stored object.
type Info struct {
	Key  string
	Size int64
	// Time is when the object was written, by the store's clock.
	Time time.Time
}

var (
	// ErrNotFound reports a key that the store does not hold.
	ErrNotFound = errors.New("object not found")
	// ErrConflict reports a Put whose condition did not hold.
	ErrConflict = errors.New("object already exists")
	// ErrNoBucket reports a bucket that does not exist.
	ErrNoBucket = errors.New("bucket does not exist")
	// ErrCredentials reports keys that are missing, unknown, wrong or expired.
	ErrCredentials = errors.New("credentials not accepted")
	// ErrDenied reports an operation that these keys or this user may not do.
	ErrDenied = errors.New("permission denied")
	// ErrNoCreateOnly reports a store that cannot honour IfAbsent.
	ErrNoCreateOnly = errors.New("the store does not enforce create-only writes")
	// ErrTooLarge reports an object above the limit given to ReadAll.
	ErrTooLarge = errors.New("object is too large")
)

// ReadAll returns a whole object, and refuses one of more than limit bytes.
func ReadAll(ctx context.Context, s Store, key string, limit int64) ([]byte, error) {
	body, err := s.Get(ctx, key, Span{})
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var buf bytes.Buffer
	if _, err := buf.ReadFrom(io.LimitReader(body, limit+1)); err != nil {
		return nil, fmt.Errorf("read %s: %w", key, err)
	}
	if int64(buf.Len()) > limit {
		return nil, fmt.Errorf("read %s: %w: the limit is %d bytes", key, ErrTooLarge, limit)
	}
	return buf.Bytes(), nil
}
