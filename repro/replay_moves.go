package repro

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
)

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
