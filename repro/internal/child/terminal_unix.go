//go:build unix

package child

import (
	"errors"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// openTerminal makes a pty that stands for terminal, and fails if terminal is
// not one. The pty is for output only and is nobody's controlling terminal.
func openTerminal(terminal *os.File) (*stream, error) {
	var modes *unix.Termios
	if err := control(terminal, func(fd int) (err error) {
		modes, err = unix.IoctlGetTermios(fd, getModes)
		return err
	}); err != nil {
		return nil, err
	}
	master, theirs, err := pty.Open()
	if err != nil {
		return nil, err
	}
	// The real terminal turns \n into \r\n. If the pty did too, it would be done
	// twice, and the log would not hold what the command wrote.
	modes.Oflag &^= unix.OPOST
	err = control(theirs, func(fd int) error { return unix.IoctlSetTermios(fd, setModes, modes) })
	var ours *os.File
	if err == nil {
		ours, err = nonBlockingCopy(master)
	}
	_ = master.Close()
	if err != nil {
		return nil, errors.Join(err, theirs.Close())
	}
	s := &stream{theirs: theirs, ours: newSource(ours), dst: terminal, terminal: terminal}
	s.mirrorSize()
	return s, nil
}

// nonBlockingCopy returns a duplicate of file that honours read deadlines.
func nonBlockingCopy(file *os.File) (duplicate *os.File, err error) {
	err = control(file, func(fd int) error {
		if err := unix.SetNonblock(fd, true); err != nil {
			return err
		}
		copied, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		if err == nil {
			duplicate = os.NewFile(uintptr(copied), file.Name())
		}
		return err
	})
	return duplicate, err
}

// mirrorSize gives the pty the terminal's size, and reports whether that
// changed anything.
func (s *stream) mirrorSize() (changed bool) {
	if s.terminal == nil {
		return false
	}
	want, err := windowSize(s.terminal)
	if err != nil {
		return false
	}
	if have, err := windowSize(s.ours.file); err != nil || *have == *want {
		return false
	}
	return control(s.ours.file, func(fd int) error { return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, want) }) == nil
}

func windowSize(file *os.File) (size *unix.Winsize, err error) {
	err = control(file, func(fd int) (err error) {
		size, err = unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ)
		return err
	})
	return size, err
}

// inForeground reports whether the controlling terminal's keys signal us.
func inForeground() bool {
	tty, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = tty.Close() }()
	var group int
	err = control(tty, func(fd int) (err error) {
		group, err = unix.IoctlGetInt(fd, unix.TIOCGPGRP)
		return err
	})
	return err == nil && group == unix.Getpgrp()
}
