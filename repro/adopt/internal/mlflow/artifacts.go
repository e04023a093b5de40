package mlflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"lineal/objstore"
	"lineal/repro/adopt/internal/history"
	"lineal/repro/internal/slash"
)

const maxArtifacts, maxDepth = 2_000_000, 100

var errManyArtifacts = fmt.Errorf("it is above the limit of %d artifacts, or of %d levels of folders", maxArtifacts, maxDepth)

// An owner is a run or a logged model, or else only a place that has artifacts.
type owner struct {
	run, model, uri string
	// state changes when its artifacts may have. MLflow keeps no checksum of them.
	state string
	// dir is its place in an mlruns folder.
	dir string
}

type artifact struct {
	path string
	// size is -1 if it is not given, as by a server for an empty file.
	size int64
	open history.Opener
}

func unreachable(uri string) error {
	if _, _, isProxied := proxied(uri); isProxied {
		return fmt.Errorf("they are at %s; import from the server, or name its artifact folder with --artifacts", uri)
	} else if _, isLocal := localPath(uri); isLocal {
		return fmt.Errorf("they are at %s; if that may be read, name a folder above it with --artifacts", uri)
	}
	return fmt.Errorf("they are at %s, which lineal cannot read; import from a server that can", uri)
}

// list returns an owner's artifacts, by path.
func (m *importer) list(ctx context.Context, o *owner) (files []history.File, err error) {
	var all []artifact
	list := func(ctx context.Context) (all []artifact, err error) {
		if strings.HasPrefix(o.uri, "s3://") {
			return m.listS3(ctx, o.uri)
		}
		return m.artifacts(ctx, o)
	}
	store := m.storeAt(o.uri)
	if err := store.Do(ctx, func() (err error) { all, err = list(ctx); return err }); err != nil {
		return nil, err
	}
	store.good.Store(new(func(ctx context.Context) error { _, err := list(ctx); return err }))
	slices.SortFunc(all, func(a, b artifact) int { return strings.Compare(a.path, b.path) })
	name := o.run + o.model
	if name == "" {
		name = o.uri
	}
	for _, a := range all {
		files = append(files, history.File{
			Path: a.path, Object: strings.Join([]string{name, o.state, a.path, strconv.FormatInt(max(a.size, 0), 10)}, "\x00"),
			Copies: []history.Opener{func(ctx context.Context) (io.ReadCloser, error) {
				body, err := store.Open(ctx, func() (io.ReadCloser, error) { return a.open(ctx) })
				return &sized{body, a.size, 0}, err
			}},
		})
	}
	return files, nil
}

// under returns the files at or under a path, named from there.
func under(files []history.File, dir string) (kept []history.File) {
	for _, f := range files {
		if slash.Under(f.Path, dir) {
			f.Path = slash.Inside(f.Path, dir)
			kept = append(kept, f)
		}
	}
	return kept
}

// A sized reader ends with an error unless it gave as many bytes as were listed.
type sized struct {
	io.ReadCloser
	want, got int64
}

func (s *sized) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	if s.got += int64(n); s.want >= 0 && (s.got > s.want || err == io.EOF && s.got < s.want) {
		return n, fmt.Errorf("it was listed with %d bytes, and has another size", s.want)
	}
	return n, err
}

// A store is a bucket or a host with artifacts. Its fuse blows if a list that once worked no
// longer does, or if none of the first few works.
type store struct {
	history.Fuse
	good     atomic.Pointer[func(context.Context) error]
	failures int
	bucket   func() (objstore.Store, error)
}

func (m *importer) storeAt(uri string) *store {
	scheme, rest, _ := strings.Cut(uri, "://")
	host, _, _ := strings.Cut(rest, "/")
	s := &store{Fuse: history.Fuse{Server: scheme + "://" + host}}
	s.Probe = func(ctx context.Context) error {
		if again := s.good.Load(); host == "" {
			return nil // a folder fails at once, and the tracking server has its own fuse
		} else if again != nil {
			return (*again)(ctx)
		} else if s.failures++; s.failures >= history.Workers {
			return errors.New("nothing there could be listed")
		}
		return nil
	}
	s.bucket = sync.OnceValues(func() (objstore.Store, error) {
		if strings.ContainsAny(host, "?#") { // options would send the user's keys where the source says
			return nil, fmt.Errorf("%q is not a bucket name", host)
		} else if endpoint := os.Getenv("MLFLOW_S3_ENDPOINT_URL"); endpoint != "" {
			return objstore.Open(context.Background(), "s3://"+host+"?endpoint="+url.QueryEscape(endpoint))
		}
		return objstore.Open(context.Background(), "s3://"+host)
	})
	if host == "" {
		return s
	}
	known, _ := m.stores.LoadOrStore(s.Server, s)
	return known.(*store)
}

func (m *importer) listS3(ctx context.Context, uri string) (all []artifact, err error) {
	bucket, err := m.storeAt(uri).bucket()
	if err != nil {
		return nil, err
	}
	_, prefix, _ := strings.Cut(strings.TrimPrefix(uri, "s3://"), "/")
	if prefix = strings.Trim(prefix, "/") + "/"; prefix == "/" {
		return nil, fmt.Errorf("%s is a whole bucket, and no folder of artifacts", uri)
	}
	for info, err := range bucket.List(ctx, prefix, "") {
		if err != nil {
			return nil, err
		} else if len(all) == maxArtifacts {
			return nil, errManyArtifacts
		} else if !strings.HasSuffix(info.Key, "/") {
			all = append(all, artifact{strings.TrimPrefix(info.Key, prefix), info.Size, func(ctx context.Context) (io.ReadCloser, error) {
				return bucket.Get(ctx, info.Key, objstore.Span{})
			}})
		}
	}
	return all, nil
}

// A disk is a folder out of which no path or link leads. A nil one holds nothing.
type disk struct{ *os.Root }

func openDisk(dir string) (*disk, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &disk{root}, nil
}

func localPath(uri string) (string, bool) {
	if u, err := url.Parse(uri); err == nil && u.Scheme == "file" {
		if name := filepath.FromSlash(u.Path); name != "" && filepath.VolumeName(name[1:]) != "" {
			return name[1:], true
		}
		return filepath.FromSlash(u.Path), true
	}
	return uri, !strings.Contains(uri, ":/") || filepath.IsAbs(uri)
}

// holds returns where in the folder a local URI is, if it is in there.
func (d *disk) holds(uri string) (string, bool) {
	name, isLocal := localPath(uri)
	if d == nil || !isLocal {
		return "", false
	}
	rel, err := filepath.Rel(d.Name(), name)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// list returns the files under a folder, of which there are none if it is absent.
func (d *disk) list(dir string) (all []artifact, err error) {
	top := dir
	if dir == "." {
		top = ""
	}
	err = fs.WalkDir(d.FS(), dir, func(name string, e fs.DirEntry, err error) error {
		if name == dir && errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil || e.IsDir() {
			return err
		} else if len(all) == maxArtifacts {
			return errManyArtifacts
		}
		info, err := d.Stat(name)
		if err == nil {
			all = append(all, artifact{slash.Inside(name, top), info.Size(), func(context.Context) (io.ReadCloser, error) { return history.OpenFile(d, name) }})
		}
		return err
	})
	return all, err
}
