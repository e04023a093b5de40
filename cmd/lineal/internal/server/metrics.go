package server

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

type metrics struct {
	accepted, rejected, skipped atomic.Int64

	mu       sync.Mutex
	requests map[outcome]total
}

type outcome struct {
	route  string
	status int
}

type total struct {
	count int64
	time  time.Duration
}

func (m *metrics) count(route string, status int, took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.requests == nil {
		m.requests = map[outcome]total{}
	}
	t := m.requests[outcome{route, status}]
	m.requests[outcome{route, status}] = total{t.count + 1, t.time + took}
}

// writeMetrics writes Prometheus's text format.
func (s *Server) writeMetrics(*request) (any, error) {
	var b strings.Builder
	for _, m := range []struct {
		name, kind, help string
		value            int64
	}{
		{"events_accepted_total", "counter", "Events that were stored and acknowledged.", s.metrics.accepted.Load()},
		{"events_rejected_total", "counter", "Events that were malformed.", s.metrics.rejected.Load()},
		{"facets_passed_over_total", "counter", "Facets that were malformed.", s.metrics.skipped.Load()},
		{"entries_total", "counter", "Journal entries that this server wrote.", s.queue.entries.Load()},
		{"queue_bytes", "gauge", "Bytes of events that are not stored yet.", s.queue.bytes.Load()},
		{"queue_limit_bytes", "gauge", "The most that may wait.", s.queue.limit},
		{"journal_position", "gauge", "The last journal entry that this server has seen.", int64(s.asker.Repo.Position().Number)},
	} {
		fmt.Fprintf(&b, "# HELP lineal_%[1]s %[2]s\n# TYPE lineal_%[1]s %[3]s\nlineal_%[1]s %[4]d\n", m.name, m.help, m.kind, m.value)
	}
	b.WriteString("# HELP lineal_request_seconds Time spent on requests.\n# TYPE lineal_request_seconds summary\n")
	s.metrics.mu.Lock()
	defer s.metrics.mu.Unlock()
	for _, o := range slices.SortedFunc(maps.Keys(s.metrics.requests), func(a, b outcome) int { return cmp.Or(cmp.Compare(a.route, b.route), a.status-b.status) }) {
		labels, t := fmt.Sprintf(`{route=%q,status="%d"}`, o.route, o.status), s.metrics.requests[o]
		fmt.Fprintf(&b, "lineal_request_seconds_sum%s %g\nlineal_request_seconds_count%s %d\n", labels, t.time.Seconds(), labels, t.count)
	}
	return document{contentType: "text/plain; version=0.0.4; charset=utf-8", text: b.String()}, nil
}
