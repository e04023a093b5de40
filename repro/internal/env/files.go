package env

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"lineal/repro/internal/regular"
)

func realPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// inside reports whether path is folder or lies under it. Both are real paths.
func inside(folder, path string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}

func readFile(path string, limit int64) ([]byte, error) {
	data, err := regular.Head(path, limit+1)
	if int64(len(data)) > limit {
		return nil, tooLarge(limit)
	}
	return data, err
}

func tooLarge(limit int64) error { return fmt.Errorf("it is larger than %d MiB", limit>>20) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// glob returns the paths under folder that match a slash pattern. The folder's
// own name is taken literally.
func glob(folder, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(folder), pattern) // a bad pattern matches nothing
	for i, path := range paths {
		paths[i] = filepath.Join(folder, path)
	}
	return paths
}

// inHome returns a path in the user's home folder, or "" if there is none.
func inHome(name string) string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, name)
}
