package team

import (
	"path/filepath"
	"strings"
	"testing"

	"lineal/snapshot"
)

func TestKnownDamageIsNotReused(t *testing.T) {
	t.Parallel()
	old := files{"long": noise(3, 600<<10)}
	next := files{"long": old["long"], "new": "1"}
	for how := range damages {
		t.Run("commit after verify, "+how, func(t *testing.T) {
			a := newTeam(t).founder()
			first := a.commit(old)
			damageAll(t, how, a.store(), dataPacks)
			a.verify(own)
			a.restores(a.commit(next), next)
			a.restores(first, old)
		})
		t.Run("commit after a read, "+how, func(t *testing.T) {
			a := newTeam(t).founder()
			first := a.commit(old)
			damageAll(t, how, a.store(), dataPacks)
			_, err := a.tryCat(dataset + ":long")
			wantError(t, err, snapshot.ErrDamaged)
			a.commit(old)
			a.gc(own)
			a.restores(first, old)
		})
		t.Run("push after verify, "+how, func(t *testing.T) {
			tm := newTeam(t)
			a := tm.founder()
			a.share(old)
			damageAll(t, how, tm.remotes[origin], dataPacks)
			a.verify(origin)
			v := a.share(next)
			tm.clone(origin).restores(v, next)
		})
	}
}

func TestRestoreSparesAFileWhoseRemoteCopyIsKnownToBeDamaged(t *testing.T) {
	t.Parallel()
	tm, last := newTeam(t), files{"long": noise(3, 600<<10)}
	a := tm.founder()
	first := a.share(files{"f": "1"})
	a.share(last)
	must(a.tryEvict())(t)
	damageAll(t, "flipped", tm.remotes[origin], dataPacks)
	a.verify(origin)
	wantError(t, a.tryRestore(first.String(), ""), snapshot.ErrDamaged, "last good copy")
	a.has(last)
}

func TestDamagedMetadataDoesNotStopACloneOfTheRest(t *testing.T) {
	t.Parallel()
	for name, how := range map[string]string{"gone": "deleted", "cut": "cut", "gone, with an erasure": "deleted"} {
		t.Run(name, func(t *testing.T) {
			tm := newTeam(t)
			a := tm.founder()
			first := a.share(sample(1))
			if strings.Contains(name, "erasure") {
				a.share(files{"person": secrets["short"]})
				a.erase(a.file(secrets["short"]))
			}
			packs, _ := keys(t, tm.remotes[origin], metadataPacks)
			second := a.share(files{"f": "later"})
			for _, key := range packs {
				damages[how](t, tm.remotes[origin], key)
			}

			b, warnings := tm.outsider(), ""
			b.opts.Warn = func(text string) { warnings += text }
			check(t, must(snapshot.Clone(t.Context(), origin, b.dir, b.opts))(t).Close())
			if !strings.Contains(warnings, "verify --repair") {
				t.Errorf("the warnings are %q", warnings)
			}
			b.restores(second, files{"f": "later"})
			wantError(t, b.tryRestore(first.String(), filepath.Join(b.dir, "old")), snapshot.ErrDamaged)

			a.mends(origin)
			warnings = ""
			if b.pull(); warnings != "" {
				t.Errorf("after the repair the warnings are %q", warnings)
			}
			b.sound(own)
			b.restores(first, sample(1))
		})
	}
}

func TestPullKeepsATableWhoseRedactedCopyIsDamaged(t *testing.T) {
	t.Parallel()
	tm, table := newTeam(t), files{tableName: "id,name\n" + people[0] + people[1]}
	a := tm.founder()
	v := a.share(table)
	b := tm.clone(origin)
	must(b.tryFetch())(t)
	a.erase(a.row("p1"))
	damageAll(t, "deleted", tm.remotes[origin], dataPacks)
	_, err := b.tryPull(snapshot.SyncOptions{})
	wantError(t, err, snapshot.ErrDamaged)
	b.restores(v, table)
}
