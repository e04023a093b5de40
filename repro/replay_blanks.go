package repro

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
	"lineal/repro/internal/trace"
	"lineal/snapshot"
)

// A blank is a file of zeros that stands for one which an excerpt left out. It has that one's
// name and size, so a command that only lists it or tests for it cannot tell them apart.
type blank struct {
	original snapshot.Node
	stamp    trace.Stamp
}

func (s *stage) placeCode(ctx context.Context) error {
	return s.extract(ctx, s.of.Code, "the code of "+s.of.String(), s.Root, "", func() ([]File, error) { return withUse(s.files, Code), nil })
}

func (s *stage) placeInput(ctx context.Context, in Input, v *snapshot.Version) error {
	base, rest := s.split(inputKey(in))
	return s.extract(ctx, v.Root, v.String(), base, rest, func() ([]File, error) {
		if !s.of.sawAll() || in.Earlier || in.Listing.IsZero() && in.Read > 0 {
			return []File{{}}, nil
		}
		files, err := readListing(ctx, s.repo, in.Listing)
		return withUse(files, Read, Appended), err
	})
}

// extract writes a snapshot at a path under base, with a blank for each file that was left out.
// It fails if one of those is needed, where the path "" means that all are.
func (s *stage) extract(ctx context.Context, root snapshot.Node, name, base, rest string, needed func() ([]File, error)) error {
	if err := s.repo.Extract(ctx, root, name, base, rest); err != nil {
		return err
	}
	absent, err := s.repo.LeftOut(ctx, root)
	if absent == nil {
		return err
	}
	files, err := needed()
	if err != nil {
		return err
	}
	needs, paths := map[string]bool{}, []string{}
	for _, f := range files {
		needs[f.Path] = true
	}
	if i := slices.IndexFunc(absent, func(file snapshot.Item) bool { return needs[""] || needs[file.Path] }); i >= 0 {
		return fmt.Errorf("%s needs %s, and %s has only its hash; replay a bundle that was made with its data", s.of, path.Join(name, absent[i].Path), s.repo)
	}
	top, err := os.OpenRoot(base)
	if err != nil {
		return err
	}
	defer top.Close()
	for _, file := range absent {
		if err := s.addBlank(top, filepath.FromSlash(path.Join(rest, file.Path)), file.Node); err != nil {
			return err
		}
		paths = append(paths, file.Path)
	}
	if root.Type == snapshot.Folder {
		name = slash.Some(paths) + " of " + name
	}
	if s.of.sawAll() {
		s.warn("left out, since the recorded run did not open that: %s; the replay has zeros in its place", name)
	} else {
		s.warn("left out, though the recorded run may have read that unseen: %s; the replay has zeros in its place", name)
		s.blind = append(s.blind, name)
	}
	return nil
}

func (s *stage) addBlank(top *os.Root, name string, original snapshot.Node) error {
	mode := fs.FileMode(0o666)
	if original.Type == snapshot.Executable {
		mode = 0o777
	}
	if err := top.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := top.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Truncate(original.Size), file.Close()); err != nil {
		return err
	}
	place := filepath.Join(top.Name(), name)
	stamp, err := observe.StampOf(place)
	s.blanks[place] = blank{original, stamp}
	return err
}

// untouchedBlank returns the file that a place stands for, if the command left a blank there alone.
func (s *stage) untouchedBlank(place string) (snapshot.Node, bool) {
	b, ok := s.blanks[filepath.Clean(place)]
	if !ok {
		return snapshot.Node{}, false
	}
	now, err := observe.StampOf(place)
	return b.original, err == nil && observe.SameBytes(now, b.stamp)
}
