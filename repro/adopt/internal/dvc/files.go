package dvc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"lineal/repro/adopt/internal/history"
	"lineal/repro/internal/observe"
)

func (out output) kind() string {
	if out.metrics {
		return "metric"
	}
	return observe.KindOf([]string{out.Path}, !out.sum().isFolder())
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
		if s.legacy { // another project may have the same text with other line ends
			files[i].Object += " " + p.history[0].id
		}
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
	entries, _, err := p.inGit(v)
	for _, e := range entries {
		files = append(files, p.file(e))
	}
	return files, err
}

// inGit finds such an output by its md5. People often commit it apart from the lock, so if
// the version's own commit lacks it, any other will do.
func (p *project) inGit(v *version) (entries []entry, listed []data, err error) {
	want := v.sum()
	top, err := p.lookup(v.commit.tree, v.Path)
	if err == nil {
		entries, listed, err = p.contents(top, want)
	}
	if err != nil || top.id != "" && sumOf(listed) == want.md5 {
		return entries, listed, err
	}
	all, err := p.everAt(v.Path, want.legacy)
	if top, ok := all[want.md5]; ok {
		return p.contents(top, want)
	} else if err != nil {
		return nil, nil, err
	} else if len(all) == 0 {
		return nil, nil, errors.New("it has cache: false and is not in git, so nothing kept it")
	}
	return nil, nil, fmt.Errorf("wrong checksum: it has cache: false, and no commit has it with the md5 %s", want.md5)
}

// everAt returns all that any commit has at a path, by md5.
func (p *project) everAt(name string, legacy bool) (map[string]entry, error) {
	key := fmt.Sprint(legacy, " ", name)
	if all, known := p.committed[key]; known {
		return all, nil
	}
	all, seen := map[string]entry{}, map[string]bool{"": true}
	for _, c := range p.history {
		top, err := p.lookup(c.tree, name)
		if err == nil && !seen[top.id] {
			var listed []data
			_, listed, err = p.contents(top, sum{legacy: legacy})
			seen[top.id], all[sumOf(listed)] = true, top
		}
		if err != nil {
			return nil, err
		}
	}
	p.committed[key] = all
	return all, nil
}

// contents returns what is at or under an entry, which may be zero, as git and as DVC list it.
func (g *git) contents(top entry, want sum) (entries []entry, listed []data, err error) {
	if top.id != "" {
		entries, err = g.walk(top)
	}
	if err == nil {
		listed, err = g.hash(entries, want)
	}
	return entries, listed, err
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

// sumOf returns the md5 of the file or folder that some files are.
func sumOf(files []data) string {
	if len(files) == 1 && files[0].Relpath == "" {
		return files[0].MD5
	}
	return folderSum(files)
}
