//go:build linux && (amd64 || arm64)

package trace

import (
	"bytes"
	"encoding/gob"
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// gather is how long an event that nobody waits for may wait for company.
const gather = 2 * time.Millisecond

// maxBacklog is how many bytes of reports may be unsent before tasks have to wait.
const maxBacklog = 64 << 20

// An outbox sends reports and never blocks: it keeps what the pipe will not take.
// It is safe for concurrent use.
type outbox struct {
	mu      sync.Mutex
	unsent  bytes.Buffer
	encoder *gob.Encoder
	due     bool // a flush is scheduled
	ended   bool
}

func newOutbox() *outbox {
	_ = unix.SetNonblock(reportsFD, true)
	_, _ = unix.FcntlInt(reportsFD, unix.F_SETPIPE_SZ, 1<<20) // a small pipe is only slower
	o := &outbox{}
	o.encoder = gob.NewEncoder(&o.unsent)
	return o
}

// post drops whatever comes after a reportEnd.
func (o *outbox) post(r report) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ended {
		return
	}
	_ = o.encoder.Encode(&r) // a buffer takes everything
	o.ended = r.Kind == reportEnd
	if r.Kind != reportEvent {
		o.flush()
	}
	o.schedule()
}

func (o *outbox) full() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.unsent.Len() > maxBacklog
}

func (o *outbox) flush() {
	n, err := unix.Write(reportsFD, o.unsent.Bytes())
	if errors.Is(err, unix.EPIPE) {
		o.unsent, o.ended = bytes.Buffer{}, true
	} else if n > 0 {
		o.unsent.Next(n)
	}
}

func (o *outbox) schedule() {
	if o.due || o.unsent.Len() == 0 {
		return
	}
	o.due = true
	time.AfterFunc(gather, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.due = false
		o.flush()
		o.schedule()
	})
}
