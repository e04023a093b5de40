//go:build linux && (amd64 || arm64)

package trace

import (
	"encoding/binary"
	"io"
)

// The tracer's pipes.
const (
	ordersFD   = 3 + iota // orders, which it reads only while it is idle or holds a process
	reportsFD             // reports, as gobs
	lifelineFD            // a scope, and then nothing until it is closed
)

// An order goes to the tracer. It has a fixed size, so it is read whole with no buffer.
type order struct{ Kind, N int32 }

const (
	orderSeize   = iota // trace the process N, and reply
	orderVerdict        // reply whether the calls of the rehearsal could be read
	orderRelease        // the N oldest holds are over
)

func (o order) send(w io.Writer) error { return binary.Write(w, binary.NativeEndian, o) }

func readOrder(r io.Reader) (o order, err error) {
	err = binary.Read(r, binary.NativeEndian, &o)
	return o, err
}

// A report comes from the tracer.
type report struct {
	Kind        uint8
	Event       *Event
	Reply       string // why an order failed, if it did
	LeftRunning bool
}

const (
	reportEvent = iota
	reportHold  // a process waits until all earlier events have been handled
	reportReply
	reportEnd
)

// pack leaves out a Real that repeats Path, which nearly halves a backlog.
func pack(e Event) report {
	if e.Real == e.Path {
		e.Real = ""
	}
	return report{Kind: reportEvent, Event: &e}
}

func (r report) unpack() Event {
	e := *r.Event
	if e.Real == "" {
		e.Real = e.Path
	}
	return e
}
