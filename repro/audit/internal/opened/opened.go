// Package opened tells which files of its code and inputs a run opened. Start at [By].
package opened

import (
	"context"

	"lineal/lineage"
	"lineal/repro"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// Paths are some files and folders of a snapshot, "" being its top. Nil stands for all of it.
type Paths map[string]bool

// Has reports whether a path is one of them, or lies under one.
func (p Paths) Has(path string) bool {
	_, under := slash.Enclosing(p, path)
	return p == nil || p[""] || under
}

// Meets reports whether any of them is at, above or under a path.
func (p Paths) Meets(path string) bool {
	for name := range p {
		if slash.Under(name, path) {
			return true
		}
	}
	return p.Has(path)
}

// Files are what one process was seen to use.
type Files struct {
	// Complete is set if it can have opened no others.
	Complete bool
	// List has them all, as [repro.Run.Files] does, and Code those of its code.
	List []repro.File
	Code Paths

	inputs map[string]Paths
}

// By returns the files of a run that stands for no group. One that was not traced has none.
func By(ctx context.Context, repo *snapshot.Repository, run *repro.Run) (f Files, err error) {
	f = Files{Code: Paths{}, inputs: map[string]Paths{}}
	if run.Watch != repro.Traced || run.Status == lineage.Unfinished {
		return f, nil
	}
	for _, in := range run.Inputs {
		f.inputs[in.Dataset] = Paths{}
	}
	f.Complete = !run.Blind
	f.List, err = run.Files(ctx, repo)
	for _, file := range f.List {
		if file.Use == repro.Code {
			f.Code[file.Path] = true
		} else if dataset, ok := slash.Enclosing(f.inputs, file.Path); ok && (file.Use == repro.Read || file.Use == repro.Appended) {
			f.inputs[dataset][slash.Inside(file.Path, dataset)] = true
		}
	}
	return f, err
}

// In returns those that it may have read of an input. What came by a ref or through memory
// was not opened, and is used all the same.
func (f Files) In(in repro.Input) Paths {
	if !f.Complete || in.Ref != "" || in.Earlier {
		return nil
	}
	return f.inputs[in.Dataset]
}
