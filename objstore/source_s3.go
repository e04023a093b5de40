package objstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"strings"

	"github.com/minio/minio-go/v7"

	"lineal/objstore/internal/transfer"
)

// A pin is the object's ETag, then this and its version id if it has one.
const versionPin = " version:"

type s3Source struct {
	url    s3URL
	bucket *bucket
}

func openS3Source(location string) (Source, error) {
	u, err := parseS3URL(location)
	if err != nil {
		return nil, err
	}
	b, err := openBucket(u)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", u.name(), err)
	}
	return &s3Source{u, b}, nil
}

func (s *s3Source) String() string { return s.url.name() }

// Below returns the source that is one folder of an S3 prefix, which costs less to list.
func Below(source Source, folder string) (Source, bool) {
	s, ok := source.(*s3Source)
	if !ok {
		return nil, false
	}
	inner := *s
	inner.url.path = s.url.prefix() + folder + "/"
	return &inner, true
}

func (s *s3Source) Files(ctx context.Context) iter.Seq2[SourceFile, error] {
	return func(yield func(SourceFile, error) bool) {
		if err := s.walk(ctx, yield); err != nil {
			yield(SourceFile{}, s.bucket.failure("list", s.url.path, err))
		}
	}
}

func (s *s3Source) walk(ctx context.Context, yield func(SourceFile, error) bool) error {
	errObject := ErrNotFound
	if s.url.path != s.url.prefix() {
		var object minio.ObjectInfo
		errObject = s.bucket.do(ctx, func(client *s3Client) (err error) {
			object, err = client.StatObject(ctx, s.bucket.name, s.url.path, minio.StatObjectOptions{})
			return err
		})
		if errObject == nil {
			return s.single(ctx, object, yield)
		}
		// A refused HEAD gives no reason, and the path may yet be a prefix.
		if statusOf(errObject) == 0 || transfer.Exhausted(errObject) {
			return errObject
		}
	}
	var paths pathChecker
	for object, err := range s.objects(ctx) {
		if err != nil {
			return err
		}
		if object.Size == 0 && (strings.HasSuffix(object.Key, "/") || strings.HasSuffix(object.Key, "_$folder$")) {
			continue
		}
		path := strings.TrimPrefix(object.Key, s.url.prefix())
		if err := paths.add(path); err != nil {
			return fmt.Errorf("key %q %w", object.Key, err)
		}
		errObject = nil
		if !yield(SourceFile{path, object.Size, pinOf(object)}, nil) {
			break
		}
	}
	return errObject
}

// single yields the one object that the URL names. Keys that may read it need
// not be allowed to list.
func (s *s3Source) single(ctx context.Context, object minio.ObjectInfo, yield func(SourceFile, error) bool) error {
	below, err := s.bucket.first(ctx, s.url.prefix())
	if err != nil && !errors.Is(err, ErrDenied) {
		return err
	}
	if below != "" {
		return fmt.Errorf("key %q is both a file and the folder of %q; end the URL with a slash to import the folder", s.url.path, below)
	}
	yield(SourceFile{Size: object.Size, Pin: pinOf(object)}, nil)
	return nil
}

// objects lists versions where the server and the keys allow it.
func (s *s3Source) objects(ctx context.Context) iter.Seq2[minio.ObjectInfo, error] {
	return func(yield func(minio.ObjectInfo, error) bool) {
		listed := false
		for object, err := range s.bucket.list(ctx, minio.ListObjectsOptions{Prefix: s.url.prefix(), WithVersions: true}) {
			if err != nil && !listed && !transfer.Exhausted(err) {
				break
			}
			if listed = true; !yield(object, err) {
				return
			}
		}
		if !listed {
			s.bucket.list(ctx, minio.ListObjectsOptions{Prefix: s.url.prefix()})(yield)
		}
	}
}

func pinOf(object minio.ObjectInfo) (pin string) {
	if object.ETag != "" {
		pin = "etag:" + object.ETag
	}
	// An object older than versioning has the version "null", as will its replacement.
	if object.VersionID != "" && object.VersionID != "null" {
		pin += versionPin + object.VersionID
	}
	return pin
}

func (s *s3Source) Open(ctx context.Context, file SourceFile) (io.ReadCloser, error) {
	key := s.url.path
	if file.Path != "" {
		key = s.url.prefix() + file.Path
	}
	describe := func(err error) error { return s.bucket.failure("get", key, err) }
	state, version, _ := strings.Cut(file.Pin, versionPin)
	download, err := s.bucket.download(ctx, key, version, Span{})
	// Public buckets often allow listing versions but reading only the latest,
	// and some servers list versions that they do not keep. The ETag tells
	// whether the latest will do.
	if version != "" && state != "" && (errors.Is(err, ErrDenied) || errors.Is(err, ErrNotFound)) {
		download, err = s.bucket.download(ctx, key, "", Span{})
	}
	if err != nil {
		return nil, describe(err)
	}
	if state != "" && state != (transfer.Reply{Header: download.Header}).State() {
		_ = download.Close()
		return nil, describe(ErrChanged)
	}
	return describedBody{transfer.Verify(download, file.Size), describe}, nil
}

// A pathChecker takes paths in byte order and refuses those that cannot be files.
type pathChecker struct {
	// files holds the earlier paths that the latest one begins with. Only these
	// can still turn out to be folders: "a", "a.txt" and "a/b" come in that order.
	files []string
}

func (c *pathChecker) add(path string) error {
	if path == "." || !fs.ValidPath(path) || strings.ContainsRune(path, 0) {
		return errors.New("is not a safe file path")
	}
	for len(c.files) > 0 && !strings.HasPrefix(path, c.files[len(c.files)-1]) {
		c.files = c.files[:len(c.files)-1]
	}
	for _, file := range c.files {
		if path[len(file)] == '/' {
			return fmt.Errorf("needs a folder where %q is a file", file)
		}
	}
	c.files = append(c.files, path)
	return nil
}
