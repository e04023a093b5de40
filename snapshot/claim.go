package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/tree"
)

// ErrClaimed reports a path that another run is writing.
var ErrClaimed = errors.New("is an output of a run that is still going on")

// A Claim tells the other runs on this host that one is going on, and which paths it
// is writing, since two that wrote the same could not tell whose files were whose.
// Nothing waits for it, and it lapses with its process.
type Claim struct {
	path string
	// met is set if another was there first.
	met bool
}

type claimed struct {
	Paths []string
	Group string
}

// Claim claims paths from the top of the workspace. It overlooks the claims of its
// own group, if it has one, and the named ones, which are those of the runs that
// this one is a part of.
func (w *Workspace) Claim(paths []string, group string, overlook []string) (Claim, error) {
	dir := filepath.Join(w.cache, "claims")
	disk.SweepTemp(dir)
	c := Claim{path: filepath.Join(dir, disk.TempName())}
	data, _ := json.Marshal(claimed{paths, group})
	// Each writes before it looks, so of two at once at least one sees the other.
	if err := disk.WriteHint(c.path, data); err != nil {
		return c, err
	}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		var theirs claimed
		if data, _ := os.ReadFile(filepath.Join(dir, e.Name())); json.Unmarshal(data, &theirs) != nil ||
			e.Name() == c.Name() || slices.Contains(overlook, e.Name()) || !disk.OwnerLives(e.Name()) || group != "" && group == theirs.Group {
			continue
		}
		c.met = true
		for _, path := range paths {
			if slices.ContainsFunc(theirs.Paths, func(other string) bool { return path == other || tree.Under(path, other) || tree.Under(other, path) }) {
				c.Release()
				return Claim{}, fmt.Errorf("%s %w", path, ErrClaimed)
			}
		}
	}
	return c, nil
}

// Name names the claim, for another to overlook.
func (c Claim) Name() string { return filepath.Base(c.path) }

// Met reports whether another run was going on when the claim was made.
func (c Claim) Met() bool { return c.met }

// Release ends the claim.
func (c Claim) Release() { _ = os.Remove(c.path) }
