//go:build linux && (amd64 || arm64)

package trace

import (
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// The calls here add, move and remove names. Programs try many that are bound to fail,
// as mv does across file systems, and those make no event.

// create is for the calls that fail if something is there already.
func (c *call) create(op Op, n name) {
	if e := c.locate(n, 0); e != nil && e.vacant() {
		c.touch(op, e.Place)
	}
}

func (c *call) remove(n name, flags uint64) {
	e := c.locate(n, 0)
	if e == nil || !e.exists() || e.special() {
		return
	}
	if folder := flags&unix.AT_REMOVEDIR != 0; folder == e.Stamp.Mode.IsDir() && !hasEntries(e) {
		c.touch(Remove, e.Place)
	}
}

func (c *call) rename(source, target name, flags uint64) {
	from, to := c.locate(source, 0), c.locate(target, 0)
	if from == nil || to == nil || !from.exists() || to.orphan || from.Real == to.Real || !onOneMount(from, to) {
		return
	}
	switch {
	case flags&unix.RENAME_EXCHANGE != 0:
		if to.exists() {
			c.pair(Rename, from, to)
			c.pair(Rename, to, from)
		}
	case to.exists() && (flags&unix.RENAME_NOREPLACE != 0 || from.Stamp.Mode.IsDir() != to.Stamp.Mode.IsDir() || hasEntries(to)):
	default:
		c.pair(Rename, from, to)
	}
}

func (c *call) link(source, target name, flags uint64) {
	var how lookup
	if flags&unix.AT_SYMLINK_FOLLOW != 0 {
		how |= follow
	}
	if flags&unix.AT_EMPTY_PATH != 0 {
		how |= emptyIsSelf
	}
	switch from, to := c.locate(source, how), c.locate(target, 0); {
	case from == nil || to == nil || !to.vacant():
	case from.nameless: // a file made with O_TMPFILE gets its first name
		c.touch(Replace, to.Place)
	case from.exists() && !from.Stamp.Mode.IsDir() && onOneMount(from, to):
		c.pair(Link, from, to)
	}
}

// pair emits an event about two places, if either is watched.
func (c *call) pair(op Op, from, to *entry) {
	switch {
	case from.special():
		if to.exists() && !to.special() {
			c.touch(Remove, to.Place)
		}
	case c.scope.covers(from.Place) || c.scope.covers(to.Place):
		c.emit(Event{Op: op, Place: from.Place, To: to.Place})
	}
}

// hasEntries reports whether e is known to be a folder with something in it.
func hasEntries(e *entry) bool {
	if !e.Stamp.Mode.IsDir() {
		return false
	}
	folder, err := os.OpenFile(e.Real, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return false
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(1)
	return len(names) > 0
}

// onOneMount is true when in doubt.
func onOneMount(a, b *entry) bool {
	folderA, folderB := path.Dir(a.Real), path.Dir(b.Real)
	var stA, stB unix.Statx_t
	return folderA == folderB ||
		unix.Statx(unix.AT_FDCWD, folderA, 0, unix.STATX_MNT_ID, &stA) != nil ||
		unix.Statx(unix.AT_FDCWD, folderB, 0, unix.STATX_MNT_ID, &stB) != nil ||
		stA.Mnt_id == stB.Mnt_id && stA.Dev_major == stB.Dev_major && stA.Dev_minor == stB.Dev_minor
}
