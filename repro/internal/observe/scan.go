package observe

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"

	"lineal/repro/internal/slash"
	"lineal/repro/internal/trace"
)

// A Baseline is how a workspace was before a command that cannot be traced.
type Baseline struct {
	root string
	skip map[string]bool
	// stamps has a hash of each path with its stamp, and of each folder's path alone.
	stamps map[uint64]struct{}
}

// Scan notes all that is under root, but for tools' files and the paths to skip. It
// follows no link.
func Scan(ctx context.Context, root string, skip map[string]bool) (*Baseline, error) {
	b, newest := &Baseline{root: root, skip: skip, stamps: map[uint64]struct{}{}}, int64(0)
	b.walk(ctx, func(key, _ string, s trace.Stamp) {
		if b.stamps[Mark(key, s)] = struct{}{}; !s.Mode.IsDir() {
			newest = max(newest, s.Changed)
		}
	})
	return b, Settle(ctx, newest)
}

func (b *Baseline) walk(ctx context.Context, visit func(key, real string, s trace.Stamp)) {
	l := NewLayout(b.root)
	_ = filepath.WalkDir(l.Root, func(name string, entry fs.DirEntry, err error) error {
		real := filepath.ToSlash(name)
		key := slash.Inside(real, l.Root)
		switch {
		case err != nil || key == "":
		case entry.IsDir() && (b.skip[key] || l.inTool(real)):
			return fs.SkipDir
		case !b.skip[key] && !l.isTool(real):
			if s, err := StampOf(name); err == nil && (s.Mode.IsDir() || s.Mode.IsRegular() || s.Mode&fs.ModeSymlink != 0) {
				visit(key, real, s)
			}
		}
		return ctx.Err()
	})
}

// Since returns what has been written since, by anyone. Console is as in [Options].
func (b *Baseline) Since(ctx context.Context, datasets []string, console []fs.FileInfo) *Observation {
	seen, known := newObservation(), map[string]bool{}
	for _, dataset := range datasets {
		known[dataset] = true
	}
	b.walk(ctx, func(key, real string, s trace.Stamp) {
		if _, same := b.stamps[Mark(key, s)]; same || IsConsole(console, real) {
			return
		}
		if s.Mode.IsDir() {
			seen.Made[key] = true
		} else {
			seen.Written[key] = Written{Real: real, Stamp: s, Litter: IsLitter(key, known)}
		}
		if dir := path.Dir(key); dir != "." && !seen.Made[dir] {
			seen.Folders[dir] = true
		}
	})
	return &seen
}
