package repro

import (
	"context"
	"os"
	"path"
	"slices"

	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
	"lineal/repro/internal/trace"
	"lineal/snapshot"
)

// A product is an output that is about to be stored.
type product struct {
	Output
	Kind string
	// Files counts those at or under Paths when the command ended, and Mark is their
	// fingerprint if they were declared.
	Files int64
	Mark  uint64

	// keys are the files that the command was seen to write.
	keys   []string
	root   snapshot.Node
	stored bool
}

// A declaredOutput is watched, so that a run never claims what it only found.
type declaredOutput struct {
	product
	// matched is set if only patterns stand for it, so that it need not be written.
	matched bool
	// before has the status time of each file that was there, by its mark.
	before map[uint64]int64
	// folders are those at or above it that were there.
	folders []string
}

// fingerprint sums the marks of the files at or under a path on disk.
func fingerprint(top string) (sum uint64) {
	if top == "" {
		return 0
	}
	observe.EachFile(top, func(inner string, s trace.Stamp) { sum += observe.Mark(inner, s) })
	return sum
}

func (p *product) fingerprint(root string) (sum uint64) {
	for _, inner := range p.Paths {
		sum += fingerprint(slash.At(root, p.key(inner)))
	}
	return sum
}

// watch notes what is there. It returns once a write is sure to change a stamp.
func (o *declaredOutput) watch(ctx context.Context, root string) error {
	var newest int64
	o.before = map[uint64]int64{}
	for _, top := range o.Paths {
		observe.EachFile(slash.At(root, o.key(top)), func(inner string, s trace.Stamp) {
			o.before[observe.Mark(path.Join(top, inner), s)], newest = s.Changed, max(newest, s.Changed)
		})
		for dir := range slash.Up(o.key(top)) {
			if info, err := os.Stat(slash.At(root, dir)); err == nil && info.IsDir() {
				o.folders = append(o.folders, dir)
				break
			}
		}
	}
	o.Existed = len(o.before) > 0
	return observe.Settle(ctx, newest)
}

// settle finds what the run wrote, and reports whether that is anything.
func (o *declaredOutput) settle(root string, warn func(string, ...any)) bool {
	var kept, written, doubtful []string
	unclaimed := warn
	if o.matched {
		unclaimed = func(string, ...any) {}
	}
	o.Paths = slices.DeleteFunc(o.Paths, func(top string) bool {
		name, files, fresh, sum := o.key(top), int64(0), 0, uint64(0)
		if _, err := os.Stat(slash.At(root, name)); err != nil {
			unclaimed("the output %s is missing: the command did not make it", name)
			return true
		}
		observe.EachFile(slash.At(root, name), func(inner string, s trace.Stamp) {
			files, sum, inner = files+1, sum+observe.Mark(inner, s), path.Join(top, inner)
			if changed, same := o.before[observe.Mark(inner, s)]; same && changed == s.Changed {
				kept = append(kept, inner)
				return
			} else if same {
				doubtful = append(doubtful, o.key(inner))
			}
			written, fresh = append(written, inner), fresh+1
		})
		// A run that only deletes files from a folder still makes a version of it.
		if files > 0 && fresh == 0 && (len(kept) == len(o.before) || len(o.Paths) > 1) {
			unclaimed("the output %s was there before, and the command did not write it; the run does not claim it", name)
			return true
		}
		o.Files, o.Mark = o.Files+files, o.Mark+sum
		return false
	})
	if len(doubtful) > 0 {
		warn("the command may have changed only the mode or links of %s, and not written it", slash.Some(doubtful))
	}
	o.setKept(kept, written)
	return len(o.Paths) > 0
}

const maxKept = 50_000

// setKept notes the files that were left alone, by the topmost folders that hold none
// that was written.
func (o *Output) setKept(kept, written []string) {
	o.Kept = tops(kept, foldersAbove(slices.Values(written)))
	if o.Kept = slices.DeleteFunc(o.Kept, func(name string) bool { return !slash.IsPlain(name) }); len(o.Kept) > maxKept {
		o.Kept, o.KeptMore = o.Kept[:maxKept], true
	}
}

// tops replaces each path by the topmost folder above it that is not among mixed.
func tops(paths []string, mixed map[string]bool) (found []string) {
	for _, name := range paths {
		for dir := path.Dir(name); dir != "." && !mixed[dir]; dir = path.Dir(dir) {
			name = dir
		}
		if n := len(found); n == 0 || found[n-1] != name {
			found = append(found, name)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
