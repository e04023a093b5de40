//go:build unix

package child

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	shell       = "/bin/sh"
	defaultPath = "/usr/local/bin:/usr/bin:/bin"
)

// start starts a copy of template. Like a shell, it takes a text file with no
// #! line for a shell script.
func start(template exec.Cmd) (*exec.Cmd, error) {
	cmd, name := template, template.Args[0]
	err := cmd.Start()
	if errors.Is(err, unix.ENOEXEC) && isText(template.Path) {
		cmd = template
		cmd.Path, cmd.Args = shell, append([]string{"sh", template.Path}, template.Args[1:]...)
		err = cmd.Start()
	}
	if err != nil {
		return nil, startError(name, err)
	}
	return &cmd, nil
}

func startError(name string, err error) error {
	switch errno, _ := errors.AsType[syscall.Errno](err); errno {
	case unix.ENOENT:
		return fmt.Errorf("the interpreter of %s: %w", name, ErrNotFound)
	case unix.ENOEXEC, unix.EACCES:
		return fmt.Errorf("%s: %w: %w", name, ErrNotExecutable, errno)
	}
	return fmt.Errorf("start %s: %w", name, err)
}

func isText(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	head := make([]byte, 128)
	n, _ := file.Read(head) // an empty file is a script too
	line, _, _ := bytes.Cut(head[:n], []byte("\n"))
	return bytes.IndexByte(line, 0) < 0
}

func exitStatus(state *os.ProcessState) (code int, signal string) {
	sig, killed := killedBy(state)
	if !killed {
		return state.ExitCode(), ""
	}
	if signal = unix.SignalName(sig); signal == "" {
		signal = "SIG" + strconv.Itoa(int(sig))
	}
	return 128 + int(sig), signal
}

func killedBy(state *os.ProcessState) (syscall.Signal, bool) {
	status, ok := state.Sys().(syscall.WaitStatus)
	return status.Signal(), ok && status.Signaled()
}
