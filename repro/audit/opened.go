package audit

import (
	"context"
	"maps"
	"path"

	"lineal/lineage/rows"
	"lineal/repro"
	"lineal/repro/audit/internal/opened"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// usedPaths has the parts of each dataset that bear on a report. One that it lacks does as a whole.
type usedPaths map[string]opened.Paths

func (u usedPaths) add(dataset string, paths opened.Paths) {
	if old, met := u[dataset]; paths == nil || !met {
		u[dataset] = maps.Clone(paths)
	} else if old != nil {
		maps.Copy(old, paths)
	}
}

// addReads adds what a run, and the others of its group, may have read of their inputs.
func (u usedPaths) addReads(ctx context.Context, repo *snapshot.Repository, run *repro.Run) error {
	return eachProcess(ctx, repo, run, func(process *repro.Run) error {
		files, err := opened.By(ctx, repo, process)
		for _, in := range process.Inputs {
			u.add(in.Dataset, files.In(in))
		}
		return err
	})
}

// eachProcess visits the runs of the group that a run stands for, or else the run itself.
func eachProcess(ctx context.Context, repo *snapshot.Repository, run *repro.Run, visit func(*repro.Run) error) error {
	if len(run.Members) == 0 {
		return visit(run)
	}
	for _, id := range run.Members {
		member, err := repro.Load(ctx, repo, id)
		if err == nil {
			err = visit(member)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// used returns the subjects, and what the report's runs may have read.
func (r *Report) used(ctx context.Context) (usedPaths, error) {
	u := usedPaths{}
	for _, s := range r.Subjects {
		if v := r.Version(s.Version); v != nil {
			u.add(v.Dataset, opened.Paths{s.Path: true})
		}
	}
	for _, run := range r.Runs {
		if err := u.addReads(ctx, r.repo, run.Run); err != nil {
			return nil, err
		}
	}
	return u, nil
}

// tablesAmong returns the tables of a version that lie within some paths. Of a table that does
// only in part, it returns each such file.
func (r *Report) tablesAmong(ctx context.Context, v *snapshot.Version, paths opened.Paths) (among []*snapshot.Target, err error) {
	if paths != nil && len(paths) == 0 {
		return nil, nil
	}
	tables, err := rows.Tables(ctx, r.repo, snapshot.Whole(v))
	for _, t := range tables {
		if paths.Has(t.Path) {
			among = append(among, t)
			continue
		}
		parts, all := []*snapshot.Target{}, true
		for item, err := range r.repo.Walk(ctx, t.Node) {
			name := path.Join(t.Path, item.Path)
			switch {
			case err != nil:
				return nil, err
			case !item.Type.IsFile() || item.Size == 0 || !table.IsNamed(name):
			case paths.Has(name):
				parts = append(parts, &snapshot.Target{Version: v, Path: name, Node: item.Node})
			default:
				all = false
			}
		}
		if all && len(parts) > 0 {
			parts = []*snapshot.Target{t}
		}
		among = append(among, parts...)
	}
	return among, err
}
