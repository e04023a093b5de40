package objstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/minio/minio-go/v7"

	"lineal/objstore/internal/transfer"
)

// download reads a span of an object, in the given version if there is one.
func (b *bucket) download(ctx context.Context, key, version string, span Span) (*transfer.Download, error) {
	return transfer.Start(ctx, b.policy, span.Offset, span.Length, func(byteRange string) (reply transfer.Reply, err error) {
		err = b.attempt(ctx, func(client *s3Client) (err error) {
			options := minio.GetObjectOptions{VersionID: version}
			if byteRange != "" {
				options.Set("Range", byteRange)
			}
			reply.Body, _, reply.Header, err = client.GetObject(ctx, b.name, key, options)
			return err
		})
		return reply, b.confirmAbsent(ctx, key, err)
	})
}

// confirmAbsent checks a bare 404 against a listing, because it could also mean
// a missing bucket or a proxy that has lost its way.
func (b *bucket) confirmAbsent(ctx context.Context, key string, err error) error {
	if refusal, ok := errors.AsType[s3Error](err); !ok || refusal.explained() || !errors.Is(err, ErrNotFound) {
		return err
	}
	first, errList := b.first(ctx, key)
	if errList == nil && first == key {
		return transfer.Transient(errors.New("the server answers 404 for an object that it lists"))
	}
	return cmp.Or(errList, err)
}

// first returns the least key that begins with prefix, or "".
func (b *bucket) first(ctx context.Context, prefix string) (string, error) {
	for object, err := range b.list(ctx, minio.ListObjectsOptions{Prefix: prefix, MaxKeys: 1}) {
		return object.Key, err
	}
	return "", nil
}

// list yields current objects in key order. After a failure it goes on from the
// last key, so it yields none twice.
func (b *bucket) list(ctx context.Context, options minio.ListObjectsOptions) iter.Seq2[minio.ObjectInfo, error] {
	options.Recursive, options.FetchOwner = true, new(false)
	return func(yield func(minio.ObjectInfo, error) bool) {
		options, backoff := options, transfer.Backoff{Policy: b.policy}
		request := func(client *s3Client) error {
			previous := ""
			for object := range client.ListObjectsIter(ctx, b.name, options) {
				switch {
				case cmp.Or(ctx.Err(), object.Err) != nil:
					return cmp.Or(ctx.Err(), object.Err)
				case options.WithVersions && (!object.IsLatest || object.IsDeleteMarker):
					continue
				case object.Key <= previous || !strings.HasPrefix(object.Key, options.Prefix):
					return fmt.Errorf("the server lists %q out of order", object.Key)
				}
				if previous = object.Key; object.Key <= options.StartAfter {
					continue
				}
				options.StartAfter = object.Key
				backoff.Reset()
				if !yield(object, nil) {
					return nil
				}
			}
			// minio-go ends a cancelled listing as if it were complete.
			return ctx.Err()
		}
		if err := backoff.Do(ctx, func() error { return b.attempt(ctx, request) }); err != nil {
			yield(minio.ObjectInfo{}, err)
		}
	}
}
