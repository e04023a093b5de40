package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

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
			if c.isDataset(candidate) {
				return candidate, nil
			}
		}
		return "", unknownDataset(c, name)
	})
}

func unknownDataset(c catalog, name string) error {
	known := c.datasets()
	if len(known) == 0 {
		return fmt.Errorf("%w dataset %s: there are none yet", ErrUnknown, name)
	}
	return fmt.Errorf("%w dataset %s: the datasets are %s", ErrUnknown, name, sample(known[:min(len(known), 8)], len(known)))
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
	if dataset != "" {
		add(r.selectIn(c, dataset, rest))
	}
	// An "@" is first taken to end the path, and then to be part of it.
	for _, end := range []int{strings.LastIndexByte(ref, '@'), len(ref)} {
		if end <= 0 || climbs(ref[first:]) {
			continue
		}
		for _, name := range r.candidates(ref[:end]) {
			outer, ok := c.enclosing(name)
			if !ok || outer == name {
				continue
			}
			t, err := r.selectIn(c, outer, ref[end:])
			if err == nil {
				t.Path = name[len(outer):] + "/" + t.Path
			}
			add(t, err)
		}
	}
	if dataset != "" {
		return all
	}
	id, inner, _ := strings.Cut(ref, ":")
	switch record, err := c.find(KindVersion, id, func(r *Record) bool { return c.version(r.ID) != nil }); {
	case errors.Is(err, ErrUnknown):
		add(nil, unknownDataset(c, cmp.Or(ref[:first], ref)))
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
			if c.isDataset(name) && !climbs(ref[first:end]) {
				return name, ref[end:]
			}
		}
	}
	return "", ref
}

// climbs reports whether cleaning a name would drop some of what follows its
// first "@" or ":", which may be a path to take literally.
func climbs(rest string) bool { return strings.Contains(rest+"/", "/../") }

// selectIn resolves what follows a dataset's name: [@SELECTOR][:PATH].
func (r *Repository) selectIn(c catalog, dataset, rest string) (t *Target, err error) {
	selector, inner := splitSelector(rest)
	name, steps, hasSteps := strings.Cut(selector, "~")
	if selector == "" && strings.HasPrefix(rest, "@") {
		return nil, fmt.Errorf("%w ref %s@: name a tag, branch, id or date after the @", ErrUnknown, dataset)
	}
	if t, err = r.selectVersion(c, dataset, name); err != nil {
		return nil, err
	}
	if t.Path = inner; !hasSteps {
		return t, nil
	}
	n, err := strconv.Atoi(steps)
	if steps == "" {
		n, err = 1, nil
	}
	if err != nil || n < 0 {
		return nil, fmt.Errorf("%w ref %s@%s: a number must follow the ~", ErrUnknown, dataset, selector)
	}
	for t.Branch, t.Bare = "", false; n > 0 && err == nil; n-- {
		if len(t.Version.Parents) == 0 {
			return nil, fmt.Errorf("%w ref %s@%s: the history is not that long", ErrUnknown, dataset, selector)
		}
		t.Version, err = c.versionOf(dataset, t.Version.Parents[0])
	}
	return t, err
}

// splitSelector ends the selector at the first colon that is no part of a time.
func splitSelector(rest string) (selector, inner string) {
	if !strings.HasPrefix(rest, "@") {
		return "", strings.TrimPrefix(rest, ":")
	}
	rest += ":"
	end := strings.IndexByte(rest, ':')
	for i := end + 1; i < min(len(rest), 48); i++ {
		if _, isTime := ParseTime(rest[1:i]); rest[i] == ':' && isTime {
			end = i
		}
	}
	return rest[1:end], strings.TrimSuffix(rest[end+1:], ":")
}

// ParseTime reads a date, which means its last instant, or a date and time. Both
// are UTC unless they give a zone, so that a ref means the same everywhere.
func ParseTime(s string) (time.Time, bool) {
	if t, err := time.Parse(time.DateOnly, s); err == nil {
		return t.Add(24*time.Hour - time.Nanosecond), true
	}
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04"} {
		if t, err := time.Parse(layout, strings.Replace(s, " ", "T", 1)); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

func (r *Repository) selectVersion(c catalog, dataset, name string) (t *Target, err error) {
	t = &Target{Bare: name == ""}
	ref := c.ref(dataset, name)
	if t.Bare {
		ref = c.ref(dataset, r.workspace.branchOf(c, dataset))
	}
	asOf, isTime := ParseTime(name)
	switch {
	case ref.Diverged != nil:
		return nil, &DivergedError{ref}
	case ref.Exists():
		if !ref.Tag {
			t.Branch = ref.Name
		}
		t.Version, err = c.versionOf(dataset, ref.Version)
	case t.Bare || name == "latest":
		if t.Version = c.newestGood(dataset); t.Version == nil {
			err = fmt.Errorf("%w ref %s: only failed runs or replays have made it; name a version from its log", ErrUnknown, dataset)
		}
	case isTime:
		t.Version, err = r.versionAsOf(c, dataset, asOf)
	default:
		var record *Record
		record, err = c.find(KindVersion, name, func(r *Record) bool { v, ok := r.Version(); return ok && v.Dataset == dataset })
		if errors.Is(err, ErrUnknown) {
			err = fmt.Errorf("%w ref %s@%s: the dataset has no such tag, branch or version", ErrUnknown, dataset, name)
		} else if err == nil {
			t.Version = c.version(record.ID)
		}
	}
	return t, err
}

// versionAsOf follows the dataset's branch back, so that work on another branch
// is never the answer. With no branch, it takes the newest good version by then.
func (r *Repository) versionAsOf(c catalog, dataset string, asOf time.Time) (*Version, error) {
	t, err := r.selectVersion(c, dataset, "")
	if err != nil {
		return nil, err
	}
	v := t.Version
	if t.Branch == "" && v.Time.After(asOf) {
		v = nil
		if asOf.Year() >= 1970 {
			v = c.newest(keyGood+dataset+sep, instant(asOf)+"\xff\xff\xff\xff")
		}
	}
	for absent := c.ref(dataset, t.Branch).behind(); v != nil; {
		if v.Time.After(asOf) {
			absent = v.unknownFrom
		}
		if v.Past != nil && !absent.IsZero() && !absent.After(asOf) {
			return nil, fmt.Errorf("%w ref: the version that %s had by %s could not be imported from %s", ErrUnknown, dataset, asOf.Format(time.RFC3339), v.Past.Tool)
		}
		if !v.Time.After(asOf) || len(v.Parents) == 0 {
			break
		}
		if v, err = c.versionOf(dataset, v.Parents[0]); err != nil {
			return nil, err
		}
	}
	if v == nil || v.Time.After(asOf) {
		return nil, fmt.Errorf("%w ref: %s had no version by %s", ErrUnknown, dataset, asOf.Format(time.RFC3339))
	}
	return v, nil
}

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
