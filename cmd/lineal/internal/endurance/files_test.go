//go:build linux || darwin

package endurance

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// files maps paths to content.
type files map[string]string

// noise returns bytes that neither compress nor share chunks with another seed's.
func noise(seed string, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(sha256.Sum256([]byte(seed))).Read(data)
	return string(data)
}

// sample returns a small dataset. Two samples have a file in common, files that
// differ, and a folder each that the other lacks.
func sample(seed string) files {
	return files{
		"common.bin":            noise("common", 20_000),
		"chunked.bin":           noise(seed, 300_000),
		"deep/name.txt":         seed,
		"only-" + seed + "/own": noise(seed+" own", 1000),
	}
}

// bulk returns a dataset of so many files, of 1 MiB each.
func bulk(seed string, count int) files {
	content := files{}
	for i := range count {
		name := fmt.Sprintf("%s-%03d.bin", seed, i)
		content[name] = noise(name, 1<<20)
	}
	return content
}

// write replaces the folder.
func (u *user) write(folder string, content files) {
	u.t.Helper()
	must(u.t, os.RemoveAll(u.path(folder)))
	for name, data := range content {
		path := filepath.Join(u.path(folder), name)
		must(u.t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(u.t, os.WriteFile(path, []byte(data), 0o666))
	}
}

// read returns every file under dir, hidden ones too.
func read(t *testing.T, dir string) files {
	t.Helper()
	content := files{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		content[name] = string(data)
		return err
	}))
	return content
}

func wantFiles(t *testing.T, dir string, want files) {
	t.Helper()
	if names := differences(read(t, dir), want); names != nil {
		t.Fatalf("in %s these are missing, extra or different: %q", dir, names)
	}
}

func differences(a, b files) []string {
	names := map[string]bool{}
	for _, side := range []files{a, b} {
		for name := range side {
			inA, okA := a[name]
			if inB, okB := b[name]; okA != okB || inA != inB {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// objects counts what the workspace's store has under a prefix, such as "packs".
func (u *user) objects(prefix string) int {
	entries, _ := os.ReadDir(u.path(".lineal/store/" + prefix))
	return len(entries)
}

// wantNo checks that nothing in the user's folder matches the pattern.
func (u *user) wantNo(pattern string) {
	u.t.Helper()
	found, err := fs.Glob(os.DirFS(u.dir), pattern)
	if must(u.t, err); found != nil {
		u.t.Fatalf("%q should not exist", found)
	}
}
