package audit_test

import (
	"context"
	"fmt"
	"log"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/repro/audit"
	"lineal/repro/audit/internal/audittest"
)

// A model that was committed by hand has no run behind it, and so fails a gate.
func Example() {
	ctx := context.Background()
	w, remove := audittest.Workspace() // it has model.bin@v1
	defer remove()

	report, err := audit.OfName(ctx, rows.Lineage{Repo: w.Repository, Graph: lineage.Open(w.Repository)}, "model.bin@v1")
	if err != nil {
		log.Fatal(err)
	}
	policy, err := audit.NewPolicy([]string{"reproduced", "no-erased"}, nil)
	if err != nil {
		log.Fatal(err)
	}
	if err := report.Judge(ctx, policy); err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Answer.Replay)
	for _, rule := range report.Gate.Rules {
		fmt.Println(rule.Rule, "passed:", rule.Passed)
	}
	// Output:
	// No replay confirms it: no recorded run made model.bin@v1.
	// reproduced passed: false
	// no-erased passed: true
}
