package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

func mount(source, target, fsType string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, fsType, flags, options); err != nil {
		return &fs.PathError{Op: "mount", Path: filepath.Join("/", strings.TrimPrefix(target, guest)), Err: err}
	}
	return nil
}

// bind shows from, with its submounts, at to.
func bind(from, to string) error { return mount(from, to, "", unix.MS_BIND|unix.MS_REC, "") }

func bindReadOnly(from, to string) error {
	if err := bind(from, to); err != nil {
		return err
	}
	if unix.MountSetattr(unix.AT_FDCWD, to, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}) == nil {
		return nil
	}
	return remountReadOnly(filepath.Clean(to))
}

var unescapeMountPoint = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// remountReadOnly does one mount at a time, as Linux before 5.12 needs.
func remountReadOnly(top string) error {
	table, err := os.ReadFile(host + "/proc/self/mountinfo")
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(table)) {
		point := unescapeMountPoint.Replace(strings.Split(line, " ")[4])
		var info unix.Statfs_t
		if _, ok := under(top, point); !ok || unix.Statfs(point, &info) != nil {
			continue // what we cannot reach, the command cannot
		}
		// A user namespace may not clear these, and statfs numbers them as mount does.
		locked := uintptr(info.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
		err := mount("", point, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|locked, "")
		// EINVAL means that another mount covers this one.
		if err != nil && (point == top || !errors.Is(err, unix.EINVAL)) {
			return err
		}
	}
	return nil
}
