package team

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"lineal/snapshot"
)

// sample has small files, a long one, and folders.
func sample(seed byte) files {
	return files{"a.txt": noise(seed, 100), "empty": "", "sub/b.bin": noise(seed+1, 700<<10), "sub/deep/c.txt": noise(seed+2, 3000)}
}

func TestPushCloneAndPull(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	v1 := a.share(sample(1))
	b := tm.clone(origin)
	check(t, b.tryRestore(dataset, ""))
	b.has(sample(1))

	second := sample(1).with(files{"new": "by b"})
	v2 := b.share(second)
	if got := a.pull().Records; got["version"] != 1 || got["move"] != 1 {
		t.Errorf("pulled %v, want one version and one move", got)
	}
	a.has(sample(1))
	check(t, a.tryRestore(dataset, ""))
	a.has(second)
	tm.whole(v1, sample(1))
	tm.whole(v2, second)
	a.sound(own)
	b.sound(own)
	if pushed, pulled := a.push(), a.pull(); len(pushed.Records)+len(pulled.Records) > 0 || pushed.Bytes+pulled.Bytes > 0 {
		t.Errorf("with nothing new, pushed %+v and pulled %+v", pushed, pulled)
	}
}

func TestRefusedPushLeavesBothVersionsReachable(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	a.share(sample(1))
	b := tm.clone(origin)
	check(t, b.tryRestore(dataset, ""))
	ofA, ofB := sample(1).with(files{"from a": "1"}), sample(1).with(files{"from b": "2"})
	va, vb := a.share(ofA), b.commit(ofB)

	pushed := must(b.tryPush(snapshot.SyncOptions{}))(t)
	if _, ok := errors.AsType[*snapshot.DivergedError](pushed.Err()); !ok || pushed.Records["move"] != 0 {
		t.Fatalf("the second push gave %+v, want its move held back", pushed)
	}
	if head := tm.clone(origin).resolve(dataset).Version; head.ID != va.ID {
		t.Errorf("the remote's branch is at %s, want %s", head, va)
	}
	tm.whole(vb, ofB)
	if pulled := b.pull(); len(pulled.Diverged) != 1 {
		t.Errorf("the pull reported the divergences %v, want one", pulled.Diverged)
	}
	b.has(ofB)
	b.restores(va, ofA)

	merged := must(command(b, func(w *snapshot.Workspace) (*snapshot.Commit, error) {
		return w.Merge(t.Context(), dataset+"@main", snapshot.Neither, "")
	}))(t).Version
	b.push()
	a.pull()
	check(t, a.tryRestore(dataset, ""))
	a.has(ofA.with(ofB))
	tm.whole(merged, ofA.with(ofB))
}

func TestOneUserNeverNeedsForce(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	for _, text := range []string{"one", "two", "one", "three"} {
		a.commit(files{"f": "not pushed alone: " + text})
		v := a.share(files{"f": text})
		if head := tm.clone(origin).resolve(dataset).Version; head.ID != v.ID {
			t.Fatalf("the remote's branch is at %s, want %s", head, v)
		}
	}
}

func TestManyClonesEachPushARun(t *testing.T) {
	t.Parallel()
	count := 100
	if testing.Short() {
		count = 12
	}
	const model = "model.pt"
	tm := newTeam(t)
	a := tm.founder()
	check(t, os.WriteFile(filepath.Join(a.dir, model), []byte("first"), 0o666))
	must(command(a, func(w *snapshot.Workspace) (*snapshot.Commit, error) {
		return w.Commit(t.Context(), model, snapshot.CommitOptions{})
	}))(t)
	a.push()

	clones, made := make([]*member, count), make([]*snapshot.Version, count)
	for i := range clones {
		clones[i] = tm.clone(origin)
		made[i] = clones[i].produce(model, fmt.Sprint("weights ", i))
	}
	var pushes errgroup.Group
	for _, m := range clones {
		pushes.Go(func() error {
			pushed, err := m.tryPush(snapshot.SyncOptions{})
			if err != nil {
				return err
			}
			return pushed.Err()
		})
	}
	check(t, pushes.Wait())

	newest := slices.MaxFunc(made, func(a, b *snapshot.Version) int { return a.Time.Compare(b.Time) })
	for i, m := range clones {
		if m.pull(); m.resolve(model).Version.ID != newest.ID {
			t.Errorf("clone %d has %s as the newest, want %s", i, m.resolve(model).Version, newest)
		}
	}
	a.pull()
	for i, v := range made {
		if got := a.cat(v.String()); got != fmt.Sprint("weights ", i) {
			t.Errorf("%s holds %q", v, got)
		}
	}
	a.sound(origin)
}

// produce records a file as a run's output.
func (m *member) produce(name, text string) *snapshot.Version {
	m.Helper()
	ctx, v := m.Context(), &snapshot.Version{Dataset: name}
	_, _ = rand.Read(v.Run[:])
	check(m, os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o666))
	return must(command(m, func(w *snapshot.Workspace) (*snapshot.Version, error) {
		return v, w.Update(ctx, "run", func(tx *snapshot.Tx) error {
			source, err := w.Source(name)
			if err == nil {
				v.Root, err = tx.Snapshot(ctx, source)
			}
			return err
		}, func(tx *snapshot.Tx) error { return tx.Produce(ctx, v) })
	}))(m)
}
