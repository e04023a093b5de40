package env

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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

// Capture describes what command would run on, were it started in dir with
// this process's variables. root is the workspace. It runs none of the
// workspace's code, apart from an interpreter binary that is installed there.
//
// It never fails: each string is a sentence on something that was not captured.
func Capture(ctx context.Context, root, dir string, command []string) (Environment, Machine, []string) {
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

	c := &capture{root: realPath(root)}
	e := Environment{System: runtime.GOOS, Architecture: runtime.GOARCH, Locks: c.readLocks(realPath(dir))}
	start := resolve(launch{args: command, dir: dir, env: os.Environ()})
	if !isPython(start.name()) {
		e.Program = c.readProgram(ctx, start)
	}
	python := c.askPython(ctx, start)
	e.Python = python.Interpreter
	condaPrefix := findConda(start, python)
	e.Conda = c.readConda(condaPrefix)
	e.Packages = c.readPackages(python.Path, condaPrefix)

	system.Wait()
	e.Distribution, e.Libc = distro, libc
	return e.sorted(), machine, append(c.gaps, machineGaps...)
}

type capture struct {
	root string // absolute, with no symbolic links
	gaps gaps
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

func realPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// inside reports whether path is folder or lies under it. Both are real paths.
func inside(folder, path string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}

// openRegular refuses anything but a regular file: a FIFO would block.
func openRegular(path string) (*os.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return os.Open(path)
}

// readHead returns a file's first bytes, up to limit.
func readHead(path string, limit int64) ([]byte, error) {
	file, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, limit))
}

func readFile(path string, limit int64) ([]byte, error) {
	data, err := readHead(path, limit+1)
	if int64(len(data)) > limit {
		return nil, tooLarge(limit)
	}
	return data, err
}

func tooLarge(limit int64) error { return fmt.Errorf("it is larger than %d MiB", limit>>20) }

// ask runs a program and returns both its streams. dir and env may be zero.
func ask(ctx context.Context, dir string, env []string, path string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("no answer came in %v", timeLimit))
	defer cancel()
	var out limitedBuffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, env, &out, &out, time.Second
	err := cmd.Run()
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return out.data.String(), err
}

type limitedBuffer struct{ data bytes.Buffer }

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.data.Len()+len(p) > maxAnswer {
		return 0, tooLarge(maxAnswer)
	}
	return b.data.Write(p)
}
