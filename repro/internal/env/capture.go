package env

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"time"
)

// Limits on what is parsed. Whatever passes one is reported as not captured.
const (
	timeLimit      = 20 * time.Second // for each program that is asked something
	maxAnswer      = 1 << 20          // of that program's output
	maxMetadata    = 1 << 20          // of a package's headers, or a small system file
	maxCondaRecord = 64 << 20         // these list every file of their package
	maxLockFile    = 256 << 20
	maxPackages    = 5000 // of each kind
	maxField       = 1 << 10
)

// A Query names a command to describe.
type Query struct {
	Root, Dir string // the workspace, and the folder that the command starts in
	Args      []string
	Env       []string // nil for this process's variables
	// Exact describes only what Args starts. Without it, a program that is not
	// Python is taken to use the python3 on PATH and the active conda environment.
	Exact bool
	// Confine, if set, starts the interpreter that is asked about itself, as in
	// [BuildOptions]. One built from someone else's record is their program.
	Confine func(cmd *exec.Cmd, writable []string) error
}

// A Survey is what a command would run on.
type Survey struct {
	Environment
	Machine Machine
	Place   Place
	Gaps    []string // a sentence on each thing that was not captured
}

// Capture describes what a command would run on. It runs none of the
// workspace's code, apart from an interpreter binary that is installed there.
func Capture(ctx context.Context, q Query) Survey {
	var (
		machine     Machine
		machineGaps gaps
		system      sync.WaitGroup
		distro      string
		libc        string
	)
	system.Go(func() {
		machine = readMachine(ctx, &machineGaps)
		distro, libc = readDistribution(ctx)
	})
	if q.Env == nil {
		q.Env = os.Environ()
	}

	c := &capture{root: realPath(q.Root), exact: q.Exact, confine: q.Confine}
	e := Environment{System: runtime.GOOS, Architecture: runtime.GOARCH, Locks: c.readLocks(realPath(q.Dir))}
	start := resolve(launch{args: q.Args, dir: q.Dir, env: q.Env})
	e.Image = readImage("/", slices.Concat(os.Environ(), start.env))
	if !IsPython(start.name()) {
		e.Program = c.readProgram(ctx, start)
	}
	python := c.askPython(ctx, start)
	e.Python = python.Interpreter
	condaPrefix := c.findConda(start, python)
	e.Conda = c.readConda(condaPrefix)
	e.Isolated = len(e.Conda) > 0 && python.hides(condaPrefix)
	e.Packages = c.readPackages(python.Path, condaPrefix)
	place := locate(python, condaPrefix)

	system.Wait()
	e.Distribution, e.Libc = distro, libc
	return Survey{e.sorted(), machine, place, append(c.gaps, machineGaps...)}
}

type capture struct {
	root    string // absolute, with no symbolic links
	exact   bool
	confine func(*exec.Cmd, []string) error
	gaps    gaps
	// fromConda names the .dist-info and .egg-info folders of conda packages.
	fromConda []string
}

// gaps are sentences on what was not captured.
type gaps []string

func (g *gaps) add(what string, why error) {
	// The path in an error is the host's business, and the sentence is stored.
	if pathErr, ok := errors.AsType[*os.PathError](why); ok {
		why = pathErr.Err
	}
	*g = append(*g, fmt.Sprintf("%s could not be captured: %v.", what, why))
}

// ask runs a program and returns both its streams. dir and env may be zero.
func ask(ctx context.Context, dir string, env []string, path string, args ...string) (string, error) {
	return new(capture).ask(ctx, dir, env, path, args...)
}

func (c *capture) ask(ctx context.Context, dir string, env []string, path string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("no answer came in %v", timeLimit))
	defer cancel()
	var out limitedBuffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, env, &out, &out, time.Second
	err := runConfined(cmd, c.confine, nil)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return out.data.String(), err
}

// runConfined is cmd.Run, by way of confine unless that is nil.
func runConfined(cmd *exec.Cmd, confine func(*exec.Cmd, []string) error, writable []string) error {
	if confine == nil {
		return cmd.Run()
	}
	if err := confine(cmd, writable); err != nil {
		return err
	}
	return cmd.Wait()
}

type limitedBuffer struct{ data bytes.Buffer }

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.data.Len()+len(p) > maxAnswer {
		return 0, tooLarge(maxAnswer)
	}
	return b.data.Write(p)
}
