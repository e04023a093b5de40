//go:build linux && (amd64 || arm64)

package trace

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// exec keeps the program's name for started: a search of PATH fails many times first.
func (c *call) exec(n name, flags uint64) {
	how := follow
	if flags&unix.AT_EMPTY_PATH != 0 {
		how |= emptyIsSelf
	}
	c.task.program = c.locate(n, how)
}

// started reports the program that t is about to run the first instruction of.
func (w *watcher) started(t *task) {
	w.execs++
	named := t.program
	*t = task{id: t.id, process: w.execs}
	c := &call{watcher: w, task: t}

	var binary *entry
	e := Event{Op: Exec, Args: readList(t.proc("cmdline")), Env: readList(t.proc("environ"))}
	e.Dir, _ = os.Readlink(t.proc("cwd"))
	if binary, _ = t.walk("/", t.proc("exe"), follow); binary != nil && binary.exists() {
		e.Place = binary.Place
	} else if named != nil {
		e.Place = named.Place
	} else {
		e.Path, _ = os.Readlink(t.proc("exe")) // it lies under another root, or is hidden
		e.Real = e.Path
	}
	if named != nil {
		e.Path = named.Path
	}
	if len(e.Args) == 0 { // it has just been killed
		e.Args = []string{e.Path}
	}
	c.emit(e)

	c.checkView()
	if named != nil && named.exists() {
		c.touch(Read, named.Place)
	}
	if binary != nil && binary.exists() && (named == nil || named.Real != binary.Real) && c.shares(binary) {
		c.touch(Read, binary.Place) // a script's interpreter
	}
	if lostPrivileges(t, e.Real) {
		c.blind(blindSetuid)
	}
}

// readList returns the strings in a file of /proc that ends each with a zero byte.
func readList(file string) []string {
	text, _ := os.ReadFile(file)
	if len(text) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
}
