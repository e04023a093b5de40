package team

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"lineal/objstore/storetest"
	"lineal/snapshot"
)

func TestCancelledCommandsStopAndSaySo(t *testing.T) {
	t.Parallel()
	commands := map[string]func(context.Context, *snapshot.Workspace) error{
		"push": func(ctx context.Context, w *snapshot.Workspace) error {
			_, err := w.Push(ctx, snapshot.SyncOptions{})
			return err
		},
		"pull": func(ctx context.Context, w *snapshot.Workspace) error {
			_, err := w.Pull(ctx, snapshot.SyncOptions{})
			return err
		},
		"fetch": func(ctx context.Context, w *snapshot.Workspace) error { _, err := w.Fetch(ctx); return err },
		"verify": func(ctx context.Context, w *snapshot.Workspace) error {
			far, err := w.Remote(ctx, "")
			if err == nil {
				_, err = far.Verify(ctx)
			}
			return err
		},
	}
	for name, do := range commands {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for calls, stopped := int64(1), true; stopped; calls++ {
				tm := newTeam(t)
				a := tm.founder()
				a.share(files{"f": "1"})
				b := tm.clone(origin)
				a.share(files{"f": "2"})
				b.commit(files{"f": "3"})
				ctx, cancel := context.WithCancel(t.Context())
				var count atomic.Int64
				b.intercept(func(_ context.Context, _ storetest.Op, do func() error) error {
					if count.Add(1) == calls {
						cancel()
					}
					return do()
				})
				_, err := command(b, func(w *snapshot.Workspace) (any, error) { return nil, do(ctx, w) })
				if stopped = ctx.Err() != nil; err != nil && (!errors.Is(err, context.Canceled) || errors.Is(err, snapshot.ErrDamaged)) {
					t.Errorf("cancelled at call %d: %v", calls, err)
				}
				cancel()
				must(command(b, func(w *snapshot.Workspace) (any, error) { return nil, do(t.Context(), w) }))(t)
			}
		})
	}
}

func TestFailedUploadIsNotReportedAsACancellation(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a, ctx := tm.founder(), t.Context()
	a.share(sample(1))
	b := tm.clone(origin)
	b.intercept(func(_ context.Context, op storetest.Op, do func() error) error {
		if op.Verb == "put" && strings.HasPrefix(op.Key, metadataPacks) {
			return errInjected
		}
		return do()
	})
	_, err := commandOn(b, origin, func(r *snapshot.Repository) (any, error) {
		return nil, r.Update(ctx, "write", func(tx *snapshot.Tx) error {
			// One part of a write fails, and another then needs a table that is new.
			_, _ = tx.StoreMetadata(ctx, []byte(noise(1, 5<<20)))
			a.share(sample(10))
			check(t, r.Refresh(ctx))
			_, err := tx.Store(ctx, strings.NewReader("more"))
			return err
		}, func(*snapshot.Tx) error { return nil })
	})
	wantError(t, err, errInjected)
}
