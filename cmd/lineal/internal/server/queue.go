package server

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"lineal/lineage"
)

// A queue stores the events of many requests in one journal entry: all those that came
// while the entry before was being written.
type queue struct {
	graph *lineage.Graph
	// bytes counts the bodies that are being read or are waiting, and limit bounds that.
	bytes   atomic.Int64
	limit   int64
	entries atomic.Int64
	writes  chan write
	stopped chan struct{}
}

type write struct {
	events []lineage.Event
	done   chan error
}

func newQueue(graph *lineage.Graph, limit int64) *queue {
	return &queue{graph: graph, limit: limit, writes: make(chan write), stopped: make(chan struct{})}
}

// store returns nil once the events are durable. It outlasts a client that has gone, whose
// events still take up room.
func (q *queue) store(events []lineage.Event) error {
	w := write{events, make(chan error, 1)}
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
		var events []lineage.Event
		for _, w := range writes {
			events = append(events, w.events...)
		}
		began := time.Now()
		bounded, cancel := context.WithTimeout(ctx, workTime)
		err := q.graph.Append(bounded, events)
		if cancel(); err == nil {
			q.entries.Add(1)
		}
		crowd, took = len(writes), time.Since(began)
		for _, w := range writes {
			w.done <- err
		}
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
