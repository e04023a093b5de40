package dvc

import (
	"context"
	"path"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/repro/adopt/internal/history"
	"lineal/repro/internal/slash"
)

// maxSearch bounds the earlier versions that are listed in search of a part of one.
const maxSearch = 50

// link makes inputs of the versions that hold a dependency, but only if the md5 that the stage
// recorded proves that it read those bytes.
func (r *run) link(ctx context.Context, d data) {
	at, inside := r.stage.locate(d.Path)
	if !inside || d.Repo.URL != "" {
		name := d.Path
		if !strings.Contains(name, "://") && !path.IsAbs(name) {
			name = "dvc://outside/" + at
		}
		r.Upstream = append(r.Upstream, lineage.Published{Kind: "dataset", Name: history.URL(name), Revision: d.revision()})
		r.block("it read %s, which is outside the project and was not kept", history.URL(d.Path))
		return
	}
	want := d.sum()
	near := slices.DeleteFunc(slices.Clone(r.near), func(v *version) bool { return !overlap(at, v.Path) })
	var found []*version
	var ok bool
	var err error
	if len(near) == 1 && slash.Under(at, near[0].Path) {
		found, ok, err = r.holder(ctx, near[0], slash.Inside(at, near[0].Path), want)
	} else {
		found = near
		ok, err = r.together(ctx, near, at, want)
	}
	switch {
	case ok:
		for _, v := range found {
			if !slices.Contains(r.Inputs, &v.Version) {
				r.Inputs = append(r.Inputs, &v.Version)
			}
		}
	case err != nil:
		r.Reported.Partial = true
		r.block("which version of %s it read is not known, since a list of files could not be read", at)
	case len(near) == 0 && want.isFolder():
		// DVC counts files that git ignores, such as Python's caches.
		r.warn("it read the folder %s with the md5 %s, and %s has other files there, or none", at, want.md5, r.commit)
	case len(near) == 0:
		r.block("it read %s with the md5 %s, and %s has another file there, or none", at, want.md5, r.commit)
	default:
		r.block("it read %s with the md5 %s, and no version up to %s has that", at, want.md5, r.commit)
	}
}

// holder returns the nearest version, from one back, that has the wanted bytes at a path in it.
// A stage that was not run again still has the md5 of an earlier one.
func (r *run) holder(ctx context.Context, from *version, inner string, want sum) (found []*version, ok bool, err error) {
	seen := map[*version]bool{from: true}
	for queue, tried := []*version{from}, 0; len(queue) > 0 && want.isValid() && (inner == "" || tried < maxSearch); queue, tried = queue[1:], tried+1 {
		v := queue[0]
		if ok = v.sum().md5 == want.md5 && inner == ""; inner != "" && v.sum().isFolder() {
			files, err := r.listAny(ctx, v)
			if err != nil {
				return nil, false, err
			}
			ok = sumOf(moved(files, v.Path, path.Join(v.Path, inner))) == want.md5
		}
		if ok {
			return []*version{v}, true, nil
		}
		for _, parent := range v.after {
			if !seen[parent] {
				seen[parent], queue = true, append(queue, parent)
			}
		}
	}
	return nil, false, nil
}

// together reports whether some versions, and what git has beside them, are all of a path.
func (r *run) together(ctx context.Context, versions []*version, at string, want sum) (bool, error) {
	top, err := r.lookup(r.commit.tree, at)
	if err != nil {
		return false, err
	}
	_, all, err := r.contents(top, want)
	for i := 0; i < len(versions) && err == nil; i++ {
		if v := versions[i]; v.isCached() {
			var files []data
			files, err = r.list(ctx, v)
			all = append(all, moved(files, v.Path, at)...)
		}
	}
	return err == nil && sumOf(all) == want.md5, err
}

// listAny is list for a version that may be in git.
func (r *run) listAny(ctx context.Context, v *version) ([]data, error) {
	if v.isCached() {
		return r.list(ctx, v)
	}
	_, listed, err := r.inGit(v)
	return listed, err
}

// moved returns those of the files under one path that are under another, named from there.
func moved(files []data, from, to string) (kept []data) {
	if to == "." {
		to = ""
	}
	for _, f := range files {
		if name := path.Join(from, f.Relpath); slash.Under(name, to) {
			kept = append(kept, data{Relpath: slash.Inside(name, to), MD5: f.MD5})
		}
	}
	return kept
}
