package repro

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"

	"lineal/repro/internal/channel"
	"lineal/repro/internal/refs"
	"lineal/snapshot"
)

// ServeOptions steer [Serve]. The zero value works.
type ServeOptions struct {
	// Options are those of the repository. Its warnings go to the client.
	snapshot.Options
	// Remote is read if the current folder is in no workspace.
	Remote string
	// Changed is called once a run's start is stored, and once its end is.
	Changed func(*snapshot.Workspace, *Run)
	// Advise says what to do about an error, or returns "".
	Advise func(error) string
}

// Serve answers the Python client on two streams, as docs/python.md describes, until the
// first of those or ctx ends. It then records each run that is still open as interrupted.
// Inside another run it only passes the messages on to that one's lineal.
func Serve(ctx context.Context, in io.Reader, out io.Writer, opts ServeOptions) error {
	if address := os.Getenv(channel.Variable); address != "" {
		if err := channel.Relay(address, in, out); !errors.Is(err, channel.ErrAbsent) {
			return err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &session{opts: opts, blocks: map[string]*block{}, counter: blockCounter{}, past: newPast()}
	s.opts.Warn = s.warn
	answer := s.answer
	if err := s.open(ctx); err != nil {
		answer = func(*channel.Request) *channel.Reply { return refusal(err, opts.Advise, nil) }
	} else {
		defer s.close(cancel)
	}
	done := make(chan error, 1)
	go func() { done <- channel.Serve(in, out, answer) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// A session serves one program, and the workers that it starts.
type session struct {
	desk
	opts ServeOptions
	past *past

	mu sync.Mutex
	// blocks are by the client's names for them. A worker's name may lead to its parent's.
	blocks  map[string]*block
	joined  map[string]*block
	current []*block
	counter blockCounter
	closed  bool

	telling  sync.Mutex
	warnings []string
	// told has the warnings that have been passed on.
	told map[string]bool
}

func (s *session) open(ctx context.Context) error {
	w, err := snapshot.Find(ctx, ".", s.opts.Options)
	if err == nil {
		s.repo = w.Repository
	} else if errors.Is(err, snapshot.ErrNoWorkspace) && s.opts.Remote != "" {
		s.repo, err = snapshot.Open(ctx, s.opts.Remote, s.opts.Options)
	}
	if err != nil {
		return err
	}
	s.ctx, s.refs, s.runs, s.advise = ctx, refs.New(ctx, s.repo), s.hear, s.opts.Advise
	s.unstored = s.isUnstored
	return s.listen(channel.Listen, s.answer)
}

func (s *session) isUnstored(dataset string) bool {
	s.mu.Lock()
	current := slices.Clone(s.current)
	s.mu.Unlock()
	return slices.ContainsFunc(current, func(b *block) bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		return b.recorder != nil && b.isUnstored(b.ctx, dataset)
	})
}

// close leaves the repository open, since a read on the first stream may still be in hand.
func (s *session) close(cancel func()) {
	s.mu.Lock()
	s.closed = true
	blocks := slices.Collect(maps.Values(s.blocks))
	s.mu.Unlock()
	cancel()
	for _, b := range blocks {
		end := &channel.Request{Interrupted: true, ExitCode: 1, Gaps: []string{"Python ended before the run did, so its outputs and log may be cut short"}}
		if _, err := b.end(end); err != nil {
			fmt.Fprintln(os.Stderr, "lineal:", err) // there is no client left to tell
		}
	}
	s.listener.Close()
}

// maxWarnings bounds those that wait for a request.
const maxWarnings = 1000

// warn passes a warning on, once for each run.
func (s *session) warn(text string) {
	s.telling.Lock()
	defer s.telling.Unlock()
	if !s.told[text] && len(s.warnings) < maxWarnings {
		s.told, s.warnings = with(s.told, text, true), append(s.warnings, text)
	}
}

func (s *session) answer(q *channel.Request) *channel.Reply {
	reply := s.desk.answer(q)
	s.telling.Lock()
	defer s.telling.Unlock()
	if reply.Warnings, s.warnings = s.warnings, nil; q.Op == "end" || len(s.told) > maxWarnings {
		s.told = nil
	}
	return reply
}

// hear passes a request to its run.
func (s *session) hear(q *channel.Request, reply *channel.Reply) error {
	b, joined, err := s.blockOf(q)
	if reply.Joined = joined; err != nil {
		return err
	}
	if !joined && q.Op == "end" {
		r, err := b.end(q)
		if r != nil {
			reply.Run, reply.Record = r.ID.String(), r
		}
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.ended && joined && q.Op == "end":
		return nil
	case !b.ended && !joined && q.Op == "begin" && b.recorder == nil:
		if err = b.begin(q); err != nil {
			b.finish()
			return err
		}
	case b.ended || b.recorder == nil:
		return errors.New("the run has ended")
	default:
		err = b.hear(q)
	}
	reply.Run = b.ID.String()
	return err
}

// blockOf returns a request's run. An end may come before its begin, from a client that was
// interrupted while it sent that.
func (s *session) blockOf(q *channel.Request) (b *block, joined bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.joined[q.Run] != nil:
		return s.joined[q.Run], true, nil
	case s.blocks[q.Run] != nil:
		return s.blocks[q.Run], false, nil
	case s.closed || q.Op != "begin" && q.Op != "end":
		return nil, false, errors.New("no such run is going on")
	case q.Op == "begin" && q.Program.Worker && len(s.current) > 0:
		s.joined = with(s.joined, q.Run, s.current[len(s.current)-1])
		return s.joined[q.Run], true, nil
	}
	b = &block{session: s}
	b.ctx, b.cancel = context.WithCancel(s.ctx)
	if s.blocks[q.Run] = b; q.Op == "begin" {
		if b.place = s.counter.next(q); !q.Program.Worker {
			s.current = append(s.current, b)
		}
	}
	return b, false, nil
}
