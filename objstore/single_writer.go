package objstore

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// A singleWriter emulates IfAbsent, on a store that lacks it, by looking first.
// That is sound among the goroutines that share it and no further.
type singleWriter struct {
	Store
	location string
	// busy maps each key being written to a channel that closes when it is done.
	busy sync.Map
}

func (s *singleWriter) String() string { return s.location }

func (s *singleWriter) Put(ctx context.Context, key string, body Body, cond Condition) error {
	done := make(chan struct{})
	for {
		other, taken := s.busy.LoadOrStore(key, done)
		if !taken {
			break
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer close(done)
	defer s.busy.Delete(key)

	if cond == IfAbsent {
		existing, err := s.Get(ctx, key, Span{Length: 1})
		if err == nil {
			_ = existing.Close()
			return fmt.Errorf("put %s in %s: %w", key, s.location, ErrConflict)
		}
		if !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return s.Store.Put(ctx, key, body, Always)
}
