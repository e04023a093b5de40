package snapshot

import (
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"strings"

	"lineal/objstore"
)

// absolute returns a location that means the same from any folder. A URL, even a
// mistyped one, is left for the store to judge.
func absolute(dir, location string) string {
	switch {
	case location == "" || strings.Contains(location, "://") || strings.HasPrefix(strings.ToLower(location), "s3:"):
		return location
	case filepath.IsAbs(location):
		return filepath.Clean(location)
	}
	return filepath.Join(dir, location)
}

// displayName returns a location with only the option that tells stores apart.
func displayName(location string) string {
	if u, err := url.Parse(location); err == nil && strings.Contains(location, "://") {
		name := (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimSuffix(u.Path, "/")}).String()
		if endpoint, err := url.Parse(u.Query().Get("endpoint")); err == nil && endpoint.Host != "" {
			name += "?endpoint=" + endpoint.Scheme + "://" + endpoint.Host
		}
		return name
	}
	return location
}

// A farStore is a store that has answered with its format.
type farStore struct {
	objects  objstore.Store
	location string
	format   format
	created  bool
}

// connect reads a store's format. Given a repository's id, it starts a store where
// there is none.
func connect(ctx context.Context, location, createAs string, opts Options) (s farStore, err error) {
	s.location = location
	if s.objects, err = opts.OpenStore(ctx, location); err != nil {
		return s, err
	}
	s.format, err = readFormat(ctx, s.objects, displayName(location))
	if s.created = createAs != "" && errors.Is(err, ErrNoRepository); s.created {
		s.format, err = createFormat(ctx, s.objects, displayName(location), createAs)
	}
	return s, err
}

// open returns the store's repository, read through a cache.
func (s farStore) open(cacheRoot string, opts Options) *Repository {
	name := displayName(s.location)
	r := newRepository(s.objects, name, s.format, filepath.Join(cacheRoot, "stores", fileName(s.format.Store+name)), opts)
	r.location, r.probed = s.location, s.created
	return r
}
