// Package sandbox keeps a replayed command away from today's files, and shows it
// the recorded ones at the recorded paths. Ask [Best] what this machine offers,
// then start the command with [Spec.Through].
//
// It guards against a command's mistakes, and is no prison for hostile code: at
// every level the command can signal the user's processes, use devices, and talk
// to daemons through the sockets that it can see.
package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
)

// A Level is a means of confining a command.
type Level string

// The levels, strongest first.
const (
	// Namespaces shows the host's files read-only, with the mounts laid over them.
	Namespaces Level = "namespaces"
	// Landlock remaps nothing. It refuses writes outside the mounts' From, and
	// reads under Hide, so HOME and TMPDIR must name a From. It cannot refuse stat or
	// chmod, and with no Network it refuses TCP among the command's own processes too.
	Landlock Level = "landlock"
	// None confines nothing.
	None Level = "none"
)

// A Mode says what becomes of writes to a mount.
type Mode int

const (
	// ReadOnly refuses writes.
	ReadOnly Mode = iota
	// Writable passes writes to From.
	Writable
	// Overlay shows what would be at To without it, if anything, and keeps what is
	// written there in the folder From. Where overlayfs cannot do that, new entries
	// can still be made in To, but those already there may be read-only. At or
	// under the To of a Writable mount it only makes sure that the folder exists.
	Overlay
)

// A Mount shows the host's file or folder From at To. Both are absolute. To need
// not exist, and making it changes nothing on the host except inside the From of
// a Writable or Overlay mount.
type Mount struct {
	From, To string
	Mode     Mode
}

// A Spec describes one command's sandbox.
type Spec struct {
	Level Level
	// Mounts may nest, in any order. Of two with the same To, the later is seen.
	Mounts []Mount
	// Hide lists paths that appear empty, but for the mounts at or under them. A path
	// at which a mount shows other files than the host's is hidden already.
	Hide []string
	// Scratch is an empty folder, on the same file system as the From of each
	// Overlay. Delete it with [Remove] when the command has ended.
	Scratch string
	// Network lets the command use the host's network.
	Network bool
}

// Remove is [os.RemoveAll] for a tree whose folders may deny their owner access,
// as those of overlayfs and of package caches do.
func Remove(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	// A folder is visited before it is read. What stays shut, RemoveAll reports.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
