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
}

// A refusal is a shim's answer when the command did not start.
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
	var o order[T]
	err := gob.NewDecoder(line).Decode(&o)
	if err == nil {
		err = prepare(o.Setup)
	}
	if err == nil && len(o.Args) == 0 {
		os.Exit(0)
	} else if err == nil {
		err = become(o.Args, o.Env, o.Dir)
	}
	_ = gob.NewEncoder(line).Encode(refusal{err.Error(), errors.Is(err, ErrNotFound), errors.Is(err, ErrNotExecutable)})
	os.Exit(126)
	panic("unreachable")
}

func become(args, env []string, dir string) (err error) {
	if env, err = environment(env, dir); err != nil {
		return err
	}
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
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	ours, theirs := os.NewFile(uintptr(ends[0]), "shim"), os.NewFile(uintptr(ends[1]), "shim")
	defer ours.Close()
	o := order[T]{Args: cmd.Args, Env: cmd.Environ(), Dir: cmd.Dir, Setup: setup}
	inherited, release := inheritedFiles()
	cmd.ExtraFiles = append(inherited, theirs)
	cmd.Path, cmd.Args, cmd.Dir = "/proc/self/exe", []string{s.name, fmt.Sprint(2 + len(cmd.ExtraFiles))}, ""
	cmd.Env = []string{"GOMAXPROCS=1"}
	err = cmd.Start()
	release()
	if theirs.Close(); err != nil {
		return err
	}
	var answer refusal
	sendErr := gob.NewEncoder(ours).Encode(o)
	if gob.NewDecoder(ours).Decode(&answer) == nil {
		_ = cmd.Wait()
		return answer
	} else if sendErr != nil {
		return errors.Join(sendErr, cmd.Wait())
	}
	return nil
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
