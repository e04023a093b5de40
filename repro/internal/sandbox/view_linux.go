package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// While the view is built, the root is a tmpfs that holds these two trees. So a
// From is always found as the host has it, whatever has been laid over its path.
const (
	host  = "/host" // the host's files, untouched
	guest = "/view" // what will be the command's root
)

// Two more modes let everything that is laid over the host be ordered as a Mount.
const (
	hidden Mode = -1 - iota
	sharedMemory
)

// A view is the command's file system while it is being built. Its methods take
// paths as the command will see them, with no symbolic links.
type view struct {
	setup
	shown map[string]Mount // the ReadOnly and Writable mounts so far, by place
	names int
}

// enterView makes the host read-only before it makes any mount point. A mount
// point can then be made only where the command could have written anyway.
func (s setup) enterView() error {
	if err := enterWorkshop(s.Scratch); err != nil {
		return err
	}
	if err := bindReadOnly(host, guest); err != nil {
		return err
	}
	// Threads name themselves by writing to /proc, and CUDA fails if they cannot.
	if err := bind(host+"/proc", guest+"/proc"); err != nil {
		return err
	}
	if _, err := os.Stat(guest + "/proc/sys"); err == nil {
		if err := bindReadOnly(guest+"/proc/sys", guest+"/proc/sys"); err != nil {
			return err
		}
	}
	v := view{setup: s, shown: map[string]Mount{}}
	if err := v.layAll(); err != nil {
		return err
	}
	// This seals every stand-in folder at once, since all are on the one tmpfs.
	if err := mount("", "/", "", unix.MS_REMOUNT|unix.MS_RDONLY, ""); err != nil {
		return err
	}
	if err := pivot(guest, "."); err != nil {
		return err
	}
	return os.NewSyscallError("detach the host's files", unix.Unmount(".", unix.MNT_DETACH))
}

// enterWorkshop makes a tmpfs the root. It covers scratch only until the pivot.
func enterWorkshop(scratch string) error {
	// A mount that the host made later would arrive writable, unless this is private.
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := mount("tmpfs", scratch, "tmpfs", 0, "mode=755"); err != nil {
		return err
	}
	for _, dir := range []string{host, guest} {
		if err := os.Mkdir(scratch+dir, 0o755); err != nil {
			return err
		}
	}
	return pivot(scratch, "."+host)
}

// lay puts one mount at the place to which its To leads.
func (v *view) lay(m Mount, place string) error {
	outer, outerPlace := v.mountAround(place)
	switch m.Mode {
	case hidden:
		if outerPlace != "" && outer.From != outerPlace {
			return nil
		}
		return v.hide(place)
	case sharedMemory:
		if err := v.makePlace(place, folder); err != nil {
			return err
		}
		return mount("tmpfs", guest+place, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777")
	case Overlay:
		if err := v.makePlace(place, folder); err != nil || outer.Mode == Writable {
			return err
		}
		return v.overlay(host+m.From, place)
	}
	info, err := os.Stat(host + m.From)
	if err != nil {
		return err
	}
	if err := v.makePlace(place, kindOf(info.Mode())); err != nil {
		return err
	}
	if v.shown[place] = m; m.Mode == Writable {
		return bind(host+m.From, guest+place)
	}
	return bindReadOnly(host+m.From, guest+place)
}

// mountAround returns the innermost mount shown at or above place, and where that
// is. Both are zero if there is none.
func (v *view) mountAround(place string) (Mount, string) {
	for ; ; place = filepath.Dir(place) {
		if m, ok := v.shown[place]; ok {
			return m, place
		} else if place == "/" {
			return Mount{}, ""
		}
	}
}

func (v *view) hide(place string) error {
	info, err := os.Stat(guest + place)
	if err != nil {
		return nil // the command cannot reach it either
	}
	empty := v.newName()
	if err := create(empty, kindOf(info.Mode())); err != nil {
		return err
	}
	return bind(empty, guest+place)
}

// newName returns an unused path at the top of the tmpfs, or of Scratch.
func (v *view) newName() string {
	v.names++
	return "/" + strconv.Itoa(v.names)
}

func pivot(root, old string) error {
	if err := os.Chdir(root); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", old); err != nil {
		return fmt.Errorf("change the root: %w", err)
	}
	return nil
}
