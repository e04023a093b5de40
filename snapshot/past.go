package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"lineal/snapshot/internal/chunk"
)

// kindAbsent is the kind of record that stands for a version of another tool whose files
// could not be read, so that those after it still find their parents.
const kindAbsent = "absent version"

// A Past ties a version to another tool's history. It names its parents by their keys,
// so the record is the same whichever of them could be imported, and in whatever order.
type Past struct {
	Tool  string `json:"tool"`
	Key   ID     `json:"key"`
	After []ID   `json:"after,omitempty"`
}

// past returns the version with a key, or else the record that stands for it.
func (c catalog) past(key ID) (v *Version, absent *Record) {
	for found := range c.Scan(keyAbout + string(key[:])) {
		r := c.record(idIn(found))
		if v, ok := r.Version(); ok && v.Past != nil && v.Past.Key == key {
			return v, nil
		} else if r.Kind == kindAbsent {
			absent = r
		}
	}
	return nil, absent
}

// findParents gives an imported version the nearest earlier ones that are here. Each is
// imported too, and older, so no set of records makes a loop.
func (c catalog) findParents(v *Version) {
	v.Parents = nil
	stack, seen := slices.Clone(v.Past.After), map[ID]bool{}
	for slices.Reverse(stack); len(stack) > 0; {
		key := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; seen[key] {
			continue
		}
		seen[key] = true
		var skipped Past
		if parent, absent := c.past(key); parent != nil && parent.Dataset == v.Dataset && parent.Time.Before(v.Time) {
			v.Parents = append(v.Parents, parent.ID)
		} else if absent != nil && json.Unmarshal(absent.Body, &skipped) == nil {
			slices.Reverse(skipped.After)
			v.AfterAbsent = true
			if stack = append(stack, skipped.After...); len(v.Parents) == 0 && (v.unknownFrom.IsZero() || absent.Time.Before(v.unknownFrom)) {
				v.unknownFrom = absent.Time
			}
		}
	}
}

// PastVersions returns the imported version with each key, or nil for one that is not here.
func (r *Repository) PastVersions(ctx context.Context, keys []ID) ([]*Version, error) {
	return query(ctx, r, func(c catalog) ([]*Version, error) {
		found := make([]*Version, len(keys))
		for i, key := range keys {
			found[i], _ = c.past(key)
		}
		return found, nil
	})
}

// AddPast adds a version that has a Past, at its own Time, and fills in its id. This attempt
// must have stored its Root, and the pins of any Origin. It moves no branch.
func (tx *Tx) AddPast(ctx context.Context, v *Version, note Note) error {
	r := &Record{Kind: KindVersion, Time: v.Time, Keeps: []Keep{KeepOf(v.Root)}, About: []ID{v.Past.Key}}
	if v.Origin != nil {
		r.Keeps = append(r.Keeps, Keep{ID: v.Origin.Pins})
	}
	if !v.Run.IsZero() {
		r.About = append(r.About, v.Run)
	}
	if err := checkName(v.Dataset); err != nil {
		return err
	}
	if err := tx.repo.view(ctx, func(c catalog) error { return c.checkNesting(v.Dataset) }); err != nil {
		return err
	}
	v.Kind = cmp.Or(v.Kind, Kinds()[0])
	err := tx.AddAs(ctx, r, v, note)
	v.ID, v.Time, v.Note = r.ID, r.Time, r.Note
	return err
}

// AddAbsent notes that a version of another tool could not be read, unless that is known.
func (tx *Tx) AddAbsent(ctx context.Context, past Past, at time.Time) error {
	known, err := query(ctx, tx.repo, func(c catalog) (bool, error) {
		v, absent := c.past(past.Key)
		return v != nil || absent != nil, nil
	})
	if known || err != nil {
		return err
	}
	return tx.AddAs(ctx, &Record{Kind: kindAbsent, Time: at, About: []ID{past.Key}}, past, Note{Author: past.Tool})
}

// Reuse takes a file that was stored before into this attempt, and reports whether the store
// itself has all of it, or must not since it is erased.
func (tx *Tx) Reuse(ctx context.Context, file Node) (bool, error) {
	held, err := tx.writer.HasFile(file.ID, file.Size <= int64(chunk.Default.Max))
	if held && err == nil {
		err = tx.keepStandIn(ctx, file.ID, "")
	}
	return held, err
}

// A PastRef is where another tool has a tag or a branch.
type PastRef struct {
	Dataset, Name string
	Tag           bool
	// Version is nil if the tool no longer has the ref.
	Version *Version
	// Behind is when a branch went on from there, if what came next could not be imported.
	Behind time.Time
}

// behind returns the Behind of the move that counts.
func (r Ref) behind() (since time.Time) {
	for _, m := range r.heads {
		if m.Target == r.Version {
			since = m.Behind
		}
	}
	return since
}

// FollowPast moves refs to where a tool has them. It returns how many it moved, and those
// that it left alone because a person or a run has set them. The moves are like a run's:
// they never diverge, and say nothing of the files on disk.
func (tx *Tx) FollowPast(ctx context.Context, tool string, refs []PastRef) (moved int, left []PastRef, err error) {
	var moves []*move
	err = tx.repo.view(ctx, func(c catalog) error {
		moves, left = nil, nil
		for _, want := range refs {
			m := &move{Dataset: want.Dataset, Ref: want.Name, Tag: want.Tag, ByRun: true, Tool: tool, Behind: want.Behind, time: time.Unix(0, 0)}
			if want.Version != nil {
				m.Target, m.time = want.Version.ID, want.Version.Time
			}
			ref := c.ref(m.Dataset, m.Ref)
			if ref.Diverged == nil && ref.Version == m.Target && ref.behind().Equal(m.Behind) {
				continue
			}
			// With no branch, a dataset's name means its newest version, which may be the user's.
			newest := c.newestGood(m.Dataset)
			if slices.ContainsFunc(ref.heads, func(old *move) bool { return old.Tool != tool }) ||
				ref.heads == nil && m.Ref == DefaultBranch && newest != nil && newest.Past == nil {
				left = append(left, want)
				continue
			}
			for _, old := range ref.heads {
				m.Replaces = append(m.Replaces, old.id)
			}
			if err := CheckRefName(m.Ref); err != nil {
				return err
			}
			moves = append(moves, m)
		}
		return nil
	})
	for i := 0; i < len(moves) && err == nil; i++ {
		err = tx.AddAs(ctx, &Record{Kind: KindMove, Time: moves[i].time}, moves[i], Note{Author: tool})
	}
	return len(moves), left, err
}
