//go:build linux && (amd64 || arm64)

package trace

import (
	"maps"

	"golang.org/x/sys/unix"
)

// A call is a system call at whose entry a task is stopped.
type call struct {
	*watcher
	task *task
	args [6]uint64
}

// A name is a path argument: a string in the task's memory, and the folder it starts from.
type name struct {
	folder  int32 // a descriptor, or AT_FDCWD
	address uint64
}

// path returns argument i, which starts from the working folder.
func (c *call) path(i int) name { return name{unix.AT_FDCWD, c.args[i]} }

// at returns the descriptor in argument i with the path that follows it.
func (c *call) at(i int) name { return name{int32(c.args[i]), c.args[i+1]} }

// calls says what to do at each system call that stops.
var calls = withOwnCalls(map[uint64]func(*call){
	unix.SYS_OPENAT:     func(c *call) { c.open(c.at(0), c.args[2]) },
	unix.SYS_OPENAT2:    func(c *call) { c.openHow(c.at(0), c.args[2]) },
	unix.SYS_TRUNCATE:   func(c *call) { c.truncate(c.path(0), c.args[1]) },
	unix.SYS_GETDENTS64: func(c *call) { c.list(int32(c.args[0])) },

	unix.SYS_RENAMEAT:  func(c *call) { c.rename(c.at(0), c.at(2), 0) },
	unix.SYS_RENAMEAT2: func(c *call) { c.rename(c.at(0), c.at(2), c.args[4]) },
	unix.SYS_LINKAT:    func(c *call) { c.link(c.at(0), c.at(2), c.args[4]) },
	unix.SYS_SYMLINKAT: func(c *call) { c.create(Replace, c.at(1)) },
	unix.SYS_MKDIRAT:   func(c *call) { c.create(MakeFolder, c.at(0)) },
	unix.SYS_UNLINKAT:  func(c *call) { c.remove(c.at(0), c.args[2]) },

	unix.SYS_EXECVE:   func(c *call) { c.exec(c.path(0), 0) },
	unix.SYS_EXECVEAT: func(c *call) { c.exec(c.at(0), c.args[4]) },

	unix.SYS_CONNECT: func(c *call) { c.connect(c.args[1], c.args[2]) },
	unix.SYS_SENDTO:  func(c *call) { c.connect(c.args[4], c.args[5]) },

	unix.SYS_IO_URING_SETUP: func(c *call) { c.blind(blindRing) },
	unix.SYS_PTRACE:         func(c *call) { c.blind(blindPtrace) },
	unix.SYS_CLONE:          func(c *call) { c.blind(blindPtrace) }, // only with CLONE_UNTRACED
	unix.SYS_CHROOT:         (*call).move,
	unix.SYS_PIVOT_ROOT:     (*call).move,
	unix.SYS_SETNS:          (*call).move,
	unix.SYS_UNSHARE:        (*call).move,
})

func withOwnCalls(common map[uint64]func(*call)) map[uint64]func(*call) {
	maps.Copy(common, ownCalls)
	return common
}
