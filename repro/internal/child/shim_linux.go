package child

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// A Shim is this program, started again to prepare a process that then becomes a
// user's command. Go cannot run code between fork and exec, hence the detour.
type Shim[T any] struct{ name string }

// An order is what a shim is sent.
type order[T any] struct {
	Args, Env []string
	Dir       string
	Setup     T
	More      bool // another order follows, once this one is answered
}

// A refusal is a shim's answer when the command did not start. An empty one asks
// for the next order.
type refusal struct {
	Text                    string
	NotFound, NotExecutable bool
}

func (r refusal) Error() string { return r.Text }

func (r refusal) Is(target error) bool {
	return r.NotFound && target == ErrNotFound || r.NotExecutable && target == ErrNotExecutable
}

// NewShim must be called while its package is initialised. In a process that is the
// shim it never returns: it calls prepare on the thread that will become the
// command, enters the command's folder, and runs it.
func NewShim[T any](name string, prepare func(T) error) Shim[T] {
	if len(os.Args) != 2 || os.Args[0] != name {
		return Shim[T]{name}
	}
	runtime.LockOSThread()
	var fd int
	if _, err := fmt.Sscan(os.Args[1], &fd); err != nil {
		os.Exit(126)
	}
	unix.CloseOnExec(fd)
	line := os.NewFile(uintptr(fd), "shim")
	answers := gob.NewEncoder(line)
	if err := obey(gob.NewDecoder(line), answers, prepare); err != nil {
		_ = answers.Encode(refusal{err.Error(), errors.Is(err, ErrNotFound), errors.Is(err, ErrNotExecutable)})
		os.Exit(126)
	}
	syscall.Exit(0) // under the race detector, os.Exit(0) sleeps for a second
	panic("unreachable")
}

// obey returns nil only if there is no command to become.
func obey[T any](orders *gob.Decoder, answers *gob.Encoder, prepare func(T) error) error {
	for {
		var o order[T]
		if err := orders.Decode(&o); err != nil {
			return err
		}
		if err := prepare(o.Setup); err != nil {
			return err
		}
		if len(o.Args) > 0 {
			return become(o.Args, o.Env, o.Dir)
		}
		if !o.More {
			return nil
		}
		if err := answers.Encode(refusal{}); err != nil {
			return err
		}
	}
}

func become(args, env []string, dir string) (err error) {
	// An empty list arrives as nil, which would mean the shim's own variables.
	if env, err = environment(append([]string{}, env...), dir); err != nil {
		return err
	}
	env = (&exec.Cmd{Env: env}).Environ() // keeps only the last PWD
	path, err := FindOn(lookup(env, "PATH"), args[0], dir)
	if err == nil && dir != "" {
		err = os.Chdir(dir)
	}
	if err != nil {
		return err
	}
	if err = syscall.Exec(path, args, env); errors.Is(err, unix.ENOEXEC) && isText(path) {
		err = syscall.Exec(shell, append([]string{"sh", path}, args[1:]...), env)
	}
	return startError(args[0], err)
}

// Start serves as a [Command.Through]. It keeps cmd's SysProcAttr, and every file
// that this process would pass on. With no Args, the shim only prepares and ends,
// which shows whether it can; the caller still waits for it.
func (s Shim[T]) Start(cmd *exec.Cmd, setup T) error {
	return s.start(cmd, nil, commandOrder(cmd, setup))
}

// StartInTwoSteps is [Shim.Start] for a set-up that needs help from outside. The shim
// prepares with first, waits while between is called here, and prepares with second.
func (s Shim[T]) StartInTwoSteps(cmd *exec.Cmd, first T, between func(pid int) error, second T) error {
	return s.start(cmd, between, order[T]{Setup: first, More: true}, commandOrder(cmd, second))
}

func commandOrder[T any](cmd *exec.Cmd, setup T) order[T] {
	return order[T]{Args: cmd.Args, Env: cmd.Environ(), Dir: cmd.Dir, Setup: setup}
}

// start leaves no process behind when it fails.
func (s Shim[T]) start(cmd *exec.Cmd, between func(pid int) error, orders ...order[T]) error {
	line, err := s.spawn(cmd)
	if err != nil {
		return err
	}
	defer line.Close()
	to, from := gob.NewEncoder(line), gob.NewDecoder(line)
	for _, o := range orders {
		if err = send(to, from, o); err == nil && o.More {
			err = between(cmd.Process.Pid)
		}
		if err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
			return err
		}
	}
	return nil
}

// send waits until o is carried out. The line closes when the command's program starts.
func send[T any](to *gob.Encoder, from *gob.Decoder, o order[T]) error {
	if err := to.Encode(o); err != nil {
		return fmt.Errorf("instruct the process that starts the command: %w", err)
	}
	var answer refusal
	if err := from.Decode(&answer); err != nil && o.More {
		return fmt.Errorf("the process that starts the command ended early: %w", err)
	}
	if answer.Text != "" {
		return answer
	}
	return nil
}

// spawn turns cmd into the shim, starts it and returns a socket to it.
func (s Shim[T]) spawn(cmd *exec.Cmd) (*os.File, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(ends[0]), "shim"), os.NewFile(uintptr(ends[1]), "shim")
	defer theirs.Close()
	inherited, release := inheritedFiles()
	defer release()
	cmd.ExtraFiles = append(inherited, theirs)
	cmd.Path, cmd.Args, cmd.Dir = "/proc/self/exe", []string{s.name, fmt.Sprint(2 + len(cmd.ExtraFiles))}, ""
	cmd.Env = []string{"GOMAXPROCS=1"}
	cmd.Err = nil // the shim looks for the program
	if err := cmd.Start(); err != nil {
		ours.Close()
		return nil, err
	}
	return ours, nil
}

// inheritedFiles returns the descriptors from 3 on that a child gets unasked, such as
// those of a shell's <(...), up to the first free number.
func inheritedFiles() (files []*os.File, release func()) {
	for fd := 3; ; fd++ {
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 {
			break
		}
		copied, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			break
		}
		files = append(files, os.NewFile(uintptr(copied), "inherited"))
	}
	return files, func() {
		for _, f := range files {
			f.Close()
		}
	}
}
