package server

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"lineal/lineage"
	"lineal/lineage/predictions"
)

// A queue stores the events and predictions of many requests together: all those that came
// while the ones before were being written.
type queue struct {
	log predictions.Log
	// bytes counts the bodies that are being read or are waiting, and limit bounds that.
	bytes   atomic.Int64
	limit   int64
	entries atomic.Int64
	writes  chan write
	stopped chan struct{}
}

// A write has events, or else a post.
type write struct {
	events []lineage.Event
	post   *predictions.Post
	done   chan error
}

func newQueue(log predictions.Log, limit int64) *queue {
	return &queue{log: log, limit: limit, writes: make(chan write), stopped: make(chan struct{})}
}

// store returns nil once a write is durable. It outlasts a client that has gone, whose
// body still takes up room.
func (q *queue) store(w write) error {
	w.done = make(chan error, 1)
	select {
	case q.writes <- w:
		return <-w.done
	case <-q.stopped:
		return errors.New("the server is stopping")
	}
}

func (q *queue) run(ctx context.Context) {
	defer close(q.stopped)
	var crowd int
	var took time.Duration
	for {
		var writes []write
		select {
		case w := <-q.writes:
			writes = q.gather(w, crowd, took)
		case <-ctx.Done():
			return
		}
		began := time.Now()
		q.commit(ctx, writes)
		crowd, took = len(writes), time.Since(began)
	}
}

// commit answers the events first, which take one entry to the predictions' two.
func (q *queue) commit(ctx context.Context, writes []write) {
	ctx, cancel := context.WithTimeout(ctx, workTime)
	defer cancel()
	var events []lineage.Event
	var posts []*predictions.Post
	for _, w := range writes {
		if events = append(events, w.events...); w.post != nil {
			posts = append(posts, w.post)
		}
	}
	answer := func(posted bool, err error) {
		for _, w := range writes {
			if (w.post != nil) == posted {
				w.done <- err
			}
		}
	}
	if events != nil {
		err := q.log.Graph.Append(ctx, events)
		if err == nil {
			q.entries.Add(1)
		}
		answer(false, err)
	}
	if posts != nil {
		entries, err := q.log.Append(ctx, posts)
		q.entries.Add(int64(entries))
		answer(true, err)
	}
}

// gather takes the writes that are waiting. Clients that were just answered tend to come
// straight back, so after a crowd it waits for as long as they keep coming, within a part
// of the time that an entry takes.
func (q *queue) gather(first write, crowd int, took time.Duration) []write {
	writes := []write{first}
	gap, end := min(took/8, 10*time.Millisecond), time.Now().Add(min(took, 100*time.Millisecond))
	for {
		select {
		case w := <-q.writes:
			writes = append(writes, w)
			continue
		default:
		}
		if crowd < 2 || time.Now().After(end) {
			return writes
		}
		select {
		case w := <-q.writes:
			writes = append(writes, w)
		case <-time.After(gap):
			return writes
		}
	}
}
