package content

import (
	"os"
	"path"
	"path/filepath"

	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/pack"
)

// A suspect is a pack in which this host has met damage. A writer relies on nothing in
// it, so the next write of the same bytes stores a good copy. Each is an empty file in the cache.
func (s *Store) suspectPath(key string) string {
	return filepath.Join(s.Cache, "damaged", path.Base(key))
}

func (s *Store) suspect(name pack.Name) {
	if s.Cache != "" {
		_ = disk.WriteHint(s.suspectPath(name.Key()), nil) // the damage is reported in any case
	}
}

func (s *Store) suspects() map[pack.Name]bool {
	if s.Cache == "" {
		return nil
	}
	entries, _ := os.ReadDir(s.suspectPath("."))
	names := map[pack.Name]bool{}
	for _, e := range entries {
		if name, ok := pack.ParseKey(pack.Prefix + e.Name()); ok {
			names[name] = true
		}
	}
	return names
}

// Suspect remembers on this host that exactly these packs are damaged.
func (s *Store) Suspect(damaged map[pack.Name]bool) {
	for name := range s.suspects() {
		if !damaged[name] {
			_ = os.Remove(s.suspectPath(name.Key()))
		}
	}
	for name := range damaged {
		s.suspect(name)
	}
}
