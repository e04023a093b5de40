package repro

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/redact"
	"lineal/repro/internal/slash"
	"lineal/repro/internal/trace"
	"lineal/snapshot"
)

const (
	// fewFiles is how many files of one folder may each be a dataset.
	fewFiles = 16
	// maxDatasets bounds the inputs, and the outputs, that one run adds undeclared.
	maxDatasets = 200
	// maxUnread is how much more than was read a folder may hold, and become a dataset.
	maxUnread = 256 << 20
)

// A bundle is a file that was read, or a folder of them, that becomes one input.
type bundle struct {
	key   string
	files []*observe.File
	// capture is what was stored, unless a version was found that has the files.
	capture *snapshot.Capture
	version *snapshot.Version
	isNew   bool
}

func (b *bundle) dataset() string {
	if observe.IsOutside(b.key) {
		return observe.OutsideName(b.key)
	}
	return b.key
}

// byChild sorts things by the entry of dir that their keys are at or under.
func byChild[T any](dir string, things []T, key func(T) string) (names []string, children map[string][]T) {
	children = map[string][]T{}
	for _, thing := range things {
		first, _, _ := strings.Cut(slash.Inside(key(thing), dir), "/")
		name := path.Join(dir, first)
		children[name] = append(children[name], thing)
	}
	return slices.Sorted(maps.Keys(children)), children
}

// A bundler decides which files go together.
type bundler struct {
	*closer
	// mixed has the folders that hold datasets, code or outputs.
	mixed   map[string]bool
	bundles []*bundle
}

func (b *bundler) split(ctx context.Context, dir string, files []*observe.File) {
	names, children := byChild(dir, files, func(f *observe.File) string { return f.Key })
	if dir != "" && dir != "/" {
		if v := b.madeAt(ctx, dir, files); v != nil {
			b.bundles = append(b.bundles, &bundle{key: dir, files: files, version: v})
			return
		}
		if b.isWhole(dir, files, len(names)) {
			b.bundles = append(b.bundles, &bundle{key: dir, files: files})
			return
		}
	}
	for _, name := range names {
		if under := children[name]; under[0].Key == name {
			b.bundles = append(b.bundles, &bundle{key: name, files: under[:1]})
		} else {
			b.split(ctx, name, under)
		}
	}
}

// isWhole reports whether a folder should be one dataset.
func (b *bundler) isWhole(dir string, files []*observe.File, entries int) bool {
	if b.mixed[dir] || !b.Seen.Listed[dir] && (len(files) <= fewFiles || entries == 1) {
		return false
	}
	if observe.IsOutside(dir) {
		return !b.layout.IsShared(dir)
	}
	var read, all int64
	for _, f := range files {
		read += f.Stamp.Size
	}
	hasSecret := false
	observe.EachFile(slash.At(b.Root, dir), func(inner string, s trace.Stamp) {
		all, hasSecret = all+s.Size, hasSecret || redact.SecretName(path.Join(dir, inner))
	})
	return all-read <= max(maxUnread, read) && !hasSecret
}

// madeAt returns the version that a run made of an outside folder, if that has the files.
func (b *bundler) madeAt(ctx context.Context, dir string, files []*observe.File) *snapshot.Version {
	if !observe.IsOutside(dir) {
		return nil
	}
	for v, err := range b.repo.Versions(ctx, observe.OutsideName(dir)) {
		if err != nil || v.Run.IsZero() || v.Expired || v.Standing == snapshot.Replayed {
			continue
		}
		for _, f := range files {
			if t := (&snapshot.Target{Version: v, Path: slash.Inside(f.Key, dir)}); b.repo.Lookup(ctx, t) != nil || t.Node.ID != f.Node.ID {
				return nil
			}
		}
		return v
	}
	return nil
}

// addLoose stores what was read outside any dataset, and returns the new versions.
func (c *closer) addLoose(ctx context.Context) (added []*snapshot.Version, err error) {
	bundles, code, hashed, err := c.sortLoose(ctx)
	if err != nil {
		return nil, err
	}
	unsaved := slices.ContainsFunc(code, func(f *observe.File) bool { return f.Left == "" && f.Node != c.code[f.Key] || f.Node.ID.IsZero() })
	if len(bundles) > 0 || unsaved {
		err = c.w.Update(ctx, "run", func(tx *snapshot.Tx) error {
			code = slices.DeleteFunc(code, func(f *observe.File) bool { return !c.take(ctx, tx, f) })
			for _, b := range bundles {
				if err := c.storeBundle(ctx, tx, b); err != nil {
					return err
				}
			}
			return context.Cause(ctx)
		}, func(tx *snapshot.Tx) (err error) {
			for _, b := range bundles {
				if b.capture != nil && err == nil {
					b.version, b.isNew, err = c.w.Adopt(ctx, tx, b.capture, c.foundMessage())
				}
			}
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	writtenIn := foldersAbove(maps.Keys(c.Seen.Written))
	for _, b := range bundles {
		if b.version == nil {
			continue
		}
		if c.addBundle(b, writtenIn); b.isNew {
			added = append(added, b.version)
		}
	}
	c.addHashed(ctx, hashed)
	c.addCode(code)
	c.addGlobs(bundles, hashed)
	return added, context.Cause(ctx)
}

// sortLoose says which files become inputs, which are code, and which are only hashed.
func (c *closer) sortLoose(ctx context.Context) (bundles []*bundle, code, hashed []*observe.File, err error) {
	datasets, err := c.w.Datasets(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	mixed := slices.AppendSeq(slices.AppendSeq(datasets, maps.Keys(c.Seen.Links)), maps.Keys(c.Seen.Removed))
	for key, f := range c.Seen.Written {
		if !f.Litter {
			mixed = append(mixed, key)
		}
	}
	for key, n := range c.code {
		if n.Type != snapshot.Folder && observe.IsProgram(key) {
			mixed = append(mixed, key)
		}
	}
	var inside, outside []*observe.File
	for _, f := range c.Seen.Files {
		_, _, _, inHub := observe.HubFile(f.Key)
		switch {
		case f.Left != "":
			mixed = append(mixed, f.Key)
		case f.Role == observe.Code:
			code, mixed = append(code, f), append(mixed, f.Key)
		case observe.IsOutside(f.Key) && !inHub:
			outside = append(outside, f)
		case f.Role == observe.Hashed:
			hashed = append(hashed, f)
		default:
			inside = append(inside, f)
		}
	}
	b := &bundler{closer: c, mixed: foldersAbove(slices.Values(mixed))}
	b.split(ctx, "", inside)
	b.split(ctx, "/", outside)
	for _, one := range b.bundles {
		dataset, err := c.w.DatasetAt(ctx, one.dataset())
		switch fits := err == nil && dataset == one.dataset() && len(bundles) < maxDatasets; {
		case fits && (one.version != nil || !slices.ContainsFunc(one.files, func(f *observe.File) bool { return f.Role == observe.Hashed })):
			bundles = append(bundles, one)
		case observe.IsOutside(one.key):
			hashed = append(hashed, one.files...)
		default:
			code = append(code, one.files...)
		}
	}
	return bundles, code, hashed, nil
}

// storeBundle stores the files as they were read. Of a folder in the workspace it stores
// the others too, since it becomes a dataset.
func (c *closer) storeBundle(ctx context.Context, tx *snapshot.Tx, b *bundle) (err error) {
	if b.capture = nil; b.version != nil && !b.version.Run.IsZero() && observe.IsOutside(b.key) {
		return nil
	}
	isFolder, isOutside := b.files[0].Key != b.key, observe.IsOutside(b.key)
	nodes := map[string]snapshot.Node{}
	b.files = slices.DeleteFunc(b.files, func(f *observe.File) bool {
		if now, _ := observe.StampOf(f.Real); isFolder && !isOutside && observe.SameBytes(now, f.Stamp) {
			return false
		}
		taken := c.take(ctx, tx, f)
		if taken {
			nodes[slash.Inside(f.Key, b.key)] = f.Node
		}
		return !taken
	})
	if len(b.files) == 0 {
		return nil
	}
	b.capture = &snapshot.Capture{Dataset: b.dataset(), Root: nodes[""], Outside: isOutside, Run: leftBy(ctx, c.repo, b.files[0].Node.ID)}
	switch {
	case isFolder && isOutside:
		b.capture.Root, err = tx.Build(nodes)
	case isFolder:
		var source snapshot.Source
		if source, err = c.w.Source(b.key); err == nil {
			b.capture.Root, err = tx.Amend(ctx, source, nodes)
		}
	}
	for _, f := range b.files[1:] {
		if !b.capture.Run.IsZero() && leftBy(ctx, c.repo, f.Node.ID) != b.capture.Run {
			b.capture.Run = snapshot.ID{}
		}
	}
	return err
}

// leftBy returns the newest run that made a file and recorded it only by its hash.
func leftBy(ctx context.Context, repo *snapshot.Repository, file snapshot.ID) (run snapshot.ID) {
	about, _ := repo.About(ctx, file) // without them, the file only has no known maker
	for _, record := range about {
		if end, ok := lineage.EndOf(record); ok && end.Run != file {
			run = end.Run
		}
	}
	return run
}

func (c *closer) addBundle(b *bundle, writtenIn map[string]bool) {
	in := Input{Dataset: b.dataset(), Version: b.version.ID, Committed: b.isNew}
	if observe.IsOutside(b.key) {
		in.Source, in.Part = b.key, true
	}
	var read []string
	for _, f := range b.files {
		read = append(read, slash.Inside(f.Key, b.key))
	}
	_, written := c.Seen.Written[b.key]
	in.Touched = written || writtenIn[b.key] || c.Seen.Removed[b.key]
	c.setReads(&in, b.version, read, b.key)
	c.Inputs = append(c.Inputs, in)
}
