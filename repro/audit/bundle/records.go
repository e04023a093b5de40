package bundle

import (
	"context"
	"fmt"

	"lineal/lineage"
	"lineal/repro"
	"lineal/repro/audit"
	"lineal/snapshot"
)

// A choice is what a bundle takes from a repository.
type choice struct {
	snapshot.Excerpt
	// lacks says what replays need, and the repository does not hold.
	lacks []string

	repo   *snapshot.Repository
	report *audit.Report
	// supplied has the versions and runs whose data has been chosen.
	supplied map[snapshot.ID]bool
}

// choose takes the records of the report's versions and runs, and of those runs' replays and
// other outputs. It takes no log, and no ingested event, since a batch of those tells of
// unrelated jobs too.
func choose(ctx context.Context, repo *snapshot.Repository, r *audit.Report, withData bool) (*choice, error) {
	c := &choice{Excerpt: snapshot.Excerpt{Data: map[snapshot.ID]bool{}}, lacks: []string{}, repo: repo, report: r, supplied: map[snapshot.ID]bool{}}
	for _, v := range r.Versions {
		c.Records = append(c.Records, v.ID)
	}
	var runs []snapshot.ID
	for _, run := range r.Runs {
		runs = append(runs, run.IDs()...)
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
		if err := c.addRun(ctx, id); err != nil {
			return nil, err
		}
	}
	for i := 0; i < len(r.Subjects) && withData; i++ {
		if err := c.supply(ctx, r.Subjects[i]); err != nil {
			return nil, err
		}
	}
	for _, f := range r.FindingsOf(audit.Erased) {
		if c.supplied[f.Node] {
			c.lacks = append(c.lacks, f.Text)
		}
	}
	return c, nil
}

func (c *choice) addRun(ctx context.Context, id snapshot.ID) error {
	record, err := c.repo.Record(ctx, id)
	if err != nil {
		return err
	}
	start, _ := lineage.StartOf(record)
	c.Records = append(append(c.Records, id), start.Inputs...)
	about, err := c.repo.About(ctx, id)
	for _, other := range about {
		if end, ok := lineage.EndOf(other); ok && end.Run == id {
			c.Records = append(append(append(c.Records, other.ID), end.Read...), end.Wrote...)
		} else if v, ok := other.Version(); ok && v.Run == id {
			c.Records = append(c.Records, v.ID)
		}
	}
	return err
}

// supply takes a subject's bytes, and those of its run's other outputs, which a replay compares
// number by number. Then it takes the code and inputs of each run on the way there.
func (c *choice) supply(ctx context.Context, s audit.Subject) error {
	if run := c.report.Run(s.Run); run != nil {
		for _, out := range run.Outputs {
			v, err := c.repo.Version(ctx, out.Version)
			if err != nil {
				return err
			}
			c.Data[v.Root.ID] = true
		}
	}
	for queue := []snapshot.ID{s.Version, s.Run}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if c.supplied[id] {
			continue
		}
		c.supplied[id] = true
		if v := c.report.Version(id); v != nil {
			if c.Data[v.Root.ID], queue = true, append(queue, v.Run); v.Extends {
				queue = append(queue, v.Parents...)
			}
			if v.Expired && id != s.Version {
				c.lacks = append(c.lacks, fmt.Sprintf("%s was expired", c.report.Name(id)))
			}
		} else if run := c.report.Run(id); run != nil {
			for _, in := range run.Inputs {
				queue = append(queue, in.Version)
			}
			if err := c.supplyCode(ctx, id); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *choice) supplyCode(ctx context.Context, id snapshot.ID) error {
	run, err := repro.Load(ctx, c.repo, id)
	if err != nil {
		return err
	}
	if run.Reported != nil {
		for _, obstacle := range run.Reported.Obstacles {
			c.lacks = append(c.lacks, fmt.Sprintf("%s: %s", run, obstacle))
		}
	}
	if c.Data[run.Code.ID] = true; run.Watch != repro.Traced || run.Status == lineage.Unfinished {
		return nil
	}
	files, err := run.Files(ctx, c.repo)
	for _, one := range []struct {
		use repro.Use
		why string
	}{{repro.HashedInput, "is recorded only by its hash"}, {repro.Secret, "holds a secret, and was never stored"}} {
		var paths []string
		for _, f := range files {
			if f.Use == one.use {
				paths = append(paths, f.Path)
			}
		}
		if len(paths) == 1 {
			c.lacks = append(c.lacks, fmt.Sprintf("%s read %s, which %s", run, paths[0], one.why))
		} else if len(paths) > 1 {
			c.lacks = append(c.lacks, fmt.Sprintf("%s read %s and %d more, each of which %s", run, paths[0], len(paths)-1, one.why))
		}
	}
	return err
}
