//go:build linux && (amd64 || arm64)

package trace

import (
	"encoding/gob"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// tracerName is the only argument of this program when it is to be the tracer.
const tracerName = "lineal-tracer"

// grace is how long a helper that ends with the command, as multiprocessing's do, has
// before it counts as left running.
const grace = 100 * time.Millisecond

func init() {
	if len(os.Args) == 1 && os.Args[0] == tracerName {
		serve()
		syscall.Exit(0)
	}
}

// serve is the tracer's process. It returns once lineal and every task are gone.
func serve() {
	runtime.LockOSThread() // only the thread that seized a task may resume it
	detach()
	lifeline := os.NewFile(lifelineFD, "lifeline")
	var watched scope
	if gob.NewDecoder(lifeline).Decode(&watched) != nil {
		return
	}
	out := newOutbox()
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		out.post(report{Kind: reportEnd, LeftRunning: anyOutlast(grace)})
	}()
	if l, err := newLoop(newWatcher(watched, out)); err == nil {
		l.run()
	}
}

// detach makes the tracer deaf to signals, and closes what it inherited by accident:
// a pipe or a lock that it held would keep others waiting.
func detach() {
	// With SIGCHLD ignored, the kernel sends no signal at each stop. Waiting still works.
	signal.Ignore(unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT, unix.SIGTSTP, unix.SIGTTIN,
		unix.SIGTTOU, unix.SIGUSR1, unix.SIGUSR2, unix.SIGPIPE, unix.SIGCHLD)
	_ = os.WriteFile("/proc/self/comm", []byte(tracerName), 0) // top would show "exe"
	open, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		if fd > lifelineFD && err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.Close(fd)
		}
	}
}

// anyOutlast reports whether some task is still there after d.
func anyOutlast(d time.Duration) bool {
	for end := time.Now().Add(d); awaitable(unix.P_ALL, 0, unix.WNOHANG); time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			return true
		}
	}
	return false
}
