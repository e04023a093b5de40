//go:build linux && (amd64 || arm64)

package trace

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lineal/repro/internal/child"
)

// The main thread is kept for TestMain, so that any other goroutine is on another.
func init() { runtime.LockOSThread() }

// TestMain lets the test binary play parts: a Go program makes its calls with no libc.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "play" {
		m.Run()
		return
	}
	if err := parts[os.Args[2]](os.Args[3:]); err != nil {
		fmt.Println(err)
		syscall.Exit(1)
	}
	syscall.Exit(0) // under the race detector, os.Exit(0) sleeps for a second
}

var parts = map[string]func(args []string) error{
	"lineal":    playLineal,
	"calls":     playCalls,
	"opens":     playOpens,
	"contained": runContained,
	"threads": func(files []string) error {
		var threads sync.WaitGroup
		for _, file := range files {
			threads.Go(func() {
				runtime.LockOSThread()
				_, _ = os.ReadFile(file)
				_ = os.WriteFile(file+".out", nil, 0o600)
			})
		}
		threads.Wait()
		return nil
	},
	"exec-from-thread": func(args []string) error {
		failed := make(chan error)
		go func() { failed <- syscall.Exec(args[0], args, os.Environ()) }()
		return <-failed
	},
	"vfork": func(args []string) error { return exec.Command(args[0], args[1:]...).Run() },
	"dial": func(args []string) error {
		for ; len(args) > 0; args = args[2:] {
			if conn, err := net.Dial(args[0], args[1]); err == nil {
				conn.Close()
			}
		}
		return nil
	},
	"send": func(args []string) error {
		port, _ := strconv.Atoi(args[0])
		fd, _ := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
		return unix.Sendto(fd, []byte("x"), 0, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port})
	},
	"ring": func([]string) error {
		_, _, _ = unix.Syscall(unix.SYS_IO_URING_SETUP, 0, 0, 0)
		return nil
	},
	"private": func([]string) error {
		_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
		_, err := os.ReadFile("a")
		return err
	},
}

// playLineal traces a command on its own streams, and prints how that went. It never
// finishes handling an event about the file "stuck".
func playLineal(args []string) error {
	tracer, err := Start(Options{Handle: func(events []Event) {
		for _, e := range events {
			if e.Path == os.Getenv("T")+"/stuck" {
				fmt.Println("handling")
				time.Sleep(time.Hour)
			}
		}
	}})
	if err != nil {
		return err
	}
	result, runErr := child.Run(child.Command{Args: args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Through: tracer.Through})
	_, stopErr := tracer.Stop()
	if result.ExitCode != 0 {
		fmt.Println("ended with", result.ExitCode)
	}
	return errors.Join(runErr, stopErr)
}

// runContained runs a command in a mount namespace of its own.
func runContained(args []string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS}
	return cmd.Run()
}

func playCalls([]string) error {
	opened := func(_ int, err error) error { return err }
	d, err := unix.Open("d", unix.O_DIRECTORY, 0)
	unnamed, tmpErr := unix.Openat(d, ".", unix.O_TMPFILE|unix.O_WRONLY, 0o600)
	_, _, _ = unix.Syscall6(unix.SYS_OPENAT, uintptr(d), 1, 0, 0, 0, 0) // a bad pointer
	_, _ = unix.Openat(999, "a", 0, 0)
	_, _ = unix.Openat(d, "a", unix.O_CREAT|unix.O_EXCL|unix.O_WRONLY, 0)
	_ = unix.Renameat2(d, "a", d, "b", unix.RENAME_NOREPLACE)
	return errors.Join(err, tmpErr,
		opened(unix.Openat(d, "f", unix.O_PATH, 0)),
		opened(unix.Openat(d, "a", 0, 0)),
		opened(unix.Openat2(d, "b", &unix.OpenHow{})),
		opened(unix.Openat2(d, "/c", &unix.OpenHow{Resolve: unix.RESOLVE_IN_ROOT})),
		unix.Truncate("d/e", 1),
		unix.Truncate("d/f", 0),
		unix.Mkdirat(d, "m", 0o700),
		unix.Symlinkat("a", d, "s"),
		unix.Linkat(d, "a", d, "m/a", 0),
		unix.Renameat2(d, "a", d, "b", unix.RENAME_EXCHANGE),
		unix.Unlinkat(d, "c", 0),
		unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", unnamed), d, "named", unix.AT_SYMLINK_FOLLOW),
		opened(unix.Getdents(d, make([]byte, 4096))),
	)
}

// playOpens takes a count, the flags, and a path in which # stands for each number.
func playOpens(args []string) error {
	count, _ := strconv.Atoi(args[0])
	flags, _ := strconv.Atoi(args[1])
	for i := range count {
		if fd, err := unix.Open(strings.Replace(args[2], "#", strconv.Itoa(i), 1), flags, 0o600); err == nil {
			unix.Close(fd)
		}
	}
	return nil
}
