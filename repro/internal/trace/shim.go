//go:build linux && (amd64 || arm64)

package trace

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"lineal/repro/internal/child"
)

var shim = child.NewShim("lineal-trace-shim", step.take)

// A step is what the shim does before it is seized, or after.
type step struct {
	Allow  int // the tracer's process id
	Filter bool
}

func (s step) take() error {
	if !s.Filter {
		// Yama lets only ancestors trace, unless told otherwise. Without Yama this fails.
		_ = unix.Prctl(unix.PR_SET_PTRACER, uintptr(s.Allow), 0, 0, 0)
		return nil
	}
	err := install(filter())
	if errors.Is(err, unix.EACCES) {
		if err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err == nil {
			err = install(filter())
		}
	}
	if err != nil {
		return fmt.Errorf("this system refuses a seccomp filter (%w)", err)
	}
	// This call gives the tracer something to read, and fails if nobody is tracing.
	fd, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("this system does not hand system calls to a tracer (%w)", err)
	}
	return unix.Close(fd)
}

// install filters this thread and all that it becomes or starts. Without SPEC_ALLOW,
// kernels before 5.16 would turn on mitigations that slow plain computation.
func install(program []unix.SockFilter) error {
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&header)))
	return asError(errno)
}
