package endurance

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"lineal/objstore/storetest"
)

// A call is the kernel's ptrace_syscall_info, as it is on entry to a system call.
type call struct {
	op     uint8
	_      [23]byte
	number uint64
	args   [6]uint64
}

// A step is a system call that a thread is about to make.
type step struct {
	call
	thread int
}

// file returns the path of the descriptor in the first argument.
func (s step) file() string {
	path, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", s.thread, s.args[0]))
	return path
}

// changes reports whether the step alters what another process would find on disk.
// A kill between two such steps leaves the same state wherever it falls.
func (s step) changes() bool {
	switch s.number {
	case unix.SYS_MKDIRAT, unix.SYS_LINKAT, unix.SYS_SYMLINKAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2,
		unix.SYS_UNLINKAT, unix.SYS_FTRUNCATE, unix.SYS_FALLOCATE:
		return true
	case unix.SYS_OPENAT:
		return s.args[2]&(unix.O_CREAT|unix.O_TRUNC) != 0
	case unix.SYS_WRITE, unix.SYS_WRITEV, unix.SYS_PWRITE64:
		return filepath.IsAbs(s.file())
	}
	return false
}

// nthChange picks the nth step that changes the disk, counting from 1.
func nthChange(n int) func(step) bool {
	return func(s step) bool {
		if s.changes() {
			n--
		}
		return n == 0
	}
}

// reading picks the first step that reads a file with this in its path.
func reading(part string) func(step) bool {
	return func(s step) bool {
		return (s.number == unix.SYS_READ || s.number == unix.SYS_PREAD64) && strings.Contains(s.file(), part)
	}
}

// signalAt runs the program, and sends it a signal just before the first step that
// at picks. That step never happens, as on a disk that hangs, so the work cannot
// outrun a signal's handler. The result has stdout and stderr together, as stderr.
func (u *user) signalAt(at func(step) bool, signal syscall.Signal, args ...string) result {
	u.t.Helper()
	output, err := os.CreateTemp(u.home, "output")
	must(u.t, err)
	defer output.Close()
	cmd := u.command(args...)
	cmd.Stdout, cmd.Stderr = output, output
	// In a group of its own, its threads can be awaited without reaping other tests' children.
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}

	// Only the thread that started a process may trace it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err = cmd.Start(); errors.Is(err, syscall.EPERM) || errors.Is(err, syscall.ENOSYS) {
		storetest.Missing(u.t, "permission to trace a child process")
	}
	must(u.t, err)
	defer func() { _, _ = cmd.Process.Kill(), cmd.Process.Release() }()
	defer time.AfterFunc(hangGuard, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) }).Stop()

	sent := false
	status, err := follow(cmd.Process.Pid, func(s step) bool {
		if sent || !at(s) {
			return false
		}
		sent = true
		_ = cmd.Process.Signal(signal)
		return true
	})
	must(u.t, err)
	text, err := os.ReadFile(output.Name())
	must(u.t, err)
	return result{t: u.t, args: args, status: statusOf(status), stderr: string(text)}
}

// follow traces a process until it ends. It asks hold ahead of each system call
// whether that thread should stay stopped for good.
func follow(pid int, hold func(step) bool) (status syscall.WaitStatus, err error) {
	const atCall = syscall.SIGTRAP | 0x80
	for first := true; ; {
		thread, err := syscall.Wait4(-pid, &status, syscall.WALL, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
			continue
		case err != nil || thread == pid && !status.Stopped():
			return status, err
		case !status.Stopped():
			continue
		case first:
			first = false
			if err := unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_EXITKILL); err != nil {
				return status, err
			}
		}
		var deliver syscall.Signal
		switch status.StopSignal() {
		case atCall:
			s := step{thread: thread}
			_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread),
				unsafe.Sizeof(s.call), uintptr(unsafe.Pointer(&s.call)), 0, 0)
			if errno != 0 && errno != syscall.ESRCH {
				return status, fmt.Errorf("read a system call, which needs Linux 5.3: %w", errno)
			}
			if s.op == unix.PTRACE_SYSCALL_INFO_ENTRY && hold(s) {
				continue
			}
		case syscall.SIGTRAP, syscall.SIGSTOP: // tracing itself causes these
		default:
			deliver = status.StopSignal()
		}
		// This fails only for a thread that has just been killed.
		_ = unix.PtraceSyscall(thread, int(deliver))
	}
}
