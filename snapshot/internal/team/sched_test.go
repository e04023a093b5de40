package team

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"lineal/objstore"
	"lineal/objstore/storetest"
)

// A scheduler lets one client at a time call a store, and chooses by seed where
// another takes over. Calls that one client makes in parallel come in any order,
// so a seed nearly always repeats its schedule, but not always.
type scheduler struct {
	mu sync.Mutex
	// waiting are the unfinished clients that do not have the turn.
	waiting []*client
	rand    *rand.Rand
	// faults is the chance that a write goes wrong, and switches that it is held up.
	faults, switches float64
	// late are writes that were reported as failed, and are still on their way.
	late  []func()
	trace []string
}

// A client is one process after another, which the scheduler runs or holds.
type client struct {
	*scheduler
	name string
	wake chan struct{}
	// calling is held by the one goroutine of the client that may give up its turn.
	calling sync.Mutex
	// hurt is set once the present command has met a fault, and dead once that was a kill.
	hurt, dead bool
}

var errInjected = errors.New("injected fault")

func (s *scheduler) logf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trace = append(s.trace, fmt.Sprintf(format, args...))
}

func (s *scheduler) chance(p float64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rand.Float64() < p
}

// run calls each client's script, and returns when all are done.
func (s *scheduler) run(scripts map[*client]func()) {
	var running sync.WaitGroup
	for c, script := range scripts {
		s.waiting = append(s.waiting, c)
		running.Go(func() {
			<-c.wake
			defer s.pass(nil)
			script()
		})
	}
	slices.SortFunc(s.waiting, func(a, b *client) int { return strings.Compare(a.name, b.name) })
	s.pass(nil)
	running.Wait()
	s.faults, s.switches = 0, 0
	for len(s.late) > 0 {
		s.land()
	}
}

// pass gives the turn to another client, if there is one, and waits to get it back.
// From is nil if it wants no more turns.
func (s *scheduler) pass(from *client) {
	s.mu.Lock()
	if len(s.waiting) == 0 {
		s.mu.Unlock()
		return
	}
	i := s.rand.IntN(len(s.waiting))
	next := s.waiting[i]
	if s.waiting = slices.Delete(s.waiting, i, i+1); from != nil {
		s.waiting = append(s.waiting, from)
	}
	s.mu.Unlock()
	if next.wake <- struct{}{}; from != nil {
		<-from.wake
	}
}

// land lets one late write happen.
func (s *scheduler) land() {
	i := s.rand.IntN(len(s.late))
	write := s.late[i]
	s.late = slices.Delete(s.late, i, i+1)
	write()
}

// step is a point at which the other clients may run for any time.
func (c *client) step(odds float64) {
	if c.chance(c.switches * odds) {
		c.pass(c)
	}
	if len(c.late) > 0 && c.chance(0.05) {
		c.land()
	}
}

// A fate is what becomes of one call.
type fate string

const (
	served      fate = ""
	refused     fate = "is refused"
	unanswered  fate = "loses its reply"
	repeated    fate = "is sent twice"
	delayed     fate = "times out, and lands later"
	killed      fate = "is where the client dies"
	killedAfter fate = "is the last that the client does"
)

var mishaps = []fate{refused, unanswered, repeated, delayed, killed, killedAfter}

// call makes one call to a store meet its fate.
func (c *client) call(store string, op storetest.Op, do, later func() error) error {
	c.calling.Lock()
	defer c.calling.Unlock()
	if c.dead {
		return errInjected
	}
	// Reads are many, and races are decided at the journal.
	odds, outcome := 0.1, served
	if op.Verb == "put" || op.Verb == "delete" {
		if odds = 0.5; strings.HasPrefix(op.Key, "journal/") {
			odds = 1
		}
	}
	if c.step(odds); c.chance(c.faults * odds) {
		outcome = mishaps[c.rand.IntN(len(mishaps))]
		c.hurt, c.dead = c.hurt || outcome != repeated, outcome == killed || outcome == killedAfter
	}
	if odds > 0.1 || outcome != served {
		c.logf("    %s: %s %s %s %s", c.name, op.Verb, store, op.Key, outcome)
	}
	switch outcome {
	case served:
		return do()
	case repeated:
		_ = later()
		c.step(1)
		return do()
	case unanswered, killedAfter:
		_ = do()
	case delayed:
		c.late = append(c.late, func() { c.logf("    %s: %s %s %s lands: %v", c.name, op.Verb, store, op.Key, later()) })
	case refused, killed:
	}
	return errInjected
}

// A scheduled store is one client's way to a store.
type scheduled struct {
	// Store takes the reads.
	objstore.Store
	client *client
	name   string
	real   objstore.Store
}

func (c *client) reach(name string, real objstore.Store) objstore.Store {
	reads := storetest.Intercept(real, func(_ context.Context, op storetest.Op, do func() error) error {
		return c.call(name, op, do, func() error { return nil })
	})
	return &scheduled{reads, c, name, real}
}

// Put copies the body, since a late write outlives its caller.
func (s *scheduled) Put(ctx context.Context, key string, body objstore.Body, cond objstore.Condition) error {
	data := make([]byte, body.Size())
	if _, err := io.ReadFull(io.NewSectionReader(body, 0, body.Size()), data); err != nil {
		return err
	}
	return s.write(ctx, storetest.Op{Verb: "put", Key: key}, func(ctx context.Context) error {
		return s.real.Put(ctx, key, bytes.NewReader(data), cond)
	})
}

func (s *scheduled) Delete(ctx context.Context, key string) error {
	return s.write(ctx, storetest.Op{Verb: "delete", Key: key}, func(ctx context.Context) error { return s.real.Delete(ctx, key) })
}

func (s *scheduled) write(ctx context.Context, op storetest.Op, do func(context.Context) error) error {
	return s.client.call(s.name, op, func() error { return do(ctx) }, func() error { return do(context.WithoutCancel(ctx)) })
}
