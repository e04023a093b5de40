package snapshot

import (
	"encoding/json"
	"os"
	"sync"

	"lineal/objstore/journal"
	"lineal/snapshot/internal/disk"
)

// A memory is what a workspace remembers of one store. Losing it, or an update
// to it, costs only a warning that would have been given, or work done twice.
// A nil memory remembers nothing.
type memory struct {
	path string
	mu   sync.Mutex
}

type remembered struct {
	// Seen is the last entry read. A journal that lacks it has lost something.
	Seen journal.Position `json:"seen"`
	// Pushed is the last entry of the workspace's own journal whose records a
	// push delivered, but for the moves that it Held back.
	Pushed uint64 `json:"pushed,omitempty"`
	Held   []ID   `json:"held,omitempty"`
	// Incomplete is set if a pull had to leave damaged metadata behind.
	Incomplete bool `json:"incomplete,omitempty"`
	// Erasures went ahead of the next push.
	Erasures []ID `json:"erasures,omitempty"`
}

func (m *memory) load() (r remembered) {
	if m == nil {
		return r
	}
	data, _ := os.ReadFile(m.path)
	if json.Unmarshal(data, &r) != nil {
		return remembered{}
	}
	return r
}

func (m *memory) update(change func(*remembered) bool) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.load(); change(&r) {
		data, _ := json.Marshal(r)
		_ = disk.WriteHint(m.path, data)
	}
}

func (m *memory) seen() journal.Position { return m.load().Seen }

func (m *memory) see(at journal.Position) {
	m.update(func(r *remembered) bool {
		newer := at.Number > r.Seen.Number
		r.Seen = at
		return newer
	})
}

func (m *memory) forget() { m.update(func(r *remembered) bool { *r = remembered{}; return true }) }
