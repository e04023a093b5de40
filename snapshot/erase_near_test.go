package snapshot_test

import (
	"fmt"
	"strings"
	"testing"

	"lineal/snapshot"
	"lineal/snapshot/table"
)

func TestNearKeysAreGivenOnlyAsShowKeyHasThem(t *testing.T) {
	t.Parallel()
	opts := snapshot.Options{MatchRows: table.MatchRows, ShowKey: func([]string) []string { return []string{"hidden"} }}
	d, columns := deskAt(t, t.TempDir(), opts, snapshot.Init), []string{"id"}
	d.write(layout{"t.csv": "id,x\nann,1\nANN,2\n"})
	d.commit("t.csv")
	_, blameErr := table.Blame(d.ctx, d.Repository, d.resolve("t.csv"), columns, []string{"Ann"}, table.Options{})
	plan, err := d.PlanEraseRow(d.ctx, "t.csv", columns, []string{"ann"}, snapshot.RowOptions{})
	noError(t, err)
	noError(t, plan.Apply(d.ctx, ""))
	d.write(layout{"t.csv": "id,x\nANN,3\n"})
	d.commit("t.csv")
	for _, said := range []string{fmt.Sprint(blameErr), fmt.Sprint(plan.Near), fmt.Sprint(d.warnings)} {
		if !strings.Contains(said, "--row hidden") || strings.Contains(said, "ANN") {
			t.Errorf("got %s", said)
		}
	}
}
