package dvc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"lineal/repro"
	"lineal/repro/adopt/internal/history"
)

func (out output) kind() string {
	if out.metrics {
		return "metric"
	}
	return repro.KindByName([]string{out.Path}, !out.sum().isFolder())
}

func (out output) isCached() bool { return out.Cache == nil || *out.Cache }

// files returns those of a version, as dvc checkout would write them.
func (p *project) files(ctx context.Context, v *version) ([]history.File, error) {
	if !v.isCached() {
		return p.filesInGit(v)
	}
	listed, err := p.list(ctx, v)
	files := make([]history.File, len(listed))
	for i, d := range listed {
		s := sum{d.MD5, v.sum().legacy}
		if !s.isValid() || s.isFolder() {
			return nil, fmt.Errorf("it has %q for the md5 of %q", d.MD5, d.Relpath)
		}
		files[i] = history.File{Path: d.Relpath, Object: s.key(), Executable: d.Isexec, Copies: p.places.copies(s)}
	}
	return files, err
}

// list returns the files of a cached version. One that is a file has no Relpath.
func (p *project) list(ctx context.Context, v *version) (files []data, err error) {
	switch s := v.sum(); {
	case s.md5 == "":
		return nil, errNoSum
	case !s.isValid():
		return nil, fmt.Errorf("it has %q for its md5", s.md5)
	case !s.isFolder():
		return []data{{MD5: s.md5, Isexec: v.Isexec}}, nil
	case v.data.Files != nil:
		files = v.data.Files
	case p.last.sum == s:
		files = p.last.files
	default:
		if files, err = p.places.listing(ctx, s); err != nil {
			return nil, err
		}
		p.last.sum, p.last.files = s, files
	}
	if slices.ContainsFunc(files, func(d data) bool { return d.Relpath == "" }) {
		return nil, errors.New("it lists a file with no name")
	}
	return files, nil
}

// filesInGit returns those of an output that DVC does not cache, if git has the same.
func (p *project) filesInGit(v *version) (files []history.File, err error) {
	top, err := p.lookup(v.commit.tree, v.Path)
	if err != nil {
		return nil, err
	} else if top.id == "" {
		return nil, errors.New("it has cache: false and is not in git, so nothing kept it")
	}
	entries, err := p.walk(top)
	if err != nil {
		return nil, err
	}
	listed, err := p.hash(entries, v.sum())
	if err != nil {
		return nil, err
	} else if !matches(listed, v.sum()) {
		return nil, fmt.Errorf("wrong checksum: it has cache: false, and what git has there does not have the md5 %s", v.sum().md5)
	}
	for _, e := range entries {
		files = append(files, p.file(e))
	}
	return files, nil
}

func (g *git) file(e entry) history.File {
	return history.File{Path: e.name, Object: "git " + e.id, Executable: e.mode == modeExecutable, Copies: []history.Opener{g.opener(e.id)}}
}

// hash returns git's files as DVC would list them on the way to a sum.
func (g *git) hash(entries []entry, want sum) (files []data, err error) {
	for _, e := range entries {
		if !e.isFile() {
			continue
		}
		body, err := g.open(e.id)
		if err != nil {
			return nil, err
		}
		s := newSummer(want.legacy)
		_, err = io.Copy(s, body)
		if err = errors.Join(err, body.Close()); err != nil {
			return nil, err
		}
		sums := s.sums()
		if files = append(files, data{Relpath: e.name, MD5: sums[len(sums)-1]}); slices.Contains(sums, want.md5) {
			files[len(files)-1].MD5 = want.md5
		}
	}
	return files, nil
}

// matches reports whether some files are the file or folder with a sum.
func matches(files []data, want sum) bool {
	if len(files) == 1 && files[0].Relpath == "" {
		return files[0].MD5 == want.md5
	}
	return folderSum(files) == want.md5
}
