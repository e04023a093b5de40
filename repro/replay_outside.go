package repro

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/zeebo/blake3"

	"lineal/repro/internal/observe"
	"lineal/repro/internal/sandbox"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// ErrUnstored reports files that a run read, that were only hashed, and that are not here.
var ErrUnstored = errors.New("needs files that were recorded only by their hash")

// arrangeOutside finds a stand-in for each place outside the workspace that the run wrote
// to, or that does not hold what it read.
func (s *stage) arrangeOutside(ctx context.Context, versions []*snapshot.Version) error {
	remaps := s.Sandbox == Namespaces
	var written []string
	for i, in := range s.of.Inputs {
		key, v := inputKey(in), versions[i]
		if in.Source == "" {
			continue
		}
		source, _ := snapshot.SourceAt(in.Source, "")
		switch {
		case (s.mayMount(in, v) || !remaps && !s.writesIn(in)) && s.moved(key) == "" && s.holds(ctx, s.repo.Remembering(source), in, v):
			s.mounts = append(s.mounts, sandbox.Mount{From: in.Source, To: in.Source})
		case remaps && v.Root.Type != snapshot.Folder && s.writesIn(in):
			written = append(written, key) // a file that is mounted cannot be replaced
		case remaps:
			if err := s.standIn(key); err != nil {
				return err
			}
		case !s.divert(key):
			return fmt.Errorf("%s read %s at %s, which does not hold it now or would be overwritten; to put it there: lineal restore %s --to %s", s.of, v, in.Source, v, in.Source)
		}
	}
	for _, key := range slices.Concat(written, s.outputKeys()) {
		var err error
		switch {
		case !observe.IsOutside(key) || s.moved(key) != "":
		case remaps:
			err = s.catch(key, slices.Contains(written, key))
		case !s.divert(key):
			err = fmt.Errorf("%s wrote %s, and without namespaces a replay cannot write that elsewhere", s.of, key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// standIn moves an outside path to a new area.
func (s *stage) standIn(key string) error {
	area, err := s.newArea()
	s.addMove(move{from: filepath.FromSlash(key), to: filepath.Join(area, path.Base(key))})
	return err
}

// divert moves an outside path, or a folder above it, if the command line names that.
func (s *stage) divert(key string) bool {
	layout := observe.NewLayout(s.of.Root)
	for dir := range slash.Up(key) {
		if s.moved(key) != "" || layout.IsShared(dir) {
			break
		}
		named := moves{{from: filepath.FromSlash(dir)}}
		if slices.ContainsFunc(slices.AppendSeq(slices.Clone(s.Command), maps.Values(s.Given)), func(arg string) bool { return named.redirect(arg) != arg }) && s.standIn(dir) == nil {
			return s.within(key, func(*os.Root, string) error { return nil }) == nil
		}
	}
	return s.moved(key) != ""
}

// catch lets the command write at an outside path, and hides what is there today.
func (s *stage) catch(key string, isInput bool) error {
	if i := slices.IndexFunc(s.of.Outputs, func(out Output) bool { return out.key("") == key }); i >= 0 && s.of.Outputs[i].Existed || path.Dir(key) == "/" {
		if err := s.standIn(key); err != nil {
			return err
		}
		return os.Mkdir(s.place(key), 0o777)
	}
	dir := path.Dir(key)
	for hasTime(dir) {
		dir = path.Dir(dir)
	}
	if err := s.overlay(dir); err != nil || isInput || dir != path.Dir(key) {
		return err
	}
	if _, err := os.Lstat(key); err == nil && sandbox.Whiteout(s.place(key)) == nil {
		s.props[s.place(key)] = true
	}
	return nil
}

func (s *stage) overlay(dir string) (err error) {
	if _, ok := s.overlays[dir]; !ok && dir != "/" {
		s.overlays[dir], err = s.newArea()
	}
	return err
}

// maxLent bounds the files that are lent one by one.
const maxLent = 5000

// lendUnstored finds each file that the run read and did not store, and names those that
// are missing.
func (s *stage) lendUnstored(ctx context.Context) error {
	var missing []string
	for _, f := range withUse(s.files, HashedInput, Secret) {
		places := s.placesFor(f.Path)
		i := slices.IndexFunc(places, func(place string) bool {
			info, err := os.Stat(place)
			if err != nil || f.Use == Secret || info.Size() != f.Size {
				return err == nil && f.Use == Secret
			}
			n, err := observe.HashFile(ctx, s.repo, place)
			return err == nil && n.ID == f.ID
		})
		var err error
		switch {
		case i < 0 && f.Use == Secret && !observe.IsOutside(f.Path):
			s.suspects = append(s.suspects, "it ran without "+f.Path+", which the recorded run read")
			s.warn("the recorded run read %s, which was not stored because it may hold a secret; put it at %s", f.Path, places[0])
		case f.Use == Secret && observe.IsOutside(f.Path):
		case i < 0 && s.pinRevision(f):
		case i < 0:
			missing = append(missing, fmt.Sprintf("%s (%s, BLAKE3 %s)", f.Path, humanize.IBytes(uint64(max(f.Size, 0))), f.ID.Short()))
		case s.moved(f.Path) == "" && (places[i] == f.Path || s.Sandbox != Namespaces):
		case len(s.mounts) > maxLent:
			err = fmt.Errorf("%s read more than %d unstored files that lie elsewhere now; put them at their recorded paths, as at %s", s.of, maxLent, f.Path)
		default:
			if err = s.lend(f.Path, places[i]); f.Use == Secret {
				observe.Learn(s.secrets, places[i])
				s.warn("the replay reads today's %s: it holds a secret, and so was not stored", f.Path)
				if info, _ := os.Stat(places[i]); info != nil && info.ModTime().After(s.of.Started) {
					s.suspects = append(s.suspects, "the replay read today's "+f.Path+", which has been saved since the run and may say something else")
				}
			}
		}
		if err != nil {
			return err
		}
	}
	if len(missing) == 0 || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for _, from := range s.of.Upstream {
		if folder := strings.ReplaceAll(strings.TrimPrefix(strings.TrimPrefix(from.Name, "hf://"), "datasets/"), "/", "--"); strings.Contains(strings.Join(missing, " "), folder) {
			missing = slices.Insert(missing, 0, from.String())
		}
	}
	return fmt.Errorf("%s %w, and these are missing or have changed: %s", s.of, ErrUnstored, slash.Some(missing))
}

// placesFor returns where this machine may have a file that the run read.
func (s *stage) placesFor(key string) (places []string) {
	if !observe.IsOutside(key) {
		if w := s.repo.Workspace(); w != nil {
			places = append(places, slash.At(w.Root(), key))
		} else if here, err := os.Getwd(); err == nil {
			places = append(places, slash.At(here, key))
		}
		return append(places, slash.At(s.of.Root, key))
	}
	places = []string{key}
	home, _ := os.UserHomeDir()
	if s.of.Home != "" && slash.Under(key, s.of.Home) {
		places = append(places, slash.At(home, slash.Inside(key, s.of.Home)))
	}
	if dir, rest, _, ok := observe.HubFile(key); ok {
		for _, hub := range []string{os.Getenv("HF_HUB_CACHE"), path.Join(os.Getenv("HF_HOME"), "hub"), path.Join(home, ".cache/huggingface/hub")} {
			if path.IsAbs(hub) {
				places = append(places, path.Join(hub, path.Base(dir), rest))
			}
		}
	}
	return places
}

// pinRevision makes again the file by which a hub's cache names its current revision.
func (s *stage) pinRevision(f File) bool {
	for _, from := range s.of.Upstream {
		if s.Sandbox == Namespaces && f.ID == blake3.Sum256([]byte(from.Revision)) {
			area, err := s.newArea()
			place := filepath.Join(area, "revision")
			return err == nil && os.WriteFile(place, []byte(from.Revision), 0o666) == nil && s.lend(f.Path, place) == nil
		}
	}
	return false
}

// lend shows one of this machine's files or folders at a key, only to be read.
func (s *stage) lend(key, from string) error {
	from, place := filepath.FromSlash(slash.Real(from)), s.moved(key)
	if place != "" {
		s.props[filepath.ToSlash(place)] = true
	}
	if s.Sandbox != Namespaces {
		s.mounts = append(s.mounts, sandbox.Mount{From: from, To: from})
		return s.within(key, func(root *os.Root, rest string) error { return root.Symlink(from, rest) })
	}
	if place == "" {
		s.mounts = append(s.mounts, sandbox.Mount{From: from, To: key})
	}
	for _, m := range s.moves {
		if slash.Under(place, m.to) {
			s.mounts = append(s.mounts, sandbox.Mount{From: from, To: path.Join(m.from, slash.Inside(place, m.to))})
		}
	}
	return nil
}

// shown returns the file on this machine that the command sees at a key.
func (s *stage) shown(key string) string {
	seen := key
	if !observe.IsOutside(key) {
		seen = slash.At(s.of.Root, key)
	}
	for _, m := range slices.Backward(s.mounts) {
		if slash.Under(seen, m.To) {
			return path.Join(m.From, slash.Inside(seen, m.To))
		}
	}
	if place := s.place(key); place != "" {
		return place
	}
	return key
}
