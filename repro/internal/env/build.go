package env

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/zeebo/blake3"
)

// Folders of a virtual environment that hold what it was made from.
const (
	condaUnderVenv  = "conda"  // the recorded conda environment
	pythonUnderVenv = "python" // a downloaded interpreter
)

// BuildOptions say where and how to build.
type BuildOptions struct {
	// Cache is the folder for built environments.
	Cache string
	// Log, if set, gets one line on each step.
	Log func(string)
	// Confine, if set, starts each installer in place of cmd.Start; Build then
	// calls cmd.Wait. writable are the folders, all existing, that it must write.
	// Such a build leaves the user's own package caches unwritten.
	Confine func(cmd *exec.Cmd, writable []string) error
}

// Built is an environment that is ready to use.
type Built struct {
	// Prefix holds all that was installed. Python is "" if none was recorded.
	Prefix, Python string
	// Notes are sentences on what could not be had exactly.
	Notes []string
	// Cached is set if an earlier call built it.
	Cached bool
}

// Build makes the recorded environment, or finds it in the cache. Any number of
// processes may call it at once. It fetches packages, and their install scripts
// run, but only under o.Confine if that is set.
func Build(ctx context.Context, recorded Environment, o BuildOptions) (*Built, error) {
	if o.Log == nil {
		o.Log = func(string) {}
	}
	built, err := buildOnce(ctx, recorded, o)
	if err != nil {
		return nil, fmt.Errorf("build the recorded environment: %w", err)
	}
	return built, nil
}

// buildOnce works at the final path, because installers write that path into
// scripts and libraries. Only the marker says that the folder is whole: it is
// removed before the folder is touched, written last, and out of installers' reach.
func buildOnce(ctx context.Context, recorded Environment, o BuildOptions) (*Built, error) {
	if err := os.MkdirAll(o.Cache, 0o700); err != nil {
		return nil, err
	}
	prefix := filepath.Join(realPath(o.Cache), recorded.cacheKey())
	if built := readMarker(prefix); built != nil {
		return built, nil
	}
	lock, err := acquire(ctx, prefix+".lock", func() { o.Log("waiting for another build of this environment") })
	if err != nil {
		return nil, err
	}
	defer release(lock)
	if built := readMarker(prefix); built != nil {
		return built, nil
	}

	b := &builder{
		BuildOptions: o, recipe: recorded.recipe(runtime.GOOS, runtime.GOARCH),
		prefix: prefix, scratch: prefix + ".tmp", lock: lock,
	}
	defer func() { _ = os.RemoveAll(b.scratch) }()
	if err := errors.Join(os.RemoveAll(prefix+".json"), emptyFolder(prefix), emptyFolder(b.scratch)); err != nil {
		return nil, err
	}
	built, err := b.build(ctx)
	if err == nil {
		err = writeMarker(built)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(prefix))
	}
	return built, nil
}

// cacheKey leaves out what no build uses, so that a changed lock file costs
// none. It takes in this platform, since machines may share a home folder.
func (e Environment) cacheKey() string {
	e.Distribution, e.Libc, e.Image, e.Program, e.Locks = "", "", "", Program{}, nil
	sum := blake3.Sum256(fmt.Appendf(e.Encode(), "\nbuild/1 %s/%s", runtime.GOOS, runtime.GOARCH))
	return fmt.Sprintf("%x", sum[:16])
}

// readMarker returns nil unless the environment is whole. One whose folder or
// underlying Python has been deleted is not.
func readMarker(prefix string) *Built {
	var built Built
	data, err := readFile(prefix+".json", MaxSize)
	if err != nil || json.Unmarshal(data, &built) != nil || built.Prefix != prefix {
		return nil
	}
	if !isFolder(prefix) || built.Python != "" && !exists(built.Python) {
		return nil
	}
	built.Cached = true
	return &built
}

// writeMarker needs no rename: a part of the JSON does not parse.
func writeMarker(built *Built) error {
	data, err := json.Marshal(built)
	if err != nil {
		return err
	}
	return os.WriteFile(built.Prefix+".json", data, 0o600)
}

func emptyFolder(path string) error {
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	return os.Mkdir(path, 0o777)
}

// A builder is one build, under the lock of its prefix.
type builder struct {
	BuildOptions
	recipe
	prefix, scratch string
	lock            *os.File
	notes           []string
}

func (b *builder) note(format string, args ...any) {
	b.notes = append(b.notes, fmt.Sprintf(format, args...))
}

func (b *builder) build(ctx context.Context) (*Built, error) {
	hasPython := b.python != Interpreter{}
	if !hasPython && len(b.conda) == 0 {
		return nil, errors.New("it has no Python, and no conda package that can be fetched")
	}
	b.notes = slices.Concat(b.condaNotes, b.pipNotes)
	needsVenv := hasPython && (b.isolated || !b.condaHasPython())
	condaPrefix := b.prefix
	if needsVenv {
		condaPrefix = filepath.Join(b.prefix, condaUnderVenv)
	}
	if err := b.installConda(ctx, condaPrefix); err != nil {
		return nil, err
	}
	built := &Built{Prefix: b.prefix}
	if hasPython {
		base := installation{python: basePython(condaPrefix), prefix: condaPrefix}
		var err error
		if !b.condaHasPython() {
			if base, err = b.findPython(ctx); err != nil {
				return nil, err
			}
		}
		if built.Python = base.python; needsVenv {
			if built.Python, err = b.makeVenv(ctx, base); err != nil {
				return nil, err
			}
		}
		if err := b.installPip(ctx, built.Python, base); err != nil {
			return nil, err
		}
	}
	b.compare(condaPrefix)
	built.Notes = b.notes
	return built, nil
}

// compare notes what the installers did not deliver. It only reads files, as
// the new interpreter may not run unconfined.
func (b *builder) compare(condaPrefix string) {
	var c capture
	got := Environment{Conda: c.readConda(condaPrefix)}
	got.Packages = c.readPackages(siteFolders(b.prefix), condaPrefix)
	if names := b.unmet(got); len(names) > 0 {
		b.note("These packages were not installed as recorded: %s. To try again, delete %s.", list(names), b.prefix)
	}
}
