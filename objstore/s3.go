package objstore

import (
	"cmp"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/encrypt"
)

// An s3Store is the part of a bucket below one prefix.
type s3Store struct {
	bucket           *bucket
	location, prefix string
	encryption       encrypt.ServerSide
}

func openS3(location string) (Store, error) {
	u, err := parseS3URL(location)
	if err != nil {
		return nil, err
	}
	s := &s3Store{location: location, prefix: u.prefix()}
	if s.bucket, err = openBucket(u); err != nil {
		return nil, fmt.Errorf("open %s: %w", u.name(), err)
	}
	switch sse := u.options.Get("sse"); {
	case sse == "AES256":
		s.encryption = encrypt.NewSSE()
	case sse != "" || u.options.Has("kms-key"):
		if s.encryption, err = encrypt.NewSSEKMS(u.options.Get("kms-key"), nil); err != nil {
			return nil, err
		}
	}
	if u.options.Get("single-writer") == "true" {
		return &singleWriter{Store: s, location: location}, nil
	}
	return s, nil
}

func (s *s3Store) String() string { return s.location }

func (s *s3Store) Get(ctx context.Context, key string, span Span) (io.ReadCloser, error) {
	if err := cmp.Or(checkKey(key), span.check()); err != nil {
		return nil, err
	}
	describe := func(err error) error { return s.bucket.failure("get", s.prefix+key, err) }
	body, err := s.bucket.download(ctx, s.prefix+key, "", span)
	if statusOf(err) == http.StatusRequestedRangeNotSatisfiable && span != (Span{}) {
		return http.NoBody, nil
	}
	if err != nil {
		return nil, describe(err)
	}
	return describedBody{body, describe}, nil
}

// Put sends one PUT, since multipart uploads drop the condition. Content-MD5
// guards the body: it is the one checksum that every store verifies, and buckets
// with Object Lock require it. It is a signed header, so hashing the body again
// for the signature would add only cost.
func (s *s3Store) Put(ctx context.Context, key string, body Body, cond Condition) error {
	if err := cmp.Or(ctx.Err(), checkKey(key)); err != nil {
		return err
	}
	hash := md5.New()
	if err := copyBody(hash, body); err != nil {
		return s.bucket.failure("put", s.prefix+key, err)
	}
	sum := base64.StdEncoding.EncodeToString(hash.Sum(nil))
	lent := &lentBody{body: body}
	defer lent.reclaim()
	err := s.bucket.do(ctx, func(client *s3Client) error {
		options := minio.PutObjectOptions{DisableContentSha256: true, ServerSideEncryption: s.encryption}
		if cond == IfAbsent {
			options.SetMatchETagExcept("*")
		}
		_, err := client.PutObject(ctx, s.bucket.name, s.prefix+key, io.NewSectionReader(lent, 0, body.Size()), body.Size(), sum, "", options)
		return err
	})
	if refusal, ok := errors.AsType[s3Error](err); ok && cond == IfAbsent {
		switch reply := refusal.reply; {
		case reply.StatusCode == http.StatusPreconditionFailed:
			err = ErrConflict
		case s.encryption != nil && strings.Contains(strings.ToLower(reply.Message), "encrypt"):
			// A server with no key service also answers NotImplemented.
		case reply.StatusCode == http.StatusNotImplemented || reply.Code == "NotImplemented":
			err = fmt.Errorf("%w (%w)", ErrNoCreateOnly, err)
		}
	}
	return s.bucket.failure("put", s.prefix+key, err)
}

func (s *s3Store) List(ctx context.Context, prefix, after string) iter.Seq2[Info, error] {
	options := minio.ListObjectsOptions{Prefix: s.prefix + prefix}
	// MinIO refuses a starting key that is outside the prefix.
	if after != "" && strings.HasPrefix(after, prefix) {
		options.StartAfter = s.prefix + after
	}
	return func(yield func(Info, error) bool) {
		for object, err := range s.bucket.list(ctx, options) {
			if err != nil {
				yield(Info{}, s.bucket.failure("list", options.Prefix, err))
				return
			}
			// Consoles make keys that end in a slash to stand for folders.
			key := strings.TrimPrefix(object.Key, s.prefix)
			if key > after && !strings.HasSuffix(key, "/") && !yield(Info{Key: key, Size: object.Size, Time: object.LastModified}, nil) {
				return
			}
		}
	}
}

func (s *s3Store) Delete(ctx context.Context, key string) error {
	if err := checkKey(key); err != nil {
		return err
	}
	err := s.bucket.do(ctx, func(client *s3Client) error {
		return client.RemoveObject(ctx, s.bucket.name, s.prefix+key, minio.RemoveObjectOptions{})
	})
	if err = s.bucket.confirmAbsent(ctx, s.prefix+key, err); errors.Is(err, ErrNotFound) {
		return nil
	}
	return s.bucket.failure("delete", s.prefix+key, err)
}
