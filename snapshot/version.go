package snapshot

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"time"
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

// latest is newestGood, less a merge or import that no ref has taken. Those are added
// before the files and the branch follow, so one that was stopped leaves such a version.
func (c catalog) latest(dataset string) *Version {
	var taken map[ID]*Version
	for key := range c.ScanBack(keyGood+dataset+sep, "\xff") {
		v := c.version(idIn(key))
		if v.Past != nil || v.Origin == nil && len(v.Parents) < 2 {
			return v
		}
		if taken == nil {
			var tips []ID
			for _, ref := range c.refs(dataset) {
				tips = append(append(tips, ref.Version), ref.Diverged...)
			}
			if tips == nil || slices.Contains(tips, v.ID) {
				return v
			}
			taken = c.ancestors(tips...)
		}
		if taken[v.ID] != nil {
			return v
		}
	}
	return nil
}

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
	err := tx.repo.view(ctx, func(c catalog) error {
		if v.Standing == Replayed && c.isForgotten(v.Dataset) {
			return nil
		}
		if forgotten := c.forgottenAt(v.Dataset); !forgotten.IsZero() && !r.Time.After(forgotten) {
			r.Time = forgotten.Add(time.Nanosecond)
		}
		return c.checkNesting(v.Dataset)
	})
	if err != nil {
		return err
	}
	err = tx.Add(ctx, r, v, message)
	v.ID, v.Time, v.Note = r.ID, r.Time, r.Note
	return err
}
