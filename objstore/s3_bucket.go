package objstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"lineal/objstore/internal/aws"
	"lineal/objstore/internal/transfer"
)

// A bucket sends requests to one S3 bucket, for a store or a source. minio-go
// only builds and signs them: keys, region and retries are decided here.
type bucket struct {
	name      string
	endpoint  *url.URL
	lookup    minio.BucketLookupType
	policy    transfer.Policy
	transport http.RoundTripper
	// credentials is nil for anonymous access.
	credentials *aws.Credentials

	mu     sync.Mutex
	region string
	client *s3Client
}

// An s3Client is bound to one region and one set of keys.
type s3Client struct {
	*minio.Core
	region string
	keys   aws.Keys
}

func openBucket(u s3URL) (*bucket, error) {
	config, err := aws.Load(u.options.Get("profile"))
	if errors.Is(err, aws.ErrNoProfile) {
		err = fmt.Errorf("%w: %w", ErrCredentials, err)
	}
	if err != nil {
		return nil, err
	}
	b := &bucket{name: u.bucket}
	if b.endpoint, err = parseEndpoint(cmp.Or(u.options.Get("endpoint"), config.Endpoint("s3"), "https://s3.amazonaws.com")); err != nil {
		return nil, err
	}
	b.region = cmp.Or(u.options.Get("region"), config.Region(), s3utils.GetRegionFromURL(*b.endpoint), "us-east-1")
	if !validRegion(b.region) {
		return nil, fmt.Errorf("%q is not a region", b.region)
	}
	switch cmp.Or(u.options.Get("addressing"), config.Addressing()) {
	case "path":
		b.lookup = minio.BucketLookupPath
	case "host", "virtual":
		b.lookup = minio.BucketLookupDNS
	}
	if b.policy, err = transfer.PolicyFromEnv(); err != nil {
		return nil, err
	}
	transport, err := transfer.NewTransport(b.policy, config.CABundle())
	if err != nil {
		return nil, err
	}
	b.transport = s3Transport{transport}
	if u.options.Get("anonymous") != "true" {
		b.credentials = config.Credentials(b.policy, b.region)
	}
	return b, nil
}

func (b *bucket) connect(ctx context.Context) (client *s3Client, err error) {
	var keys aws.Keys
	if b.credentials != nil {
		if keys, err = b.credentials.Get(ctx); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrCredentials, err)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.client == nil || b.client.keys != keys || b.client.region != b.region {
		core, err := minio.NewCore(b.endpoint.Host, &minio.Options{
			Creds:        credentials.NewStaticV4(keys.ID, keys.Secret, keys.Token),
			Secure:       b.endpoint.Scheme == "https",
			Transport:    b.transport,
			Region:       b.region,
			BucketLookup: b.lookup,
			MaxRetries:   1,
		})
		if err != nil {
			return nil, err
		}
		// Dual-stack names bypass VPC endpoints and firewall rules made for the usual ones.
		core.SetS3EnableDualstack(false)
		b.client = &s3Client{core, b.region, keys}
	}
	return b.client, nil
}

// attempt runs request once. If the server asks for another region or for newer
// keys, it arranges them for the next attempt and reports a transient failure.
func (b *bucket) attempt(ctx context.Context, request func(*s3Client) error) error {
	client, err := b.connect(ctx)
	if err != nil {
		return err
	}
	if err = request(client); err == nil {
		return nil
	}
	reply, ok := errors.AsType[minio.ErrorResponse](err)
	if !ok {
		return networkError(err)
	}
	refusal := s3Error{reply}
	switch {
	case refusal.wantsRegion() && reply.Region != client.region:
		b.mu.Lock()
		defer b.mu.Unlock()
		b.region = reply.Region
	case refusal.expired() && b.credentials != nil:
		keys, err := b.credentials.Replace(ctx, client.keys)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrCredentials, err)
		}
		if keys.ID == client.keys.ID && keys.Token == client.keys.Token {
			return refusal
		}
	case !refusal.transient():
		return refusal
	}
	return transfer.Transient(refusal)
}

// do runs request until it succeeds or fails for good.
func (b *bucket) do(ctx context.Context, request func(*s3Client) error) error {
	backoff := transfer.Backoff{Policy: b.policy}
	return backoff.Do(ctx, func() error { return b.attempt(ctx, request) })
}

func (b *bucket) failure(verb, key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s s3://%s/%s at %s: %w", verb, b.name, key, b.endpoint, err)
}
