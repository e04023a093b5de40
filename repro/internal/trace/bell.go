//go:build linux && (amd64 || arm64)

package trace

import "golang.org/x/sys/unix"

// A bell lets the loop wait for an order and for a task at once, which no system call
// does: a second thread waits for tasks, and rings through a descriptor.
type bell struct {
	fd    int
	arm   chan struct{}
	armed bool
}

func newBell() (*bell, error) {
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	b := &bell{fd: fd, arm: make(chan struct{}, 1)}
	go func() {
		for range b.arm {
			awaitable(unix.P_ALL, 0, 0)
			_, _ = unix.Write(fd, []byte{1, 0, 0, 0, 0, 0, 0, 0})
		}
	}()
	return b, nil
}

// awaitOrderOrTask reports whether an order can be read. If not, a task may have news.
func (b *bell) awaitOrderOrTask() bool {
	if !b.armed {
		b.armed = true
		b.arm <- struct{}{}
	}
	ready := []unix.PollFd{{Fd: ordersFD, Events: unix.POLLIN}, {Fd: int32(b.fd), Events: unix.POLLIN}}
	_, _ = unix.Poll(ready, -1) // the loop comes back after an interruption
	if ready[1].Revents != 0 {
		_, _ = unix.Read(b.fd, make([]byte, 8))
		b.armed = false
	}
	return ready[0].Revents != 0
}

func orderIsWaiting() bool {
	n, _ := unix.Poll([]unix.PollFd{{Fd: ordersFD, Events: unix.POLLIN}}, 0)
	return n > 0
}
