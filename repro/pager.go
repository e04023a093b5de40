package repro

import (
	"context"
	"iter"
	"sync"

	"lineal/lineage"
	"lineal/snapshot"
)

// A Pager gives the runs of one repository a page at a time, for a process that stays.
// It remembers what a [Selection] looks at in each run that has ended, so a run is read
// again only when it is on the page. The zero value works, and is safe for concurrent use.
type Pager struct {
	// ended leads from ids to runs that have only those fields.
	ended sync.Map
}

// Page is [Select] less its first runs, and reports whether more follow the Limit.
func (p *Pager) Page(ctx context.Context, repo *snapshot.Repository, s Selection, skip int) (page []*Run, more bool, err error) {
	end := skip + s.Limit
	s.Limit = end + 1
	chosen, err := s.among(ctx, repo, p.all(ctx, repo), func(string) {})
	if err != nil {
		return nil, false, err
	}
	page = []*Run{}
	for _, r := range chosen[min(skip, len(chosen)):min(end, len(chosen))] {
		if r, err = Load(ctx, repo, r.ID); err == nil {
			r, err = r.Whole(ctx, repo)
		}
		if page = append(page, r); err != nil {
			return nil, false, err
		}
	}
	return page, len(chosen) > end, nil
}

func (p *Pager) all(ctx context.Context, repo *snapshot.Repository) iter.Seq2[*Run, error] {
	return func(yield func(*Run, error) bool) {
		for record, err := range repo.Records(ctx, lineage.KindRun) {
			var r *Run
			if err == nil {
				r, err = p.outline(ctx, repo, record)
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
	}
}

func (p *Pager) outline(ctx context.Context, repo *snapshot.Repository, record *snapshot.Record) (*Run, error) {
	if known, ok := p.ended.Load(record.ID); ok {
		return known.(*Run), nil
	}
	r, err := load(ctx, repo, record)
	if err != nil {
		return nil, err
	}
	r = &Run{ID: r.ID, Job: r.Job, Status: r.Status, Replays: r.Replays, Manifest: Manifest{Group: r.Group, Params: r.Params, Metrics: r.Metrics}}
	if r.Status != lineage.Unfinished {
		p.ended.Store(r.ID, r)
	}
	return r, nil
}
