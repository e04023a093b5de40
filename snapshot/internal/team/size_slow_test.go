//go:build slow

package team

import (
	"fmt"
	"testing"
)

const manyFiles, longJournal = 50_000, 10_000

func TestGCTakesMoreOrphansThanOneEntryCanList(t *testing.T) {
	tm := newTeam(t)
	a := tm.founder()
	v := a.share(sample(1))
	for i := range 450_000 {
		put(t, tm.remotes[origin], fmt.Sprintf("%s%032x", dataPacks, i), []byte{0})
	}
	first, second := a.gc(origin), a.gc(origin)
	if first.Deleted == 0 || second.Deleted == 0 {
		t.Errorf("two gcs deleted %d and %d bytes", first.Deleted, second.Deleted)
	}
	tm.whole(v, sample(1))
}
