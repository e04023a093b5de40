package snapshot

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"lineal/snapshot/internal/tree"
)

// A Version is one state of a dataset.
type Version struct {
	// ID and Time are those of its record. Note names its author and message.
	ID   ID        `json:"-"`
	Time time.Time `json:"-"`
	Note ID        `json:"-"`
	// Expired is set if its bytes were given up.
	Expired bool `json:"-"`
	// AfterAbsent is set if a version between it and its parents could not be imported.
	AfterAbsent bool `json:"-"`

	Dataset string `json:"dataset"`
	// Kind is one of Kinds.
	Kind    string `json:"kind"`
	Root    Node   `json:"root"`
	Parents []ID   `json:"parents,omitempty"`
	// Key names the columns that tell its rows apart, if it is a table.
	Key []string `json:"key,omitempty"`
	// Run is the run that made it, if one did.
	Run      ID       `json:"run,omitzero"`
	Standing Standing `json:"standing,omitempty"`
	// Extends is set if it also has files that were there before the run, as in its
	// first parent.
	Extends bool `json:"extends,omitempty"`
	// Outside is set if the dataset's name is no path in the workspace.
	Outside bool `json:"outside,omitempty"`
	// Origin says where an import found it.
	Origin *Origin `json:"origin,omitempty"`
	// Past is set if it came from another tool's history.
	Past *Past `json:"past,omitempty"`

	// unknownFrom is when its first parent gave way to a version that was not imported.
	unknownFrom time.Time
}

// A Standing says whether a version may become what its dataset's name means.
type Standing string

// The standings of a version. Only a Good one is ever the newest.
const (
	Good     Standing = ""
	Failed   Standing = "failed"
	Replayed Standing = "replay"
)

// Kinds returns the kinds of dataset, the usual one first.
func Kinds() []string { return []string{"dataset", "model", "features", "predictions", "metric"} }

// String returns a ref that names the version.
func (v *Version) String() string { return v.Dataset + "@" + v.ID.Short() }

// Version returns the version that the record states, if it is a sound one.
func (r *Record) Version() (*Version, bool) {
	if r.Kind != KindVersion {
		return nil, false
	}
	v := &Version{ID: r.ID, Time: r.Time, Note: r.Note}
	ok := json.Unmarshal(r.Body, v) == nil && checkName(v.Dataset) == nil && v.Root.Type != Link &&
		v.Root.Size >= 0 && v.Root.Files >= 0 && slices.Contains(r.Keeps, KeepOf(v.Root))
	return v, ok
}

const maxDatasetName = 4096

// checkName refuses a name that could not safely be a path in a workspace.
func checkName(name string) error {
	switch {
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("%q cannot name a dataset: it must be UTF-8 with no control characters; commit its folder, or rename it", name)
	case name == "" || name == ".":
		return fmt.Errorf("the whole workspace cannot be a dataset; name a file or folder in it")
	case len(name) > maxDatasetName || path.Clean(name) != name || name[0] == '/' || strings.Contains(name, `\`):
		return fmt.Errorf("%q cannot name a dataset: it must be a clean relative path with forward slashes", name)
	}
	for i, part := range strings.Split(name, "/") {
		// Windows also knows a file by its short name, and ends its name at a colon.
		switch plain, _, _ := strings.Cut(folded(part), ":"); {
		case plain == "" && part[0] != ':', plain == ".git", plain == "git~1", plain == workspaceDir, plain == "lineal~1":
			return fmt.Errorf("%q cannot name a dataset: it has the part %q", name, part)
		case plain == lockName && i == 0:
			return fmt.Errorf("%s cannot be a dataset: lineal writes it", name)
		}
	}
	return nil
}

// folded returns one spelling for all the paths that some disk takes for this
// one: it may ignore case, how accents are composed, invisible characters, and
// dots and spaces at the end of a name.
func folded(name string) string {
	parts := strings.Split(strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFD.String(name)), "/")
	for i, part := range parts {
		parts[i] = strings.TrimRight(part, ". ")
	}
	return strings.Join(parts, "/")
}

// version returns the version with the given id, or nil.
func (c catalog) version(id ID) *Version {
	r := c.record(id)
	if r == nil {
		return nil
	}
	v, ok := r.Version()
	if !ok {
		return nil
	}
	if v.Expired = c.expired(id); v.Past != nil {
		c.findParents(v)
	}
	return v
}

func (c catalog) mustVersion(id ID) (*Version, error) {
	if v := c.version(id); v != nil {
		return v, nil
	}
	return nil, fmt.Errorf("%w version %s", ErrUnknown, id.Short())
}

// versionOf is mustVersion for an id that a record of the dataset gave.
func (c catalog) versionOf(dataset string, id ID) (*Version, error) {
	v, err := c.mustVersion(id)
	if err == nil && v.Dataset != dataset {
		return nil, fmt.Errorf("%w: the history of %s leads to %s", ErrDamaged, dataset, v)
	}
	return v, err
}

// newest returns the last version under a prefix, before the given key, or nil.
func (c catalog) newest(prefix, before string) *Version {
	for key := range c.ScanBack(prefix, before) {
		return c.version(idIn(key))
	}
	return nil
}

func (c catalog) newestGood(dataset string) *Version { return c.newest(keyGood+dataset+sep, "\xff") }

// holding returns an unexpired version of the dataset that has the given
// content, or nil. It prefers a good one, and then the newest.
func (c catalog) holding(dataset string, root Node) (found *Version) {
	for key := range c.ScanBack(keyRoot+dataset+sep+string(root.ID[:]), "\xff") {
		switch v := c.version(idIn(key)); {
		case !v.holds(root):
		case v.Standing == Good:
			return v
		case found == nil:
			found = v
		}
	}
	return found
}

func (v *Version) holds(root Node) bool { return v != nil && v.Root == root && !v.Expired }

func (c catalog) isDataset(name string) bool { return c.Get(keyDataset+name) != nil }

// isOutside reports whether a dataset's name is no path in the workspace.
func (c catalog) isOutside(dataset string) bool {
	v := c.newest(keyVersion+dataset+sep, "\xff")
	return v != nil && v.Outside
}

func (c catalog) datasets() (names []string) {
	for name := range c.Scan(keyDataset) {
		names = append(names, string(name))
	}
	return names
}

// enclosing returns the dataset that is at or above a path, if there is one.
func (c catalog) enclosing(path string) (string, bool) {
	for name := path; name != ""; name, _ = tree.Split(name) {
		if c.isDataset(name) {
			return name, true
		}
	}
	return "", false
}

// checkNesting refuses a new dataset that would lie in another, or hold one.
func (c catalog) checkNesting(name string) error {
	if outer, ok := c.enclosing(name); ok && outer != name {
		return fmt.Errorf("%w: %s is inside the dataset %s", ErrNested, name, outer)
	} else if ok {
		return nil
	}
	for inner := range c.Scan(keyDataset + name + "/") {
		return fmt.Errorf("%w: %s holds the dataset %s/%s", ErrNested, name, name, inner)
	}
	return nil
}

// Datasets returns the names of all datasets, sorted.
func (r *Repository) Datasets(ctx context.Context) ([]string, error) {
	return query(ctx, r, func(c catalog) ([]string, error) { return c.datasets(), nil })
}

// DatasetAt returns the dataset that is at or above a workspace path, or else
// the path itself if it could become one.
func (r *Repository) DatasetAt(ctx context.Context, path string) (string, error) {
	return query(ctx, r, func(c catalog) (string, error) {
		if name, ok := c.enclosing(path); ok {
			return name, nil
		}
		if err := checkName(path); err != nil {
			return "", err
		}
		return path, c.checkNesting(path)
	})
}

// Version returns the version with the given id.
func (r *Repository) Version(ctx context.Context, id ID) (*Version, error) {
	return query(ctx, r, func(c catalog) (*Version, error) { return c.mustVersion(id) })
}

// Versions yields every version of a dataset, newest first. No version is older
// than its parents, whatever the clocks said.
func (r *Repository) Versions(ctx context.Context, dataset string) iter.Seq2[*Version, error] {
	return func(yield func(*Version, error) bool) {
		for record, err := range r.newestFirst(ctx, keyVersion+dataset+sep) {
			var v *Version
			if err == nil {
				v, err = r.Version(ctx, record.ID)
			}
			if !yield(v, err) || err != nil {
				return
			}
		}
	}
}

// addVersion adds a version on top of its parents, which may be nil, and fills
// in its id. It has the first parent's kind and key unless it has its own.
func (tx *Tx) addVersion(ctx context.Context, v *Version, message string, parents ...*Version) error {
	r := &Record{Kind: KindVersion, Keeps: []Keep{KeepOf(v.Root)}}
	if v.Origin != nil {
		r.Keeps = append(r.Keeps, Keep{ID: v.Origin.Pins})
	}
	if !v.Run.IsZero() {
		r.About = []ID{v.Run}
	}
	v.Parents = nil
	for _, parent := range parents {
		if parent == nil {
			continue
		}
		if v.Parents = append(v.Parents, parent.ID); v.Kind == "" {
			v.Kind = parent.Kind
		}
		if len(v.Key) == 0 {
			v.Key = parent.Key
		}
		if !r.Time.After(parent.Time) {
			r.Time = parent.Time.Add(time.Nanosecond)
		}
	}
	if v.Kind == "" {
		v.Kind = Kinds()[0]
	}
	if err := checkName(v.Dataset); err != nil {
		return err
	}
	if err := tx.repo.view(ctx, func(c catalog) error { return c.checkNesting(v.Dataset) }); err != nil {
		return err
	}
	err := tx.Add(ctx, r, v, message)
	v.ID, v.Time, v.Note = r.ID, r.Time, r.Note
	return err
}
