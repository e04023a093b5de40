// Package transfer moves bytes over HTTP on a network that fails: it notices
// stalls, spaces out retries and resumes cut downloads.
//
// Start at [Policy] and [Download].
package transfer

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"time"
)

const (
	firstWait = 100 * time.Millisecond
	maxWait   = 10 * time.Second
	// maxStalls is lower than the attempts because each stall is a long wait.
	maxStalls = 3
)

// A Policy says how long to persist.
type Policy struct {
	// Attempts is how many failures in a row end an operation.
	Attempts int
	// Stall is how long a connection may move no bytes.
	Stall time.Duration
}

// PolicyFromEnv returns the policy that the environment asks for. The default
// outlasts about a minute of failures.
func PolicyFromEnv() (Policy, error) {
	p := Policy{Attempts: 14, Stall: 30 * time.Second}
	var err error
	if text := os.Getenv("LINEAL_MAX_ATTEMPTS"); text != "" {
		if p.Attempts, err = strconv.Atoi(text); err != nil || p.Attempts < 1 {
			return p, fmt.Errorf("LINEAL_MAX_ATTEMPTS is %q: want a number above zero", text)
		}
	}
	if text := os.Getenv("LINEAL_STALL_TIMEOUT"); text != "" {
		if p.Stall, err = time.ParseDuration(text); err != nil || p.Stall <= 0 {
			return p, fmt.Errorf("LINEAL_STALL_TIMEOUT is %q: want a duration such as 30s", text)
		}
	}
	return p, nil
}

// Transient marks err as worth another attempt.
func Transient(err error) error { return transientError{error: err} }

type transientError struct {
	error
	stalled bool
}

func (e transientError) Unwrap() error { return e.error }

// An exhaustedError stops an outer retry loop from starting the inner one again.
type exhaustedError struct{ error }

func (e exhaustedError) Unwrap() error { return e.error }

// Exhausted reports whether err ended a series of attempts.
func Exhausted(err error) bool { return errors.As(err, new(exhaustedError)) }

// A Backoff counts the failures of one operation.
type Backoff struct {
	Policy           Policy
	failures, stalls int
}

// Reset forgets past failures, after progress was made.
func (b *Backoff) Reset() { b.failures, b.stalls = 0, 0 }

// Next returns the pause before the next attempt, or else the error to give up with.
func (b *Backoff) Next(failure error) (time.Duration, error) {
	var transient transientError
	if Exhausted(failure) || !errors.As(failure, &transient) {
		return 0, failure
	}
	b.failures++
	if transient.stalled {
		b.stalls++
	}
	if b.failures >= b.Policy.Attempts || b.stalls >= maxStalls {
		return 0, exhaustedError{fmt.Errorf("%w (gave up at attempt %d)", failure, b.failures)}
	}
	wait := min(firstWait<<min(b.failures-1, 16), maxWait)
	return wait/2 + rand.N(wait/2), nil
}

// Do calls attempt until it succeeds, fails for good or ctx ends.
func (b *Backoff) Do(ctx context.Context, attempt func() error) error {
	for ctx.Err() == nil {
		err := attempt()
		if err == nil {
			return nil
		}
		if err := b.wait(ctx, err); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (b *Backoff) wait(ctx context.Context, failure error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	pause, err := b.Next(failure)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}
