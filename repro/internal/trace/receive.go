//go:build linux && (amd64 || arm64)

package trace

import (
	"bufio"
	"encoding/gob"
	"os"

	"golang.org/x/sys/unix"
)

// maxBatch bounds memory after a slow Handle. The rest waits in the tracer, encoded.
const maxBatch = 1 << 16

// receive hands reports to handle until the last one.
func (t *Tracer) receive(pipe *os.File, handle func([]Event)) (leftRunning bool, err error) {
	buffered := bufio.NewReaderSize(pipe, 64<<10)
	reports := gob.NewDecoder(buffered)
	var batch []Event
	var holds int32
	deliver := func() {
		if len(batch) > 0 && handle != nil {
			handle(batch)
		}
		if holds > 0 {
			_ = order{Kind: orderRelease, N: holds}.send(t.orders) // a dead tracer fails the next Decode
		}
		batch, holds = nil, 0
	}
	defer deliver()
	for {
		var r report
		if reports.Decode(&r) != nil {
			return false, errTracerDied
		}
		switch r.Kind {
		case reportEvent:
			batch = append(batch, r.unpack())
		case reportHold:
			holds++
		case reportReply:
			t.replies <- r.Reply
		case reportEnd:
			return r.LeftRunning, nil
		}
		if len(batch) >= maxBatch || buffered.Buffered() == 0 && !hasUnread(pipe) {
			deliver()
		}
	}
}

func hasUnread(pipe *os.File) bool {
	var n uint32
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { n, _ = unix.IoctlGetUint32(int(fd), unix.TIOCINQ) })
	}
	return n > 0
}
