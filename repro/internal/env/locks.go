package env

import (
	"encoding/hex"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"lineal/repro/internal/regular"

	"github.com/zeebo/blake3"
)

// readLocks hashes the lock files in dir and in each folder above it, up to
// the workspace's root.
func (c *capture) readLocks(dir string) (locks []LockFile) {
	rel, err := filepath.Rel(c.root, dir)
	if err != nil || !filepath.IsLocal(rel) {
		rel = "."
	}
	for folder := filepath.ToSlash(rel); ; folder = path.Dir(folder) {
		entries, err := os.ReadDir(filepath.Join(c.root, folder))
		if err != nil {
			c.gaps.add("The lock files in "+folder, err)
		}
		for _, entry := range entries {
			if entry.IsDir() || !isLockFile(entry.Name()) {
				continue
			}
			lock := LockFile{Path: path.Join(folder, entry.Name())}
			if lock.BLAKE3, err = hashFile(filepath.Join(c.root, lock.Path)); err != nil {
				c.gaps.add("The lock file "+lock.Path, err)
				continue
			}
			locks = append(locks, lock)
		}
		if folder == "." {
			return locks
		}
	}
}

func isLockFile(name string) bool {
	return matchesAny(name,
		"uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml", "pylock.*.toml",
		"requirements*.txt", "requirements*.lock", "constraints.txt",
		"conda-lock.yml", "conda-*.lock", "environment.yml", "environment.yaml", "pixi.lock",
		"renv.lock", "Manifest.toml", "Manifest-v*.toml", "package-lock.json", "yarn.lock", "pnpm-lock.yaml",
		"Cargo.lock", "go.sum", "Gemfile.lock", "flake.lock", "spack.lock",
	)
}

func matchesAny(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, err := path.Match(pattern, name)
		return matched && err == nil
	})
}

func hashFile(name string) (string, error) {
	file, err := regular.Open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := blake3.New()
	size, err := io.Copy(hash, io.LimitReader(file, maxLockFile+1))
	if size > maxLockFile {
		return "", tooLarge(maxLockFile)
	}
	return hex.EncodeToString(hash.Sum(nil)), err
}
