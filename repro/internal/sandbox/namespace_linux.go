package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// rootKeeps are the capabilities that let root treat files and processes as it does
// outside. None of them changes a mount or writes through a read-only one.
const rootKeeps uint64 = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
	1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE

// askForNamespaces makes cmd start in new namespaces, under the ids it has here.
func askForNamespaces(cmd *exec.Cmd, s Spec) {
	var attr syscall.SysProcAttr
	if cmd.SysProcAttr != nil {
		attr = *cmd.SysProcAttr
	}
	attr.Cloneflags |= unix.CLONE_NEWUSER | unix.CLONE_NEWNS
	if !s.Network {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	attr.UidMappings = sameIDs("/proc/self/uid_map", os.Geteuid(), unix.CAP_SETUID)
	attr.GidMappings = sameIDs("/proc/self/gid_map", os.Getegid(), unix.CAP_SETGID)
	// Overlayfs copies files with the capabilities of whoever mounted it.
	attr.AmbientCaps = []uintptr{
		unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP,
		unix.CAP_DAC_OVERRIDE, unix.CAP_CHOWN, unix.CAP_FOWNER, unix.CAP_FSETID,
	}
	cmd.SysProcAttr = &attr
}

// sameIDs maps ids to themselves: all of them if this process may, since root has
// no power over a file whose owner is not mapped, and otherwise its own.
func sameIDs(mapFile string, own int, capability uint) (ids []syscall.SysProcIDMap) {
	var held [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0])
	if err == nil && held[0].Effective&(1<<capability) != 0 {
		text, _ := os.ReadFile(mapFile) // without it, the process's own id must do
		for line := range strings.Lines(string(text)) {
			var first, outside, count int
			if _, err := fmt.Sscan(line, &first, &outside, &count); err == nil {
				ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: count})
			}
		}
	}
	if len(ids) == 0 {
		ids = append(ids, syscall.SysProcIDMap{ContainerID: own, HostID: own, Size: 1})
	}
	return ids
}

// enterNamespaces runs in the shim. It ends by giving up the power to undo its work.
func (s setup) enterNamespaces() error {
	if !s.Network {
		if err := raiseLoopback(); err != nil {
			return fmt.Errorf("raise the loopback interface: %w", err)
		}
	}
	if err := s.enterView(); err != nil {
		return err
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	return nil
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

// dropCapabilities narrows the bounding set too, since exec gives root all of that.
func dropCapabilities() error {
	var keep uint64
	if os.Geteuid() == 0 {
		keep = rootKeeps
	}
	for capability := range uintptr(64) {
		if keep&(1<<capability) != 0 {
			continue
		}
		// EINVAL is the answer for a number that this kernel does not use.
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); err != nil && !errors.Is(err, unix.EINVAL) {
			return err
		}
	}
	// An empty inheritable set empties the ambient one.
	sets := [2]unix.CapUserData{{Effective: uint32(keep), Permitted: uint32(keep)}}
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
}
