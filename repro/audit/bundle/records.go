package bundle

import (
	"context"

	"lineal/lineage"
	"lineal/repro/audit"
	"lineal/snapshot"
)

// recordsOf returns those of the report's versions and runs, and of those runs' replays and other
// outputs. It takes no ingested event, since a batch of those tells of unrelated jobs too.
func recordsOf(ctx context.Context, repo *snapshot.Repository, r *audit.Report) (records []snapshot.ID, err error) {
	for _, v := range r.Versions {
		records = append(records, v.ID)
	}
	var runs []snapshot.ID
	for _, run := range r.Runs {
		runs = append(append(runs, run.ID), run.Members...)
		for _, repeat := range run.Repeats {
			runs = append(runs, repeat.ID)
		}
	}
	if r.Evaluation != nil {
		for _, run := range r.Evaluation.Runs {
			runs = append(runs, run.ID)
		}
	}
	for _, id := range runs {
		more, err := recordsOfRun(ctx, repo, id)
		if records = append(records, more...); err != nil {
			return nil, err
		}
	}
	return records, nil
}

func recordsOfRun(ctx context.Context, repo *snapshot.Repository, id snapshot.ID) ([]snapshot.ID, error) {
	record, err := repo.Record(ctx, id)
	if err != nil {
		return nil, err
	}
	start, _ := lineage.StartOf(record)
	records := append([]snapshot.ID{id}, start.Inputs...)
	about, err := repo.About(ctx, id)
	for _, other := range about {
		if end, ok := lineage.EndOf(other); ok && end.Run == id {
			records = append(append(append(records, other.ID), end.Read...), end.Wrote...)
		} else if v, ok := other.Version(); ok && v.Run == id {
			records = append(records, v.ID)
		}
	}
	return records, err
}
