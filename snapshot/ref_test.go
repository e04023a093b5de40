package snapshot_test

import (
	"testing"

	"lineal/snapshot"
)

func TestTagMovesOnlyByForce(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	first, second := d.save("data", layout{"a": "1"}), d.save("data", layout{"a": "2"})
	d.tag(first, "best")
	change := snapshot.RefChange{Dataset: "data", Name: "best", Tag: true, Version: second.ID}
	d.changesNothing(func() {
		d.tag(first, "best")
		failsWith(t, d.SetRef(d.ctx, change), snapshot.ErrExists, "data@best")
	})
	change.Force = true
	noError(t, d.SetRef(d.ctx, change))
	d.means("data@best", second)
	noError(t, d.SetRef(d.ctx, snapshot.RefChange{Dataset: "data", Name: "best", Tag: true}))
	if refs, err := d.Refs(d.ctx, "data"); err != nil || len(refs) != 1 || refs[0].Name != "main" {
		t.Fatalf("the refs are %v, %v", refs, err)
	}
}

func TestRefusedRefChangesNothing(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	v, other := d.save("data", layout{"a": "1"}), d.save("other", layout{"a": "1"})
	d.tag(v, "v1")
	d.branch(v, "dev")
	refused := map[snapshot.RefChange]string{
		{Dataset: "data", Name: "v1", Version: v.ID, Force: true}:             "is a tag",
		{Dataset: "data", Name: "dev", Version: v.ID, Force: true, Tag: true}: "is a branch",
		{Dataset: "data", Name: "main", Version: v.ID, Tag: true}:             "branch",
		{Dataset: "data", Name: "absent"}:                                     "unknown ref",
		{Dataset: "data", Name: "new", Version: snapshot.ID{1}}:               "unknown version",
		{Dataset: "data", Name: "new", Version: other.ID}:                     "no version of data",
	}
	for _, name := range []string{"", "latest", "-f", "a b", "a@b", "a:b", "a~1", "a\x00", "\xff"} {
		refused[snapshot.RefChange{Dataset: "data", Name: name, Version: v.ID}] = "cannot name"
	}
	d.changesNothing(func() {
		for change, says := range refused {
			failsWith(t, d.SetRef(d.ctx, change), nil, says)
		}
	})
}

func TestRestoreSwitchesBranch(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	first := d.save("data", layout{"a": "1"})
	d.branch(first, "dev")
	onMain := d.save("data", layout{"a": "2"})
	d.restore("data@dev")
	onDev := d.again("").save("data", layout{"a": "3"})
	d.means("data", onDev)
	d.means("data@dev~1", first)
	d.means("data@main", onMain)

	d.restore(onMain.String())
	if st := d.is("data", snapshot.Other); st.Branch != "dev" {
		t.Fatalf("restoring an id switched to %s", st.Branch)
	}
	noError(t, d.SetRef(d.ctx, snapshot.RefChange{Dataset: "data", Name: "dev"}))
	if st := d.is("data", snapshot.Clean); st.Branch != "main" {
		t.Fatalf("the deleted branch gave way to %s", st.Branch)
	}
}

func TestCommitAfterGoingBackFollowsTheBranch(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	first, second := d.save("data", layout{"a": "1"}), d.save("data", layout{"a": "2"})
	d.restore(first.String())
	if v := d.save("data", layout{"a": "1", "b": "3"}); !d.warned(second.String()) {
		t.Fatalf("committed %s, and warned %q", v, d.warnings)
	}
	d.means("data@main~1", second)
}

func TestCommitNeverMovesATag(t *testing.T) {
	t.Parallel()
	a := newDesk(t)
	first := a.save("data", layout{"a": "1"})
	a.branch(first, "release")
	a.share(t)
	b := a.colleague(t)
	b.restore("data@release")
	noError(t, a.SetRef(a.ctx, snapshot.RefChange{Dataset: "data", Name: "release"}))
	a.tag(first, "release")
	a.push()
	b.pull()
	b.means("data@main", b.save("data", layout{"a": "2"}))
	b.means("data@release", first)
}

func TestForceEndsATagsDivergence(t *testing.T) {
	t.Parallel()
	a := newDesk(t)
	first, second := a.save("data", layout{"a": "1"}), a.save("data", layout{"a": "2"})
	a.share(t)
	b := a.colleague(t)
	a.tag(first, "best")
	a.push()
	b.tag(second, "best")
	b.pull()
	_, err := b.Merge(b.ctx, "data@best", snapshot.Neither, "")
	failsAs[*snapshot.DivergedError](t, err)
	noError(t, b.SetRef(b.ctx, snapshot.RefChange{Dataset: "data", Name: "best", Tag: true, Version: second.ID, Force: true}))
	b.push()
	a.pull()
	a.means("data@best", second)
}
