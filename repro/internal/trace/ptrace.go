//go:build linux && (amd64 || arm64)

package trace

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A task whose tracer is gone could open nothing, so EXITKILL ends it instead.
const seizeOptions = unix.PTRACE_O_TRACESECCOMP | unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_EXITKILL |
	unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE

// A task is a traced thread.
type task struct {
	id      int
	process int // 0 while it is the shim

	program    *entry // what its latest execve named
	lastFolder Place  // the folder that it opened last, which it may list next

	viewChecked int  // the watcher's count of moves when elsewhere was worked out
	elsewhere   bool // it has another root or mount namespace
}

func asError(errno unix.Errno) error {
	if errno != 0 {
		return errno
	}
	return nil
}

// request is for the ptrace requests that take no pointer. None of them blocks.
func request(kind, id int, data uintptr) error {
	_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, uintptr(kind), uintptr(id), 0, data, 0, 0)
	return asError(errno)
}

// resume fails only for a task that was killed, which the next wait reports.
func (t *task) resume(signal unix.Signal) { _ = request(unix.PTRACE_CONT, t.id, uintptr(signal)) }

// syscallInfo is struct ptrace_syscall_info, as far as a seccomp stop needs it.
type syscallInfo struct {
	_      [4]byte
	arch   uint32
	_      [2]uint64
	number uint64
	args   [6]uint64
}

func (t *task) syscall() (info syscallInfo, err error) {
	_, _, errno := unix.RawSyscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(t.id),
		unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	return info, asError(errno)
}

// read fills buf from the task's memory.
func (t *task) read(address uint64, buf []byte) error {
	local := []unix.Iovec{{Base: &buf[0], Len: uint64(len(buf))}}
	n, err := unix.ProcessVMReadv(t.id, local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(buf)}}, 0)
	if err == nil && n < len(buf) {
		return unix.EFAULT
	}
	return err
}

// readString never reads across a page boundary: the next page may not be mapped.
func (t *task) readString(address uint64, buf *[unix.PathMax]byte) (string, error) {
	const page = 4096
	for n := 0; n < len(buf); {
		at := address + uint64(n)
		part := buf[n:min(n+page-int(at%page), n+512, len(buf))]
		if err := t.read(at, part); err != nil {
			return "", err
		}
		if end := bytes.IndexByte(part, 0); end >= 0 {
			return string(buf[:n+end]), nil
		}
		n += len(part)
	}
	return "", unix.EINVAL
}

// proc returns the path of one of the task's entries in /proc.
func (t *task) proc(entry string) string { return "/proc/" + strconv.Itoa(t.id) + "/" + entry }

// descriptor returns the link in /proc for a descriptor, or for AT_FDCWD.
func (t *task) descriptor(fd int32) string {
	if fd == unix.AT_FDCWD {
		return t.proc("cwd")
	}
	return t.proc("fd/" + strconv.Itoa(int(fd)))
}

// awaitable reports whether a task that is meant has yet to be reaped, and takes
// no news from it. Without WNOHANG it first waits for some. Any thread may call it.
func awaitable(kind, id, options int) bool {
	for {
		var info unix.Siginfo
		err := unix.Waitid(kind, id, &info, options|unix.WEXITED|unix.WSTOPPED|unix.WNOWAIT|unix.WALL, nil)
		if !errors.Is(err, unix.EINTR) {
			return err == nil
		}
	}
}

// A status is the text of /proc/PID/status.
type status string

func readStatus(pid string) (status, error) {
	text, err := os.ReadFile("/proc/" + pid + "/status")
	return status(text), err
}

// number returns a column of the line for key, or 0.
func (s status) number(key string, column int) (n int) {
	_, rest, _ := strings.Cut(string(s), "\n"+key+":")
	line, _, _ := strings.Cut(rest, "\n")
	if fields := strings.Fields(line); column < len(fields) {
		n, _ = strconv.Atoi(fields[column])
	}
	return n
}
