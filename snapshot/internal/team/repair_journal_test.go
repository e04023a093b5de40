package team

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lineal/objstore/journal"
	"lineal/snapshot"
)

func TestJournalEntryIsPutBack(t *testing.T) {
	t.Parallel()
	for how := range damages {
		for _, where := range []string{own, origin} {
			for _, lost := range [][]int{{0}, {1}, {2}, {1, 2}} {
				t.Run(fmt.Sprint(how, " ", where, " ", lost), func(t *testing.T) {
					t.Parallel()
					tm := newTeam(t)
					a, store := tm.founder(), tm.remotes[origin]
					a.share(files{"f": "1"})
					a.share(files{"f": "2"})
					v := a.share(files{"f": "3"})
					if where == own {
						store = a.store()
					}
					before := copyOf(t, store)
					all, _ := keys(t, store, entries)
					for _, i := range lost {
						damages[how](t, store, all[i])
					}
					_, _ = a.tryPull(snapshot.SyncOptions{}) // must not cost the spares, whether or not it fails
					a.mends(where)
					for _, key := range all {
						if !slices.Equal(get(t, store, key), get(t, before, key)) {
							t.Errorf("%s came back with other bytes", key)
						}
					}
					tm.whole(v, files{"f": "3"})
				})
			}
		}
	}
}

func TestJournalEntryIsPutBackFromACheckpoint(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	v := a.share(sample(1))
	a.appendEntries(33)
	damages["deleted"](t, tm.remotes[origin], entries+"000000000001")
	check(t, os.RemoveAll(filepath.Join(a.dir, ".lineal", "cache")))
	a.mends(origin)
	tm.whole(v, sample(1))
}

func TestVerifyNamesEachDamagedEntry(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a, store := tm.founder(), tm.remotes[origin]
	a.push()
	a.appendEntries(40)
	a.pull()
	all, _ := keys(t, store, entries)
	for i, key := range all {
		sound := get(t, store, key)
		damages[[]string{"cut", "deleted", "flipped"}[i%3]](t, store, key)
		if faults := a.verify(origin).Faults; len(faults) != 1 || !strings.Contains(faults[0], fmt.Sprintf("entry %d ", i+1)) {
			t.Errorf("with %s damaged, verify found %q", key, faults)
		}
		put(t, store, key, sound)
	}
}

func TestOpenRepositoryKeepsItsSparesThroughARewind(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a, ctx := tm.founder(), t.Context()
	a.share(files{"f": "1"})
	v := a.share(files{"f": "2"})
	report := must(commandOn(a, origin, func(r *snapshot.Repository) (*snapshot.Report, error) {
		check(t, r.Refresh(ctx))
		damages["deleted"](t, tm.remotes[origin], entries+"000000000002")
		wantError(t, r.Refresh(ctx), journal.ErrRewritten)
		return r.Repair(ctx)
	}))(t)
	if !report.Sound() {
		t.Errorf("the repair left %+v", report)
	}
	tm.whole(v, files{"f": "2"})
}
