//go:build linux && (amd64 || arm64)

package trace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strconv"

	"golang.org/x/sys/unix"
)

// The notes of Blind events.
const (
	blindRing      = "a process set up io_uring, which can open files unseen"
	blindForeign   = "a process made system calls of another architecture, as 32-bit programs do"
	blindPrivate   = "a process hid its memory from the tracer (it is not dumpable)"
	blindElsewhere = "a process ran in another mount namespace or root, as in a container"
	blindPath      = "a process used a folder that the tracer cannot reach by its path"
	blindSetuid    = "a set-uid program could not gain its privileges while traced; --no-trace mends that"
	blindPtrace    = "a process tried to use ptrace, which fails while it is traced; --no-trace mends that"
)

func (c *call) blind(reason string) { c.emit(Event{Op: Blind, Note: reason}) }

// failed reports whether a look into the task failed. Unless that was refused, the
// task is dead or its call will fail as well.
func (c *call) failed(err error) bool {
	switch {
	case errors.Is(err, fs.ErrPermission):
		c.blind(blindPrivate)
	case errors.Is(err, unix.ENAMETOOLONG):
		c.blind(blindPath)
	}
	return err != nil
}

// A view is what gives absolute paths their meaning.
type view struct{ mounts, root string }

func viewOf(t *task) (v view, err error) {
	if v.mounts, err = os.Readlink(t.proc("ns/mnt")); err == nil {
		v.root, err = os.Readlink(t.proc("root"))
	}
	return v, err
}

// move has every task's view looked at again, at its next call.
func (c *call) move() { c.moves++ }

func (c *call) checkView() {
	if c.task.viewChecked == c.moves {
		return
	}
	v, err := viewOf(c.task)
	if c.failed(err) {
		return
	}
	c.task.viewChecked, c.task.elsewhere = c.moves, v != c.view
	if c.task.elsewhere {
		c.blind(blindElsewhere)
	}
}

// shares reports whether the task finds the same thing at e's path as the tracer did.
// A container often has the workspace mounted in its usual place.
func (c *call) shares(e *entry) bool {
	if !c.task.elsewhere {
		return true
	}
	at := e.Real
	if !e.exists() {
		at = path.Dir(at)
	}
	ours, err1 := os.Lstat(at)
	theirs, err2 := os.Lstat(c.task.proc("root") + at)
	return err1 == nil && err2 == nil && os.SameFile(ours, theirs)
}

// lostPrivileges reports whether t, which has just started the program in file, lacks
// the user, group or capabilities that the file would give it.
func lostPrivileges(t *task, file string) bool {
	var st unix.Stat_t
	if unix.Stat(file, &st) != nil {
		return false
	}
	size, _ := unix.Getxattr(file, "security.capability", nil)
	setuid, setgid, capable := st.Mode&unix.S_ISUID != 0, st.Mode&unix.S_ISGID != 0, size > 0
	var volume unix.Statfs_t
	if !setuid && !setgid && !capable || unix.Statfs(file, &volume) != nil || volume.Flags&unix.ST_NOSUID != 0 {
		return false
	}
	status, err := readStatus(strconv.Itoa(t.id))
	const effective = 1
	return err == nil && (setuid && status.number("Uid", effective) != int(st.Uid) ||
		setgid && status.number("Gid", effective) != int(st.Gid) ||
		capable && status.number("NoNewPrivs", 0) == 1 && status.number("Uid", effective) != 0)
}
