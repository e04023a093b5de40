package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lineal/snapshot/internal/content"
)

// errOvertaken reports that a remote gained an erasure during a push.
var errOvertaken = errors.New("an erasure came meanwhile")

// unsettledError refuses a push that might bring an erased row back.
func unsettledError(doubts []string) error {
	return fmt.Errorf("nothing was pushed, since an erased row may be in %s; erase the row again, with --no-quotes if each line is a row or --multiline if they are one",
		some(doubts, maxListed))
}

// beyond returns the erasures that other lacks.
func (e erasures) beyond(other erasures) []ID {
	known := map[ID]bool{}
	for _, id := range other.records {
		known[id] = true
	}
	return slices.DeleteFunc(slices.Clone(e.records), func(id ID) bool { return known[id] })
}

// sendErasures delivers the erasures that the destination lacks, and nothing else.
func (d *delivery) sendErasures(ctx context.Context) (*Transfer, error) {
	var records []*Record
	for _, id := range d.from.current().erased.beyond(d.to.current().erased) {
		record, err := d.from.Record(ctx, id)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return d.run(ctx, records)
}

// takeErasures makes the workspace obey a remote's erasures.
func (w *Workspace) takeErasures(ctx context.Context, far *Repository, remote string) error {
	if theirs := far.current().erased; len(theirs.beyond(w.current().erased)) > 0 {
		if len(theirs.copies) > 0 {
			if err := w.adoptRemote(ctx, remote); err != nil {
				return err
			}
		}
		if _, err := (&delivery{from: far, to: w.Repository, op: opPull, extent: content.Outline}).sendErasures(ctx); err != nil {
			return err
		}
	}
	return w.scrubIfDue(ctx)
}

// PushErasures gives a remote the workspace's erasures and no other record, and
// deletes their bytes there.
func (w *Workspace) PushErasures(ctx context.Context, opts SyncOptions) error {
	far, err := w.partner(ctx, opts, "")
	if err != nil {
		return err
	}
	if _, err := (&delivery{from: w.Repository, to: far, op: opPush, extent: content.Full}).sendErasures(ctx); err != nil || far.current().erased.records == nil {
		return err
	}
	far.memory.update(func(r *remembered) bool { r.Erasures = far.current().erased.records; return true })
	if err := far.scrub(ctx); err != nil {
		return err
	}
	return w.takeErasures(ctx, far, opts.Remote) // the remote may have redacted versions that only it had
}

// expectErasures notes the files that the records erase, so that none is copied: one
// erasure may keep a redacted file that the next has erased.
func (d *delivery) expectErasures(records []*Record) {
	d.erasing = map[ID]bool{}
	for _, r := range records {
		e, _ := r.erasure()
		for _, f := range e.Files {
			d.erasing[f.ID] = true
		}
	}
}

// standIns returns the redacted copies of those files that the destination holds and
// the records erase. Even a pull brings them, so that no store is left with less.
func (d *delivery) standIns(ctx context.Context, records []*Record) (roots []content.Root, err error) {
	own := content.NewReader(d.to.content)
	for _, r := range records {
		e, _ := r.erasure()
		for _, f := range e.Files {
			left, ok := d.from.current().erased.left(Node{Type: File, ID: f.ID})
			if !ok {
				continue
			}
			// The destination may have redacted the file itself, in another way.
			held, _ := d.to.current().erased.left(Node{Type: File, ID: f.ID})
			if here, err := own.Lists(ctx, held.ID); err != nil {
				return nil, err
			} else if here {
				roots = append(roots, content.Root{ID: left.ID, Extent: content.Full, Name: r.String()})
			}
		}
	}
	return roots, nil
}
