//go:build !linux

package channel

import "net"

// Listen listens in a private folder.
func Listen(handle Handler) (*Listener, error) { return ListenOnDisk(handle) }

// isOwn has nothing to check, since only this user can enter that folder.
func isOwn(net.Conn) bool { return true }
