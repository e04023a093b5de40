package snapshot

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"lineal/snapshot/internal/disk"
)

// settleLock ends a conflict that git left in lineal.lock, if the branch of each dataset
// that the two sides pin differently now descends from both pins. Any other is the user's.
func (w *Workspace) settleLock(ctx context.Context) error {
	path := filepath.Join(w.root, lockName)
	data, _ := readUpTo(path, maxLockSize) // pinning reports a lock that cannot be read
	ours, theirs, ok := lockSides(string(data))
	if !ok {
		return nil
	}
	settled, err := query(ctx, w.Repository, func(c catalog) (lock, error) {
		l := lock{remote: ours.remote, pins: maps.Clone(ours.pins)}
		for dataset, id := range ours.pins {
			if id == theirs.pins[dataset] {
				continue
			}
			tip := c.ref(dataset, w.branchOf(c, dataset)).Version
			if behind := c.ancestors(tip); behind[id] == nil || behind[theirs.pins[dataset]] == nil {
				return lock{}, nil
			}
			l.pins[dataset] = tip
		}
		return l, nil
	})
	if settled.pins == nil || err != nil {
		return err
	}
	if err = w.exclusively(func() error { return disk.WriteFile(path, settled.encode()) }); err == nil {
		w.opts.Warn(fmt.Sprintf("%s pins the merge in place of git's conflict; to tell git: git add %[1]s", lockName))
	}
	return err
}

// lockSides returns the two locks of a conflict, if they differ only in their versions.
func lockSides(text string) (ours, theirs lock, ok bool) {
	var a, b strings.Builder
	inA, inB := true, true
	for line := range strings.Lines(text) {
		switch line[:min(len(line), 7)] {
		case "<<<<<<<":
			inA, inB, ok = true, false, true
		case "|||||||":
			inA, inB = false, false
		case "=======":
			inA, inB = false, true
		case ">>>>>>>":
			inA, inB = true, true
		default:
			if inA {
				a.WriteString(line)
			}
			if inB {
				b.WriteString(line)
			}
		}
	}
	ours, theirs = lock{pins: map[string]ID{}}, lock{pins: map[string]ID{}}
	ok = ok && ours.parse(a.String()) == nil && theirs.parse(b.String()) == nil
	return ours, theirs, ok && ours.remote == theirs.remote && maps.EqualFunc(ours.pins, theirs.pins, func(ID, ID) bool { return true })
}
