package repro

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/repro/internal/channel"
	"lineal/repro/internal/refs"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// A rowLineage is to be recorded of an output, once that has a version.
type rowLineage struct {
	// name is the table's path from the top of the workspace.
	name string
	spec rows.Spec
	// pairs has the lines that the program logged, if any.
	pairs *os.File
}

func (l *rowLineage) discard() {
	if l.pairs != nil {
		l.pairs.Close()
		os.Remove(l.pairs.Name())
	}
}

// addRowLineage declares a table, and notes where its rows' parents are told. Pairs add to
// those that came before for the same table and sources.
func (r *recorder) addRowLineage(ctx context.Context, q *channel.Request) error {
	if ways := slices.DeleteFunc([]int{len(q.Parents), len(q.Match), len(q.Data)}, func(n int) bool { return n == 0 }); len(ways) != 1 {
		return errors.New("row lineage needs one of a column of parents, columns to match, and pairs")
	}
	name, err := r.w.Name(q.Path)
	if err == nil && !slices.Contains(r.lateOutputs(), q.Path) {
		err = r.addLateOutput(ctx, &channel.Request{Path: q.Path})
	}
	if err != nil {
		return err
	}
	i := slices.IndexFunc(r.tables, func(l *rowLineage) bool {
		return l.name == name && slices.Equal(l.spec.From, q.From) && l.pairs != nil && len(q.Data) > 0
	})
	if i < 0 {
		l := &rowLineage{name: name, spec: rows.Spec{Key: q.Key, Parents: q.Parents, Match: q.Match, From: q.From, FromKey: q.FromKey}}
		if len(q.Data) > 0 {
			if l.pairs, err = r.repo.Scratch(); err != nil {
				return err
			}
		}
		i, r.tables = len(r.tables), append(r.tables, l)
	}
	if len(q.Data) > 0 {
		_, err = r.tables[i].pairs.Write(q.Data)
	}
	return err
}

// recordRows records the row lineage of a run that has succeeded.
func (r *recorder) recordRows(ctx context.Context) (err error) {
	for _, l := range r.tables {
		if r.Status != lineage.Succeeded {
			break
		}
		if failure := r.recordTable(ctx, l); failure != nil {
			err = errors.Join(err, fmt.Errorf("the run is recorded, but not the row lineage of %s: %w", l.name, failure))
		}
	}
	return err
}

func (r *recorder) recordTable(ctx context.Context, l *rowLineage) error {
	i := slices.IndexFunc(r.Outputs, func(out Output) bool { return out.wrotePath(l.name) })
	if i < 0 {
		return errors.New("the run did not write it")
	}
	v, err := r.repo.Version(ctx, r.Outputs[i].Version)
	if err != nil {
		return err
	}
	t := &snapshot.Target{Version: v, Path: slash.Inside(l.name, v.Dataset)}
	if err := r.repo.Lookup(ctx, t); err != nil {
		return err
	}
	if l.pairs != nil {
		file, err := snapshot.SourceAt(l.pairs.Name(), "")
		if l.spec.Pairs = new(table.OnDisk(file, "")); err != nil {
			return err
		}
	}
	if l.spec.Read, err = PartsRead(ctx, r.repo, v); err != nil {
		return err
	}
	outcome, err := rows.Lineage{Repo: r.repo, Graph: lineage.Open(r.repo), Secret: getVariable(r.vars, "LINEAL_ROW_SECRET")}.Record(ctx, t, l.spec)
	if err == nil && outcome.Unmatched > 0 {
		r.repo.Options().Warn(fmt.Sprintf("%d of the ids that were logged for %s matched no row; a trace of a row that gave one widens to whole versions", outcome.Unmatched, l.name))
	}
	return err
}

// PartsRead returns the Read of a [rows.Spec] for a table in a version. An input that the
// program read only before the run has no parts if the run itself read another version.
func PartsRead(ctx context.Context, repo *snapshot.Repository, v *snapshot.Version) (map[snapshot.ID][]string, error) {
	if v.Run.IsZero() {
		return nil, nil
	}
	r, err := Load(ctx, repo, v.Run)
	if err != nil || r.Group != "" { // the group's other runs read more
		return nil, err
	}
	read := map[snapshot.ID][]string{}
	for _, in := range r.Inputs {
		parts := in.Parts
		if !in.Listing.IsZero() && r.sawAll() && in.Read <= refs.MaxParts {
			files, err := readListing(ctx, repo, in.Listing)
			if parts = pathsOf(withUse(files, Read)); err != nil {
				return nil, err
			}
		}
		if in.Earlier && slices.ContainsFunc(r.Inputs, func(other Input) bool { return other.Dataset == in.Dataset && !other.Earlier }) {
			parts = nil
		} else if len(parts) == 0 {
			parts = []string{""}
		}
		read[in.Version] = append(read[in.Version], parts...)
	}
	return read, nil
}
