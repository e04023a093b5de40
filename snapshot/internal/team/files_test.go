package team

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
)

// files maps slash-separated paths to their bytes.
type files map[string]string

// noise returns bytes that do not compress, and that depend only on the seed.
func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// write makes dir hold exactly the files.
func (f files) write(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	for name, data := range f {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(data), 0o666); err != nil {
			return err
		}
	}
	return nil
}

func readFiles(dir string) (files, error) {
	found := files{}
	return found, fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, filepath.FromSlash(path)))
		found[path] = string(data)
		return err
	})
}

// differ returns an error that names a path at which got is not want.
func differ(got, want files) error {
	for _, name := range slices.Sorted(maps.Keys(got.with(want))) {
		g, inGot := got[name]
		if w, inWant := want[name]; g != w || inGot != inWant {
			return fmt.Errorf("%s: present %t with %d bytes, want %t with %d other bytes", name, inGot, len(g), inWant, len(w))
		}
	}
	return nil
}
