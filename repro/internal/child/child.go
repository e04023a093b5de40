// Package child runs a user's command and copies its output to a log, in such
// a way that the command keeps its input, terminal, signals and exit status.
// Start with [Run].
package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A Command says what to run and where its streams go.
type Command struct {
	Args []string // the program, found by Env's PATH, and its arguments
	Env  []string // nil means this process's environment
	Dir  string   // "" means this process's folder

	// Stdin is handed to the command itself if it is an *os.File. Nil is empty.
	Stdin io.Reader
	// Stdout and Stderr may be nil. The command sees a terminal wherever one of
	// them is an *os.File on a terminal. If they are one writer, or one file,
	// the order of the two streams is kept.
	Stdout, Stderr io.Writer
	// Log, if not nil, gets both streams, one Write at a time and none after
	// Run returns.
	Log io.Writer

	// Through, if set, starts the command in place of cmd.Start, by way of a
	// shim. The program has not been looked for, and Dir need not exist yet. It
	// returns once the program runs, or with the reason why not.
	Through func(cmd *exec.Cmd) error
}

// A Result says how a command ended.
type Result struct {
	ExitCode int    // 128+n if signal n killed the command
	Signal   string // that signal's name, such as "SIGKILL"
	// Interrupted means that SIGINT, SIGTERM, SIGHUP or SIGQUIT reached this
	// process during the run, even if the command then exited with 0.
	Interrupted bool
	// LeftRunning means that a background process still held the command's
	// output when Run returned. Its later writes fail.
	LeftRunning bool
	// LogErr is the error after which Log got nothing more.
	LogErr error
	// OutputErr is a failure to write to Stdout or Stderr, such as a full disk.
	// A reader that went away is not one.
	OutputErr error
}

// Run runs c and waits for it. An error means that it did not start, or could
// not be waited for; a command that fails is a Result.
//
// The command stays in this process's group and session, so the terminal's
// keys reach it directly. Signals sent to this process alone are passed on,
// and none of them ends this process while Run lasts. From the first Run on, a
// write to a broken standard stream is an error, not the end of the process,
// so that the caller can always record the run.
func Run(c Command) (Result, error) {
	if len(c.Args) == 0 {
		return Result{}, errors.New("no command to run")
	}
	stdin, closeStdin, err := openInput(c.Stdin)
	if err != nil {
		return Result{}, fmt.Errorf("connect the command's input: %w", err)
	}
	defer closeStdin()
	out, err := openOutput(c.Stdout, c.Stderr, c.Log)
	if err != nil {
		return Result{}, fmt.Errorf("connect the command's output: %w", err)
	}
	defer out.close()

	signals := catchSignals()
	cmd, err := c.start(exec.Cmd{Args: c.Args, Env: c.Env, Dir: c.Dir, Stdin: stdin, Stdout: out.stdout(), Stderr: out.stderr()})
	if err != nil {
		return Result{Interrupted: signals.stop()}, err
	}
	signals.relayTo(cmd.Process, out.streams)
	out.start()
	err = cmd.Wait()

	result := out.finish()
	result.Interrupted = signals.stop()
	if cmd.ProcessState == nil {
		return result, fmt.Errorf("wait for %s: %w", c.Args[0], err)
	}
	result.ExitCode, result.Signal = exitStatus(cmd.ProcessState)
	return result, nil
}

func (c Command) start(cmd exec.Cmd) (_ *exec.Cmd, err error) {
	if c.Through != nil {
		return &cmd, c.Through(&cmd)
	}
	if cmd.Env, err = environment(c.Env, c.Dir); err != nil {
		return nil, err
	}
	if cmd.Path, err = FindOn(lookup(cmd.Env, "PATH"), c.Args[0], c.Dir); err != nil {
		return nil, err
	}
	return start(cmd)
}

// environment returns the command's variables, with PWD corrected as cd would.
func environment(env []string, dir string) ([]string, error) {
	if env == nil {
		env = os.Environ()
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	folder, err := os.Stat(dir)
	if err != nil {
		return nil, fmt.Errorf("enter the command's folder: %w", err)
	}
	pwd := lookup(env, "PWD")
	if named, err := os.Stat(pwd); pwd == "" || err == nil && os.SameFile(named, folder) {
		return env, nil
	}
	return append(slices.Clip(env), "PWD="+dir), nil
}

// lookup returns the last value of a variable, which is the one that counts.
func lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// openInput feeds a reader that is not a file through a pipe of our own, since
// exec.Cmd.Wait would wait for a Read that may never return.
func openInput(r io.Reader) (stdin io.Reader, release func(), err error) {
	if _, isFile := r.(*os.File); isFile || r == nil {
		return r, func() {}, nil
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	go func() {
		_, _ = io.Copy(ours, r) // a command need not read all its input
		_ = ours.Close()
	}()
	return theirs, func() { _ = theirs.Close() }, nil
}
