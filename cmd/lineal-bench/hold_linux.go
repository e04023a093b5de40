package main

import (
	"cmp"
	"errors"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// A hold keeps a piece between two connections. It is a pipe, so that the link
// copies no bytes: a real network takes no CPU from the tool being timed.
type hold struct{ out, in int }

func newHold() (*hold, error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC|unix.O_NONBLOCK); err != nil {
		return nil, err
	}
	_, _ = unix.FcntlInt(uintptr(ends[1]), unix.F_SETPIPE_SZ, pieceSize) // a smaller pipe only makes smaller pieces
	return &hold{ends[0], ends[1]}, nil
}

func (h *hold) close() {
	_ = unix.Close(h.in)
	_ = unix.Close(h.out)
}

// fill waits for a piece, and returns its length, which is zero at the end.
func (h *hold) fill(from net.Conn) (n int, err error) {
	err = whenReady(from, syscall.RawConn.Read, func(fd int) (err error) {
		n, err = splice(fd, h.in, pieceSize)
		return err
	})
	return n, err
}

// drain passes on the n bytes that fill took in.
func (h *hold) drain(to net.Conn, n int) (err error) {
	for n > 0 && err == nil {
		err = whenReady(to, syscall.RawConn.Write, func(fd int) error {
			moved, err := splice(h.out, fd, n)
			n -= moved
			return err
		})
	}
	return err
}

func splice(from, to, limit int) (int, error) {
	for {
		n, err := unix.Splice(from, nil, to, nil, limit, unix.SPLICE_F_NONBLOCK)
		if !errors.Is(err, unix.EINTR) {
			return int(max(n, 0)), err
		}
	}
}

// whenReady repeats a call that would block, each time that wait finds conn ready.
func whenReady(conn net.Conn, wait func(syscall.RawConn, func(uintptr) bool) error, call func(fd int) error) error {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return err
	}
	waitErr := wait(raw, func(fd uintptr) bool {
		err = call(int(fd))
		return !errors.Is(err, unix.EAGAIN)
	})
	return cmp.Or(waitErr, err)
}
