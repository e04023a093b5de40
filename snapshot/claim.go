package snapshot

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	// party names its group, or else the claim, and others those that were there first.
	party  string
	others []string
	// offset is how long the list of writes was.
	offset int64
}

type claimed struct {
	Paths []string
	Party string
}

// Claim claims paths from the top of the workspace. It overlooks the claims of its
// own group, if it has one, and the named ones, which are those of the runs that
// this one is a part of.
func (w *Workspace) Claim(paths []string, group string, overlook []string) (Claim, error) {
	dir := filepath.Join(w.cache, "claims")
	disk.SweepTemp(dir)
	c := Claim{path: filepath.Join(dir, disk.TempName())}
	c.party = fileName(cmp.Or(group, c.Name()))
	data, _ := json.Marshal(claimed{paths, c.party})
	// Each writes before it looks, so of two at once at least one sees the other.
	if err := disk.WriteHint(c.path, data); err != nil {
		return c, err
	}
	if info, err := os.Stat(c.writes()); err == nil {
		c.offset = info.Size()
	}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		var theirs claimed
		if data, _ := os.ReadFile(filepath.Join(dir, e.Name())); json.Unmarshal(data, &theirs) != nil ||
			e.Name() == c.Name() || slices.Contains(overlook, e.Name()) || !disk.OwnerLives(e.Name()) || c.party == theirs.Party {
			continue
		}
		c.others = append(c.others, theirs.Party)
		for _, path := range paths {
			if slices.ContainsFunc(theirs.Paths, func(other string) bool { return path == other || tree.Under(path, other) || tree.Under(other, path) }) {
				c.Release()
				return Claim{}, fmt.Errorf("%s %w", path, ErrClaimed)
			}
		}
	}
	if len(entries) == 1 && c.offset > 0 && os.Remove(c.writes()) == nil {
		c.offset = 0
	}
	return c, nil
}

// writes is the file in which overlapping runs list what they write.
func (c Claim) writes() string { return filepath.Dir(c.path) + "-writes" }

// Writing tells the other runs of paths that this one is about to write.
func (c Claim) Writing(paths []string) {
	var lines strings.Builder
	for _, path := range paths {
		lines.WriteString(c.party + " " + path + "\x00")
	}
	_ = appendTo(c.writes(), lines.String()) // the others then only lose a warning
}

// Shared returns the paths that runs which overlap this one have said they write, but
// for those that this one first wrote after they had ended.
func (c Claim) Shared() map[string]bool {
	data, _ := os.ReadFile(c.writes())
	mine, theirs, offset := map[string]bool{}, map[string][]string{}, int64(0)
	for line := range strings.SplitSeq(string(data), "\x00") {
		switch party, path, ok := strings.Cut(line, " "); {
		case party == c.party:
			mine[path] = true
		case !ok || offset < c.offset && !slices.Contains(c.others, party):
		case path == "": // that run has ended
			theirs[party] = slices.DeleteFunc(theirs[party], func(path string) bool { return !mine[path] })
		default:
			theirs[party] = append(theirs[party], path)
		}
		offset += int64(len(line)) + 1
	}
	shared := map[string]bool{}
	for _, paths := range theirs {
		for _, path := range paths {
			shared[path] = true
		}
	}
	return shared
}

// Name names the claim, for another to overlook.
func (c Claim) Name() string { return filepath.Base(c.path) }

// Met reports whether another run was going on when the claim was made.
func (c Claim) Met() bool { return len(c.others) > 0 }

// Release ends the claim.
func (c Claim) Release() {
	// The others of a group may go on.
	if _, err := os.Stat(c.writes()); err == nil && c.party == fileName(c.Name()) {
		c.Writing([]string{""})
	}
	_ = os.Remove(c.path)
}
