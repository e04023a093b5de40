package transfer

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

// A watchdog cancels one request when the peer keeps it waiting too long.
type watchdog struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	stall  time.Duration
	timer  *time.Timer

	mu sync.Mutex
	// replied keeps an upload that outlives an early reply off the timer.
	replied bool
}

func newWatchdog(ctx context.Context, stall time.Duration) *watchdog {
	d := &watchdog{stall: stall}
	d.ctx, d.cancel = context.WithCancelCause(ctx)
	d.timer = time.AfterFunc(stall, func() {
		d.cancel(transientError{fmt.Errorf("the connection stalled: nothing moved for %s", stall), true})
	})
	return d
}

func (d *watchdog) answered() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.replied = true
	d.timer.Stop()
}

func (d *watchdog) close() {
	d.answered()
	d.cancel(nil)
}

type watchedUpload struct {
	io.ReadCloser
	dog *watchdog
}

func (u *watchedUpload) Read(p []byte) (int, error) {
	n, err := u.ReadCloser.Read(p)
	allowed := u.dog.stall
	if err == io.EOF {
		// The kernel has yet to drain its buffer, and the server to store it all.
		allowed *= 2
	}
	u.dog.mu.Lock()
	defer u.dog.mu.Unlock()
	if !u.dog.replied {
		u.dog.timer.Reset(allowed)
	}
	return n, err
}

// A watchedDownload runs the timer only inside Read: a slow reader is no stall.
type watchedDownload struct {
	body      io.ReadCloser
	dog       *watchdog
	transport *Transport
}

func (d *watchedDownload) Read(p []byte) (int, error) {
	d.dog.timer.Reset(d.dog.stall)
	n, err := d.body.Read(p)
	d.dog.timer.Stop()
	if err != nil && err != io.EOF { //nolint:errorlint // Only a bare io.EOF is a clean end.
		err = d.transport.classify(d.dog.ctx, err)
	}
	return n, err
}

func (d *watchedDownload) Close() error {
	defer d.dog.close()
	return d.body.Close()
}
