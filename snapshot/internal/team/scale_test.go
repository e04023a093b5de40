package team

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"lineal/snapshot"
)

// appendEntries adds versions at origin, each with an entry, packs and a table
// of its own, as that many pushes would.
func (m *member) appendEntries(count int) {
	m.Helper()
	ctx := m.Context()
	r := must(snapshot.Open(ctx, origin, m.opts))(m)
	defer r.Close()
	for i := range count {
		v := &snapshot.Version{Dataset: "results", Run: snapshot.ID{1}}
		check(m, r.Update(ctx, "push", func(tx *snapshot.Tx) (err error) {
			v.Root, err = tx.Store(ctx, strings.NewReader(fmt.Sprint("result ", i)))
			return err
		}, func(tx *snapshot.Tx) error {
			if err := tx.Add(ctx, &snapshot.Record{Kind: "remark"}, i, fmt.Sprint("message ", i)); err != nil {
				return err
			}
			return tx.Produce(ctx, v)
		}))
	}
}

func TestPushOfManySmallFilesTakesFewRequests(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a, all := tm.outsider(), files{}
	check(t, must(snapshot.Init(t.Context(), a.dir, a.opts))(t).Close())
	for i := range manyFiles {
		all[fmt.Sprintf("%d/%d", i%50, i)] = fmt.Sprint(i, noise(byte(i), 2000))
	}
	v := a.commit(all)
	a.intercept(nil)
	must(a.tryPush(snapshot.SyncOptions{Remote: origin}))(t)
	pushed := a.count("", "")

	b, to := tm.clone(origin), filepath.Join(fastTempDir(t), "restored")
	check(t, b.tryRestore(v.String(), to))
	check(t, differ(must(readFiles(to))(t), all))
	t.Logf("%d files: %d requests to push, %d to clone and restore", manyFiles, pushed, b.count("", ""))
	if pushed >= 100 || b.count("", "") >= 100 {
		t.Error("want under 100 each")
	}
}

func TestCloneOfALongJournalTakesFewRequests(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	a.share(sample(1))
	var all []string
	for len(all) < longJournal {
		a.appendEntries(max(1, (longJournal-len(all))*3/4)) // merges of the index add some more
		all, _ = keys(t, tm.remotes[origin], entries)
	}
	b := tm.clone(origin)
	t.Logf("%d entries: %d requests to clone, %d of them for packs and %d for tables", len(all), b.count("", ""), b.count("", "packs/"), b.count("", tables))
	if b.count("", "") >= 200 {
		t.Error("want under 200")
	}
	b.sound(own)
}
