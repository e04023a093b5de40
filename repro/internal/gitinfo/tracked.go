package gitinfo

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Tracked returns the files under dir that git tracks, by slash path from dir,
// those of checked-out submodules included. It returns nil where [Read] does,
// and like it takes no git locks.
func Tracked(ctx context.Context, dir string) map[string]bool {
	if !inWorkTree(dir) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	out, err := Command(ctx, dir, "ls-files", "-z", "--recurse-submodules").Output()
	if err != nil {
		// One broken submodule must not hide the other files.
		if out, err = Command(ctx, dir, "ls-files", "-z").Output(); err != nil {
			return nil
		}
	}
	files := make(map[string]bool)
	for path := range strings.SplitSeq(string(out), "\x00") {
		if path != "" {
			files[path] = true
		}
	}
	return files
}

// inWorkTree reports whether a .git is at or above dir, which is far cheaper
// than asking git. Like git, it climbs the path with its links resolved.
func inWorkTree(dir string) bool {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return false
	}
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return false
		}
		dir = parent
	}
}
