//go:build unix

package objstore_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"lineal/objstore"
)

func TestFolderCreatesNothingUntilPut(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	store := objstore.NewFolder(dir)
	_, err := get(t, store, "format")
	wantError(t, err, objstore.ErrNotFound, dir)
	_, err = list(t, store, "")
	must(t, err)
	must(t, store.Delete(t.Context(), "packs/a"))
	_, err = os.Stat(dir)
	wantError(t, err, fs.ErrNotExist)
}

func TestFolderHonoursUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o002))
	store := objstore.NewFolder(t.TempDir())
	must(t, put(t, store, "packs/a", "x"))
	for key, want := range map[string]fs.FileMode{"packs/a": 0o664, "packs": 0o775, "tmp": 0o775} {
		info, err := os.Stat(store.Path(key))
		must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", key, info.Mode(), want)
		}
	}
}

func TestFolderListsInKeyOrderWithLeftovers(t *testing.T) {
	store := objstore.NewFolder(t.TempDir())
	for _, key := range []string{"a/b", "a-b", "a0"} {
		must(t, put(t, store, key, "x"))
	}
	must(t, os.WriteFile(store.Path("tmp/put-killed"), nil, 0o666))
	if keys, err := list(t, store, ""); !slices.Equal(keys, []string{"a-b", "a/b", "a0", "tmp/put-killed"}) {
		t.Errorf("listed %q, %v", keys, err)
	}
	must(t, store.Delete(t.Context(), "tmp/put-killed"))
	if keys, err := list(t, store, "tmp/"); keys != nil || err != nil {
		t.Errorf("listed %q, %v", keys, err)
	}
}

type fullDisk struct{}

func (fullDisk) Size() int64                       { return 10 }
func (fullDisk) ReadAt([]byte, int64) (int, error) { return 0, syscall.ENOSPC }

func TestFolderErrorsKeepTheirCause(t *testing.T) {
	store := objstore.NewFolder(t.TempDir())
	wantError(t, store.Put(t.Context(), "a", fullDisk{}, objstore.Always), syscall.ENOSPC)
}

func TestFolderRefusesOddFiles(t *testing.T) {
	store, outside := objstore.NewFolder(t.TempDir()), objstore.NewFolder(t.TempDir())
	must(t, put(t, outside, "precious", "x"))
	must(t, os.Symlink(outside.String(), store.Path("packs")))
	for _, prefix := range []string{"", "packs/"} {
		_, err := list(t, store, prefix)
		wantError(t, err, nil, "packs")
	}
	must(t, syscall.Mkfifo(store.Path("format"), 0o666))
	_, err := get(t, store, "format")
	wantError(t, err, nil, "not a regular file")

	_, err = list(t, objstore.NewFolder(outside.Path("precious")), "")
	wantError(t, err, syscall.ENOTDIR)
}
