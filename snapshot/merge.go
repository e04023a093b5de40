package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// A Side says whose file a merge takes where their changes conflict.
type Side int

// The sides of a merge. With Neither, such a file is a ConflictError.
const (
	Neither Side = iota
	Ours
	Theirs
)

// Merge joins a ref into its dataset's branch, and makes the files match. It goes file
// by file, and line by line in a text file of up to 32 MiB. Naming the branch itself
// ends its divergence. It returns the version that the branch then points at, and
// whether that is a new one.
func (w *Workspace) Merge(ctx context.Context, ref string, prefer Side, message string) (*Commit, error) {
	var dataset string
	var others []ID
	t, err := w.Resolve(ctx, ref)
	diverged, isDiverged := errors.AsType[*DivergedError](err)
	switch {
	case isDiverged:
		dataset, others = diverged.Ref.Dataset, diverged.Ref.Diverged
	case err != nil:
		return nil, err
	case t.Path != "":
		return nil, fmt.Errorf("%s is a path; a merge takes a whole version", t)
	default:
		dataset, others = t.Version.Dataset, []ID{t.Version.ID}
	}
	b, err := w.baseOf(ctx, dataset)
	if err != nil {
		return nil, err
	}
	if isDiverged && diverged.Ref.Name != b.Branch {
		return nil, diverged
	}
	if b.forgotten {
		return nil, fmt.Errorf("%s was forgotten; to track it again, commit it", dataset)
	}
	if b = b.caughtUp(); !isDiverged && b.ref.Diverged != nil && b.head == nil {
		return nil, &DivergedError{b.ref} // no side of it is ours
	}
	st, err := w.Status(ctx, dataset)
	if err != nil {
		return nil, err
	}
	if s, _ := w.Source(dataset); st.State == Modified || st.State == Expired && s.exists() {
		return nil, fmt.Errorf("%s %w", dataset, ErrUncommitted)
	}
	onDisk := (st.State == Clean || st.State == Other || st.State == Redacted) && !st.Version.Outside
	if message == "" {
		message = "merge " + ref
	}
	result, err := w.join(ctx, joining{dataset: dataset, ours: b.head, others: others, prefer: prefer, onDisk: onDisk}, message)
	if err != nil {
		return nil, err
	}
	err = w.land(ctx, "merge", result.Version, onDisk, func(tx *Tx) error {
		replaced := slices.Clone(b.moves)
		for _, m := range b.ref.heads {
			if slices.Contains(others, m.Target) && !slices.ContainsFunc(replaced, func(r *move) bool { return r.id == m.id }) {
				replaced = append(replaced, m)
			}
		}
		if b.ref.Version == result.Version.ID {
			return nil
		}
		return tx.moveByPerson(ctx, b.ref, result.Version.ID, replaced)
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// land brings the files to v, if they are on disk, and only then moves the
// branch. In the other order, a commit after a crash would undo v unseen.
func (w *Workspace) land(ctx context.Context, op string, v *Version, onDisk bool, move func(*Tx) error) error {
	before, err := w.baseOf(ctx, v.Dataset)
	if err == nil && onDisk {
		_, err = w.restore(ctx, []*Target{Whole(v)}, RestoreOptions{}, func(*Restored) error { return nil })
	}
	if err == nil {
		err = w.Update(ctx, op, nil, move)
	}
	if err != nil {
		return err
	}
	if err := w.settleLock(ctx); err != nil {
		w.opts.Warn(fmt.Sprintf("git's conflict is still in %s: %v", lockName, err))
	}
	if onDisk {
		return w.settle(ctx, v, "")
	}
	w.Pin(v)
	return w.save(ctx, before.checkout)
}

// rehearse fails if land would refuse to bring the files to v, which has no record yet. A
// version that is added and then cannot land would still be its dataset's newest.
func (w *Workspace) rehearse(ctx context.Context, v *Version) error {
	_, err := w.restore(ctx, []*Target{Whole(v)}, RestoreOptions{DryRun: true}, nil)
	return err
}

// A joining is the versions that a merge must descend from. Ours may be nil.
type joining struct {
	dataset string
	ours    *Version
	others  []ID
	prefer  Side
	onDisk  bool
}

// A joint is a version to add, and its parents, of which the first may be the joint before.
type joint struct {
	version, ours, theirs *Version
	// byLines are the files that have changes of both.
	byLines []string
}

// join returns a version that descends from them all. It adds all that this takes, or none.
func (w *Workspace) join(ctx context.Context, j joining, message string) (*Commit, error) {
	var result Commit
	var joints []joint
	err := w.Update(ctx, "merge", func(tx *Tx) (err error) {
		if result.Version, joints, err = w.planJoints(ctx, tx, j); err != nil || len(joints) == 0 || !j.onDisk {
			return err
		}
		return w.rehearse(ctx, result.Version)
	}, func(tx *Tx) (err error) {
		for i := 0; i < len(joints) && err == nil; i++ {
			err = tx.addVersion(ctx, joints[i].version, message, joints[i].ours, joints[i].theirs)
		}
		return err
	})
	for i := 0; i < len(joints) && err == nil; i++ {
		if paths := joints[i].byLines; paths != nil {
			w.opts.Warn("both sides changed " + some(paths, maxListed) + ", in different lines; the merge has the changes of both")
		}
	}
	result.Changed = len(joints) > 0
	return &result, err
}

// planJoints stores the content of each. It looks every side up, since an attempt that gc
// cut short must find out if one has expired.
func (w *Workspace) planJoints(ctx context.Context, tx *Tx, j joining) (ours *Version, joints []joint, err error) {
	// joined are the recorded versions that ours is, or is made of.
	var joined []ID
	var keys [][]string
	sides := slices.DeleteFunc(slices.Clone(j.others), ID.IsZero)
	if j.ours != nil {
		sides = slices.Insert(sides, 0, j.ours.ID)
	}
	for _, id := range sides {
		var from fork
		theirs, err := query(ctx, w.Repository, func(c catalog) (*Version, error) {
			if ours != nil {
				from = c.forkOf(joined, id, maxCrossings)
			}
			return c.versionOf(j.dataset, id)
		})
		if err == nil && len(theirs.Key) > 0 && !slices.ContainsFunc(keys, func(key []string) bool { return slices.Equal(key, theirs.Key) }) {
			keys = append(keys, theirs.Key)
		}
		switch {
		case err != nil:
			return nil, nil, err
		case from.version == id:
			continue
		case ours == nil || len(joints) == 0 && from.version == ours.ID:
			ours, joined = theirs, []ID{id}
			continue
		}
		v := &Version{Dataset: j.dataset, Outside: ours.Outside}
		m := merger{load: w.reader.Trees(ctx), writer: tx.writer, prefer: j.prefer, conflict: ConflictError{Dataset: j.dataset, Theirs: theirs}}
		m.lines = func(name string, base, a, b *Node) (*Node, error) { return tx.mergeLines(ctx, name, keys, base, a, b) }
		// The new pages must be readable before the files under them can be fetched.
		if v.Root, err = m.run(from, ours, theirs); err == nil {
			err = tx.saveAll(ctx)
		}
		if err == nil {
			err = tx.keep(ctx, "fetching", j.dataset, v.Root)
		}
		if err != nil {
			return nil, nil, err
		}
		ours, joined, joints = v, append(joined, id), append(joints, joint{v, ours, theirs, m.byLines})
	}
	return ours, joints, nil
}
