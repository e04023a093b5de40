package sandbox

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// maxOverlays bounds the tries under one folder, at about a millisecond each.
// Names such as .cache sort first.
const maxOverlays = 200

// Whiteout marks a path in the From of an Overlay, so that what it would cover is not
// seen. The mark stays unless the command writes there.
func Whiteout(path string) error { return unix.Mknod(path, unix.S_IFCHR, 0) }

// overlay lets the command write at place, into upper. Where overlayfs refuses the
// whole, upper itself goes there, with the old entries mounted in it: under an
// overlay each if that works, as it does beside a submount, and else read-only.
func (v *view) overlay(upper, place string) error {
	lower := guest + place
	if v.mountOverlay(lower, upper, lower) == nil {
		return nil
	}
	merged := v.newName()
	if err := create(merged, folder); err != nil {
		return err
	}
	if err := bind(upper, merged); err != nil {
		return err
	}
	tries := 0
	for _, name := range v.list(place) {
		from, to := filepath.Join(lower, name), filepath.Join(merged, name)
		if info, err := os.Lstat(to); err == nil && !info.IsDir() { // upper covers it
			if info.Mode()&os.ModeCharDevice != 0 {
				_ = os.Remove(to) // else the command finds it in its way, and says so
			}
			continue
		}
		if err := mirror(from, to); err != nil {
			return err
		}
		if info, err := os.Lstat(from); err == nil && info.IsDir() && tries < maxOverlays {
			tries++
			_ = v.mountOverlay(from, filepath.Join(upper, name), to) // else it stays read-only
		}
	}
	return mount(merged, lower, "", unix.MS_MOVE, "")
}

// mountOverlay names the layers by descriptor, so that no path needs escaping.
func (v *view) mountOverlay(lower, upper, target string) error {
	work := host + v.Scratch + v.newName()
	if err := create(work, folder); err != nil {
		return err
	}
	// Without volatile, the command's exit waits for a sync of the whole disk.
	options := "userxattr,volatile"
	for name, path := range map[string]string{"lowerdir": lower, "upperdir": upper, "workdir": work} {
		dir, err := os.Open(path)
		if err != nil {
			return err
		}
		defer dir.Close()
		options += fmt.Sprintf(",%s=%s/proc/self/fd/%d", name, host, dir.Fd())
	}
	return mount("overlay", target, "overlay", 0, options)
}
