package sqltest

import (
	"os"
	"syscall"
)

// ownerOf returns how to run the server's programs in a folder. They refuse to run as root,
// and must end even when a panic or a time-out skips clean-up.
func ownerOf(dir string) (*syscall.SysProcAttr, error) {
	const nobody = 65534
	owner := &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() != 0 {
		return owner, nil
	}
	owner.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	return owner, os.Chown(dir, nobody, nobody)
}
