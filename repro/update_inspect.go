package repro

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"lineal/repro/internal/observe"
	"lineal/repro/internal/refs"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// An inspector compares what runs used with the workspace as it is. It looks at each
// thing once.
type inspector struct {
	w        *snapshot.Workspace
	statuses map[string]*snapshot.DatasetStatus
	hashes   map[string]snapshot.ID
	changes  map[snapshot.ID]*snapshot.Changes
}

func newInspector(w *snapshot.Workspace, known []*snapshot.DatasetStatus) *inspector {
	x := &inspector{w: w, statuses: map[string]*snapshot.DatasetStatus{}, hashes: map[string]snapshot.ID{}, changes: map[snapshot.ID]*snapshot.Changes{}}
	for _, st := range known {
		x.statuses[st.Dataset] = st
	}
	return x
}

func (x *inspector) status(ctx context.Context, dataset string) (st *snapshot.DatasetStatus, err error) {
	if st = x.statuses[dataset]; st == nil {
		st, err = x.w.Status(ctx, dataset)
		x.statuses[dataset] = st
	}
	return st, err
}

// reasons says what a run used that has changed, apart from the paths to overlook.
func (x *inspector) reasons(ctx context.Context, r *Run, overlook map[string]bool) (reasons []string, err error) {
	add := func(what string, names []string) {
		if len(names) > 0 {
			reasons = append(reasons, fmt.Sprintf(what, slash.Some(names)))
		}
	}
	for _, in := range r.used() {
		changed, err := x.changedInput(ctx, r, in)
		if err != nil {
			return nil, err
		}
		changed = slices.DeleteFunc(changed, func(inner string) bool { return overlook[path.Join(in.Dataset, inner)] })
		if name := cmp.Or(in.Source, in.Dataset); slices.Contains(changed, "") {
			add("the input %s has changed", []string{name})
		} else {
			add("the input "+strings.ReplaceAll(name, "%", "%%")+" has changed: %s", changed)
		}
	}
	files, err := readListing(ctx, x.w.Repository, r.Listing)
	if err != nil {
		return nil, err
	}
	changed := map[Use][]string{}
	for _, f := range files {
		if !overlook[f.Path] && x.hasChanged(ctx, r, f) {
			changed[f.Use] = append(changed[f.Use], f.Path)
		}
	}
	if !r.sawAll() {
		more, err := x.changedCode(ctx, r)
		if changed[Code] = slices.Compact(slices.Sorted(slices.Values(append(changed[Code], more...)))); err != nil {
			return nil, err
		}
	}
	if x.lacksCode(r, files) {
		add("its code is not here: %s", changed[Code])
	} else {
		add("the code has changed: %s", changed[Code])
	}
	add("the input %s has changed", changed[HashedInput])
	add("%s, which holds a secret, has been saved since", changed[Secret])
	add("other files match %s", changed[globbed])
	add("%s has appeared, which the run looked for", changed[missed])
	add("the link %s leads elsewhere", changed[followed])
	return reasons, context.Cause(ctx)
}

// lacksCode reports whether the workspace has none of the programs that a run was seen to
// read, as a new clone does not.
func (x *inspector) lacksCode(r *Run, listing []File) bool {
	programs := slices.DeleteFunc(pathsOf(withUse(listing, Code)), func(key string) bool { return !observe.IsProgram(key) })
	return len(programs) > 0 && !slices.ContainsFunc(programs, func(key string) bool { return !isGone(onDisk(x.w.Root(), key)) || r.madeAt(key) })
}

// changedInput returns the paths in an input that have changed and that the run used.
func (x *inspector) changedInput(ctx context.Context, r *Run, in Input) ([]string, error) {
	if out := r.output(in.Dataset); out != nil && !strings.Contains(in.Ref, "@") {
		in.Version = out.Version // the run's own change is none
	}
	if in.Ref != "" {
		return x.movedRef(ctx, in)
	} else if in.Earlier && in.Touched {
		return nil, nil // an earlier run of the same program changed it
	}
	if x.changes[in.Version] == nil {
		changes, err := x.diff(ctx, r, in)
		if err != nil {
			return nil, err
		}
		x.changes[in.Version] = changes
	}
	changed := changedPaths(x.changes[in.Version])
	if len(changed) == 0 || in.Listing.IsZero() || !r.sawAll() {
		return changed, nil
	}
	files, err := readListing(ctx, x.w.Repository, in.Listing)
	was, _ := x.w.Version(ctx, in.Version)
	return seenBy(files, changed, x.changes[in.Version], func(entry string) bool {
		return was != nil && x.w.Lookup(ctx, &snapshot.Target{Version: was, Path: entry}) == nil && x.holdsNow(ctx, in, entry)
	}), err
}

// movedRef returns the path "" if the name by which an input was read means other files now.
func (x *inspector) movedRef(ctx context.Context, in Input) ([]string, error) {
	was, err := x.w.Version(ctx, in.Version)
	if err != nil {
		return nil, err
	}
	if now, err := refs.Resolve(ctx, x.w.Repository, in.Ref); err != nil || now.Root != was.Root {
		return []string{""}, context.Cause(ctx)
	}
	return nil, nil
}

func isGone(place string) bool {
	_, err := os.Stat(place)
	return err != nil
}

func (x *inspector) ranHere(r *Run) bool {
	host, _ := os.Hostname()
	return r.Host == host && r.Root == x.w.Root()
}

// holdsNow reports whether what diff compared an input with has a path.
func (x *inspector) holdsNow(ctx context.Context, in Input, inner string) bool {
	if st := x.statuses[in.Dataset]; in.Source == "" && st != nil && st.State != snapshot.Modified && st.Version != nil {
		return x.w.Lookup(ctx, &snapshot.Target{Version: st.Version, Path: inner}) == nil
	}
	source, _ := sourceOfInput(x.w, in)
	return !isGone(slash.At(source.Path, inner))
}

// diff compares an input with its dataset's files, or if they are not here its newest version.
func (x *inspector) diff(ctx context.Context, r *Run, in Input) (*snapshot.Changes, error) {
	v, err := x.w.Version(ctx, in.Version)
	if err != nil {
		return nil, err
	}
	if observe.IsOutsideName(in.Dataset) && in.Source != "" {
		if isGone(in.Source) && (!x.ranHere(r) || in.Touched) {
			return &snapshot.Changes{}, nil // it is on another machine, as far as is known
		}
		return changesOnDisk(ctx, x.w, in)
	}
	st, err := x.status(ctx, in.Dataset)
	switch {
	case err != nil:
		return nil, err
	case st.State == snapshot.Modified && st.Version != nil && st.Version.Root == v.Root:
		return st.Changes, nil
	case st.State == snapshot.Modified:
		return changesOnDisk(ctx, x.w, in)
	case st.Version == nil:
		return &snapshot.Changes{}, nil
	}
	return x.w.Diff(ctx, v.Root, st.Version.Root)
}

// hasChanged reports whether what a run saw at a path outside any dataset is no longer so.
func (x *inspector) hasChanged(ctx context.Context, r *Run, f File) bool {
	place := onDisk(x.w.Root(), f.Path)
	info, err := os.Stat(place)
	isOwn := func(key string) bool {
		return slices.ContainsFunc(r.Outputs, func(out Output) bool { return out.wrotePath(key) })
	}
	switch f.Use {
	case Code, HashedInput:
		if _, known := x.hashes[place]; !known && err == nil {
			n, _ := observe.HashFile(ctx, x.w.Repository, place) // one that cannot be read has changed
			x.hashes[place] = n.ID
		}
		elsewhere := err != nil && f.Use == HashedInput && !x.ranHere(r)
		return x.hashes[place] != f.ID && !elsewhere && !isOwn(f.Path)
	case Secret:
		return err == nil && !observe.IsOutside(f.Path) && info.ModTime().After(r.Started)
	case followed:
		target, _ := os.Readlink(place)
		return snapshot.LinkTo(target).ID != f.ID && !isOwn(f.Path)
	case missed:
		return err == nil && !isOwn(f.Path)
	case globbed:
		dir, suffix := path.Dir(f.Path), strings.TrimPrefix(path.Base(f.Path), "*")
		entries, id := matchingNames(onDisk(x.w.Root(), dir), suffix, func(name string) bool { return r.madeAt(path.Join(dir, name)) })
		return len(entries) > 0 && id != f.ID
	}
	return false
}

// madeAt reports whether the run made an output at or under a path, and did not read it.
func (r *Run) madeAt(key string) bool {
	return slices.ContainsFunc(r.Outputs, func(out Output) bool { return slash.Under(out.key(""), key) && r.input(out.Dataset) == nil })
}

// changedCode returns the source that has changed of a run whose reads are not all known.
func (x *inspector) changedCode(ctx context.Context, r *Run) (changed []string, err error) {
	for item, err := range x.w.Walk(ctx, r.Code) {
		if err != nil {
			return nil, err
		}
		if item.Type.IsFile() && item.Path != cmp.Or(r.block(), &Block{}).Notebook && x.hasChanged(ctx, r, File{Path: item.Path, Use: Code, ID: item.ID}) {
			changed = append(changed, item.Path)
		}
	}
	return changed, nil
}
