package team

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"lineal/objstore/storetest"
	"lineal/snapshot"
)

func (m *member) goOffline() {
	m.intercept(func(context.Context, storetest.Op, func() error) error { return errInjected })
}

// withRedacted returns a clone that has only heard of a table's redacted copy.
func withRedacted(t *testing.T, rows int) (lazy *member, original, redacted string) {
	var others strings.Builder
	for i := range rows {
		fmt.Fprintf(&others, "q%d,someone\n", i)
	}
	original, redacted = "id,name\n"+people[0]+others.String(), "id,name\n"+others.String()
	tm := newTeam(t)
	a := tm.founder()
	a.share(files{tableName: original})
	a.erase(a.row("p1"))
	return tm.clone(origin), original, redacted
}

func TestCommitOfARedactedFileKeepsItsOtherRowsHere(t *testing.T) {
	t.Parallel()
	for _, rows := range []int{1, 40_000} {
		b, original, redacted := withRedacted(t, rows)
		var warnings string
		b.opts.Warn = func(text string) { warnings += text }
		b.goOffline()
		v := b.commit(files{tableName: original, "new": "1"})
		b.restores(v, files{tableName: redacted, "new": "1"})
		if !strings.Contains(warnings, "only the other rows were stored") || strings.Contains(warnings, "delete") {
			t.Errorf("the warnings are %q", warnings)
		}
		b.intercept(nil)
		must(b.tryEvict())(t)
		b.goOffline()
		b.restores(v, files{tableName: redacted, "new": "1"})
		b.lacks(people[0], b)
	}
}

func TestRedactedCopyIsFetchedIfItCannotBeMade(t *testing.T) {
	t.Parallel()
	b, original, redacted := withRedacted(t, 1)
	b.opts.MatchRows = nil
	b.goOffline()
	_, err := b.tryCommit(files{tableName: original, "new": "1"}, snapshot.CommitOptions{})
	wantError(t, err, errInjected, "redacted copy")
	b.intercept(nil)
	v := b.commit(files{tableName: original, "new": "1"})
	b.goOffline()
	b.restores(v, files{tableName: redacted, "new": "1"})
}

func TestPullOfAnotherRedactionLeavesUnpushedWorkWhole(t *testing.T) {
	t.Parallel()
	tm, text := newTeam(t), "id,name\n"+people[0]+people[1]+people[2]
	a := tm.founder()
	a.share(files{tableName: text})
	b := tm.clone(origin)
	v := b.commit(files{tableName: text, "new": "1"})
	a.erase(a.row("p1"))
	must(b.tryErase(true, b.row("p2")))(t)
	b.pull()
	b.goOffline()
	b.restores(v, files{tableName: "id,name\n" + people[2], "new": "1"})
}

func TestRedactedCopyIsRepairedFromItsOriginalOnDisk(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	v := a.commit(files{tableName: "id,name\n" + people[0] + people[1]})
	must(a.tryErase(true, a.row("p1")))(t)
	damageAll(t, "deleted", a.store(), dataPacks)
	a.mends(own)
	a.restores(v, files{tableName: "id,name\n" + people[1]})
	tm.lacks(people[0], a)
}
