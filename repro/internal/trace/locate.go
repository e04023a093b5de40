//go:build linux && (amd64 || arm64)

package trace

import (
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// An entry is what a path leads to.
type entry struct {
	Place
	orphan   bool // a folder on the way is missing too, so nothing can be made here
	nameless bool // a descriptor's pipe, socket or deleted file
}

func (e *entry) exists() bool { return e.Stamp != Stamp{} }

// special reports whether e is a FIFO, a device or a socket.
func (e *entry) special() bool { return e.Stamp.Mode.Type()&^(os.ModeDir|os.ModeSymlink) != 0 }

// vacant reports whether something can be made at e.
func (e *entry) vacant() bool { return !e.exists() && !e.orphan && !e.nameless }

// A lookup says how to treat a name.
type lookup uint8

const (
	follow      lookup = 1 << iota // go on through a last symbolic link
	emptyIsSelf                    // AT_EMPTY_PATH
	rootIsStart                    // RESOLVE_IN_ROOT
)

// locate returns what n means to the task, or nil if there is nothing to say of it.
func (c *call) locate(n name, how lookup) *entry {
	text, err := c.task.readString(n.address, &c.buf)
	if c.failed(err) || text == "" && how&emptyIsSelf == 0 {
		return nil
	}
	if text == "" {
		return c.locateText(n.folder, c.task.descriptor(n.folder), follow)
	}
	if how&rootIsStart != 0 {
		text = "./" + text
	}
	return c.locateText(n.folder, text, how)
}

func (c *call) locateText(folder int32, text string, how lookup) *entry {
	start := "/"
	if !path.IsAbs(text) {
		if start = c.pathOf(folder); start == "" {
			return nil
		}
	}
	named := path.Join(start, text)
	e, err := c.task.resolve(start, text, how)
	if err != nil {
		if unix.Access(start, unix.X_OK) != nil || len(named) >= unix.PathMax {
			c.blind(blindPath)
		}
		return nil
	}
	if e.Path == "" {
		e.Path = named
		if up := strings.LastIndex("/"+text+"/", "/../"); up >= 0 && named != e.Real {
			e.Path = c.task.keepLinks(start, text, up, how, e.Real)
		}
	}
	if strings.HasSuffix(text, "/") && e.exists() && !e.Stamp.Mode.IsDir() || !c.shares(e) {
		return nil
	}
	return e
}

// keepLinks returns a clean path to real. After a symbolic link, ".." does not undo the
// name before it, and then the text up to the last "..", at up, has to be resolved.
func (t *task) keepLinks(start, text string, up int, how lookup, real string) string {
	named := path.Join(start, text)
	if e, err := t.resolve("/", named, how); err == nil && e.Real == real {
		return named
	}
	if e, err := t.resolve(start, text[:up+2], follow); err == nil {
		return path.Join(e.Real, text[up+2:])
	}
	return real
}

// pathOf returns the real path of a descriptor's folder, or "" if it has none.
func (c *call) pathOf(fd int32) string {
	link := c.task.descriptor(fd)
	n, err := unix.Readlink(link, c.buf[:])
	if c.failed(err) {
		return ""
	}
	if target := string(c.buf[:n]); isNameOf(link, target) {
		return target
	}
	return ""
}

// isNameOf reports whether target, read from a link in /proc, is a path to the same file.
func isNameOf(link, target string) bool {
	if !strings.HasSuffix(target, " (deleted)") {
		return path.IsAbs(target)
	}
	behind, err1 := os.Stat(link)
	named, err2 := os.Lstat(target)
	return err1 == nil && err2 == nil && os.SameFile(behind, named)
}
