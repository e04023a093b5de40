package server

import (
	"context"
	"net/http"
	"sync"
	"time"
)

// healthz waits a moment for the index, which a small graph has at once.
func (s *Server) healthz(*request) (any, error) {
	if s.unwell.Load() {
		return nil, refusal(http.StatusServiceUnavailable, "the store cannot be read; see the log")
	}
	select {
	case <-s.indexed:
		return map[string]string{"status": "ok"}, nil
	case <-time.After(500 * time.Millisecond):
		return nil, refusal(http.StatusServiceUnavailable, "the index is being built")
	}
}

// follow keeps the index close to the store, so that a query has little to take in.
func (s *Server) follow(ctx context.Context) {
	caughtUp := sync.OnceFunc(func() { close(s.indexed) })
	for {
		err := s.asker.Graph.Update(ctx)
		if s.unwell.Store(err != nil); err == nil {
			caughtUp()
		} else if ctx.Err() == nil {
			s.config.Log.Error("the store cannot be read", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollTime):
		}
	}
}
