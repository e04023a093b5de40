package repro

import (
	"bytes"
	"cmp"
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

// A move leads from an absolute path to its stand-in. With namespaces it is a mount, and
// otherwise it rewrites the command and its variables.
type move struct {
	from, to string
	readOnly bool
}

// moves are in order, the longest first.
type moves []move

// findMoves covers each workspace, and the real places of the run's datasets, which
// links may have put elsewhere.
func (s *stage) findMoves() {
	roots, names := []string{s.of.Root}, []string{""}
	if w := s.repo.Workspace(); w != nil {
		roots = append(roots, w.Root())
	}
	for _, input := range s.of.Inputs {
		if input.Source == "" {
			names = append(names, input.Dataset)
		}
	}
	for _, out := range s.of.Outputs {
		if out.Source == "" {
			names = append(names, out.Dataset)
		}
	}
	for _, root := range roots {
		s.addMove(move{from: root, to: s.Root})
		for _, name := range slices.Concat(names, s.of.Folders) {
			if real, err := filepath.EvalSymlinks(slash.At(root, name)); err == nil && s.moved(real) == "" {
				s.addMove(move{from: real, to: slash.At(s.Root, name)})
			}
		}
	}
	for real, name := range s.of.Aliases {
		s.addMove(move{from: real, to: slash.At(s.Root, name)})
	}
}

func (s *stage) addMove(m move) {
	if filepath.IsAbs(m.from) && filepath.Dir(m.from) != m.from && !slices.ContainsFunc(s.moves, func(other move) bool { return other.from == m.from }) {
		s.moves = append(s.moves, m)
		slices.SortStableFunc(s.moves, func(a, b move) int { return len(b.from) - len(a.from) })
	}
}

// moved returns the stand-in for a key, or "" for an outside one that has none.
func (s *stage) moved(key string) string {
	if key == "" {
		return ""
	} else if !observe.IsOutside(key) {
		return slash.At(s.Root, key)
	}
	for _, m := range s.moves {
		if from := filepath.ToSlash(m.from); slash.Under(filepath.ToSlash(key), from) {
			return slash.At(m.to, slash.Inside(filepath.ToSlash(key), from))
		}
	}
	return ""
}

// place is moved that also knows where writes to other outside paths are caught.
func (s *stage) place(key string) string {
	if place := s.moved(key); place != "" {
		return place
	}
	if dir, ok := slash.Enclosing(s.overlays, key); ok {
		return slash.At(s.overlays[dir], slash.Inside(key, dir))
	}
	return ""
}

// split returns a key's place as a folder that the replay made, and a path under it.
func (s *stage) split(key string) (base, rest string) {
	place, base := filepath.ToSlash(s.place(key)), s.temp
	if slash.Under(place, filepath.ToSlash(s.Root)) {
		base = s.Root
	} else if !slash.Under(place, filepath.ToSlash(base)) {
		return base, ".." // which whoever uses it refuses
	}
	return base, cmp.Or(slash.Inside(place, filepath.ToSlash(base)), ".")
}

// moveAt returns the move whose whole path stands in text at i, or nil.
func (all moves) moveAt(text string, i int) *move {
	inName := func(b byte) bool {
		return b >= 0x80 || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' || b == '_' || b == '.' || b == '-'
	}
	// A path may follow a short option, as in -o/home/me.
	afterOption := i >= 2 && text[i-2] == '-' && (i == 2 || text[i-3] == ' ')
	if i > 0 && (inName(text[i-1]) && text[i-1] != '-' && !afterOption || text[i-1] == '~' || text[i-1] == '}') {
		return nil
	}
	for j, m := range all {
		if rest, ok := strings.CutPrefix(text[i:], m.from); ok && (rest == "" || !inName(rest[0])) {
			return &all[j]
		}
	}
	return nil
}

// redirect makes the paths in a text lead into the stage.
func (all moves) redirect(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); {
		if m := all.moveAt(text, i); m != nil {
			out.WriteString(m.to)
			i += len(m.from)
		} else {
			out.WriteByte(text[i])
			i++
		}
	}
	return out.String()
}

// redirectLinks mends the links on the stage that lead to the workspace.
func (s *stage) redirectLinks() error {
	if s.Sandbox == Namespaces {
		return nil
	}
	home := s.Root
	return filepath.WalkDir(home, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() != fs.ModeSymlink || s.props[filepath.ToSlash(name)] {
			return err
		}
		target, err := os.Readlink(name)
		if real, _ := filepath.EvalSymlinks(name); err == nil && s.moveAt(target, 0) == nil && !slash.Under(filepath.ToSlash(real), filepath.ToSlash(home)) {
			target = real
		}
		if err != nil || s.moveAt(target, 0) == nil {
			return err
		}
		return errors.Join(os.Remove(name), os.Symlink(s.redirect(target), name))
	})
}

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
