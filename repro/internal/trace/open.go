//go:build linux && (amd64 || arm64)

package trace

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

func (c *call) open(n name, flags uint64) { c.openAs(n, flags, 0) }

// openHow takes its flags from a struct open_how.
func (c *call) openHow(n name, address uint64) {
	var fields [24]byte
	if c.failed(c.task.read(address, fields[:])) {
		return
	}
	var how lookup
	if binary.NativeEndian.Uint64(fields[16:])&unix.RESOLVE_IN_ROOT != 0 {
		how = rootIsStart
	}
	c.openAs(n, binary.NativeEndian.Uint64(fields[:]), how)
}

func (c *call) openAs(n name, flags uint64, how lookup) {
	has := func(bits uint64) bool { return flags&bits == bits }
	if has(unix.O_PATH) || has(unix.O_TMPFILE) {
		return
	}
	exclusive, writes := has(unix.O_CREAT|unix.O_EXCL), flags&unix.O_ACCMODE != unix.O_RDONLY
	if !exclusive && !has(unix.O_NOFOLLOW) {
		how |= follow
	}
	switch e := c.locate(n, how); {
	case e == nil || e.nameless:
	case !e.exists():
		if has(unix.O_CREAT) && e.vacant() {
			c.touch(Replace, e.Place)
		} else if !has(unix.O_CREAT) && !writes {
			c.touch(Miss, e.Place)
		}
	case e.Stamp.Mode.IsDir():
		c.task.lastFolder = e.Place
	case exclusive || has(unix.O_DIRECTORY) || !e.Stamp.Mode.IsRegular():
	case has(unix.O_TRUNC):
		c.touch(Replace, e.Place)
	case flags&unix.O_ACCMODE == unix.O_WRONLY && has(unix.O_APPEND):
		if c.scope.covers(e.Place) {
			c.emit(Event{Op: Update, Place: e.Place, Note: Appending})
		}
	case writes:
		c.touch(Update, e.Place)
	default:
		c.touch(Read, e.Place)
	}
}

func (c *call) truncate(n name, length uint64) {
	switch e := c.locate(n, follow); {
	case e == nil || !e.exists() || !e.Stamp.Mode.IsRegular():
	case length == 0:
		c.touch(Replace, e.Place)
	default:
		c.touch(Update, e.Place)
	}
}

// list knows the name by which the folder was opened only if that was the task's latest.
func (c *call) list(fd int32) {
	real := c.pathOf(fd)
	e := entry{Place: Place{Path: real, Real: real}}
	if c.task.lastFolder.Real == real {
		e.Path = c.task.lastFolder.Path
	}
	var st unix.Stat_t
	if real == "" || !c.scope.covers(e.Place) || unix.Stat(c.task.descriptor(fd), &st) != nil {
		return
	}
	if e.Stamp = stampOf(&st); e.Stamp.Mode.IsDir() && c.shares(&e) {
		c.touch(List, e.Place)
	}
}
