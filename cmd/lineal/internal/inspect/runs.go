package inspect

import (
	"context"

	"lineal/repro"
	"lineal/snapshot"
)

// A Run is a run or its whole group, its environment, and the replays that have tested it.
type Run struct {
	*repro.Run
	Software repro.Environment `json:"environment"`
	Repeats  []*repro.Run      `json:"repeats"`
}

// RunOf answers show for a run.
func RunOf(ctx context.Context, repo *snapshot.Repository, r *repro.Run) (d Run, err error) {
	if d.Run, err = r.Whole(ctx, repo); err != nil {
		return d, err
	}
	if d.Software, err = d.Environment(ctx, repo); err != nil {
		return d, err
	}
	repeats, err := d.Run.Repeats(ctx, repo)
	d.Repeats = list(repeats)
	return d, err
}

// A Comparison says which two runs differ, and how.
type Comparison struct {
	A snapshot.ID `json:"a"`
	B snapshot.ID `json:"b"`
	*repro.Comparison
}

// ComparisonOf is the answer of why.
func ComparisonOf(c *repro.Comparison) Comparison { return Comparison{c.A.ID, c.B.ID, c} }
