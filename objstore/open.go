package objstore

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
)

// Open returns the store at a folder path, a file:// URL or s3://bucket/prefix.
// It does not use the network, so a wrong bucket or wrong keys show on first
// use. The store's String method gives its location, which holds no secrets.
func Open(ctx context.Context, location string) (Store, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	switch scheme := schemeOf(location); {
	case location == "":
		return nil, errors.New("the store's location is empty")
	case scheme == "":
		return NewFolder(location), nil
	case scheme == "file":
		return openFileURL(location)
	case scheme == "s3":
		return openS3(location)
	default:
		return nil, fmt.Errorf("%s:// is not a kind of store: use a folder or s3://bucket/prefix", scheme)
	}
}

// schemeOf returns a URL's scheme in lower case, or "" for a path. A mistyped
// "s3:/bucket" counts as a URL, or data would go to a local folder of that name.
func schemeOf(location string) string {
	scheme, rest, _ := strings.Cut(location, ":")
	scheme = strings.ToLower(scheme)
	if scheme == "s3" && rest != "" {
		return scheme
	}
	// One letter is a Windows drive.
	if len(scheme) < 2 || strings.ContainsAny(scheme, `/\`) || !strings.HasPrefix(rest, "//") {
		return ""
	}
	return scheme
}

var errFileURL = errors.New("a file URL has the form file:///absolute/path, with % and # written as %25 and %23")

func folderAt(u *url.URL) (string, error) {
	if u.User != nil || u.Host != "" && u.Host != "localhost" || u.Path == "" || u.Fragment != "" {
		return "", errFileURL
	}
	dir := filepath.FromSlash(u.Path)
	if filepath.VolumeName(dir[1:]) != "" {
		dir = dir[1:]
	}
	return dir, nil
}

func openFileURL(location string) (Store, error) {
	u, err := url.Parse(location)
	if err != nil {
		return nil, errFileURL
	}
	dir, err := folderAt(u)
	if err != nil {
		return nil, err
	}
	options, err := parseOptions(u.RawQuery, map[string][]string{"single-writer": {"true", "false"}})
	if err != nil {
		return nil, err
	}
	if options.Get("single-writer") == "true" {
		return &singleWriter{Store: NewFolder(dir), location: location}, nil
	}
	return NewFolder(dir), nil
}
