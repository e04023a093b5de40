package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// A Ref is a branch or a tag of one dataset.
type Ref struct {
	Dataset, Name string
	Tag           bool
	// Version is where it points, or zero if it does not exist or has diverged.
	Version ID
	// Diverged lists where people moved it, if they moved it several ways.
	Diverged []ID

	// heads are the moves that no other replaces.
	heads []*move
}

// DefaultBranch is the branch that a first commit makes.
const DefaultBranch = "main"

// Exists reports whether the ref points anywhere.
func (r Ref) Exists() bool { return !r.Version.IsZero() || r.Diverged != nil }

// A move points a ref at a version, or at nothing. It names the moves that it
// replaces, so that where a ref points depends only on the set of its moves.
type move struct {
	id    ID
	time  time.Time
	own   bool
	entry uint64

	Dataset  string `json:"dataset"`
	Ref      string `json:"ref"`
	Tag      bool   `json:"tag,omitempty"`
	Target   ID     `json:"target,omitzero"`
	Replaces []ID   `json:"replaces,omitempty"`
	// A move made by a run replaces only its like. It counts for as long as one
	// of the people's moves that it came After is not replaced.
	ByRun bool `json:"by_run,omitempty"`
	After []ID `json:"after,omitempty"`
	// Tool is set if the move only follows another tool's history.
	Tool string `json:"tool,omitempty"`
	// Behind is when that tool's branch went on to a version that could not be imported.
	Behind time.Time `json:"behind,omitzero"`
}

func (r *Record) move() (*move, bool) {
	if r == nil || r.Kind != KindMove {
		return nil, false
	}
	m := &move{id: r.ID, time: r.Time, own: r.Own, entry: r.entry}
	return m, json.Unmarshal(r.Body, m) == nil && checkName(m.Dataset) == nil && CheckRefName(m.Ref) == nil
}

// Move returns the ref as the record left it, if it is a move.
func (r *Record) Move() (Ref, bool) {
	m, ok := r.move()
	if !ok {
		return Ref{}, false
	}
	return Ref{Dataset: m.Dataset, Name: m.Ref, Tag: m.Tag, Version: m.Target}, true
}

// CheckRefName refuses a name that no tag or branch may have.
func CheckRefName(name string) error {
	odd := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune("@:~", r) }
	if name == "" || name == "latest" || name[0] == '-' || len(name) > 200 || !utf8.ValidString(name) || strings.ContainsFunc(name, odd) {
		return fmt.Errorf(`%q cannot name a tag or branch: use up to 200 bytes with no space, "@", ":" or "~", and not "latest"`, name)
	}
	return nil
}

// settle works out where a ref points from its unreplaced moves.
func settle(dataset, name string, heads []*move) Ref {
	ref := Ref{Dataset: dataset, Name: name, heads: heads}
	slices.SortFunc(heads, func(a, b *move) int { return cmp.Or(a.time.Compare(b.time), a.id.Compare(b.id)) })
	var people, targets []ID
	for _, m := range heads {
		if !m.ByRun {
			people, ref.Tag = append(people, m.id), m.Tag
			if !slices.Contains(targets, m.Target) {
				targets = append(targets, m.Target)
			}
		}
	}
	if len(targets) > 1 {
		ref.Diverged = targets
		return ref
	}
	if len(targets) == 1 {
		ref.Version = targets[0]
	}
	for _, m := range heads {
		if m.ByRun && (people == nil || slices.ContainsFunc(m.After, func(id ID) bool { return slices.Contains(people, id) })) {
			ref.Version, ref.Tag = m.Target, ref.Tag || people == nil && m.Tag
		}
	}
	return ref
}

func (c catalog) ref(dataset, name string) Ref {
	if strings.Contains(dataset+name, sep) {
		return Ref{Dataset: dataset, Name: name}
	}
	var heads []*move
	for key := range c.Scan(keyHead + dataset + sep + name + sep) {
		m, _ := c.record(idIn(key)).move()
		heads = append(heads, m)
	}
	return settle(dataset, name, heads)
}

func (c catalog) refs(dataset string) (refs []Ref) {
	if strings.Contains(dataset, sep) {
		return nil
	}
	last := ""
	for key := range c.Scan(keyHead + dataset + sep) {
		if name := string(key[:bytes.IndexByte(key, 0)]); name != last {
			last = name
			if ref := c.ref(dataset, name); ref.Exists() {
				refs = append(refs, ref)
			}
		}
	}
	return refs
}

// Refs returns a dataset's branches and tags, by name.
func (r *Repository) Refs(ctx context.Context, dataset string) ([]Ref, error) {
	return query(ctx, r, func(c catalog) ([]Ref, error) { return c.refs(dataset), nil })
}

// moveByPerson adds a move that replaces the given ones.
func (tx *Tx) moveByPerson(ctx context.Context, ref Ref, target ID, replaced []*move) error {
	m := move{Dataset: ref.Dataset, Ref: ref.Name, Tag: ref.Tag, Target: target}
	for _, old := range replaced {
		m.Replaces = append(m.Replaces, old.id)
	}
	return tx.Add(ctx, &Record{Kind: KindMove}, m, "")
}

// moveByRun adds a move that follows the given ones, and never diverges.
func (tx *Tx) moveByRun(ctx context.Context, ref Ref, target ID, followed []*move) error {
	m := move{Dataset: ref.Dataset, Ref: ref.Name, Target: target, ByRun: true}
	for _, old := range followed {
		if old.ByRun {
			m.Replaces = append(m.Replaces, old.id)
		} else {
			m.After = append(m.After, old.id)
		}
	}
	return tx.Add(ctx, &Record{Kind: KindMove}, m, "")
}

// A RefChange points a tag or a branch at a version.
type RefChange struct {
	Dataset, Name string
	Tag           bool
	// Version is zero to delete the ref.
	Version ID
	// Force moves a ref that exists, and ends its divergence.
	Force bool
}

// SetRef makes, moves or deletes refs: all of them, or none.
func (r *Repository) SetRef(ctx context.Context, changes ...RefChange) error {
	op := "tag"
	set := func() error {
		return r.Update(ctx, op, nil, func(tx *Tx) (err error) {
			for i := 0; i < len(changes) && err == nil; i++ {
				err = tx.setRef(ctx, changes[i])
			}
			return err
		})
	}
	for i, change := range changes {
		if slices.ContainsFunc(changes[:i], func(c RefChange) bool { return c.Dataset == change.Dataset && c.Name == change.Name }) {
			return fmt.Errorf("%s@%s would be set twice; name one version", change.Dataset, change.Name)
		}
		if !change.Version.IsZero() {
			if v, err := r.Version(ctx, change.Version); err != nil {
				return err
			} else if v.Dataset != change.Dataset {
				return fmt.Errorf("%s is no version of %s", v, change.Dataset)
			}
		}
		if change.Tag {
			continue
		}
		op = "branch"
		if inner := set; r.workspace != nil {
			set = func() error { return r.workspace.keepCheckout(ctx, change.Dataset, change.Name, inner) }
		}
	}
	return set()
}

func (tx *Tx) setRef(ctx context.Context, change RefChange) error {
	ref, err := tx.repo.refToChange(ctx, change)
	if err != nil || ref.Diverged == nil && ref.Version == change.Version {
		return err
	}
	ref.Tag = change.Tag
	return tx.moveByPerson(ctx, ref, change.Version, ref.heads)
}

// refToChange returns the ref as it is, if the change is allowed.
func (r *Repository) refToChange(ctx context.Context, change RefChange) (Ref, error) {
	if err := CheckRefName(change.Name); err != nil {
		return Ref{}, err
	}
	if change.Tag && change.Name == DefaultBranch {
		return Ref{}, fmt.Errorf("%q is kept for a branch; choose another name for the tag", DefaultBranch)
	}
	ref, err := query(ctx, r, func(c catalog) (Ref, error) { return c.ref(change.Dataset, change.Name), nil })
	switch {
	case err != nil:
		return ref, err
	case !ref.Exists() && change.Version.IsZero():
		return ref, fmt.Errorf("%w ref %s@%s", ErrUnknown, change.Dataset, change.Name)
	case !ref.Exists():
	case ref.Tag != change.Tag:
		return ref, fmt.Errorf("%s@%s is a %s; choose another name", ref.Dataset, ref.Name, ref.Type())
	case !change.Force && !change.Version.IsZero() && ref.Version != change.Version:
		return ref, fmt.Errorf("the %s %s@%s %w", ref.Type(), ref.Dataset, ref.Name, ErrExists)
	}
	return ref, nil
}

// Type returns "tag" or "branch".
func (r Ref) Type() string {
	if r.Tag {
		return "tag"
	}
	return "branch"
}
