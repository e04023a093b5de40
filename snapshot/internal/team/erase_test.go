package team

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"lineal/objstore/storetest"
	"lineal/snapshot"
)

var secrets = map[string]string{"short": strings.Repeat("a secret that packs well ", 40), "long": noise(9, 700<<10)}

func TestErasedFileDoesNotComeBack(t *testing.T) {
	t.Parallel()
	for name, secret := range secrets {
		t.Run(name, func(t *testing.T) {
			tm, mark := newTeam(t), secret[100:164]
			a := tm.founder()
			first := a.share(files{"person": secret, "other": "1"})
			offline := tm.clone(origin)
			theirs := offline.commit(files{"renamed": secret, "other": "2"})
			if plan := a.erase(a.file(secret)); len(plan.Holders) != 1 || plan.Holders[0].Path != "person" {
				t.Errorf("the holders are %v", plan.Holders)
			}
			tm.lacks(mark, a)

			offline.push()
			tm.lacks(mark, offline)
			a.pull()
			again := a.commit(files{"person": secret, "other": "3"})
			must(command(a, func(w *snapshot.Workspace) (any, error) {
				return nil, w.Update(t.Context(), "import", func(tx *snapshot.Tx) error {
					n, err := tx.Store(t.Context(), strings.NewReader(secret))
					if n != fileOf(secret).Node {
						t.Errorf("the stream was taken for %v", n)
					}
					return err
				}, func(*snapshot.Tx) error { return nil })
			}))(t)
			must(a.tryPush(snapshot.SyncOptions{}))(t)
			must(a.tryFetch())(t)
			damageAll(t, "deleted", tm.remotes[origin], "packs/d")
			if report := a.repair(origin); !report.Sound() {
				t.Fatalf("the repair left %+v", report)
			}
			tm.lacks(mark, a, offline)
			tm.whole(first, files{"other": "1"})
			tm.whole(theirs, files{"other": "2"})
			tm.whole(again, files{"other": "3"})
			_, err := a.tryCat(first.String() + ":person")
			if wantError(t, err, snapshot.ErrErased, "person", "on purpose"); errors.Is(err, snapshot.ErrDamaged) {
				t.Errorf("%v is called damage", err)
			}
		})
	}
}

func TestErasedFileSharesChunks(t *testing.T) {
	t.Parallel()
	tm, common, tail := newTeam(t), noise(1, 600<<10), noise(2, 300<<10)
	a := tm.founder()
	v := a.share(files{"erased": common + tail, "kept": common + "the end"})
	plan := a.erase(a.file(common + tail))
	if len(plan.Shared) != 1 || plan.Shared[0].Name != v.String()+":kept" || plan.Shared[0].Bytes < 300<<10 {
		t.Errorf("the plan names %v", plan.Shared)
	}
	tm.lacks(tail[:64], a)
	tm.lacks(tail[len(tail)-64:], a)
	tm.whole(v, files{"kept": common + "the end"})
}

func TestErasureReachesWhatNoRecordKeeps(t *testing.T) {
	t.Parallel()
	tm, secret := newTeam(t), secrets["long"]
	a := tm.founder()
	old := a.share(files{"person": secret})
	a.share(files{"other": "1"})
	a.expire(own, old)
	a.push()
	must(a.tryGC(origin, snapshot.GCOptions{Grace: time.Hour}))(t) // retired, and not yet deleted
	b := tm.clone(origin)
	b.commit(files{"person": secret})
	b.intercept(func(_ context.Context, op storetest.Op, do func() error) error {
		if op.Verb == "put" && strings.HasPrefix(op.Key, "index/") {
			return errInjected
		}
		return do()
	})
	_, err := b.tryPush(snapshot.SyncOptions{})
	wantError(t, err, errInjected)
	a.erase(a.file(secret))
	tm.lacks(secret[:64], a)
}

func TestErasureOvertakesAPush(t *testing.T) {
	t.Parallel()
	for name, at := range map[string]string{"before its packs": "packs/d", "before its entry": entries} {
		t.Run(name, func(t *testing.T) {
			tm, secret := newTeam(t), secrets["short"]
			a := tm.founder()
			a.share(files{"other": "1"})
			b := tm.clone(origin)
			a.commit(files{"person": secret, tableName: "id,name\n" + people[0]})
			v := b.commit(files{"copy": secret, tableName: "id,name\n" + people[0] + people[1]})
			b.before("put", at, func() { a.erase(a.file(secret)); a.erase(a.row("p1")) })
			b.push()
			tm.lacks(secret[:64], b)
			tm.lacks(people[0], b)
			tm.whole(v, files{tableName: "id,name\n" + people[1]})
		})
	}
}

func TestKilledErasureEndsWithTheNextPush(t *testing.T) {
	t.Parallel()
	atEveryWrite(t, func(tm *team) (func() error, func()) {
		a := tm.founder()
		v := a.share(files{tableName: "id,name\n" + people[0] + people[1], "other": "1"})
		return func() error { _, err := a.tryErase(false, a.row("p1")); return err }, func() {
			tm.clone(origin).sound(origin)
			a.push()
			tm.lacks(people[0], a)
			tm.whole(v, files{tableName: "id,name\n" + people[1], "other": "1"})
		}
	})
}

func TestRowsErasedApartAreBothGone(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	v := a.share(files{tableName: "id,name\n" + people[0] + people[1] + people[2]})
	b := tm.clone(origin)
	must(a.tryErase(true, a.row("p1")))(t)
	must(b.tryErase(true, b.row("p2")))(t)
	a.push()
	b.push()
	a.pull()
	tm.lacks(people[0], a, b)
	tm.lacks(people[1], a, b)
	tm.whole(v, files{tableName: "id,name\n" + people[2]})

	// All of the file takes its redacted copies with it.
	a.erase(a.file("id,name\n" + people[0] + people[1] + people[2]))
	tm.lacks(people[2], a)
}

func TestRedactedCopyThatWasCommittedOutlivesItsOriginal(t *testing.T) {
	t.Parallel()
	tm, original, redacted := newTeam(t), "id,name\n"+people[0]+people[1], "id,name\n"+people[1]
	a := tm.founder()
	first := a.share(files{tableName: original})
	a.erase(a.row("p1"))
	second := a.share(files{tableName: redacted})
	if plan := a.erase(a.file(original)); len(plan.Holders) != 1 || len(plan.Namesakes) != 1 {
		t.Errorf("the plan erases %v and leaves %v", plan.Holders, plan.Namesakes)
	}
	tm.whole(first, files{})
	tm.whole(second, files{tableName: redacted})
}

func TestPullLeavesAFullCopyWhole(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	v := a.share(files{tableName: "id,name\n" + people[0] + people[1]})
	b := tm.clone(origin)
	must(b.tryFetch())(t)
	a.erase(a.row("p1"))
	b.pull()
	tm.lacks(people[0], b)
	b.intercept(func(context.Context, storetest.Op, func() error) error { return errInjected })
	b.restores(v, files{tableName: "id,name\n" + people[1]})
}

func TestProgramThatCannotSeeRowsDoesNotPushThem(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	a.share(files{tableName: "id,name\n" + people[0]})
	b := tm.clone(origin)
	b.commit(files{tableName: "id,name\n" + people[0] + people[1]})
	a.erase(a.row("p1"))
	b.opts.MatchRows = nil
	if _, err := b.tryPush(snapshot.SyncOptions{}); err == nil || !strings.Contains(err.Error(), "MatchRows") {
		t.Errorf("the push gave %v", err)
	}
	tm.lacks(people[0])
}
