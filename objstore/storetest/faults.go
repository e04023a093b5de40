package storetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"

	"lineal/objstore"
)

// An Op names one call to a store.
type Op struct {
	// Verb is "get", "put", "list" or "delete".
	Verb string
	// Key is the object's key, or the prefix of a list.
	Key string
}

// Intercept returns a store that passes each call to around. Calling do performs
// the call, and what around returns is its outcome: an error without do is a
// lost request, and an error after do is a lost reply.
//
// For a get, do opens the body. For a list, do reads the whole listing, which
// is yielded after around returns, followed by its error if there is one.
func Intercept(store objstore.Store, around func(ctx context.Context, op Op, do func() error) error) objstore.Store {
	return &intercepted{store, around}
}

type intercepted struct {
	store  objstore.Store
	around func(context.Context, Op, func() error) error
}

func (s *intercepted) String() string {
	if named, ok := s.store.(fmt.Stringer); ok {
		return named.String()
	}
	return fmt.Sprintf("%T", s.store)
}

func (s *intercepted) Get(ctx context.Context, key string, span objstore.Span) (io.ReadCloser, error) {
	var body io.ReadCloser
	err := s.around(ctx, Op{"get", key}, func() (err error) {
		body, err = s.store.Get(ctx, key, span)
		return err
	})
	switch {
	case err != nil && body != nil:
		_ = body.Close()
		return nil, err
	case err == nil && body == nil:
		return nil, fmt.Errorf("get %s: the interceptor reported success with no body", key)
	}
	return body, err
}

func (s *intercepted) Put(ctx context.Context, key string, body objstore.Body, cond objstore.Condition) error {
	return s.around(ctx, Op{"put", key}, func() error { return s.store.Put(ctx, key, body, cond) })
}

func (s *intercepted) Delete(ctx context.Context, key string) error {
	return s.around(ctx, Op{"delete", key}, func() error { return s.store.Delete(ctx, key) })
}

func (s *intercepted) List(ctx context.Context, prefix, after string) iter.Seq2[objstore.Info, error] {
	return func(yield func(objstore.Info, error) bool) {
		var infos []objstore.Info
		err := s.around(ctx, Op{"list", prefix}, func() error {
			infos = nil
			for info, err := range s.store.List(ctx, prefix, after) {
				if err != nil {
					return err
				}
				infos = append(infos, info)
			}
			return nil
		})
		for _, info := range infos {
			if ctx.Err() != nil {
				err = ctx.Err()
				break
			}
			if !yield(info, nil) {
				return
			}
		}
		if err != nil {
			yield(objstore.Info{}, err)
		}
	}
}

// ErrCrashed is what every call to a tripped [Crashing] store returns.
var ErrCrashed = errors.New("injected crash")

// A Crashing store stands for a process that dies at a chosen write.
type Crashing struct {
	*intercepted
	mu      sync.Mutex
	left    int
	tripped bool
}

// FailAfter returns a store that lets the given number of Puts and Deletes
// through. The next one fails without effect, and so does every call after it.
func FailAfter(store objstore.Store, writes int) *Crashing {
	c := &Crashing{left: writes}
	c.intercepted = &intercepted{store, func(_ context.Context, op Op, do func() error) error {
		if !c.admit(op) {
			return fmt.Errorf("%s %s: %w", op.Verb, op.Key, ErrCrashed)
		}
		return do()
	}}
	return c
}

func (c *Crashing) admit(op Op) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if op.Verb == "put" || op.Verb == "delete" {
		c.tripped = c.left <= 0
		c.left--
	}
	return !c.tripped
}

// Tripped reports whether a write has been refused.
func (c *Crashing) Tripped() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tripped
}
