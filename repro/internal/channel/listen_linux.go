package channel

import (
	"crypto/rand"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// Listen listens at an abstract name, of which nothing is left however the process ends.
func Listen(handle Handler) (*Listener, error) { return listen("@lineal-"+rand.Text(), handle) }

// isOwn reports whether the peer is this user. An abstract name has no permissions.
func isOwn(conn net.Conn) (own bool) {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	return err == nil && raw.Control(func(fd uintptr) {
		peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
		own = err == nil && int(peer.Uid) == os.Geteuid()
	}) == nil && own
}
