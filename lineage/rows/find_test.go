package rows_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/snapshot"
)

func TestAFinderLeadsToSameNearAndErasedKeys(t *testing.T) {
	var text strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&text, "%d.0,x\n", i)
	}
	for _, secret := range []string{"", "secret"} {
		w := newWorld(t)
		w.Secret = secret
		in := w.add("in.csv", "id,v\n"+text.String())
		w.record(w.add("out.csv", "id,parent\na,19000\n", in), rows.Spec{Parents: "parent"})
		want := "out.csv:" + w.Shown("a")
		w.want(in, "19000", lineage.Downstream, want)
		w.want(in, w.Shown("19000.00"), lineage.Downstream, want)
		_, err := w.Follow(t.Context(), []rows.Start{{Target: in, Row: []string{"019000"}}}, lineage.Query{})
		if missed, ok := errors.AsType[*snapshot.NearError](err); !ok || missed.Near[0].Key[0] != w.Shown("19000.0") {
			t.Errorf("a near key: %v", err)
		}
		for _, key := range []string{"5", "19000", "7"} {
			must(0, must(w.Repo.PlanEraseRow(t.Context(), "in.csv", []string{"id"}, []string{key}, snapshot.RowOptions{})).Apply(t.Context(), ""))
		}
		w.want(in, "19000", lineage.Downstream, want)
		w.want(in, "7", lineage.Downstream, "")
	}
}
