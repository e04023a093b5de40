package server

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/lineage/openlineage"
)

// maxFaults bounds the bad events of one request.
const maxFaults = 10_000

// A meter reads a body into the queue's room, and no further than a body may go.
type meter struct {
	io.Reader
	queue *queue
	taken int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.taken += int64(n)
	waiting := m.queue.bytes.Add(int64(n))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong || m.taken > min(maxBody, m.queue.limit) {
		return 0, refusal(http.StatusRequestEntityTooLarge, "the body is above %d MiB, packed or unpacked; send fewer events at a time", min(maxBody, m.queue.limit)>>20)
	} else if waiting > m.queue.limit {
		return 0, refusal(http.StatusTooManyRequests, "too many events are waiting to be stored; try again")
	} else if err != nil && !errors.Is(err, io.EOF) {
		return 0, refusal(http.StatusBadRequest, "the body cannot be read: %v", err)
	}
	return n, err
}

// open returns a request's body, which takes up room until it is released.
func (q *queue) open(r *request) (*meter, error) {
	if encoding := strings.ToLower(r.Header.Get("Content-Encoding")); !slices.Contains([]string{"", "identity", "gzip", "x-gzip"}, encoding) {
		return nil, refusal(http.StatusUnsupportedMediaType, "the only Content-Encoding is gzip")
	}
	return &meter{Reader: openlineage.Unpack(r.Body), queue: q}, nil
}

func (m *meter) release() { m.queue.bytes.Add(-m.taken) }

// take reads a body, and returns once its events are durable. Judge may refuse them all.
func (s *Server) take(r *request, judge func(good int, bad []openlineage.Fault) error) (good int, bad []openlineage.Fault, err error) {
	body, err := s.queue.open(r)
	if err != nil {
		return 0, nil, err
	}
	defer body.release()
	var events []lineage.Event
	reader := openlineage.Reader{Env: r.URL.Query().Get("env"), Reject: func(f openlineage.Fault) {
		if bad = append(bad, f); len(bad) == maxFaults {
			body.Reader = errorReader{}
		}
	}, Warn: func(openlineage.Fault) { s.metrics.skipped.Add(1) }}
	for e, err := range reader.Events("the body", body) {
		if events = append(events, e); err != nil {
			return 0, nil, err
		}
	}
	s.metrics.rejected.Add(int64(len(bad)))
	if err := judge(len(events), bad); err != nil || len(events) == 0 {
		return 0, bad, err
	}
	if err := s.queue.store(write{events: events}); err != nil {
		return 0, nil, &refused{http.StatusServiceUnavailable, "the events could not be stored; send them again", err}
	}
	s.metrics.accepted.Add(int64(len(events)))
	return len(events), bad, nil
}

type errorReader struct{}

func (errorReader) Read([]byte) (int, error) { return 0, errors.New("too many of its events are bad") }

func (s *Server) takeEvent(r *request) (any, error) {
	good, _, err := s.take(r, func(good int, bad []openlineage.Fault) error {
		if len(bad) > 0 {
			return refusal(http.StatusBadRequest, "the event at line %d was refused: %s", bad[0].Line, bad[0].Reason)
		} else if good == 0 {
			return refusal(http.StatusBadRequest, "the body has no event")
		}
		return nil
	})
	return map[string]int{"accepted": good}, err
}

// takeBatch answers as the standard has it.
func (s *Server) takeBatch(r *request) (any, error) {
	good, bad, err := s.take(r, func(good int, bad []openlineage.Fault) error {
		if good == 0 && len(bad) == 1 {
			return refusal(http.StatusBadRequest, "the batch was refused: %s", bad[0].Reason)
		}
		return nil
	})
	type failure struct {
		Index     int    `json:"index"`
		Reason    string `json:"reason"`
		Retriable bool   `json:"retriable"`
	}
	status, failures := "", []failure{}
	for _, f := range bad {
		status, failures = "partial_success", append(failures, failure{Index: f.Index, Reason: f.Reason})
	}
	return map[string]any{
		"status": cmp.Or(status, "success"), "failed_events": failures,
		"summary": map[string]int{"received": good + len(bad), "successful": good, "failed": len(bad), "retriable": 0, "non_retriable": len(bad)},
	}, err
}
