// Package trace watches which files, programs and hosts a command and all its
// descendants use. It works on Linux, with no privileges. Start at [Start].
//
// It does not see stat, chmod, the use of inherited descriptors, datagrams sent with
// sendmsg, or work done by daemons. A traced command can tell in three ways: ptrace
// fails, set-uid programs gain nothing unless root runs the tracer, and a signal that
// is ignored still ends epoll_wait and the like with EINTR, as Ctrl-Z does.
package trace

import "io/fs"

// An Op is what a process was about to do. It may then have failed.
type Op uint8

// The operations. Those from Update on wait until they have been handled.
const (
	// Read opens a regular file that exists, only to read it, or runs it.
	Read Op = iota + 1
	// List reads the entries of a folder.
	List
	// Miss opens, only to read it, a path at which there is nothing.
	Miss
	// Exec has started a program. Each one is reported.
	Exec
	// Connect reaches for the address in Note.
	Connect
	// Blind means that a process may use files unseen, for the reason in Note.
	Blind

	// Update opens a regular file that exists, to write it, and keeps its bytes.
	Update
	// Replace makes a file or a symbolic link, or empties a file.
	Replace
	// MakeFolder makes a folder where there is nothing.
	MakeFolder
	// Remove removes a file, a link or a folder that exists.
	Remove
	// Rename moves what is at Path to To.
	Rename
	// Link gives the file at Path the second name To.
	Link
)

// Appending is the Note of an Update that can only add to the file's end.
const Appending = "appending"

// Changes reports whether the operation may change a file.
func (op Op) Changes() bool { return op >= Update }

// An Event is one operation. Most repeats are left out, but not all: a change comes
// again if anything new was read or listed in between.
type Event struct {
	Op Op
	// Process numbers the Exec whose program did it, from 1. Forks and threads share it.
	Process int
	Place
	To Place

	// Args, Env and Dir are those of an Exec. Its Path is as it was named, such as a
	// script or the python of a virtual environment, and Real is the running binary.
	// Args is never empty.
	Args, Env []string
	Dir       string

	Note string
}

// A Place is a path, and what was there just before the operation.
type Place struct {
	// Path is absolute and clean, with its symbolic links left in where ".." allows.
	// Real has them resolved, but for a last one that the operation does not follow.
	Path, Real string
	// Stamp is zero if nothing was there.
	Stamp Stamp
}

// A Stamp changes whenever its file is written or replaced.
type Stamp struct {
	Mode              fs.FileMode
	Size              int64
	Modified, Changed int64
	Inode             uint64
}
