package dvc

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lineal/objstore"
	"lineal/repro/adopt/internal/history"
	"lineal/repro/internal/redact"
)

// maxListing bounds a .dir object. It has room for about five million files.
const maxListing = 512 << 20

// A place is the cache or a remote. They have the same layout.
type place struct {
	name string
	get  func(ctx context.Context, key string) (io.ReadCloser, error)
}

type places []place

// findPlaces returns the cache, and then the named remotes or else all of the project's.
func findPlaces(ctx context.Context, root string, from []string) (places, error) {
	c, err := readConfig(root)
	if err != nil {
		return nil, err
	}
	all := places{folderPlace("the cache", cmp.Or(c.sections["cache"]["dir"], filepath.Join(root, ".dvc", "cache")))}
	for _, name := range from {
		settings, title := c.sections["remote "+name], "the remote "+name
		if settings == nil {
			if _, err := os.Stat(name); err != nil && !strings.Contains(name, "://") {
				return nil, fmt.Errorf("%s is neither a folder, a URL, nor a remote of the project; dvc remote list names those", name)
			}
			settings, title = map[string]string{"url": name}, redact.URLs(name)
		}
		p, err := openRemote(ctx, title, settings)
		if all = append(all, p); err != nil {
			return nil, fmt.Errorf("%s cannot be read: %w", title, err)
		}
	}
	if len(from) > 0 {
		return all, nil
	}
	if i := slices.Index(c.remotes, c.sections["core"]["remote"]); i > 0 {
		c.remotes[0], c.remotes[i] = c.remotes[i], c.remotes[0]
	}
	for _, name := range c.remotes {
		settings := c.sections["remote "+name]
		p, err := openRemote(ctx, "the remote "+name, settings)
		endpoint, own := settings["endpointurl"], cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
		if strings.HasPrefix(settings["url"], "s3:") && strings.Contains(settings["url"], "?") {
			err = errors.New("its URL has options, which DVC does not write")
		} else if c.shared[name] && endpoint != own {
			err = fmt.Errorf("only the project's own settings name its server, %s; if your keys may go there, pass --from %s", endpoint, name)
		}
		if err != nil {
			p.get = func(context.Context, string) (io.ReadCloser, error) {
				return nil, fmt.Errorf("it was not tried: %w", err)
			}
		}
		all = append(all, p)
	}
	return all, nil
}

func folderPlace(name, dir string) place {
	return place{name, func(_ context.Context, key string) (io.ReadCloser, error) {
		return history.OpenFile(history.AnyPath{}, filepath.Join(dir, filepath.FromSlash(key)))
	}}
}

func openRemote(ctx context.Context, name string, settings map[string]string) (p place, err error) {
	p.name = name
	location := settings["url"]
	switch scheme, _, isURL := strings.Cut(location, "://"); {
	case settings["version_aware"] == "true" || settings["worktree"] == "true":
		return p, errors.New("it keeps versions of files and no objects; run dvc fetch --all-commits first")
	case !isURL:
		return folderPlace(name, location), nil
	case scheme == "s3":
		options := url.Values{}
		for theirs, ours := range map[string]string{"endpointurl": "endpoint", "region": "region", "profile": "profile", "allow_anonymous_login": "anonymous"} {
			if value := settings[theirs]; value != "" {
				options.Set(ours, value)
			}
		}
		if len(options) > 0 {
			location += "?" + options.Encode()
		}
		var store objstore.Store
		store, err = objstore.Open(ctx, location)
		p.get = func(ctx context.Context, key string) (io.ReadCloser, error) {
			return store.Get(ctx, key, objstore.Span{})
		}
	case scheme == "http" || scheme == "https":
		header := http.Header{}
		switch settings["auth"] {
		case "basic":
			header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(settings["user"]+":"+settings["password"])))
		case "custom":
			header.Set(settings["custom_auth_header"], settings["password"])
		}
		var web *objstore.Web
		web, err = objstore.OpenWeb(location, objstore.WebOptions{Header: header})
		p.get = func(ctx context.Context, key string) (io.ReadCloser, error) { return web.Open(ctx, key, "") }
	default:
		return p, fmt.Errorf("lineal does not read %s://; run dvc fetch --all-commits first", scheme)
	}
	get := p.get
	fuse := &history.Fuse{Server: "it", Probe: func(ctx context.Context) error {
		body, err := get(ctx, sum{md5: strings.Repeat("0", 32)}.key())
		if err == nil {
			body.Close()
		}
		return err
	}}
	p.get = func(ctx context.Context, key string) (io.ReadCloser, error) {
		return fuse.Open(ctx, func() (io.ReadCloser, error) { return get(ctx, key) })
	}
	return p, err
}

// key is where the object is in a place. A legacy sum is never looked for among the new ones,
// where it would find the same text with other line ends.
func (s sum) key() string {
	if s.legacy {
		return s.md5[:2] + "/" + s.md5[2:]
	}
	return "files/md5/" + s.md5[:2] + "/" + s.md5[2:]
}

// copies returns a way to read an object from each place.
func (all places) copies(s sum) (copies []history.Opener) {
	for i := range all {
		p := &all[i]
		copies = append(copies, func(ctx context.Context) (io.ReadCloser, error) {
			body, err := p.get(ctx, s.key())
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, objstore.ErrNotFound) {
				return nil, fmt.Errorf("%s is not in %s", s.md5, p.name)
			} else if err != nil {
				return nil, fmt.Errorf("read %s from %s: %w", s.md5, p.name, err)
			}
			return check(body, s, p.name), nil
		})
	}
	return copies
}

// listing returns the files of a folder, from the first sound copy of its .dir object.
func (all places) listing(ctx context.Context, s sum) (files []data, failures error) {
	for _, open := range all.copies(s) {
		text, err := history.ReadAll(maxListing, func() (io.ReadCloser, error) { return open(ctx) })
		if err == nil {
			if err = json.Unmarshal(text, &files); err != nil {
				return nil, fmt.Errorf("%s is no list of files: %w", s.md5, err)
			}
			return files, nil
		}
		failures = errors.Join(failures, err)
	}
	return nil, failures
}
