//go:build linux && (amd64 || arm64)

package trace

import (
	"encoding/binary"
	"net/netip"
	"strings"

	"golang.org/x/sys/unix"
)

// connect reports the struct sockaddr at address.
func (c *call) connect(address, length uint64) {
	raw := make([]byte, min(uint32(length), unix.SizeofSockaddrUnix))
	if len(raw) <= 2 || c.failed(c.task.read(address, raw)) {
		return
	}
	var note string
	switch family := binary.NativeEndian.Uint16(raw); {
	case family == unix.AF_INET && len(raw) >= 8:
		note = hostPort(raw[4:8], raw[2:4])
	case family == unix.AF_INET6 && len(raw) >= 24:
		note = hostPort(raw[8:24], raw[2:4])
	case family == unix.AF_UNIX:
		note = c.socketName(string(raw[2:]))
	}
	if note != "" {
		c.emit(Event{Op: Connect, Note: note})
	}
}

func hostPort(host, port []byte) string {
	ip, _ := netip.AddrFromSlice(host)
	return netip.AddrPortFrom(ip.Unmap(), binary.BigEndian.Uint16(port)).String()
}

// socketName is "" for a path with nothing at it: libc tries nscd's at each look-up of a user.
func (c *call) socketName(raw string) string {
	if abstract, ok := strings.CutPrefix(raw, "\x00"); ok {
		return "@" + strings.TrimRight(abstract, "\x00")
	}
	text, _, _ := strings.Cut(raw, "\x00")
	if e := c.locateText(unix.AT_FDCWD, text, follow); e != nil && e.exists() {
		return e.Path
	}
	return ""
}
