package storetest

import (
	"os/exec"
	"syscall"
)

// dieWithParent stops a server even when a panic or a time-out skips clean-up.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
