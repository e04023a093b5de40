package disk

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// tempPrefix begins the names of files and folders that are still being made.
const tempPrefix = ".lineal-tmp-"

// host tells this host, or container, from others that share a file system.
var host = sync.OnceValue(func() uint32 {
	name, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return crc32.ChecksumIEEE([]byte(name + namespace))
})

// TempName returns a new name that says which process owns it.
func TempName() string {
	return fmt.Sprintf("%s%08x-%d-%s", tempPrefix, host(), os.Getpid(), rand.Text()[:8])
}

// ParseTemp reports whether name came from TempName, and if so whether its
// process is known to have died.
func ParseTemp(name string) (temp, abandoned bool) {
	if !strings.HasPrefix(name, tempPrefix) {
		return false, false
	}
	var owner uint32
	var pid int
	var random string
	_, err := fmt.Sscanf(name, tempPrefix+"%08x-%d-%s", &owner, &pid, &random)
	temp = err == nil && len(random) == 8
	return temp, temp && owner == host() && !Alive(pid)
}

// OwnerLives reports whether name came from TempName in a live process of this host.
func OwnerLives(name string) bool {
	temp, abandoned := ParseTemp(name)
	return temp && !abandoned && strings.HasPrefix(name, fmt.Sprintf("%s%08x-", tempPrefix, host()))
}

// SweepTemp removes what dead processes left in the folder at dir.
func SweepTemp(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if _, abandoned := ParseTemp(e.Name()); abandoned {
			_ = os.RemoveAll(filepath.Join(dir, e.Name()))
		}
	}
}

// CreateTemp makes a file beside path, to be renamed to it.
func CreateTemp(path string) (*os.File, error) {
	return os.OpenFile(filepath.Join(filepath.Dir(path), TempName()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
}

// WriteFile replaces the file at path whole, making its folder if need be.
func WriteFile(path string, data []byte) error { return replace(path, data, (*os.File).Sync) }

// WriteHint is WriteFile for a file that a power cut may spoil.
func WriteHint(path string, data []byte) error {
	return replace(path, data, func(*os.File) error { return nil })
}

func replace(path string, data []byte, sync func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := CreateTemp(path)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err = errors.Join(err, sync(f), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// Scratch makes a file in dir for this process alone, and returns a function
// that closes and removes it.
func Scratch(dir string) (*os.File, func(), error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, nil, err
	}
	f, err := CreateTemp(filepath.Join(dir, "scratch"))
	if err != nil {
		return nil, nil, err
	}
	_ = os.Remove(f.Name()) // at once where the system allows, so that a kill leaves nothing
	return f, func() { _, _ = f.Close(), os.Remove(f.Name()) }, nil
}
