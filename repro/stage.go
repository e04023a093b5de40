package repro

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lineal/repro/internal/child"
	"lineal/snapshot"
)

// A stage is the fresh folder of a replay, at the execution's Root.
type stage struct {
	*execution
	of *Run
	// given are the paths that matched the run's patterns before the command started.
	given []string
	// remove takes away what the replay made.
	remove func()
	// moves lead from the recorded workspace, and the present one, into the stage.
	moves []move
}

func newStage(e *execution, of *Run, to string) (s *stage, err error) {
	s = &stage{execution: e, of: of}
	if w := e.repo.Workspace(); w != nil && to != "" && !filepath.IsAbs(to) {
		to = filepath.Join(w.Dir(), to)
	}
	if to == "" {
		// The folder above is private too, for a command that writes to "..".
		temp, err := os.MkdirTemp("", "lineal-replay-")
		if err != nil {
			return nil, err
		}
		s.Root, s.remove = filepath.Join(temp, "work"), func() { os.RemoveAll(temp) }
		return s, os.Mkdir(s.Root, 0o777)
	}
	if s.Root, err = filepath.Abs(to); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(s.Root)
	if len(entries) > 0 {
		return nil, fmt.Errorf("%s has files in it; name an empty or new folder", s.Root)
	}
	isNew := errors.Is(err, fs.ErrNotExist)
	s.remove = func() {
		made, _ := os.ReadDir(s.Root)
		for _, entry := range made {
			os.RemoveAll(filepath.Join(s.Root, entry.Name()))
		}
		if isNew {
			os.Remove(s.Root)
		}
	}
	return s, os.MkdirAll(s.Root, 0o777)
}

// build puts the code and inputs in place, and returns the command.
func (s *stage) build(ctx context.Context, force bool) (c child.Command, err error) {
	versions := make([]*snapshot.Version, len(s.Inputs))
	for i, input := range s.Inputs {
		if versions[i], err = s.repo.Version(ctx, input.Version); err != nil {
			return c, err
		}
		if versions[i].Expired {
			return c, fmt.Errorf("%s cannot be replayed: its input %s %w", s.of, versions[i], snapshot.ErrExpired)
		}
	}
	if err := s.repo.Extract(ctx, s.Code, "the code of "+s.of.String(), s.Root, ""); err != nil {
		return c, err
	}
	// A short input may be a list of paths, and so is checked with the code.
	isShort := func(v *snapshot.Version) bool { return v.Root.Type != snapshot.Folder && v.Root.Size <= maxSearched }
	if err := s.placeInputs(ctx, versions, isShort); err != nil {
		return c, err
	}
	s.findMoves()
	if err := s.checkCode(force); err != nil {
		return c, err
	}
	if err := s.placeInputs(ctx, versions, func(v *snapshot.Version) bool { return !isShort(v) }); err != nil {
		return c, err
	}
	if err := s.redirectLinks(); err != nil {
		return c, err
	}
	root, err := os.OpenRoot(s.Root)
	if err != nil {
		return c, err
	}
	defer root.Close()
	for _, dir := range append([]string{s.Dir}, s.of.Folders...) {
		if err := root.MkdirAll(filepath.FromSlash(dir), 0o777); err != nil {
			return c, err
		}
	}
	s.given = s.matching()
	return s.command(), nil
}

func (s *stage) placeInputs(ctx context.Context, versions []*snapshot.Version, now func(*snapshot.Version) bool) (err error) {
	for i := 0; i < len(versions) && err == nil; i++ {
		switch v := versions[i]; {
		case !now(v):
		case s.Inputs[i].Source != "":
			err = s.checkOutside(ctx, v, s.Inputs[i].Source)
		default:
			err = s.repo.Extract(ctx, v.Root, v.String(), s.Root, v.Dataset)
		}
	}
	return err
}

// checkOutside makes sure that the place where the command will look for an outside
// dataset has the recorded files.
func (s *stage) checkOutside(ctx context.Context, v *snapshot.Version, place string) error {
	source, err := snapshot.SourceAt(place, "")
	var now snapshot.Node
	if err == nil {
		now, err = s.repo.Hash(ctx, source)
	}
	if err == nil && now.ID == v.Root.ID || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return fmt.Errorf("%s read %s at %s, which does not hold it now; to put it there: lineal restore %s --to %s", s.of, v, place, v, place)
}

func (s *stage) command() child.Command {
	c := child.Command{Args: slices.Clone(s.Command), Dir: at(s.Root, s.Dir)}
	for i, arg := range c.Args {
		c.Args[i] = s.redirect(arg)
	}
	c.Args[0] = s.program(c.Args[0], c.Dir)
	params := map[string]string{}
	for key, value := range s.Params {
		params[key] = s.redirect(value)
	}
	c.Env = variables(c.Dir, params)
	for i, variable := range c.Env {
		name, value, _ := strings.Cut(variable, "=")
		if name == "PWD" || strings.HasPrefix(name, paramPrefix) || s.redirect(value) == value {
			continue
		}
		entries := filepath.SplitList(value)
		for j, entry := range entries {
			if !s.isEquipment(entry) {
				entries[j] = s.redirect(entry)
			}
		}
		c.Env[i] = name + "=" + strings.Join(entries, string(filepath.ListSeparator))
	}
	return c
}

// program finds a stand-in for a program that was named by a path, and is not in the
// code: as in .venv/bin/python, the one in the workspace, or else one on PATH.
func (s *stage) program(name, dir string) string {
	if _, err := child.Find(name, dir); err == nil || filepath.Base(name) == name {
		return name
	}
	abs, candidates := name, []string{filepath.Base(name)}
	if !filepath.IsAbs(name) {
		abs = filepath.Join(dir, name)
	}
	if rel, err := filepath.Rel(s.Root, abs); err == nil && s.repo.Workspace() != nil {
		if other := filepath.Join(s.repo.Workspace().Root(), rel); isInstalled(filepath.Dir(filepath.Dir(other))) {
			candidates = slices.Insert(candidates, 0, other)
		}
	}
	for _, other := range candidates {
		if found, err := child.Find(other, dir); err == nil {
			if other == filepath.Base(name) {
				s.Drift = append(s.Drift, Drift{Kind: "program", Name: "path", Recorded: s.Command[0], Present: found})
			}
			return found
		}
	}
	return name
}
