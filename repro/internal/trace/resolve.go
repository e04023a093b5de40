//go:build linux && (amd64 || arm64)

package trace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// maxLinks is the kernel's limit on the symbolic links in one path.
const maxLinks = 40

// resolve follows text from the real folder start, as the kernel would for t. It sets
// Path only if the way led through a descriptor, whose file counts under its own name.
func (t *task) resolve(start, text string, how lookup) (*entry, error) {
	if !under("/proc", start) {
		if e := askKernel(start+"/"+text, how); e != nil {
			return e, nil
		}
	}
	return t.walk(start, text, how)
}

// askKernel is the short way, whose cost does not grow with a path's depth. It returns
// nil for a path that is missing behind a link, or that may mean more to another process.
func askKernel(whole string, how lookup) *entry {
	fd, err := openPath(whole, unix.RESOLVE_NO_SYMLINKS)
	e := &entry{Place: Place{Real: path.Clean(whole)}}
	switch {
	case errors.Is(err, unix.ENOENT):
		folder, _ := path.Split(strings.TrimRight(whole, "/"))
		e.orphan = unix.Access(folder, unix.F_OK) != nil
		return e
	case errors.Is(err, unix.ELOOP) && how&follow != 0:
		if fd, err = openPath(whole, unix.RESOLVE_NO_MAGICLINKS); err == nil {
			e.Real, _ = os.Readlink("/proc/self/fd/" + strconv.Itoa(fd))
		}
	}
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || !path.IsAbs(e.Real) || under("/proc", e.Real) || strings.HasSuffix(e.Real, " (deleted)") {
		return nil
	}
	e.Stamp = stampOf(&st)
	return e
}

func openPath(path string, resolve uint64) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: resolve})
}

// walk goes one name at a time, since /proc/self must mean t and not the tracer.
func (t *task) walk(at, rest string, how lookup) (*entry, error) {
	e, links, aliased := &entry{}, 0, false
	for last := false; !last; {
		var part string
		part, rest, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
		last = strings.Trim(rest, "/") == ""
		if at == "/proc" && part == "self" {
			part = strconv.Itoa(t.id)
		} else if at == "/proc" && part == "thread-self" {
			part = strconv.Itoa(t.id) + "/task/" + strconv.Itoa(t.id)
		}
		next := path.Join(at, part)
		var st unix.Stat_t
		err := unix.Lstat(next, &st)
		if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
			at, e.Stamp, e.orphan = path.Join(next, rest), Stamp{}, !last || errors.Is(err, unix.ENOTDIR)
			break
		} else if err != nil {
			return nil, err
		}
		if e.Stamp = stampOf(&st); e.Stamp.Mode&fs.ModeSymlink == 0 || last && how&follow == 0 {
			at = next
			continue
		}
		target, err := os.Readlink(next)
		if links++; err != nil || links > maxLinks {
			return nil, unix.ELOOP
		}
		if under("/proc", at) && at != "/proc" {
			if aliased = true; !isNameOf(next, target) {
				return &entry{Place: Place{Real: next}, nameless: true}, nil
			}
		}
		if path.IsAbs(target) {
			at = "/"
		}
		rest, last = target+"/"+rest, false
	}
	if e.Real = at; aliased {
		e.Path = at
	}
	return e, nil
}

// stampOf gives Mode as os.Lstat does, and times in nanoseconds since 1970.
func stampOf(st *unix.Stat_t) Stamp {
	mode := fs.FileMode(st.Mode & 0o777)
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular // no event is about one
	}
	for i, bit := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if st.Mode&(unix.S_ISVTX<<i) != 0 {
			mode |= bit
		}
	}
	return Stamp{Mode: mode, Size: st.Size, Modified: st.Mtim.Nano(), Changed: st.Ctim.Nano(), Inode: st.Ino}
}
