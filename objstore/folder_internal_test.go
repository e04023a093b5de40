//go:build linux || darwin

package objstore

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestCreateOnlyOnOddFileSystems(t *testing.T) {
	for name, link := range map[string]func(from, to string) error{
		"NFS sends the link twice": func(from, to string) error {
			_ = os.Link(from, to)
			return os.Link(from, to)
		},
		"no hard links": func(_, _ string) error { return syscall.EPERM },
	} {
		dir := t.TempDir()
		for i, want := range []error{nil, ErrConflict} {
			temp := filepath.Join(dir, string(rune('a'+i)))
			if err := os.WriteFile(temp, []byte{byte(i)}, 0o666); err != nil {
				t.Fatal(err)
			}
			if err := createOnly(temp, filepath.Join(dir, "key"), link); !errors.Is(err, want) {
				t.Errorf("%s: write %d gave %v, want %v", name, i, err, want)
			}
		}
		if data, _ := os.ReadFile(filepath.Join(dir, "key")); string(data) != "\x00" {
			t.Errorf("%s: the key holds %q", name, data)
		}
	}
}

func TestFolderRefusalsMatchErrDenied(t *testing.T) {
	for cause, denied := range map[error]bool{syscall.EACCES: true, syscall.EROFS: true, syscall.ENOSPC: false} {
		err := NewFolder("store").failure("put", "key", &os.PathError{Op: "open", Path: "file", Err: cause})
		if !errors.Is(err, cause) || errors.Is(err, ErrDenied) != denied {
			t.Errorf("%v became %v", cause, err)
		}
	}
}
