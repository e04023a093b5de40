package openlineage

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"lineal/lineage"
	"lineal/snapshot"
)

// How long Close waits for an endpoint that has answered, and for one that has not yet.
const (
	waitForAlive   = 2 * time.Second
	waitForUnknown = 300 * time.Millisecond
)

// A Sender tells an OpenLineage endpoint of a workspace's runs, in the background. An
// event waits on disk until it is accepted, so what one process cannot send, a later one
// does. Failures are warnings. A nil Sender does nothing.
type Sender struct {
	w *snapshot.Workspace
	*outbox
	// told counts the events of each run that are in the outbox.
	told map[snapshot.ID]int
	wake chan struct{}
	stop context.CancelFunc
	// done is closed when the sending has ended. Failed has a token if the latest attempt has.
	done, failed chan struct{}
	alive        atomic.Bool
	err          error
}

// NewSender returns nil unless OPENLINEAGE_URL is set. It also obeys OPENLINEAGE_ENDPOINT,
// _API_KEY, _NAMESPACE and _DISABLED. The sender must be closed.
func NewSender(w *snapshot.Workspace) *Sender {
	box, err := openOutbox(w)
	if err != nil {
		w.Options().Warn(err.Error())
	}
	if box == nil {
		return nil
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Sender{w: w, outbox: box, told: map[snapshot.ID]int{}, wake: make(chan struct{}, 1), stop: stop, done: make(chan struct{}), failed: make(chan struct{}, 1)}
	box.answered = func(err error) {
		select {
		case <-s.failed:
		default:
		}
		if s.alive.Store(err == nil); err != nil {
			s.err = err
			s.failed <- struct{}{}
		}
	}
	go func() {
		defer close(s.done)
		for range s.wake {
			_, _ = box.flush(ctx, abandoned) // answered has heard of it
		}
	}()
	return s
}

// Tell sends what the records of a run say that has not been sent: call it when the run
// has started, and when it has ended. It never waits for the network.
func (s *Sender) Tell(ctx context.Context, run snapshot.ID) {
	if s == nil {
		return
	}
	facts, err := lineage.FactsOf(context.WithoutCancel(ctx), s.w.Repository, run)
	for err == nil && s.told[run] < len(facts) {
		f := facts[s.told[run]]
		if err = s.add(fmt.Sprintf("%019d-%s-%d", f.Time.UnixNano(), run.Short(), s.told[run]), encodeIn(os.Getenv("OPENLINEAGE_NAMESPACE"), f)); err == nil {
			s.told[run]++
		}
	}
	if err != nil {
		s.w.Options().Warn(fmt.Sprintf("run %s was not reported to OpenLineage: %v", run.Short(), err))
	}
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Close gives a working endpoint a moment to take the last events, and a failing one none.
func (s *Sender) Close() {
	if s == nil {
		return
	}
	close(s.wake)
	for _, wait := range []time.Duration{waitForUnknown, waitForAlive - waitForUnknown} {
		select {
		case <-s.done:
		case <-s.failed:
		case <-time.After(wait):
			if s.alive.Load() {
				continue
			}
		}
		break
	}
	s.stop()
	<-s.done
	if left := s.release(); left > 0 {
		s.w.Options().Warn(fmt.Sprintf("%d of this run's OpenLineage events wait for the next run, or for lineal export --send: %v",
			left, cmp.Or(s.err, fmt.Errorf("%s is slow to answer", s.host))))
	}
}

// SendWaiting sends the events that earlier runs could not, those that were refused too,
// and returns how many went.
func SendWaiting(ctx context.Context, w *snapshot.Workspace) (int, error) {
	box, err := openOutbox(w)
	if box == nil {
		return 0, cmp.Or(err, fmt.Errorf("there is nowhere to send events: OPENLINEAGE_URL is not set, or OPENLINEAGE_DISABLED is"))
	}
	for _, path := range box.refusedEvents() {
		_ = os.Rename(path, strings.TrimSuffix(path, refused)) // else it is counted below
	}
	sent, err := box.flush(ctx, 0)
	if left := len(box.refusedEvents()); left > 0 && err == nil {
		err = fmt.Errorf("%d events went, and %s refused %d; those stay in %s", sent, box.host, left, box.dir)
	}
	return sent, err
}

func outboxOf(w *snapshot.Workspace) string { return filepath.Join(w.Root(), ".lineal", "outbox") }

func disabled() bool {
	return os.Getenv("OPENLINEAGE_URL") == "" || strings.EqualFold(os.Getenv("OPENLINEAGE_DISABLED"), "true")
}
