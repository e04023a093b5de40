// Package released writes and tests the small repository that each release leaves in
// testdata/released, which every later one must open. Only tests import it.
//
// Start at [Write] and [Check]. Both run the program lineal from PATH.
package released

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// top is where every fixture was written, in a mount namespace of its own.
const top = "/mnt/example"

// A fixture is a folder with a workspace in "work", its remote in "bucket", and the
// lists of commands "questions", "sequel" and "replays".
type fixture struct {
	*testing.T
	dir string
}

func (f fixture) must(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

func (f fixture) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func (f fixture) read(name string) []byte {
	f.Helper()
	data, err := os.ReadFile(f.path(name))
	f.must(err)
	return data
}

func (f fixture) write(name string, data []byte) {
	f.Helper()
	f.must(errors.Join(os.MkdirAll(filepath.Dir(f.path(name)), 0o777), os.WriteFile(f.path(name), data, 0o666)))
}

func emptyFixture(t *testing.T) fixture {
	f := fixture{T: t}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	f.must(err)
	f.dir = filepath.Join(dir, path.Base(top))
	return f
}

// walk visits what is under a folder, or else the one file, with its name from there. A
// link's data is its target.
func (f fixture) walk(dir string, visit func(name string, mode fs.FileMode, data []byte)) {
	f.must(filepath.Walk(dir, func(at string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		var data []byte
		if info.Mode().IsRegular() {
			data, err = os.ReadFile(at)
		} else if !info.IsDir() {
			var target string
			target, err = os.Readlink(at)
			data = []byte(target)
		}
		name, _ := filepath.Rel(dir, at)
		visit(filepath.ToSlash(name), info.Mode(), data)
		return err
	}))
}

// pack returns the folder as a tar.zst file, with no owners or times.
func (f fixture) pack() []byte {
	var packed bytes.Buffer
	z, err := zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	f.must(err)
	w := tar.NewWriter(z)
	f.walk(f.dir, func(name string, mode fs.FileMode, data []byte) {
		h := &tar.Header{Name: name, Mode: int64(mode.Perm()), Typeflag: tar.TypeReg, Size: int64(len(data))}
		if mode.IsDir() {
			h.Typeflag = tar.TypeDir
		} else if !mode.IsRegular() {
			h.Typeflag, h.Linkname, h.Size, data = tar.TypeSymlink, string(data), 0, nil
		}
		f.must(w.WriteHeader(h))
		_, err := w.Write(data)
		f.must(err)
	})
	f.must(errors.Join(w.Close(), z.Close()))
	return packed.Bytes()
}

// unpack makes a copy of a fixture, whose workspace has the copy's bucket as its remote.
func unpack(t *testing.T, packed []byte) fixture {
	f := emptyFixture(t)
	z, err := zstd.NewReader(bytes.NewReader(packed))
	f.must(err)
	defer z.Close()
	for r := tar.NewReader(z); ; {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			return f
		}
		f.must(err)
		data, err := io.ReadAll(r)
		f.must(err)
		if h.Name == "work/.lineal/config" || h.Name == "work/lineal.lock" || strings.HasPrefix(h.Name, "work/.lineal/checkouts/") {
			data = bytes.ReplaceAll(data, []byte(top), []byte(filepath.ToSlash(f.dir)))
		}
		switch h.Typeflag {
		case tar.TypeDir:
			f.must(os.MkdirAll(f.path(h.Name), 0o777))
		case tar.TypeSymlink:
			f.must(os.Symlink(h.Linkname, f.path(h.Name)))
		default:
			f.must(os.WriteFile(f.path(h.Name), data, fs.FileMode(h.Mode)))
		}
	}
}
