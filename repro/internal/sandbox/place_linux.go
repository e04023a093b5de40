package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A kind is what a mount point must be: only a folder can cover a folder.
type kind int

const (
	file kind = iota
	folder
)

func kindOf(mode fs.FileMode) kind {
	if mode.IsDir() {
		return folder
	}
	return file
}

func create(path string, k kind) error {
	if k == folder {
		return os.Mkdir(path, 0o755)
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	return f.Close()
}

// makePlace sees to it that there is something of kind k at place.
func (v *view) makePlace(place string, k kind) error {
	if info, err := os.Lstat(guest + place); err == nil && kindOf(info.Mode()) == k {
		return nil
	} else if place == "/" {
		return unix.EISDIR
	}
	parent := filepath.Dir(place)
	if err := v.makePlace(parent, folder); err != nil {
		return err
	}
	err := create(guest+place, k)
	if outer, _ := v.mountAround(parent); err == nil || outer.Mode == Writable {
		return err // a stand-in would keep the command's writes from that mount
	}
	if err := v.standIn(parent, filepath.Base(place)); err != nil {
		return err
	}
	return create(guest+place, k)
}

// standIn covers dir with a folder of our own that shows the same entries, but for
// one. It costs a mount for each entry, of which Linux allows 100,000 by default.
func (v *view) standIn(dir, except string) error {
	ours := v.newName()
	if staysWritable(guest + dir) {
		ours = host + v.Scratch + ours
	}
	if err := create(ours, folder); err != nil {
		return err
	}
	for _, name := range v.list(dir) {
		if name == except {
			continue
		}
		if err := mirror(filepath.Join(guest, dir, name), filepath.Join(ours, name)); err != nil {
			return err
		}
	}
	return bind(ours, guest+dir)
}

// staysWritable reports whether dir is writable and not on the tmpfs to be sealed.
func staysWritable(dir string) bool {
	var tmpfs, info unix.Stat_t
	return unix.Access(dir, unix.W_OK) == nil && unix.Stat("/", &tmpfs) == nil && unix.Stat(dir, &info) == nil && info.Dev != tmpfs.Dev
}

// list returns the names in dir, sorted. For a folder that can be entered but not
// read, as /home is on some clusters, they are those that the command may need.
func (v *view) list(dir string) (names []string) {
	entries, err := os.ReadDir(guest + dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if err == nil {
		return names
	}
	for _, path := range v.Needed {
		rest, ok := under(dir, filepath.Clean(path))
		if name, _, _ := strings.Cut(rest, "/"); ok && name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// mirror shows the entry from at the new path to, no more writable than it is. It
// passes over one that is out of reach or has just gone, and over a name in use.
func mirror(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil {
		return nil
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		var target string
		if target, err = os.Readlink(from); err == nil {
			err = os.Symlink(target, to)
		}
	} else if err = create(to, kindOf(info.Mode())); err == nil {
		err = bind(from, to)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrExist):
		return nil
	case errors.Is(err, unix.ENOSPC):
		return fmt.Errorf("%s has too many entries to add one: %w", strings.TrimPrefix(filepath.Dir(from), guest), err)
	}
	return err
}
