package repro

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"lineal/repro/internal/heldout"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// dataCauses returns each input that differs where either run may have read it.
func (x *comparer) dataCauses(ctx context.Context, a, b *Run) (causes []*Cause, err error) {
	for _, in := range union(a.used(), b.used(), func(in Input) string { return in.Dataset }) {
		c, err := x.dataCause(ctx, a, b, in.Dataset)
		if err != nil {
			return nil, err
		} else if c != nil {
			causes = append(causes, c)
		}
	}
	unstored := [2]map[string]string{{}, {}}
	for i, r := range []*Run{a, b} {
		files, err := readListing(ctx, x.repo, r.Listing)
		if err != nil {
			return nil, err
		}
		for _, f := range withUse(files, HashedInput, globbed) {
			unstored[i][f.Path] = f.ID.Short()
		}
	}
	c := &Cause{Factor: FactorData, Name: "files that were not stored", weight: weightOfData}
	changed := slices.DeleteFunc(keysOf(unstored[0], unstored[1]), func(name string) bool { return unstored[0][name] == unstored[1][name] })
	if c.Details, c.heldOut = []string{slash.Some(changed)}, slices.ContainsFunc(changed, heldout.Ends); len(changed) > 0 {
		causes = append(causes, c)
	}
	return causes, nil
}

func (x *comparer) dataCause(ctx context.Context, a, b *Run, dataset string) (_ *Cause, err error) {
	c := &Cause{Factor: FactorData, Name: dataset, weight: weightOfData, heldOut: heldout.Ends(dataset)}
	var versions [2]*snapshot.Version
	for i, r := range []*Run{a, b} {
		if in := r.input(dataset); in != nil {
			if versions[i], err = x.repo.Version(ctx, in.Version); err != nil {
				return nil, err
			}
			*[]*string{&c.Was, &c.Now}[i] = versions[i].String()
		}
	}
	c.swap = func(r *Run, _ *trial) {
		if r.Inputs = slices.DeleteFunc(r.Inputs, func(in Input) bool { return in.Dataset == dataset }); versions[1] != nil {
			r.Inputs = append(r.Inputs, *b.input(dataset))
		}
	}
	was, now := versions[0], versions[1]
	if was == nil || now == nil {
		return c, nil
	}
	changed, err := x.changedFiles(ctx, a, b, was, now)
	if len(changed) == 0 || err != nil {
		return nil, err
	}
	if changed[0] != "" {
		c.heldOut = c.heldOut || slices.ContainsFunc(changed, heldout.Has)
		c.Details = []string{fmt.Sprintf("%d of its files differ: %s", len(changed), slash.Some(changed))}
		c.weight += 0.3 * min(1, float64(len(changed))/float64(max(1, was.Root.Files)))
	}
	redacted, err := x.addErased(ctx, c, was, now, changed)
	if err != nil {
		return nil, err
	}
	if x.addColumns(ctx, c, was, now, changed, redacted); c.hidden {
		c.weight = max(c.weight, weightOfErased)
	}
	return c, x.addUpstream(ctx, c, was, now)
}

// addErased tells of what erasures took from the files that differ, and returns those that lost rows.
func (x *comparer) addErased(ctx context.Context, c *Cause, was, now *snapshot.Version, changed []string) (redacted []string, err error) {
	told := 0
	for _, v := range []*snapshot.Version{was, now} {
		gaps, err := x.repo.Gaps(ctx, v.Root)
		if err != nil {
			return nil, err
		}
		for _, gap := range gaps {
			if !slices.Contains(changed, gap.Path) {
				continue
			}
			if c.hidden = c.hidden || !gap.Redacted; gap.Redacted {
				redacted = append(redacted, gap.Path)
			}
			if told++; told <= 2*maxTables {
				c.Details = append(c.Details, gap.In(v.String()))
			}
		}
	}
	return redacted, nil
}

// changedFiles returns the paths that differ in two versions, less those that neither run used.
func (x *comparer) changedFiles(ctx context.Context, a, b *Run, was, now *snapshot.Version) ([]string, error) {
	changes, err := x.repo.Diff(ctx, was.Root, now.Root)
	if err != nil {
		return nil, err
	}
	changed := changedPaths(changes)
	var used []File
	for _, r := range []*Run{a, b} {
		in := r.input(was.Dataset)
		if len(changed) == 0 || in.Listing.IsZero() || !r.sawAll() {
			return changed, nil
		}
		files, err := readListing(ctx, x.repo, in.Listing)
		if used = append(used, files...); err != nil {
			return nil, err
		}
	}
	return seenBy(used, changed, changes, x.inBoth(ctx, was, now)), nil
}

// inBoth returns a test of whether two versions both have a path.
func (x *comparer) inBoth(ctx context.Context, was, now *snapshot.Version) func(inner string) bool {
	known := map[string]bool{}
	return func(inner string) bool {
		if _, ok := known[inner]; !ok {
			known[inner] = x.repo.Lookup(ctx, &snapshot.Target{Version: was, Path: inner}) == nil && x.repo.Lookup(ctx, &snapshot.Target{Version: now, Path: inner}) == nil
		}
		return known[inner]
	}
}

// maxTables is how many of a folder's tables are compared one by one.
const maxTables = 5

// addColumns compares the tables among the files that differ. Where parts came or went, or
// many differ, it takes the whole folder for one table.
func (x *comparer) addColumns(ctx context.Context, c *Cause, was, now *snapshot.Version, changed, redacted []string) {
	tables := slices.DeleteFunc(slices.Clone(changed), func(inner string) bool { return !table.IsNamed(path.Join(was.Dataset, inner)) })
	inBoth := x.inBoth(ctx, was, now)
	if len(tables) > maxTables || slices.ContainsFunc(tables, func(inner string) bool { return !inBoth(inner) }) {
		tables = []string{""}
	}
	for _, inner := range tables {
		old, new := &snapshot.Target{Version: was, Path: inner}, &snapshot.Target{Version: now, Path: inner}
		var d *table.Diff
		err := cmp.Or(x.repo.Lookup(ctx, old), x.repo.Lookup(ctx, new))
		if err == nil {
			d, err = table.Compare(ctx, table.Stored(x.repo, old), table.Stored(x.repo, new), table.DiffOptions{Options: table.Options{Progress: x.repo.Options().Progress}})
		}
		if err != nil {
			c.Details = append(c.Details, "its rows were not compared: "+err.Error())
			continue
		}
		c.addTable(d, inner, slices.Contains(redacted, inner) || inner == "" && redacted != nil)
	}
}

func (c *Cause) addTable(d *table.Diff, inner string, redacted bool) {
	add := func(format string, args ...any) {
		c.Details = append(c.Details, strings.TrimPrefix(inner+": ", ": ")+fmt.Sprintf(format, args...))
	}
	if !d.Differs() && redacted {
		c.hidden = true
		add("the rows that remain are the same, so what differs may be in the erased ones")
		return
	} else if !d.Differs() {
		add("the same rows, in another order or format")
		return
	}
	if len(d.Key) > 0 {
		add("of %d rows, %d changed and %d went; %d came", d.Rows.Old, d.Rows.Changed, d.Rows.Removed, d.Rows.Added)
	} else {
		add("%d rows, now %d; %d are in both", d.Rows.Old, d.Rows.New, d.Rows.Unchanged)
	}
	var columns []string
	for i, names := range [][]string{d.Columns.Added, d.Columns.Removed, d.Columns.Retyped} {
		if len(names) > 0 {
			add("columns %s: %s", []string{"added", "removed", "of another type"}[i], slash.Some(names))
			columns, c.weight = append(columns, names...), max(c.weight, 0.8)
		}
	}
	for _, m := range d.Moves {
		moved := m.Shift != nil && *m.Shift > 0
		if !moved && !slices.Contains(d.Columns.Changed, m.Name) {
			continue
		}
		if columns = append(columns, m.Name); !moved || len(columns) > maxTables {
			continue
		}
		text := fmt.Sprintf("the column %s shifted by %.2g", m.Name, *m.Shift)
		if m.Old.Mean != nil && m.New.Mean != nil {
			text += fmt.Sprintf("; its mean was %.4g, now %.4g", *m.Old.Mean, *m.New.Mean)
		}
		add("%s", text)
		c.weight = max(c.weight, min(1, weightOfData+2**m.Shift))
	}
	c.Columns = union(c.Columns, columns, strings.Clone)
}

// maxUpstream bounds the pairs of runs that are compared.
const maxUpstream = 100

// addUpstream follows a difference to the runs that made the two versions.
func (x *comparer) addUpstream(ctx context.Context, c *Cause, was, now *snapshot.Version) error {
	pair := [2]snapshot.ID{was.Run, now.Run}
	switch {
	case was.Run.IsZero() && now.Run.IsZero() || x.seen[pair]:
		return nil
	case len(x.seen) >= maxUpstream:
		c.Details = append(c.Details, fmt.Sprintf("it was not followed further upstream, after %d pairs of runs; to go on: lineal why %s %s", maxUpstream, was, now))
		return nil
	case was.Run.IsZero() || now.Run.IsZero():
		c.Details = append(c.Details, "a run made one of the two versions, and the other was committed as it was found")
		return nil
	}
	a, err := Load(ctx, x.repo, was.Run)
	if err != nil {
		return err
	}
	b, err := Load(ctx, x.repo, now.Run)
	if err != nil {
		return err
	}
	if c.Upstream, err = x.causes(ctx, a, b); len(c.Upstream) == 0 {
		c.Details = append(c.Details, fmt.Sprintf("nothing recorded differs between %s and %s, which made it: that step may not be deterministic", a, b))
	} else if !slices.ContainsFunc(c.Upstream, func(c *Cause) bool { return c.Factor == FactorData || c.Factor == FactorParams }) {
		c.Details = append(c.Details, fmt.Sprintf("%s had the same data and parameters both times, so chance may be the cause; to tell: lineal repro %s --repeat 5", b.Job, a.ID.Short()))
	}
	c.Job = b.Job
	return err
}

// checkEvaluation warns if the metrics of the two runs may come from different data.
func (c *Comparison) checkEvaluation() {
	apart := slices.ContainsFunc(c.B.Inputs, func(in Input) bool { return heldout.Has(path.Base(in.Dataset)) })
	for _, cause := range c.Causes {
		switch {
		case cause.Factor != FactorData:
		case cause.heldOut:
			c.warn("the evaluation data changed too: the test set in %s is not the same, so the two runs' metrics are not comparable", cause.Name)
		case !apart && len(c.Metrics) > 0:
			c.warn("the evaluation data may have changed too: if the test set is drawn from %s, the two runs' metrics are not comparable", cause.Name)
		}
	}
}
