package content_test

import (
	"context"
	"errors"
	"testing"

	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/pack"
)

func (f *fixture) copy(from *fixture, roots []content.Root) error {
	return f.write(func(w *content.Writer) error {
		return content.Copy{From: content.NewReader(from.Store), To: w, Progress: quiet}.Run(f.ctx, roots)
	})
}

func TestMergeKeepsEveryBlobInFewObjects(t *testing.T) {
	nearAndFar(t, func(t *testing.T, f *fixture) {
		var all []dataset
		for i := range byte(25) {
			if all = append(all, f.commit([][]byte{noise(i, 10), noise(i, 3000)})); f.MergeDue(1) {
				f.apply(f.Merge(f.ctx))
			}
		}
		if tables, packs := len(f.list(content.TablePrefix)), len(f.list("packs/m")); tables > 10 || packs > 10 {
			t.Errorf("%d tables and %d metadata packs", tables, packs)
		}
		f.expectSound(all...)
	})
}

func TestSlowReaderFollowsAMerge(t *testing.T) {
	nearAndFar(t, func(t *testing.T, f *fixture) {
		d := f.commit(mixed(1))
		f.commit(mixed(2))
		slow := f.reopen().Store
		slow.Refresh = func(context.Context) error { slow.Use(f.list(content.TablePrefix)); return nil }
		f.apply(f.reopen().Merge(f.ctx))
		f.Store = slow
		check(t, f.read(d))
	})
}

func TestReindexRebuildsALostTable(t *testing.T) {
	nearAndFar(t, func(t *testing.T, f *fixture) {
		a, b := f.commit(mixed(1)), f.commit(mixed(2))
		f.alter(f.list(content.TablePrefix)[0], flipMiddle)
		c := f.check()
		if len(c.BadTables) != 1 || len(c.BadPacks) != 0 {
			t.Fatalf("Check found %v", c.Faults)
		}
		f.apply(c.Reindex(f.ctx))
		f.expectSound(a, b)
	})
}

func TestCopyMovesOnlyWhatIsLacking(t *testing.T) {
	nearAndFar(t, func(t *testing.T, to *fixture) {
		from := newFar(t)
		d := from.commit(mixed(1))
		for _, extent := range []content.Extent{content.Outline, content.Sparse} {
			check(t, to.copy(from, d.roots(extent)))
			if err := to.read(d); !errors.Is(err, content.ErrMissing) || len(to.present) != 2 {
				t.Errorf("extent %d: %d objects, and a read gives %v", extent, len(to.present), err)
			}
		}
		check(t, to.copy(from, d.roots(content.Full)))
		before := len(to.present)
		if check(t, to.copy(from, d.roots(content.Full))); len(to.present) != before {
			t.Error("a second copy stored something")
		}
		// Holding a page or a chunk list is no proof of holding its children.
		name, _ := pack.ParseKey(to.list("packs/d")[0].Key)
		to.apply(to.Drop(to.ctx, map[pack.Name]bool{name: true}))
		check(t, to.copy(from, d.roots(content.Full)))
		to.expectSound(d)
	})
}

func TestCopyDoesNotSpreadDamage(t *testing.T) {
	from, to := newFar(t), newFar(t)
	d := from.commit(mixed(1))
	from.alter(from.list("packs/d")[0], flipMiddle)
	err := to.copy(from, d.roots(content.Full))
	if failed, ok := errors.AsType[*content.FileError](err); !ok || failed.Name != "data:000003" || !errors.Is(err, content.ErrDamaged) {
		t.Errorf("got %v", err)
	}
	check(t, to.write(func(w *content.Writer) error {
		return content.Copy{From: content.NewReader(from.Store), To: w, Salvage: true, Progress: quiet}.Run(to.ctx, d.roots(content.Full))
	}))
	to.expectSound()
	if failed, ok := errors.AsType[*content.FileError](to.read(d)); !ok || failed.Name != "000003" || !errors.Is(failed, content.ErrMissing) {
		t.Errorf("after salvage: got %v", failed)
	}
}

func TestUsageMarksWhatRepackingKeeps(t *testing.T) {
	nearAndFar(t, func(t *testing.T, f *fixture) {
		f.commit(append(mixed(1), noise(9, 500)))
		f.commit(mixed(2))
		kept := f.commit(mixed(1))
		dead := func() (bytes int64, packs map[pack.Name]bool) {
			usage, err := f.Usage(f.ctx, kept.roots(content.Full))
			check(t, err)
			packs = map[pack.Name]bool{}
			for name, u := range usage {
				if bytes += u.Stored - u.Live; u.Live != u.Stored {
					packs[name] = true
				}
			}
			return bytes, packs
		}
		bytes, doomed := dead()
		if bytes < 60_600 || bytes > 70_000 || len(doomed) != 4 {
			t.Errorf("%d dead bytes in %d packs", bytes, len(doomed))
		}
		check(t, f.write(func(w *content.Writer) error {
			w.Avoid = doomed
			return content.Copy{From: content.NewReader(f.Store), To: w, Progress: quiet}.Run(f.ctx, kept.roots(content.Full))
		}))
		f.apply(f.Drop(f.ctx, doomed))
		if bytes, _ := dead(); bytes != 0 {
			t.Errorf("%d dead bytes after repacking", bytes)
		}
		f.expectSound(kept)
	})
}
