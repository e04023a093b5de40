package repro

import (
	"context"
	"hash/maphash"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"lineal/snapshot"
)

// An Output is a version that a run made.
type Output struct {
	Dataset string      `json:"dataset"`
	Version snapshot.ID `json:"version"`
	// Paths are those in the dataset that were declared, "" being all of it.
	Paths []string `json:"paths"`
	// Kept are files and folders under Paths that the run found and left alone.
	Kept []string `json:"kept,omitempty"`
	// KeptMore is set if there were too many to list.
	KeptMore bool `json:"kept_more,omitempty"`
	// Existed is set if any of Paths held files before the run.
	Existed bool `json:"existed,omitempty"`
}

const maxKept = 50_000

// Covers reports whether the run wrote all that is at or under a path in the version.
func (o *Output) Covers(inner string) bool {
	return o.wrote(inner) && !o.KeptMore && slices.ContainsFunc(o.Paths, func(declared string) bool { return under(inner, declared) }) &&
		!slices.ContainsFunc(o.Kept, func(kept string) bool { return under(kept, inner) })
}

// wrote reports whether the run may have written anything at or under a path in
// the version.
func (o *Output) wrote(inner string) bool {
	for dir := inner; dir != "" && dir != "."; dir = path.Dir(dir) {
		if _, kept := slices.BinarySearch(o.Kept, dir); kept {
			return false
		}
	}
	return slices.ContainsFunc(o.Paths, func(declared string) bool { return under(inner, declared) || under(declared, inner) })
}

func (o *Output) wrotePath(name string) bool {
	return under(name, o.Dataset) && o.wrote(inside(name, o.Dataset))
}

// A declaredOutput is watched, so that a run never claims what it only found.
type declaredOutput struct {
	Output
	kind string
	// matched is set if only patterns stand for it, so that it need not be written.
	matched bool
	// before has the status time of each file that was there, by a hash of the rest of
	// its stamp.
	before map[uint64]int64
	// files counts those at or under Paths when the command ended.
	files int64
	// folders are those at or above it that were there.
	folders []string

	root   snapshot.Node
	stored bool
}

// A stamp changes whenever its file is written or replaced.
type stamp struct {
	path              string
	size              int64
	modified, changed int64
	inode             uint64
}

var stampSeed = maphash.MakeSeed()

func (s stamp) key() uint64 {
	s.changed = 0
	return maphash.Comparable(stampSeed, s)
}

// eachFile visits all but the folders at or under a path in the output. Only links
// that lead to the path itself are followed.
func (o *declaredOutput) eachFile(root, inner string, visit func(stamp)) {
	top, err := filepath.EvalSymlinks(at(root, path.Join(o.Dataset, inner)))
	if err != nil {
		return
	}
	_ = filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if s, err := stampOf(name); err == nil {
				s.path = path.Join(inner, inside(filepath.ToSlash(name), filepath.ToSlash(top)))
				visit(s)
			}
		}
		return nil // what cannot be read is reported when it is stored
	})
}

// watch notes what is there. It returns once a write is sure to change a stamp.
func (o *declaredOutput) watch(ctx context.Context, root string) error {
	var newest int64
	o.before = map[uint64]int64{}
	for _, inner := range o.Paths {
		o.eachFile(root, inner, func(s stamp) {
			o.before[s.key()], newest = s.changed, max(newest, s.changed)
		})
		for dir := path.Join(o.Dataset, inner); dir != "."; dir = path.Dir(dir) {
			if info, err := os.Stat(at(root, dir)); err == nil && info.IsDir() {
				o.folders = append(o.folders, dir)
				break
			}
		}
	}
	o.Existed = len(o.before) > 0
	step := 20 * time.Millisecond
	if newest%int64(time.Second) == 0 {
		step = 2 * time.Second
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(min(step, step-time.Since(time.Unix(0, newest)))):
		return nil
	}
}

// settle finds what the run wrote, and reports whether that is anything.
func (o *declaredOutput) settle(root string, warn func(string, ...any)) bool {
	var kept, doubtful []string
	unclaimed := warn
	if o.matched {
		unclaimed = func(string, ...any) {}
	}
	written, found := map[string]bool{}, 0
	o.Paths = slices.DeleteFunc(o.Paths, func(inner string) bool {
		name, files, fresh := path.Join(o.Dataset, inner), 0, 0
		if _, err := os.Stat(at(root, name)); err != nil {
			unclaimed("the output %s is missing: the command did not make it", name)
			return true
		}
		o.eachFile(root, inner, func(s stamp) {
			files, o.files = files+1, o.files+1
			if changed, same := o.before[s.key()]; same && changed == s.changed {
				kept, found = append(kept, s.path), found+1
				return
			} else if same {
				doubtful = append(doubtful, path.Join(o.Dataset, s.path))
			}
			for dir := path.Dir(s.path); !written[dir]; dir = path.Dir(dir) {
				written[dir] = true
			}
			fresh++
		})
		// A run that only deletes files from a folder still makes a version of it.
		if files > 0 && fresh == 0 && (found == len(o.before) || len(o.Paths) > 1) {
			unclaimed("the output %s was there before, and the command did not write it; the run does not claim it", name)
			return true
		}
		return false
	})
	if len(doubtful) > 0 {
		warn("the command may have changed only the mode or links of %s, and not written it", some(doubtful))
	}
	for _, name := range kept {
		for dir := path.Dir(name); dir != "." && !written[dir]; dir = path.Dir(dir) {
			name = dir
		}
		if n := len(o.Kept); isPlain(name) && (n == 0 || o.Kept[n-1] != name) {
			o.Kept = append(o.Kept, name)
		}
	}
	if slices.Sort(o.Kept); len(o.Kept) > maxKept {
		o.Kept, o.KeptMore = o.Kept[:maxKept], true
	}
	return len(o.Paths) > 0
}
