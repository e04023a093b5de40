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

	"lineal/repro/internal/redact"
)

// ErrAbsolutePath reports code that would reach the real workspace from a replay.
var ErrAbsolutePath = errors.New("names the workspace by its absolute path")

// A move leads from an absolute path to its stand-in on the stage.
type move struct{ from, to string }

// findMoves covers each workspace, and the real places of the run's datasets, which
// links may have put elsewhere.
func (s *stage) findMoves() {
	roots, names := []string{s.of.Root}, []string{""}
	if w := s.repo.Workspace(); w != nil {
		roots = append(roots, w.Root())
	}
	for _, input := range s.Inputs {
		if input.Source == "" {
			names = append(names, input.Dataset)
		}
	}
	for _, out := range s.of.Outputs {
		names = append(names, out.Dataset)
	}
	for _, root := range roots {
		s.moves = append(s.moves, move{root, s.Root})
		for _, name := range slices.Concat(names, s.of.Folders) {
			if real, err := filepath.EvalSymlinks(at(root, name)); err == nil && real != at(root, name) {
				s.moves = append(s.moves, move{real, at(s.Root, name)})
			}
		}
	}
	s.moves = slices.DeleteFunc(s.moves, func(m move) bool { return !filepath.IsAbs(m.from) || filepath.Dir(m.from) == m.from })
	slices.SortStableFunc(s.moves, func(a, b move) int { return len(b.from) - len(a.from) })
}

// moveAt returns the move whose whole path stands in text at i, or nil.
func (s *stage) moveAt(text string, i int) *move {
	inName := func(b byte) bool {
		return b >= 0x80 || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' || b == '_' || b == '.' || b == '-'
	}
	// A path may follow a short option, as in -o/home/me.
	afterOption := i >= 2 && text[i-2] == '-' && (i == 2 || text[i-3] == ' ')
	if i > 0 && (inName(text[i-1]) && text[i-1] != '-' && !afterOption || text[i-1] == '~' || text[i-1] == '}') {
		return nil
	}
	for j, m := range s.moves {
		if rest, ok := strings.CutPrefix(text[i:], m.from); ok && (rest == "" || !inName(rest[0])) {
			return &s.moves[j]
		}
	}
	return nil
}

// redirect makes the paths in a text lead into the stage.
func (s *stage) redirect(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); {
		if m := s.moveAt(text, i); m != nil {
			out.WriteString(m.to)
			i += len(m.from)
		} else {
			out.WriteByte(text[i])
			i++
		}
	}
	return out.String()
}

// isEquipment reports whether a path in the workspace is in an environment or a
// cache, or is a secret. No replay has its own, so a variable keeps leading there.
func (s *stage) isEquipment(name string) bool {
	for dir := name; filepath.IsAbs(dir) && s.moveAt(dir, 0) != nil && s.redirect(dir) != s.Root; dir = filepath.Dir(dir) {
		if isCache(filepath.Base(dir)) || isInstalled(dir) || redact.SecretName(filepath.Base(dir)) {
			return true
		}
	}
	return false
}

// redirectLinks mends the links on the stage that lead to the workspace.
func (s *stage) redirectLinks() error {
	home, err := filepath.EvalSymlinks(s.Root)
	if err != nil {
		return err
	}
	return filepath.WalkDir(home, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() != fs.ModeSymlink {
			return err
		}
		target, err := os.Readlink(name)
		if real, _ := filepath.EvalSymlinks(name); err == nil && s.moveAt(target, 0) == nil && !under(filepath.ToSlash(real), filepath.ToSlash(home)) {
			target = real
		}
		if err != nil || s.moveAt(target, 0) == nil {
			return err
		}
		return errors.Join(os.Remove(name), os.Symlink(s.redirect(target), name))
	})
}

// checkCode refuses code that names the workspace. That cannot be mended, and would
// read today's files or overwrite them. Logs and notes often name it and do no harm,
// so a file counts only if it is a program or settings, or if one of those or the
// command names it.
func (s *stage) checkCode(force bool) error {
	var naming, maybe []string
	err := s.eachText(func(name, text string, isSource bool) {
		switch {
		case !s.namesWorkspace(text):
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
		s.warn("%s %v; if the command follows that, it uses today's files", some(maybe), ErrAbsolutePath)
	}
	switch {
	case err != nil || len(naming) == 0:
		return err
	case force:
		s.warn("%s %v, so the replay may have used today's files", some(naming), ErrAbsolutePath)
		return nil
	}
	return fmt.Errorf("%s %w, so a replay could read or overwrite today's files", some(naming), ErrAbsolutePath)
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
	top := s.Root + string(filepath.Separator) // so that a link to the stage is followed
	return filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil || info.Size() > maxSearched {
			return err
		}
		text, err := os.ReadFile(name)
		if bytes.IndexByte(text, 0) < 0 {
			visit(filepath.ToSlash(strings.TrimPrefix(name, top)), string(text), info.Mode()&0o100 != 0 || bytes.HasPrefix(text, []byte("#!")) || isSource(entry.Name()))
		}
		return err
	})
}

func isSource(name string) bool {
	return slices.Contains([]string{"Makefile", "Snakefile", "justfile"}, name) || slices.Contains([]string{
		".py", ".sh", ".bash", ".r", ".jl", ".js", ".go", ".rb", ".pl", ".m", ".scala", ".c", ".cpp", ".rs", ".mk", ".smk", ".sql",
		".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".gin",
	}, strings.ToLower(path.Ext(name)))
}
