//go:build slow

package endurance

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"lineal/objstore/storetest"
)

const (
	// insideVariable names the test that a copy of this binary runs in its namespaces.
	insideVariable = "LINEAL_ENDURANCE_INSIDE"
	// refused is how that copy exits if it may not set them up.
	refused = 77
)

// inNamespaces runs a top-level test's body in a copy of the test binary, with user,
// mount and network namespaces of its own. It needs no privilege.
func inNamespaces(t *testing.T, body func()) {
	t.Helper()
	if os.Getenv(insideVariable) == t.Name() {
		// Some systems let anyone make a user namespace, and deny it every capability.
		if unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") != nil {
			os.Exit(refused)
		}
		body()
		return
	}
	must(t, dependOnSources())
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self, "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout="+(3*hangGuard).String())
	cmd.Env = append(os.Environ(), insideVariable+"="+t.Name(), programVariable+"="+program, "TMPDIR="+t.TempDir())
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	output, err := cmd.CombinedOutput()
	if exit, ran := errors.AsType[*exec.ExitError](err); err != nil && (!ran || exit.ExitCode() == refused) {
		storetest.Missing(t, "user namespaces: "+err.Error())
	}
	t.Logf("in the namespaces:\n%s", output)
	must(t, err)
}

// raiseLoopback starts the namespace's loopback interface, with a second address.
func raiseLoopback(t *testing.T, address []byte) {
	t.Helper()
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	must(t, err)
	defer unix.Close(socket)
	up, err := unix.NewIfreq("lo")
	must(t, err)
	up.SetUint16(unix.IFF_UP)
	must(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, up))
	alias, err := unix.NewIfreq("lo:1")
	must(t, err)
	must(t, alias.SetInet4Addr(address))
	must(t, unix.IoctlIfreq(socket, unix.SIOCSIFADDR, alias))
}
