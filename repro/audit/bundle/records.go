package bundle

import (
	"context"
	"slices"

	"lineal/lineage"
	"lineal/lineage/rows"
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

// addRowLineage adds that of the report's tables, unless it leads to a table that the excerpt lacks.
// It has row numbers and short hashes, and no key.
func addRowLineage(ctx context.Context, repo *snapshot.Repository, r *audit.Report, e *snapshot.Excerpt) error {
	held := map[snapshot.ID]bool{}
	for _, id := range e.Records {
		held[id] = true
	}
	for _, v := range r.Versions {
		about, err := repo.About(ctx, v.ID)
		if err != nil {
			return err
		}
		for _, record := range about {
			if of, ok := rows.TableOf(record); !ok || of != v.ID || v.Expired || slices.ContainsFunc(record.About, func(id snapshot.ID) bool { return !held[id] }) {
				continue
			}
			e.Records = append(e.Records, record.ID)
			for _, keep := range record.Keeps {
				e.Data = append(e.Data, snapshot.Item{Path: "the row lineage of " + v.String(), Node: snapshot.Node{Type: snapshot.File, ID: keep.ID}})
			}
		}
	}
	return nil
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
