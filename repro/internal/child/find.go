package child

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The two ways a program can fail to start, to which shells give the exit
// codes 127 and 126.
var (
	ErrNotFound      = errors.New("command not found")
	ErrNotExecutable = errors.New("not executable")
)

// FindOn returns the absolute path of the program that a shell in dir would run
// for name. Relative names and relative entries of searchPath are relative to dir.
// Its errors match [ErrNotFound] or [ErrNotExecutable].
func FindOn(searchPath, name, dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", fmt.Errorf("%s: %w: %w", name, ErrNotFound, err)
	}
	if strings.ContainsAny(name, "/"+string(filepath.Separator)) {
		path := within(dir, name)
		found, err := exec.LookPath(path)
		if err == nil {
			return found, nil
		}
		if _, err := os.Stat(path); err == nil || errors.Is(err, fs.ErrPermission) {
			return "", fmt.Errorf("%s: %w", name, ErrNotExecutable)
		}
		return "", fmt.Errorf("%s: %w", name, ErrNotFound)
	}
	if searchPath == "" {
		searchPath = defaultPath
	}
	failure := ErrNotFound
	for _, entry := range filepath.SplitList(searchPath) {
		path := within(within(dir, entry), name)
		if found, err := exec.LookPath(path); err == nil {
			return found, nil
		}
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			failure = ErrNotExecutable
		}
	}
	return "", fmt.Errorf("%s: %w", name, failure)
}

// within resolves path against dir. It leaves ".." to the system, because dir
// may be a symbolic link.
func within(dir, path string) string {
	switch {
	case filepath.IsAbs(path):
		return path
	case strings.Contains(dir, "..") || strings.Contains(path, ".."):
		return dir + string(filepath.Separator) + path
	}
	return filepath.Join(dir, path)
}
