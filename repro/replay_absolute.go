package repro

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
)

// ErrAbsolutePath reports code that would reach the real workspace from a replay.
var ErrAbsolutePath = errors.New("names the workspace by its absolute path")

// checkCode refuses code that names the workspace, where paths cannot be remapped: it
// would read today's files or overwrite them. Logs and notes often name it and do no harm,
// so a file counts only if it was read. Where that is unknown, it counts if it is a program
// or settings, or if one of those or the command names it.
func (s *stage) checkCode() error {
	if s.Sandbox == Namespaces {
		return nil
	}
	var naming, maybe []string
	read := pathsOf(withUse(s.files, Code))
	err := s.eachText(func(name, text string, isSource bool) {
		switch {
		case !s.namesWorkspace(text):
		case s.of.sawAll():
			if slices.Contains(read, name) || s.of.input(name) != nil {
				naming = append(naming, name)
			}
		case isSource:
			naming = append(naming, name)
		default:
			maybe = append(maybe, name)
		}
	})
	promote := func(_, text string, isSource bool) {
		maybe = slices.DeleteFunc(maybe, func(name string) bool {
			used := isSource && strings.Contains(text, path.Base(name))
			if used {
				naming = append(naming, name)
			}
			return used
		})
	}
	if promote("", strings.Join(s.Command, " "), true); err == nil && len(maybe) > 0 {
		err = s.eachText(promote)
	}
	if len(maybe) > 0 {
		s.warn("%s %v; if the command follows that, it uses today's files", slash.Some(maybe), ErrAbsolutePath)
	}
	switch {
	case err != nil || len(naming) == 0:
		return err
	case s.Force:
		s.warn("%s %v, so the replay may have used today's files", slash.Some(naming), ErrAbsolutePath)
		return nil
	}
	return fmt.Errorf("%s %w, so a replay could read or overwrite today's files", slash.Some(naming), ErrAbsolutePath)
}

func (s *stage) namesWorkspace(text string) bool {
	return slices.ContainsFunc(s.moves, func(m move) bool {
		for from := 0; ; {
			i := strings.Index(text[from:], m.from)
			if i < 0 {
				return false
			}
			if from += i + 1; s.moveAt(text, from-1) != nil {
				_, err := os.Stat(m.from)
				return err == nil
			}
		}
	})
}

func (s *stage) eachText(visit func(name, text string, isSource bool)) error {
	top := s.Root + string(filepath.Separator)
	return filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil || info.Size() > observe.MaxSearched {
			return err
		}
		text, err := os.ReadFile(name)
		if bytes.IndexByte(text, 0) < 0 {
			visit(filepath.ToSlash(strings.TrimPrefix(name, top)), string(text), info.Mode()&0o100 != 0 || bytes.HasPrefix(text, []byte("#!")) || observe.IsSource(name) || path.Ext(name) == ".json")
		}
		return err
	})
}
