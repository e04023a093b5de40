package team

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lineal/objstore"
	"lineal/snapshot"
)

// mends fails the test unless the store is damaged, and one repair makes it sound.
func (m *member) mends(where string) {
	m.Helper()
	if m.verify(where).Sound() {
		m.Fatal("verify found no damage")
	}
	if report := m.repair(where); !report.Sound() || len(report.Repaired) == 0 {
		m.Fatalf("the repair left %+v", report)
	}
	m.sound(where)
}

func TestDamagedPackIsNamedAndThenRepairedFromAClone(t *testing.T) {
	t.Parallel()
	for how := range damages {
		t.Run(how, func(t *testing.T) {
			tm := newTeam(t)
			a, store := tm.founder(), tm.remotes[origin]
			v := a.share(sample(1))
			check(t, os.RemoveAll(filepath.Join(a.dir, dataset)))
			history := get(t, store, entries+"000000000001")
			pack := damageAll(t, how, store, dataPacks)[0]

			b := tm.clone(origin)
			err := b.tryRestore(dataset, "")
			wantError(t, err, snapshot.ErrDamaged, v.String(), pack)
			if !slices.ContainsFunc([]string{"a.txt", "sub/b.bin", "sub/deep/c.txt"}, func(name string) bool { return strings.Contains(err.Error(), name) }) {
				t.Errorf("%q names no file", err)
			}
			if left, _ := readFiles(filepath.Join(b.dir, dataset)); len(left) > 0 {
				t.Errorf("the failed restore left %d files", len(left))
			}
			if out, err := b.tryCat(dataset + ":sub/b.bin"); err == nil || !strings.HasPrefix(sample(1)["sub/b.bin"], out) {
				t.Errorf("cat gave the error %v, or wrong bytes", err)
			}
			lost := snapshot.Loss{Of: v.String(), Path: "sub/b.bin"}
			if report := b.repair(origin); !slices.Contains(report.Losses, lost) || len(report.Faults) != 1 {
				t.Errorf("with no good copy, the repair gave %+v", report)
			}

			a.mends(origin)
			check(t, b.tryRestore(dataset, ""))
			b.has(sample(1))
			if pulled := b.pull(); pulled.Records["version"]+pulled.Records["move"] > 0 || !slices.Equal(history, get(t, store, entries+"000000000001")) {
				t.Errorf("history changed: %v", pulled.Records)
			}
		})
	}
}

// Each source must be enough by itself, for each kind of object.
func TestRepairFromEachSource(t *testing.T) {
	t.Parallel()
	sources := map[string]func(a *member) (where string, store objstore.Store){
		"remote from own store": func(a *member) (string, objstore.Store) {
			check(a, os.RemoveAll(filepath.Join(a.dir, dataset)))
			return origin, a.remotes[origin]
		},
		"own store from remote": func(a *member) (string, objstore.Store) {
			check(a, os.RemoveAll(filepath.Join(a.dir, dataset)))
			return own, a.store()
		},
		"remote from another": func(a *member) (string, objstore.Store) {
			must(a.tryPush(snapshot.SyncOptions{Remote: backup}))(a)
			check(a, a.planEviction(backup).Apply(a.Context()))
			check(a, os.RemoveAll(filepath.Join(a.dir, dataset)))
			return origin, a.remotes[origin]
		},
		"remote from files": func(a *member) (string, objstore.Store) {
			must(a.tryEvict())(a)
			return origin, a.remotes[origin]
		},
	}
	for name, prepare := range sources {
		for _, prefix := range []string{dataPacks, metadataPacks, tables, "packs/"} {
			for how := range damages {
				if testing.Short() && how != "cut" {
					continue
				}
				t.Run(fmt.Sprint(name, " ", prefix, " ", how), func(t *testing.T) {
					t.Parallel()
					tm := newTeam(t)
					a := tm.founder()
					v := a.share(sample(1))
					where, store := prepare(a)
					damageAll(t, how, store, prefix)
					a.mends(where)
					tm.whole(v, sample(1))
					a.gc(where)
					a.sound(where)
				})
			}
		}
	}
}

func TestRepairTakesOnlyLostFilesFromTheWorkspace(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	v := a.commit(sample(1))
	damageAll(t, "deleted", a.store(), dataPacks)
	moved := files{"private": noise(9, 2<<20)}
	for name, data := range sample(1) {
		moved["moved/"+name] = data
	}
	check(t, moved.write(filepath.Join(a.dir, dataset)))
	a.mends(own)
	a.restores(v, sample(1))
	if size := sizeOf(t, a.store(), dataPacks); size > 1<<20 {
		t.Errorf("the store has %d bytes of data, so it took more than it had lost", size)
	}
}

func TestLostTablesAreRebuiltWithNoOtherCopy(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	v1, v2 := a.share(sample(1)), a.share(sample(10))
	damageAll(t, "deleted", tm.remotes[origin], tables)
	r := must(snapshot.Open(t.Context(), origin, tm.outsider().opts))(t)
	defer r.Close()
	if report := must(r.Repair(t.Context()))(t); !report.Sound() || len(report.Repaired) != 2 {
		t.Errorf("the repair gave %+v", report)
	}
	tm.whole(v1, sample(1))
	tm.whole(v2, sample(10))
}

func TestExpiringALostVersionLetsTheStoreHeal(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	v1 := a.share(sample(1))
	damageAll(t, "deleted", tm.remotes[origin], dataPacks)
	v2 := a.share(files{"f": "later"})
	b := tm.clone(origin)
	b.expire(origin, v1)
	b.mends(origin)
	tm.whole(v2, files{"f": "later"})
}
