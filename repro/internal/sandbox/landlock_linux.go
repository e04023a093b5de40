package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Sets of Landlock's rights over files. Calls to ioctl and to named sockets are
// left alone, since GPUs and name services need them.
const (
	reading   = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	rewriting = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	allRights = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
	// A rule for anything but a folder may hold only these.
	fileRights = (reading | rewriting) &^ unix.LANDLOCK_ACCESS_FS_READ_DIR
)

// The versions of Landlock's ABI that brought each control.
const (
	abiRefer    = 2
	abiTruncate = 3
	abiTCP      = 4
	abiScopes   = 6
	abiUDP      = 10
)

// landlockABI returns 0 if the kernel has no Landlock.
func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// landlockGaps returns a phrase on how an old version falls short, or none.
func landlockGaps(abi int) []string {
	const gap = "this kernel's Landlock cannot stop network connections"
	switch {
	case abi < abiRefer:
		return []string{gap + " or the truncation of files, and refuses to move a file between folders"}
	case abi < abiTruncate:
		return []string{gap + " or the truncation of files"}
	case abi < abiTCP:
		return []string{gap}
	case abi < abiUDP:
		return []string{"this kernel's Landlock cannot stop UDP"}
	}
	return nil
}

// controls returns what is refused unless a rule allows it.
func (s Spec) controls(abi int) unix.LandlockRulesetAttr {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: allRights}
	if abi < abiRefer {
		attr.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if abi < abiTruncate {
		attr.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if s.Network {
		return attr
	}
	if abi >= abiTCP {
		attr.Handled_access_net = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if abi >= abiUDP {
		attr.Handled_access_net |= unix.LANDLOCK_ACCESS_NET_CONNECT_SEND_UDP
	}
	if abi >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	return attr
}

type ruleset struct {
	fd      uintptr
	handled uint64
	hide    []string
}

// enterLandlock restricts the calling thread alone, which is the one that execs.
func (s setup) enterLandlock() error {
	attr := s.controls(landlockABI())
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return os.NewSyscallError("landlock_create_ruleset", errno)
	}
	defer unix.Close(int(fd))
	r := ruleset{fd: fd, handled: attr.Handled_access_fs}
	for _, path := range s.Hide {
		if path, err := filepath.EvalSymlinks(path); err == nil {
			r.hide = append(r.hide, path)
		}
	}
	err := errors.Join(r.allowUnhidden("/", reading), r.allowUnhidden("/dev", rewriting), r.allowUnhidden("/proc", rewriting))
	if shm, missing := filepath.EvalSymlinks("/dev/shm"); missing == nil {
		err = errors.Join(err, r.allowUnhidden(shm, allRights))
	}
	for _, m := range append(s.Mounts, Mount{From: s.Scratch, Mode: Writable}) {
		if m.Mode == ReadOnly {
			err = errors.Join(err, r.allow(m.From, reading))
		} else {
			err = errors.Join(err, r.allow(m.From, allRights))
		}
	}
	if err != nil {
		return err
	}
	// /dev/stdout opens a stream's file anew. A pipe needs no rule, and takes none.
	_, _ = r.add(unix.Stdout, rewriting), r.add(unix.Stderr, rewriting)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

// allowUnhidden grants rights under path, but not under what is hidden. Rules only
// add, and reach all the way down, so a folder above a hidden one gets none: each of
// its other entries gets its own, and the folder itself cannot be listed.
func (r ruleset) allowUnhidden(path string, rights uint64) error {
	if slices.Contains(r.hide, path) {
		return nil
	}
	if !slices.ContainsFunc(r.hide, func(hidden string) bool { _, ok := under(path, hidden); return ok }) {
		return r.allow(path, rights)
	}
	entries, _ := os.ReadDir(path) // what cannot be listed stays refused
	for _, entry := range entries {
		if err := r.allowUnhidden(filepath.Join(path, entry.Name()), rights); err != nil {
			return err
		}
	}
	return nil
}

// allow does not follow a link, which might lead to something hidden.
func (r ruleset) allow(path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // it has gone, or is out of the command's reach too
	}
	defer unix.Close(fd)
	var info unix.Stat_t
	if unix.Fstat(fd, &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	// EBADFD is for the kernel's own objects, which Landlock does not restrict.
	if err := r.add(fd, rights); err != nil && !errors.Is(err, unix.EBADFD) {
		return fmt.Errorf("allow %s: %w", path, err)
	}
	return nil
}

func (r ruleset) add(fd int, rights uint64) error {
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.handled, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
