package observe

import (
	"os"

	"golang.org/x/sys/unix"
)

// WatchPipe returns a function that says, once a command has ended, whether anything
// may have come to it through a pipe. Schedulers hand over ones that stay empty.
func WatchPipe(pipe *os.File) (carried func() bool) {
	poll := func() (events int16) {
		if conn, err := pipe.SyscallConn(); err == nil {
			_ = conn.Control(func(fd uintptr) {
				fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
				_, _ = unix.Poll(fds, 0)
				events = fds[0].Revents
			})
		}
		return events
	}
	before := poll()
	return func() bool { return before&unix.POLLIN != 0 || before&unix.POLLHUP == 0 && poll() != 0 }
}
