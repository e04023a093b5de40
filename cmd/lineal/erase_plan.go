package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"lineal/repro"
	"lineal/snapshot"
)

// remains is what no erasure reaches.
func remains(inTables bool) []string {
	all := []string{
		"file names, sizes, ids, commit messages and lineage",
		"working copies, here and elsewhere, until they are restored or deleted",
		"trained models and other derived data, and logs that quote the content (lineal erase RUN --log)",
		"rows about the same subject in other datasets, or under another key",
		"clones, until they next pull or push; bundles, exports and backups",
		"old object versions, if the bucket keeps them",
	}
	if inTables {
		all = append(all, "partition values and each file's statistics (min and max) in a Delta or Iceberg table's metadata, which may be erased values")
	}
	return all
}

type holderJSON struct {
	Dataset string       `json:"dataset"`
	Version *snapshot.ID `json:"version"`
	Run     *snapshot.ID `json:"run"`
	Path    string       `json:"path"`
	InTable bool         `json:"in_table,omitempty"`
}

// holder names the place of a file.
func holder(h snapshot.Holder) (string, holderJSON) {
	name, doc := h.Record.String(), holderJSON{Run: orNull(repro.RunKeeping(h.Record)), Path: h.Path, InTable: h.InTable}
	switch v, ok := h.Record.Version(); {
	case ok:
		doc.Dataset, doc.Version = v.Dataset, &v.ID
	case doc.Run != nil && h.InFolder:
		name = "the code of run " + doc.Run.Short()
	case doc.Run != nil:
		name = "the log of run " + doc.Run.Short()
	}
	if h.Path != "" {
		name += ":" + h.Path
	}
	return name, doc
}

type removalJSON struct {
	File      string `json:"file"`
	Row       int64  `json:"row_number"`
	FirstLine int64  `json:"first_line,omitempty"`
	LastLine  int64  `json:"last_line,omitempty"`
}

// showRemovals lists the rows of several lines first, so that a long plan hides none of those.
func (a *app) showRemovals(removals []snapshot.Removal) (docs []removalJSON) {
	var long, short []string
	for _, r := range removals {
		docs = append(docs, removalJSON{r.File, r.Row, r.Lines.First, r.Lines.Last})
		switch name := fmt.Sprintf("%s  row %d", r.File, r.Row); r.Lines.First {
		case 0:
			short = append(short, name)
		case r.Lines.Last:
			short = append(short, name+", "+r.Lines.String())
		default:
			long = append(long, name+", "+r.Lines.String())
		}
	}
	a.planList("the rows that go", append(long, short...))
	return list(docs)
}

func (a *app) showCopies(copies []snapshot.RedactedCopy) {
	var going, staying []string
	for _, c := range copies {
		if name := fmt.Sprintf("%s less its erased rows (%s, file %s)", c.Of, size(c.Bytes), c.ID.Short()); c.NeededBy == "" {
			going = append(going, name)
		} else {
			staying = append(staying, name+", which is also "+c.NeededBy)
		}
	}
	a.planList("redacted copies that go too, with all their rows, and can never be committed again", going)
	a.planList("redacted copies that stay unless you name them too", staying)
}

// showErasure prints the plan, and returns it for --json.
func (a *app) showErasure(c *cli.Context, plan *snapshot.Erasure, reach *repro.Reach) object {
	var places, inTables []string
	holders := []holderJSON{}
	for _, h := range plan.Holders {
		name, doc := holder(h)
		places, holders = append(places, name), append(holders, doc)
		if h.InTable {
			inTables = append(inTables, name)
		}
	}
	switch {
	case c.Bool("finish"):
	case plan.Files == 0:
		a.plan("that is erased already")
	case c.IsSet("row"):
		a.planList("erase "+count(plan.Rows, "row")+" at most from each of "+count(plan.Files, "file")+", which will restore as redacted, in", places)
	default:
		a.planList("erase "+count(plan.Files, "file")+" ("+size(plan.Bytes)+") from", places)
	}
	removals := a.showRemovals(plan.Removals)
	a.showCopies(plan.Copies)
	a.planList("Delta or Iceberg metadata is not updated, so a restore will leave these out, and their tables' own readers fail on them", inTables)
	a.planList("not searched, so the row may stay in", plan.Unsearched)
	a.addCommands(c, plan.Near)
	a.planList("keys like it, whose rows stay", named(plan.Near))
	a.planList("runs that used it, or what was made from it", named(reach.Runs))
	a.planList("models made from it, which stay", named(reach.Models))
	a.planList("predictions made from it, which stay", named(reach.Predictions))
	var served, mixed []string
	for _, p := range reach.Served {
		if line := a.eraseLine(c, p.Dataset, nil, []string{p.ID}); p.Others == 0 {
			served = append(served, line)
		} else {
			mixed = append(mixed, count(p.Others, "other prediction")+" would go too: "+line)
		}
	}
	a.planList("data made from it, which stays", named(reach.Derived))
	a.planList("derived tables that still hold the row; to erase it there", a.eraseLines(c, plan, reach.Holding))
	a.planList("tables that were used with it, and have the same key; if it means the same there, to erase those rows", a.eraseLines(c, plan, reach.Beside))
	a.planList("served predictions that have its key, or the row as a parent, and may hold its values; to erase them, and refuse their ids for good", served)
	a.planList("such predictions whose id is shared with others, which may be about someone else", mixed)
	a.planList("tables that were used with it, and could not be searched for the row", reach.BesideUnsearched)
	a.planList("derived files that were not searched for the row", reach.Unsearched)
	var shared []string
	for _, f := range plan.Shared {
		shared = append(shared, f.Name+"  "+size(f.Bytes))
	}
	a.planList("files that share bytes with it, which stay", shared)
	namesakes := named(plan.Namesakes)
	a.planList("other bytes at the same path, which stay unless you name them too", namesakes)
	if plan.Files > 0 {
		a.planList("what remains", remains(inTables != nil))
	}
	return object{
		"files": plan.Files, "rows": plan.Rows, "bytes": plan.Bytes, "holders": holders, "unsearched": list(plan.Unsearched), "shared": list(plan.Shared), "namesakes": list(namesakes),
		"removals": removals, "copies": list(plan.Copies), "near": list(plan.Near), "served": reach.Served,
		"runs": reach.Runs, "models": reach.Models, "predictions": reach.Predictions, "derived": reach.Derived,
		"derived_holding": reach.Holding, "derived_unsearched": reach.Unsearched, "beside": reach.Beside, "beside_unsearched": reach.BesideUnsearched,
		"remains": remains(inTables != nil),
	}
}

func (a *app) planList(title string, lines []string) {
	const most = 50
	if len(lines) > 0 {
		a.plan("%s:", title)
	}
	for _, line := range lines[:min(len(lines), most)] {
		a.plan("  %s", line)
	}
	if len(lines) > most {
		a.plan("  and %d more, which --json lists", len(lines)-most)
	}
}

func named[T fmt.Stringer](things []T) (names []string) {
	for _, thing := range things {
		names = append(names, thing.String())
	}
	return names
}
