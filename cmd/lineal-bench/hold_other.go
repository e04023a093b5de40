//go:build !linux

package main

import "net"

// A hold keeps a piece between two connections.
type hold [pieceSize]byte

func newHold() (*hold, error) { return new(hold), nil }

func (*hold) close() {}

func (h *hold) fill(from net.Conn) (int, error) { return from.Read(h[:]) }

func (h *hold) drain(to net.Conn, n int) error {
	_, err := to.Write(h[:n])
	return err
}
