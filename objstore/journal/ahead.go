package journal

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"lineal/objstore"
)

// A stride returns one or more entries that follow at.
type stride func(ctx context.Context, at Position) ([]*Entry, error)

// maxAhead bounds the entries that are read at once.
const maxAhead = 16

// several returns the entry that follows at, and those after it that continue the
// chain, up to count in all.
func (l *Log) several(ctx context.Context, at Position, count uint64) ([]*Entry, error) {
	entries := make([]*Entry, min(count, maxAhead))
	var reads sync.WaitGroup
	for i := 1; i < len(entries); i++ {
		reads.Go(func() { entries[i], _ = l.Entry(ctx, at.Number+1+uint64(i)) }) // a failure is met again, in its turn
	}
	var err error
	entries[0], err = l.Entry(ctx, at.Number+1)
	if reads.Wait(); err != nil {
		return nil, err
	}
	n := 1
	for n < len(entries) && entries[n] != nil && entries[n].Prev == entries[n-1].Position().Hash {
		n++
	}
	return entries[:n], nil
}

// A pass is one Read. It asks together for what it would otherwise ask for in turn,
// since a far store charges for each round trip.
type pass struct {
	log  *Log
	from Position
	// listed is the last entry of a log that proved short when it was listed.
	listed uint64
	// ended is set once the entry after listed has been found absent too.
	ended bool
}

func (p *pass) stride(ctx context.Context, at Position) ([]*Entry, error) {
	switch {
	case at == p.from:
		return p.first(ctx)
	case at.Number == p.listed && p.ended:
		return nil, nil
	case at.Number == 1 && p.listed > 0:
		return p.rest(ctx, at)
	}
	// It reads further ahead as it proves further behind.
	return p.log.next(ctx, at, checkpointSpans[0], (at.Number-p.from.Number)/2+1)
}

// first makes, beside the first read, the looks that would follow if that found
// nothing. It returns no entry and no error if the log ends where the pass began.
func (p *pass) first(ctx context.Context) ([]*Entry, error) {
	var beyond bool
	var beyondErr, heldErr error
	var looks sync.WaitGroup
	if p.from.Number == 0 {
		looks.Go(func() { beyond, beyondErr = p.list(ctx) })
	} else {
		looks.Go(func() { beyond, beyondErr = p.log.goesOn(ctx, p.from, p.from.Number+1) })
		looks.Go(func() { heldErr = p.log.Holds(ctx, p.from) })
	}
	entries, err := p.log.next(ctx, p.from, checkpointSpans[0], 1)
	if looks.Wait(); errors.Is(err, objstore.ErrNotFound) && !beyond {
		return nil, cmp.Or(beyondErr, heldErr)
	}
	return entries, err
}

// list reports whether there is an entry past the first, and notes a short log's end.
func (p *pass) list(ctx context.Context) (bool, error) {
	last, err := p.log.listPast(ctx, 1, maxAhead)
	if err == nil && last <= maxAhead {
		p.listed = last
	}
	return last > 1, err
}

// rest reads what was listed after at. A listing may lag, so only a look for the
// entry after those can end the pass.
func (p *pass) rest(ctx context.Context, at Position) (entries []*Entry, err error) {
	var look sync.WaitGroup
	look.Go(func() {
		more, err := p.log.exists(ctx, p.listed+1)
		p.ended = !more && err == nil
	})
	if p.listed > at.Number {
		entries, err = p.log.several(ctx, at, p.listed-at.Number)
	}
	if look.Wait(); p.listed == at.Number && !p.ended {
		return p.log.several(ctx, at, 1)
	}
	return entries, err
}
