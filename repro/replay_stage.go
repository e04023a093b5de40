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
	"strconv"
	"strings"

	"lineal/repro/internal/child"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/sandbox"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// A stage is the fresh folder of a replay, at the execution's Root, and all that is
// arranged around it.
type stage struct {
	*execution
	trial
	of *Run
	// files is the recorded run's own listing.
	files   []File
	console Console
	// temp is a private folder, with areas folders in it. Remove takes away all that the
	// replay made.
	temp   string
	areas  int
	remove func()

	// moves lead from recorded places, and the present workspace, to their stand-ins.
	// Overlays have the folders that catch writes to others, and mounts all else.
	moves
	overlays map[string]string
	mounts   []sandbox.Mount
	// props are the paths that only stand for something else, by their place.
	props map[string]bool
	// dummies are the keys of the empty files and folders that stand for unread ones.
	dummies map[string]bool
	// blanks stand for the files that an excerpt left out, by their place.
	blanks map[string]blank
	// blind names those that the command may read.
	blind []string

	recorded, present Environment
	// rebuilt is where the environment was built, and scripts has the commands that it lacks.
	rebuilt, scripts string
	// unset are the secrets that the recorded run had, and the replay lacks.
	unset []string
	// suspects say what else is known to be unlike the record.
	suspects []string

	prompter *prompter

	// baseline and before are how the stage and the outputs were as the command started.
	baseline *observe.Baseline
	before   map[string]uint64
	// wrote is what changed since, and pairs lead from recorded keys with a time in
	// them to the places that the replay made instead.
	wrote *observe.Observation
	pairs map[string]string
	// unpaired has the new entries of each folder that was looked in, by shape.
	unpaired map[string]map[string][]string
}

func newStage(e *execution, of *Run, t trial) (s *stage, err error) {
	s = &stage{execution: e, trial: t, of: of, console: t.Console, overlays: map[string]string{}, props: map[string]bool{}, dummies: map[string]bool{}, blanks: map[string]blank{}, pairs: map[string]string{}, unpaired: map[string]map[string][]string{}}
	if s.temp, err = os.MkdirTemp("", "lineal-replay-"); err != nil {
		return nil, err
	}
	// The folder above the stage is private too, for a command that writes to "..".
	s.temp = filepath.FromSlash(slash.Real(s.temp))
	s.Root, s.remove = filepath.Join(s.temp, "work"), func() { _ = sandbox.Remove(s.temp) }
	if t.To != "" {
		err = s.moveTo(t.To)
	}
	if err == nil {
		err = os.MkdirAll(s.Root, 0o777)
	}
	if err != nil {
		_ = sandbox.Remove(s.temp)
	}
	return s, err
}

// emptyFolder returns the real path of the folder that a user named for a replay.
func emptyFolder(repo *snapshot.Repository, to string) (dir string, isNew bool, err error) {
	if w := repo.Workspace(); w != nil && !filepath.IsAbs(to) {
		to = filepath.Join(w.Dir(), to)
	}
	if dir, err = filepath.Abs(to); err != nil {
		return "", false, err
	}
	dir = filepath.FromSlash(slash.Real(dir))
	entries, err := os.ReadDir(dir)
	if len(entries) > 0 {
		return "", false, fmt.Errorf("%s has files in it; name an empty or new folder", to)
	}
	return dir, errors.Is(err, fs.ErrNotExist), nil
}

func (s *stage) moveTo(to string) (err error) {
	var isNew bool
	if s.Root, isNew, err = emptyFolder(s.repo, to); err != nil {
		return err
	}
	s.remove = func() {
		made, _ := os.ReadDir(s.Root)
		for _, entry := range made {
			os.RemoveAll(filepath.Join(s.Root, entry.Name()))
		}
		if _ = sandbox.Remove(s.temp); isNew {
			os.Remove(s.Root)
		}
	}
	return nil
}

// newArea makes an empty folder in temp.
func (s *stage) newArea() (string, error) {
	s.areas++
	dir := filepath.Join(s.temp, "outside", strconv.Itoa(s.areas))
	return dir, os.MkdirAll(dir, 0o777)
}

// build puts all in place, and returns the command. What may be refused comes first.
func (s *stage) build(ctx context.Context) (c child.Command, err error) {
	versions, err := s.load(ctx)
	if err != nil {
		return c, err
	}
	// A short input may be a list of paths, and so is checked with the code.
	isShort := func(v *snapshot.Version) bool {
		return v.Root.Type != snapshot.Folder && v.Root.Size <= observe.MaxSearched
	}
	s.findMoves()
	for _, step := range []func() error{
		func() error { return s.noteErased(ctx, versions) },
		func() error { return s.arrangeOutside(ctx, versions) },
		func() error { return s.placeCode(ctx) },
		func() error { return s.applyPatches(ctx) },
		func() error { return s.lendUnstored(ctx) },
		func() error { return s.placeInputs(ctx, versions, isShort) },
		s.checkCode,
		func() error {
			return s.placeInputs(ctx, versions, func(v *snapshot.Version) bool { return !isShort(v) })
		},
		s.redirectLinks,
		s.addProps,
		func() (err error) { c, err = s.equip(ctx); return err },
		func() error { return s.prompt(ctx, &c) },
		func() error { return s.confine(&c) },
		func() error { return s.noteBefore(ctx) },
		s.openStdin,
	} {
		if err := step(); err != nil {
			return c, err
		}
	}
	return c, nil
}

// load reads what the manifest names, and returns the version of each input.
func (s *stage) load(ctx context.Context) (versions []*snapshot.Version, err error) {
	if s.recorded, err = s.of.Environment(ctx, s.repo); err != nil {
		return nil, err
	}
	if s.files, err = readListing(ctx, s.repo, s.of.Listing); err != nil {
		return nil, err
	}
	keys := append(pathsOf(s.files), s.of.Folders...)
	for _, in := range s.of.Inputs {
		v, err := s.repo.Version(ctx, in.Version)
		if err != nil {
			return nil, err
		}
		if versions, keys = append(versions, v), append(keys, inputKey(in)); v.Expired {
			return nil, fmt.Errorf("%s cannot be replayed: its input %s %w", s.of, v, snapshot.ErrExpired)
		}
	}
	for _, out := range s.of.Outputs {
		for _, inner := range out.Paths {
			keys = append(keys, out.key(""), out.key(inner))
		}
	}
	for _, name := range s.of.Aliases {
		keys = append(keys, name)
	}
	if i := slices.IndexFunc(append(keys, s.of.Dir, s.of.Stdin), climbs); i >= 0 {
		return nil, fmt.Errorf("%w: the manifest of %s has a path with .. in it", snapshot.ErrDamaged, s.of)
	}
	if s.unset, _ = s.of.checkSecrets(); len(s.unset) > 0 {
		s.warn("the recorded run had secrets that are not set now: %s", strings.Join(s.unset, ", "))
	}
	if s.of.Group != "" {
		s.warn("only this one process of the group %s is replayed", s.of.Group)
	}
	return versions, nil
}

func climbs(key string) bool {
	return slices.Contains(strings.Split(filepath.ToSlash(key), "/"), "..")
}

// An input past either of these is mounted, if it is on disk as it was recorded.
const largeInput, manyInputFiles = 64 << 20, 1000

func (s *stage) placeInputs(ctx context.Context, versions []*snapshot.Version, now func(*snapshot.Version) bool) error {
	for i, v := range versions {
		in := s.of.Inputs[i]
		key := inputKey(in)
		if !now(v) || s.place(key) == "" || in.Ref != "" || in.Remade {
			continue
		}
		if w := s.repo.Workspace(); w != nil && in.Source == "" && s.mayMount(in, v) && s.isWhole(ctx, v) {
			if source, err := w.Source(in.Dataset); err == nil && s.holds(ctx, source, in, v) {
				if err := s.lend(key, source.Path); err != nil {
					return err
				}
				continue
			}
		}
		if err := s.placeInput(ctx, in, v); err != nil {
			return err
		}
		if err := s.applySwaps(in, key); err != nil {
			return err
		}
	}
	return nil
}

// mayMount reports whether an input is worth mounting, and will only be read.
func (s *stage) mayMount(in Input, v *snapshot.Version) bool {
	if s.of.Client != nil && slices.ContainsFunc(s.of.Client.Files, func(p Pin) bool { return p.Dataset == in.Dataset && !p.Input }) {
		return false // the program is given another version of it first
	}
	return s.Sandbox == Namespaces && (v.Root.Size >= largeInput || v.Root.Files >= manyInputFiles) && !s.writesIn(in)
}

func (s *stage) writesIn(in Input) bool {
	return in.Touched || s.of.output(in.Dataset) != nil || slices.ContainsFunc(s.swaps, func(one swap) bool { return one.out.Dataset == in.Dataset })
}

func (s *stage) holds(ctx context.Context, source snapshot.Source, in Input, v *snapshot.Version) bool {
	changes, err := diffInput(ctx, s.repo, source, in, v)
	return err == nil && changes.Count() == 0
}

// addProps makes the folders that the run found, and empty files for those of which it
// saw only the names.
func (s *stage) addProps() error {
	keys := mapped(append([]string{s.of.Dir}, s.of.Folders...), func(dir string) string { return dir + "/" })
	for _, key := range append(keys, pathsOf(withUse(s.files, present))...) {
		name, isFolder := strings.CutSuffix(key, "/")
		if _, lent := slash.Enclosing(s.props, filepath.ToSlash(s.place(name))); lent || s.moved(name) == "" {
			continue
		}
		err := s.within(name, func(root *os.Root, rest string) error {
			if _, err := root.Lstat(rest); err == nil {
				return nil
			} else if s.dummies[name] = true; isFolder {
				return root.MkdirAll(rest, 0o777)
			}
			return root.WriteFile(rest, nil, 0o666)
		})
		// A folder that a link leads to needs no stand-in.
		if err != nil && name == s.of.Dir {
			return err
		}
	}
	return nil
}

// within calls do with the folder that stands in for a key, and the rest of the way. It
// first makes the folders on that way. No link leads out of a root.
func (s *stage) within(key string, do func(root *os.Root, rest string) error) error {
	base, rest := s.split(key)
	root, err := os.OpenRoot(base)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.FromSlash(path.Dir(rest)), 0o777); err != nil {
		return err
	}
	return do(root, filepath.FromSlash(rest))
}

func (s *stage) noteBefore(ctx context.Context) (err error) {
	skip := map[string]bool{}
	for _, in := range s.of.Inputs {
		if in.Ref == "" {
			skip[in.Dataset] = in.Source == "" && !s.writesIn(in)
		}
	}
	for place := range s.props {
		if root := filepath.ToSlash(s.Root); slash.Under(place, root) {
			skip[slash.Inside(place, root)] = true
		}
	}
	s.before = map[string]uint64{}
	for _, key := range s.outputKeys() {
		s.before[key] = fingerprint(s.follow(s.place(key)))
	}
	s.baseline, err = observe.Scan(ctx, s.Root, skip)
	return err
}

// outputKeys returns each path that the recorded run made.
func (s *stage) outputKeys() (keys []string) {
	for _, out := range s.of.Outputs {
		keys = append(keys, mapped(out.Paths, out.key)...)
	}
	return append(keys, pathsOf(withUse(s.files, HashedOutput))...)
}

func (s *stage) openStdin() error {
	if s.of.Stdin == "" || s.of.Stdin == pipe {
		return nil
	}
	file, err := os.Open(s.shown(s.of.stdinKey()))
	if err != nil {
		return fmt.Errorf("open the command's input: %w", err)
	}
	s.console.Stdin = file
	return nil
}

// strike takes away, once the command has ended, what only served to run it.
func (s *stage) strike() {
	s.prompter.close()
	if file, ok := s.console.Stdin.(*os.File); ok && s.console.Stdin != s.trial.Stdin {
		file.Close()
	}
	for place := range s.props {
		if info, err := os.Lstat(place); err == nil && (!info.Mode().IsRegular() || info.Size() == 0) {
			os.Remove(place)
		}
	}
	_ = sandbox.Remove(filepath.Join(s.temp, scratchName))
	os.Remove(s.temp) // it is empty unless it holds the stage or an outside file
}
