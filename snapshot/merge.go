package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lineal/snapshot/internal/content"
)

// A Side says whose file a merge takes where both sides changed it.
type Side int

// The sides of a merge. With Neither, such a file is a ConflictError.
const (
	Neither Side = iota
	Ours
	Theirs
)

// Merge joins a ref into its dataset's branch, file by file, and makes the files
// match. Naming the branch itself ends its divergence. It returns the version
// that the branch then points at, and whether that is a new one.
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
	if b = b.caughtUp(); !isDiverged && b.ref.Diverged != nil && b.head == nil {
		return nil, &DivergedError{b.ref} // no side of it is ours
	}
	st, err := w.Status(ctx, dataset)
	if err != nil {
		return nil, err
	}
	if st.State == Modified {
		return nil, fmt.Errorf("%s %w", dataset, ErrUncommitted)
	}
	onDisk := (st.State == Clean || st.State == Other || st.State == Redacted) && !st.Version.Outside
	result := &Commit{Version: b.head}
	if message == "" {
		message = "merge " + ref
	}
	for _, id := range slices.DeleteFunc(slices.Clone(others), ID.IsZero) {
		if err := w.join(ctx, result, dataset, id, prefer, message); err != nil {
			return nil, err
		}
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
	if onDisk {
		return w.settle(ctx, v, "")
	}
	w.Pin(v)
	return w.save(ctx, before.checkout)
}

// join makes result.Version descend from the version with the given id.
func (w *Workspace) join(ctx context.Context, result *Commit, dataset string, id ID, prefer Side, message string) error {
	ours := result.Version
	theirs, err := query(ctx, w.Repository, func(c catalog) (*Version, error) { return c.versionOf(dataset, id) })
	if err != nil || ours == nil {
		result.Version = theirs
		return err
	}
	from, err := query(ctx, w.Repository, func(c catalog) (fork, error) { return c.forkOf([]ID{ours.ID}, theirs.ID, maxCrossings), nil })
	switch {
	case err != nil || from.version == theirs.ID:
		return err
	case from.version == ours.ID:
		result.Version = theirs
		return nil
	}
	v := &Version{Dataset: ours.Dataset, Outside: ours.Outside}
	result.Version, result.Changed = v, true
	return w.Update(ctx, "merge", func(tx *Tx) (err error) {
		// An attempt that gc cut short must find out if a side has expired.
		for _, side := range []**Version{&ours, &theirs} {
			if *side, err = w.Version(ctx, (*side).ID); err != nil {
				return err
			}
		}
		m := merger{load: w.reader.Trees(ctx), writer: tx.writer, prefer: prefer, conflict: ConflictError{Dataset: v.Dataset}}
		if v.Root, err = m.run(from, ours, theirs); err != nil {
			return err
		}
		// The new pages must be readable before the files under them can be fetched.
		pages, err := tx.writer.Flush()
		if err == nil {
			err = tx.save(ctx, pages)
		}
		if err != nil {
			return err
		}
		root := content.Root{ID: v.Root.ID, Tree: v.Root.Type == Folder, Extent: content.Full, Name: v.Dataset}
		return tx.copy(ctx, "fetching", w.reader, []content.Root{root})
	}, func(tx *Tx) error { return tx.addVersion(ctx, v, message, ours, theirs) })
}
