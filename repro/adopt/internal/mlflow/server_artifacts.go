package mlflow

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"

	"lineal/objstore"
)

const proxyRoute = "api/2.0/mlflow-artifacts/artifacts"

// proxied returns the server, if it names one, and the path of an artifact behind a proxy.
func proxied(uri string) (base *url.URL, inner string, ok bool) {
	u, err := url.Parse(uri)
	if err != nil {
		return nil, "", false
	}
	base = &url.URL{Scheme: u.Scheme, Host: u.Host}
	if inner, ok = u.Path, u.Scheme == "mlflow-artifacts"; u.Scheme == "http" || u.Scheme == "https" {
		base.Path, inner, ok = strings.Cut(u.Path, "/"+proxyRoute+"/")
	}
	inner = strings.Trim(inner, "/")
	return base, inner, ok && fs.ValidPath(inner)
}

// artifacts reads no path of this machine on the server's word alone: what is not behind a
// proxy, nor under the folder that the user named, the server must send itself.
func (s *server) artifacts(ctx context.Context, o *owner) ([]artifact, error) {
	if dir, ok := s.local.holds(o.uri); ok {
		return s.local.list(dir)
	}
	if base, inner, ok := proxied(o.uri); ok {
		from, err := s.proxy(base)
		if err != nil {
			return nil, err
		}
		return from.walk(ctx, proxyRoute, func(dir string) request { return request{"path": path.Join(inner, dir)} }, func(name string) (string, url.Values) {
			return proxyRoute + "/" + path.Join(inner, name), nil
		})
	}
	at := func(key, dir string, r request) request {
		if dir != "" {
			r[key] = dir
		}
		return r
	}
	switch route := "2.0/mlflow/logged-models/" + o.model + "/artifacts/"; {
	case o.run != "":
		return s.walk(ctx, api+"artifacts/list", func(dir string) request { return at("path", dir, request{"run_id": o.run}) }, func(name string) (string, url.Values) {
			return "get-artifact", url.Values{"run_id": {o.run}, "path": {name}}
		})
	case o.model != "" && isName(o.model):
		return s.walk(ctx, "api/"+route+"directories", func(dir string) request { return at("artifact_directory_path", dir, request{}) }, func(name string) (string, url.Values) {
			return "ajax-api/" + route + "files", url.Values{"artifact_file_path": {name}}
		})
	}
	return nil, unreachable(o.uri)
}

// proxy returns the server at a URL. Any but the one that the user named gets no credentials.
func (s *server) proxy(base *url.URL) (*server, error) {
	own, err := url.Parse(s.String())
	if err != nil || base.Host == "" {
		return s, err
	}
	if base.Scheme == "mlflow-artifacts" {
		base.Scheme, base.Path = own.Scheme, own.Path
	}
	web, err := objstore.OpenWeb(base.String(), objstore.WebOptions{})
	if err != nil || web.String() == s.String() {
		return s, err
	}
	other := &server{Web: web}
	other.fuse.Server, other.fuse.Probe = web.String(), func(ctx context.Context) error {
		_, err := web.Ask(ctx, "health", "", nil, maxReply)
		return err
	}
	known, _ := s.others.LoadOrStore(web.String(), other)
	return known.(*server), nil
}

// walk lists a folder at a time.
func (s *server) walk(ctx context.Context, route string, folder func(dir string) request, file func(name string) (string, url.Values)) (all []artifact, err error) {
	type info struct {
		Path  string
		IsDir bool    `json:"is_dir"`
		Size  *number `json:"file_size"`
	}
	for dirs, seen := []string{""}, 0; len(dirs) > 0; dirs = dirs[1:] {
		for f, err := range pages[info](ctx, s, http.MethodGet, route, folder(dirs[0]), "files") {
			if err != nil {
				return nil, err
			}
			// A proxy gives only the last part of each path.
			base := strings.TrimPrefix(strings.TrimSuffix(f.Path, "/"), dirs[0]+"/")
			if !isName(base) {
				return nil, fmt.Errorf("the server lists %q, which is not a safe path", f.Path)
			} else if seen++; seen > maxArtifacts || strings.Count(dirs[0], "/") > maxDepth {
				return nil, errManyArtifacts
			}
			a := artifact{path: path.Join(dirs[0], base), size: -1}
			if f.IsDir {
				dirs = append(dirs, a.path)
				continue
			} else if f.Size != nil {
				a.size = int64(*f.Size)
			}
			a.open = func(ctx context.Context) (io.ReadCloser, error) {
				route, query := file(a.path)
				return s.fuse.Open(ctx, func() (io.ReadCloser, error) { return s.Open(ctx, route, query.Encode()) })
			}
			all = append(all, a)
		}
	}
	return all, nil
}

// isName reports whether text is one part of a path.
func isName(text string) bool {
	return text != "" && text != "." && text != ".." && !strings.ContainsAny(text, "/\x00")
}
