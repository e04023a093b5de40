package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"lineal/snapshot/internal/content"
)

// A Transfer is the outcome of a push or a pull.
type Transfer struct {
	// Remote says where the remote is.
	Remote string
	// Records counts those delivered, by kind, and Bytes what the store gained.
	Records map[string]int
	Bytes   int64
	// Diverged lists the refs whose moves a push held back, or that a pull left
	// pointing several ways.
	Diverged []Ref

	held []ID
}

// Err returns a DivergedError for each diverged ref.
func (t *Transfer) Err() (err error) {
	for _, ref := range t.Diverged {
		err = errors.Join(err, &DivergedError{ref})
	}
	return err
}

// sortDiverged lists each ref once, by name.
func (t *Transfer) sortDiverged() {
	compare := func(a, b Ref) int { return cmp.Or(cmp.Compare(a.Dataset, b.Dataset), cmp.Compare(a.Name, b.Name)) }
	slices.SortFunc(t.Diverged, compare)
	t.Diverged = slices.CompactFunc(t.Diverged, func(a, b Ref) bool { return compare(a, b) == 0 })
}

// Push gives a remote every record that it lacks, with all that each keeps alive.
// It holds back only the moves that would make a ref diverge there. Both stores
// then obey each other's erasures.
func (w *Workspace) Push(ctx context.Context, opts SyncOptions) (*Transfer, error) {
	for {
		if t, err := w.push(ctx, opts); !errors.Is(err, errOvertaken) {
			return t, err
		}
	}
}

func (w *Workspace) push(ctx context.Context, opts SyncOptions) (*Transfer, error) {
	far, err := w.partner(ctx, opts, w.format.Repository)
	if err == nil {
		err = w.takeErasures(ctx, far, opts.Remote)
	}
	// A full or damaged disk must not keep work from reaching the remote.
	if errors.Is(err, ErrUnscrubbed) && ctx.Err() == nil {
		w.opts.Warn(err.Error())
	} else if err != nil {
		return nil, err
	}
	st := w.current()
	if err := w.mayWrite(st, opPush); err != nil {
		return nil, err // the remote would have the records, and not what they need
	}
	upTo := st.at.Number
	d := &delivery{from: w.Repository, to: far, op: opPush, extent: content.Full, screened: &st.erased}
	pending, err := d.missing(ctx)
	if err != nil {
		return nil, err
	}
	if redacted, doubts, err := w.screenRecords(ctx, pending); redacted || err != nil {
		return nil, cmp.Or(err, errOvertaken)
	} else if len(doubts) > 0 {
		return nil, unsettledError(doubts)
	}
	// The note of a local gc waits for company, so that read-only keys still say "up to date".
	if !slices.ContainsFunc(pending, func(r *Record) bool { return r.Kind != KindOperation }) {
		pending = nil
	}
	t, err := d.run(ctx, pending)
	if errors.Is(err, ErrErased) && len(w.current().erased.records) > len(st.erased.records) {
		err = errOvertaken
	}
	if err != nil {
		return nil, err
	}
	far.memory.update(func(r *remembered) bool { r.Pushed, r.Held, r.Erasures = upTo, t.held, nil; return true })
	t.Remote = far.name
	// Keys that may not delete must still be able to push after someone else's erasure.
	if err := far.scrubIfDue(ctx); err != nil && t.Records[KindErasure] > 0 {
		return nil, err
	} else if err != nil {
		w.opts.Warn(err.Error())
	}
	return t, nil
}

// Pull takes in the records of a remote, and their metadata. It changes no file,
// and deletes from the workspace's store what was erased.
func (w *Workspace) Pull(ctx context.Context, opts SyncOptions) (*Transfer, error) {
	far, err := w.partner(ctx, opts, "")
	if err != nil {
		return nil, err
	}
	return w.pull(ctx, far, opts.Remote)
}

// pull is Pull from a remote that has just been read.
func (w *Workspace) pull(ctx context.Context, far *Repository, remote string) (*Transfer, error) {
	d := &delivery{from: far, to: w.Repository, op: opPull, extent: content.Outline}
	pending, err := d.missing(ctx)
	if err == nil && len(pending) > 0 {
		err = w.adoptRemote(ctx, remote)
	}
	if err != nil {
		return nil, err
	}
	wasEmpty := w.current().at.Number == 0
	t, err := d.run(ctx, pending)
	if err == nil {
		err = w.completeMetadata(ctx, far)
	}
	if err == nil {
		err = w.scrubIfDue(ctx)
	}
	// Damage stops a scrub, but a new clone has nothing to delete.
	if err != nil && (!wasEmpty || !errors.Is(err, ErrUnscrubbed) || !content.IsLoss(err)) {
		return nil, err
	}
	if !wasEmpty {
		w.warnForgotten(pending)
	}
	t.Remote = far.name
	return t, w.view(ctx, func(c catalog) error {
		t.Diverged = nil
		defer t.sortDiverged()
		for name := range d.moves {
			if ref := c.ref(name.dataset, name.ref); ref.Diverged != nil {
				t.Diverged = append(t.Diverged, ref)
			}
		}
		return nil
	})
}

// completeMetadata fetches what a pull had to leave behind, or warns that it is still damaged.
func (w *Workspace) completeMetadata(ctx context.Context, far *Repository) error {
	if !far.memory.load().Incomplete {
		return nil
	}
	_, err := w.fetch(ctx, func(*Record) content.Extent { return content.Outline })
	if content.IsLoss(err) {
		w.opts.Warn(fmt.Sprintf("part of the history cannot be read, and the rest is here; pull again after lineal verify --repair --remote %s: %v", far.name, err))
		return nil
	}
	far.memory.update(func(r *remembered) bool { r.Incomplete = err != nil; return true })
	return err
}

// Fetch copies from the remotes every file that an unexpired record keeps, so
// that the workspace's own store is a full copy. It returns the bytes gained.
func (w *Workspace) Fetch(ctx context.Context) (gained int64, err error) {
	return w.fetch(ctx, wholeExtent)
}

func (w *Workspace) fetch(ctx context.Context, extent func(*Record) content.Extent) (gained int64, err error) {
	return w.update(ctx, opFetch, func(tx *Tx) error {
		roots, err := w.rootsAfter(ctx, 0, extent)
		if err != nil {
			return err
		}
		return tx.copy(ctx, "fetching", w.reader, roots)
	}, func(*Tx) error { return nil })
}

// wholeExtent is all of a record's data that has not expired, wherever it is.
func wholeExtent(r *Record) content.Extent {
	if r.extent == content.Sparse {
		return content.Full
	}
	return r.extent
}

// rootsAfter returns what the records that came after an entry keep alive.
func (r *Repository) rootsAfter(ctx context.Context, entry uint64, extent func(*Record) content.Extent) (roots []content.Root, err error) {
	for record, err := range r.arrived(ctx, entry) {
		if err != nil {
			return nil, err
		}
		roots = append(roots, record.roots(extent(record))...)
	}
	return roots, nil
}
