package snapshot_test

import (
	"encoding/json"
	"slices"
	"testing"

	"lineal/snapshot"
)

// twoClones returns workspaces that both have the first version of data on disk.
func twoClones(t *testing.T) (a, b *desk) {
	t.Helper()
	a = newDesk(t)
	a.save("data", layout{"base": "0"})
	a.share(t)
	b = a.colleague(t)
	b.restore("data")
	return a, b
}

// replacedTargets returns the targets of the moves that the move to v replaced.
func (d *desk) replacedTargets(v *snapshot.Version) (targets []snapshot.ID) {
	d.t.Helper()
	for record, err := range d.Records(d.ctx, snapshot.KindMove) {
		noError(d.t, err)
		var body struct{ Replaces []snapshot.ID }
		if ref, _ := record.Move(); ref.Version == v.ID {
			noError(d.t, json.Unmarshal(record.Body, &body))
		}
		for _, id := range body.Replaces {
			old, err := d.Record(d.ctx, id)
			noError(d.t, err)
			ref, _ := old.Move()
			targets = append(targets, ref.Version)
		}
	}
	return targets
}

func TestMergeEndsADivergence(t *testing.T) {
	t.Parallel()
	for _, pullFirst := range []bool{false, true} {
		a, b := twoClones(t)
		theirs := a.save("data", layout{"base": "0", "a": "1"})
		a.push()
		if pullFirst {
			b.pull()
		}
		b.save("data", layout{"base": "0", "b": "1"})
		b.pull()
		ours := b.save("data", layout{"base": "0", "b": "2"})
		if st := b.is("data", snapshot.Other); len(st.Diverged) != 1 || !b.warned("lineal merge data@main") {
			t.Fatalf("the status is %+v, after the warnings %q", st, b.warnings)
		}

		merged := b.merge("data@main", snapshot.Neither).Version
		want := []snapshot.ID{ours.ID, theirs.ID}
		if replaced := b.replacedTargets(merged); !slices.Equal(merged.Parents, want) || !slices.Equal(replaced, want) {
			t.Fatalf("the parents are %v and it replaced %v, want %v", merged.Parents, replaced, want)
		}
		b.is("data", snapshot.Clean)
		b.push()
		a.pull()
		a.restore("data")
		a.holds("data", layout{"base": "0", "a": "1", "b": "2"})
	}
}

func TestMergeStartsFromTheBranchAsPulled(t *testing.T) {
	t.Parallel()
	a, b := twoClones(t)
	a.branch(a.resolve("data").Version, "dev")
	a.save("data", layout{"base": "0", "main": "1"})
	a.restore("data@dev")
	a.save("data", layout{"base": "0", "dev": "1"})
	a.push()
	b.pull()
	b.means("data@main", b.merge("data@dev", snapshot.Neither).Version)
	b.holds("data", layout{"base": "0", "main": "1", "dev": "1"})
	b.push()
}

func TestDivergenceWithNoSideOfOurs(t *testing.T) {
	t.Parallel()
	a, b := twoClones(t)
	a.tag(a.resolve("data").Version, "v1")
	a.save("data", layout{"base": "0", "a": "1"})
	a.push()
	b.save("data", layout{"base": "0", "b": "1"})
	b.pull()
	c := a.colleague(t)
	_, err := c.Pull(c.ctx, snapshot.SyncOptions{Remote: b.path(".lineal/store")})
	noError(t, err)
	c.write(layout{"data/c": "1"})
	_, err = c.Commit(c.ctx, "data", snapshot.CommitOptions{})
	failsAs[*snapshot.DivergedError](t, err)
	c.remove("data")
	c.changesNothing(func() {
		_, err := c.Merge(c.ctx, "data@v1", snapshot.Neither, "")
		failsAs[*snapshot.DivergedError](t, err)
	})
	c.merge("data@main", snapshot.Neither)
	c.is("data", snapshot.Absent)
	c.restore("data")
	c.holds("data", layout{"base": "0", "a": "1", "b": "1"})
}

func TestMergeKeepsWhatARunAddedToOurSide(t *testing.T) {
	t.Parallel()
	a, b := twoClones(t)
	a.save("data", layout{"base": "0", "a": "1"})
	a.push()
	b.save("data", layout{"base": "0", "b": "1"})
	b.write(layout{"data/run": "1"})
	b.produce("data", snapshot.Good)
	b.pull()
	b.means("data", b.merge("data@main", snapshot.Neither).Version)
	b.holds("data", layout{"base": "0", "a": "1", "b": "1", "run": "1"})
	b.push()
}

func TestFilesThatAreBehindAreNoChange(t *testing.T) {
	t.Parallel()
	a, b := twoClones(t)
	theirs := a.save("data", layout{"base": "1"})
	a.push()
	b.pull()
	b.is("data", snapshot.Other)
	b.changesNothing(func() { b.commit("data") })
	b.merge("data@main", snapshot.Neither)
	b.save("data", layout{"base": "2"})
	b.means("data@main~1", theirs)
}
