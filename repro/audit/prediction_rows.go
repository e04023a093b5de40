package audit

import (
	"errors"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/repro"
	"lineal/repro/audit/internal/opened"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// maxSources bounds the source rows of one prediction whose values are read, and its origins.
const maxSources = 100

// addSource adds a row of an answer to a prediction, and the origins of that row.
func (r *inquiry) addSource(p *Prediction, answer *rows.Answer, n *lineage.Node, assumed bool) error {
	if len(p.Sources) >= maxSources {
		r.gap("only the values of the first %d source rows are given", maxSources)
		p.Sources = append(p.Sources, SourceRow{Node: n, Assumed: assumed})
		return nil
	}
	source, err := rowOf(answer, n, assumed)
	p.Sources = append(p.Sources, source)
	for _, origin := range originsOf(answer, n) {
		if err == nil && len(p.Origins) < maxSources && !slices.ContainsFunc(p.Origins, func(old SourceRow) bool { return old.ID == origin.ID }) {
			source, err = rowOf(answer, origin, assumed)
			p.Origins = append(p.Origins, source)
		}
	}
	return err
}

func rowOf(answer *rows.Answer, n *lineage.Node, assumed bool) (row SourceRow, err error) {
	row = SourceRow{Node: n, Assumed: assumed}
	if row.Values, err = answer.Values(n); err == nil {
		row.File, err = answer.File(n)
	}
	return row, err
}

// originsOf returns the rows upstream of one that have no parent rows of their own.
func originsOf(answer *rows.Answer, row *lineage.Node) (origins []*lineage.Node) {
	isRow, parents := map[snapshot.ID]*lineage.Node{}, map[snapshot.ID][]snapshot.ID{}
	for _, n := range answer.Nodes {
		if n.Kind == lineage.KindRow {
			isRow[n.ID] = n
		}
	}
	for _, e := range answer.Edges {
		if isRow[e.From] != nil {
			parents[e.To] = append(parents[e.To], e.From)
		}
	}
	met := map[snapshot.ID]bool{}
	for queue := slices.Clone(parents[row.ID]); len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; !met[id] {
			if met[id], queue = true, append(queue, parents[id]...); parents[id] == nil {
				origins = append(origins, isRow[id])
			}
		}
	}
	return origins
}

// follow adds the rows at a start that are in certain files, and all behind them, as sources. Each
// leads on by an edge like the one given.
func (r *inquiry) follow(p *Prediction, start rows.Start, files opened.Paths, by lineage.Edge) error {
	answer, err := r.Follow(r.ctx, []rows.Start{start}, lineage.Query{Limit: rowLimit})
	if err != nil {
		return err
	}
	all := len(answer.Nodes)
	answer.Nodes = slices.DeleteFunc(answer.Nodes, func(n *lineage.Node) bool {
		if n.Depth > 0 || files == nil {
			return false
		}
		file, _ := answer.File(n) // reading its values reports a failure
		return file != "" && !files.Has(file)
	})
	if len(answer.Nodes) < all {
		dropLoose(answer.Result)
	}
	if len(answer.Nodes) > 0 {
		r.take(answer, 1)
	}
	for _, n := range answer.Nodes {
		if n.Depth > 0 {
			break
		} else if r.link(n.ID, by.To, by.Evidence, by.Uncertain); n.Kind != lineage.KindRow {
			continue
		} else if err := r.addSource(p, answer, n, by.Uncertain); err != nil {
			return err
		}
	}
	return nil
}

func (r *inquiry) take(answer *rows.Answer, hops int) {
	for _, note := range answer.Notes {
		r.gap("%s", note)
	}
	merge(r.Result, answer.Result, hops)
	for _, e := range answer.Edges {
		if e.Uncertain && r.wroteRow(answer, e) {
			r.link(e.From, e.To, e.Evidence, false)
		}
	}
}

// wroteRow reports whether an edge leads from a run to a row of a file that it wrote whole.
func (r *inquiry) wroteRow(answer *rows.Answer, e lineage.Edge) bool {
	from, row := answer.Node(e.From), answer.Node(e.To)
	if from == nil || row == nil || from.Kind != lineage.KindRun || row.Kind != lineage.KindRow {
		return false
	}
	run, err := repro.Load(r.ctx, r.Repo, from.ID)
	if err != nil {
		return false
	}
	file, err := answer.File(row)
	return err == nil && slices.ContainsFunc(run.Outputs, func(out repro.Output) bool { return out.Version.String() == row.Version && out.Covers(file) })
}

// guessSources takes the rows that have the prediction's key, in the files that its run may have read.
func (r *inquiry) guessSources(p *Prediction, of *lineage.Node, id snapshot.ID, start rows.Start, inputs []*snapshot.Version) error {
	if id.IsZero() {
		return nil
	}
	used := usedPaths{}
	run, err := repro.Load(r.ctx, r.Repo, id)
	if err == nil {
		run, err = run.Whole(r.ctx, r.Repo)
	}
	if err == nil {
		err = used.addReads(r.ctx, r.Repo, run)
	}
	if err != nil {
		return err
	}
	for _, in := range inputs {
		if in.Kind == "model" || in.Expired {
			continue
		}
		tables, err := rows.Tables(r.ctx, r.Repo, snapshot.Whole(in))
		if err != nil {
			return err
		}
		for _, start.Target = range tables {
			before := len(p.Sources)
			if !used[in.Dataset].Meets(start.Target.Path) {
				continue
			} else if err := r.follow(p, start, used[in.Dataset], lineage.Edge{To: of.ID, Evidence: lineage.Declared, Uncertain: true}); len(p.Sources) > before && err == nil {
				r.gap("the source row in %s is assumed, since it has the same %s; lineal rows records the real ones", start.Target, strings.Join(start.Key, ", "))
			} else if _, near := errors.AsType[*snapshot.NearError](err); near {
				r.gap("%v", err)
			} else if err != nil && !errors.Is(err, table.ErrNoRow) && !errors.Is(err, table.ErrNoColumn) {
				r.gap("%s was not searched for the source row: %v", start.Target, err)
			}
		}
	}
	return nil
}
