package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lineal/snapshot/internal/tree"
)

// A Target is what a ref names: a version, or a path inside one.
type Target struct {
	Version *Version
	// Path is empty for the whole version. Node is what is there.
	Path string
	Node Node
	// Branch is set if the ref named the head of one.
	Branch string
	// Bare is set if the ref named a dataset and no version of it.
	Bare bool

	// pinned is set if lineal.lock named it.
	pinned bool
}

// String returns a ref that names the target.
func (t *Target) String() string {
	if t.Path == "" {
		return t.Version.String()
	}
	return t.Version.String() + ":" + t.Path
}

// Whole returns the target that is all of v.
func Whole(v *Version) *Target { return &Target{Version: v, Node: v.Root} }

// Resolve finds what a ref names. A ref is DATASET[@SELECTOR][:PATH], a path
// inside a dataset, or a version's id. In a workspace, a dataset is looked for
// from the current folder and then from the top.
func (r *Repository) Resolve(ctx context.Context, ref string) (*Target, error) {
	readings, err := query(ctx, r, func(c catalog) ([]reading, error) { return r.readings(c, ref), nil })
	if err != nil {
		return nil, err
	}
	var first error
	for _, t := range readings {
		if t.err == nil {
			if t.err = r.Lookup(ctx, t.Target); t.err == nil {
				return t.Target, nil
			} else if !errors.Is(t.err, ErrUnknown) {
				return nil, t.err
			}
		}
		if first == nil || errors.Is(t.err, ErrAmbiguous) {
			first = t.err
		}
	}
	return nil, first
}

// Dataset returns the dataset that a name stands for, as in Resolve.
func (r *Repository) Dataset(ctx context.Context, name string) (string, error) {
	return query(ctx, r, func(c catalog) (string, error) {
		for _, candidate := range r.candidates(name) {
			if c.hasVersions(candidate) {
				return candidate, nil
			}
		}
		return "", r.unknownDataset(c, name)
	})
}

func (r *Repository) unknownDataset(c catalog, name string) error {
	if dataset, rest := r.cutDataset(c, name, strings.IndexAny(name+"@", "@:")); dataset != "" && rest != "" {
		return fmt.Errorf("%w dataset %s: that is a ref; name the dataset alone, as %s", ErrUnknown, name, dataset)
	}
	if dataset, steps, ok := strings.Cut(name, "~"); ok && slices.ContainsFunc(r.candidates(dataset), c.hasVersions) {
		return fmt.Errorf("%w dataset %s: for an earlier version, name a branch, as in %s@%s~%s", ErrUnknown, name, dataset, DefaultBranch, steps)
	}
	for _, folder := range r.candidates(name) {
		if inside := c.datasetsUnder(folder + "/"); len(inside) > 0 {
			return fmt.Errorf("%w dataset %s: that is a folder, whose datasets are %s", ErrUnknown, name, some(inside, 8))
		}
	}
	known := c.datasets()
	if len(known) == 0 {
		return fmt.Errorf("%w dataset %s: there are none yet", ErrUnknown, name)
	}
	return fmt.Errorf("%w dataset %s: the datasets are %s", ErrUnknown, name, some(known, 8))
}

// candidates returns the workspace paths that a name as typed may stand for.
func (r *Repository) candidates(name string) (names []string) {
	if name == "" {
		return nil
	}
	if r.workspace != nil {
		if inside, err := r.workspace.Name(name); err == nil {
			names = append(names, inside)
		}
	}
	return append(names, path.Clean(filepath.ToSlash(name)))
}

// A reading is one thing that a ref may mean, if its Path is there.
type reading struct {
	*Target
	err error
}

// readings returns at least one, the likeliest first: a dataset's name, a path
// inside a dataset, an id.
func (r *Repository) readings(c catalog, ref string) (all []reading) {
	add := func(t *Target, err error) { all = append(all, reading{t, err}) }
	first := strings.IndexAny(ref+"@", "@:")
	dataset, rest := r.cutDataset(c, ref, first)
	// The bare path of a forgotten dataset is first taken for a part of one that holds it now.
	yields := dataset != "" && rest == "" && c.isForgotten(dataset)
	if dataset != "" && !yields {
		add(r.selectIn(c, dataset, rest))
	}
	// An "@" is first taken to end the path, and then to be part of it.
	for _, end := range []int{strings.LastIndexByte(ref, '@'), len(ref)} {
		if end <= 0 || climbs(ref[first:]) {
			continue
		}
		for _, name := range r.candidates(ref[:end]) {
			for _, outer := range c.holders(name) {
				if yields && c.isForgotten(outer) {
					continue
				}
				t, err := r.selectIn(c, outer, ref[end:])
				if err == nil {
					t.Path = name[len(outer):] + "/" + t.Path
				}
				add(t, err)
			}
		}
	}
	if yields {
		add(r.selectIn(c, dataset, rest))
	}
	if dataset != "" {
		return all
	}
	id, inner, _ := strings.Cut(ref, ":")
	switch record, err := c.find(KindVersion, id, func(r *Record) bool { return c.version(r.ID) != nil }); {
	case errors.Is(err, ErrUnknown):
		add(nil, r.unknownDataset(c, cmp.Or(ref[:first], ref)))
	case err != nil:
		add(nil, err)
	default:
		add(&Target{Version: c.version(record.ID), Path: inner}, nil)
	}
	return all
}

// cutDataset returns the longest name of a dataset that a ref begins with, if any.
// A name may go on past first, the ref's first "@" or ":".
func (r *Repository) cutDataset(c catalog, ref string, first int) (dataset, rest string) {
	for end := len(ref); end >= first; end = strings.LastIndexAny(ref[:end], "@:") {
		for _, name := range r.candidates(ref[:end]) {
			if c.hasVersions(name) && !climbs(ref[first:end]) {
				return name, ref[end:]
			}
		}
	}
	return "", ref
}

// climbs reports whether cleaning a name would drop some of what follows its
// first "@" or ":", which may be a path to take literally.
func climbs(rest string) bool { return strings.Contains(rest+"/", "/../") }

// Head returns what a dataset's own name means, taking the name as it is.
func (r *Repository) Head(ctx context.Context, dataset string) (*Target, error) {
	t, err := query(ctx, r, func(c catalog) (*Target, error) { return r.selectVersion(c, dataset, "") })
	if err != nil {
		return nil, err
	}
	t.Node = t.Version.Root
	return t, nil
}

// Lookup fills in the Node at a target's Path.
func (r *Repository) Lookup(ctx context.Context, t *Target) (err error) {
	t.Path = strings.Join(strings.FieldsFunc(t.Path, func(r rune) bool { return r == '/' }), "/")
	if t.Node, err = r.reader.Trees(ctx).Lookup(t.Version.Root, t.Path); errors.Is(err, tree.ErrNoPath) {
		return fmt.Errorf("%w path %s in %s", ErrUnknown, t.Path, t.Version)
	}
	return err
}
