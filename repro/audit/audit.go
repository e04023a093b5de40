// Package audit gathers the evidence behind a model, a prediction or any other version,
// and says what the records do not show. Start at [OfName] or [OfPrediction].
//
// Every form of an audit is drawn from the one [Report]. [Report.AddTables] and
// [Report.Judge] add to it, and the packages below this one write it out.
package audit

import (
	"context"
	"slices"
	"time"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/repro"
	"lineal/snapshot"
)

// A Report is all that the records show of a subject.
type Report struct {
	// Content is the BLAKE3 of the subject, if it was found by its bytes.
	Content snapshot.ID `json:"content,omitzero"`
	Answer  Answer      `json:"answer"`
	// Predictions are set if those were audited.
	Predictions []*Prediction `json:"predictions,omitempty"`
	// Subjects has every version or run that the name stands for, newest first. Those of a
	// prediction are the batch, if a run made it, and the models.
	Subjects []Subject `json:"subjects"`
	// The graph is everything upstream of them.
	*lineage.Result
	// Versions and Runs give the details of the nodes that are the repository's own.
	Versions []*Version `json:"versions"`
	Runs     []*Run     `json:"runs"`
	// Assets has each own dataset, and each outside one of which something is stated.
	Assets []*Asset `json:"assets"`
	// Gaps says what was not captured, or is no longer there. Findings are the same, in
	// the same order, each with its kind and its place.
	Gaps     []string  `json:"gaps"`
	Findings []Finding `json:"findings"`
	// Evaluation is set by AddTables, and Gate by Judge.
	Evaluation *Evaluation `json:"evaluation,omitempty"`
	Gate       *Gate       `json:"gate,omitempty"`
	// Bundled is set once it has been written as a bundle with data.
	Bundled *Bundled `json:"bundled,omitempty"`

	repo    *snapshot.Repository
	graph   *lineage.Graph
	limit   int
	written []snapshot.ID
	// logs has the versions that hold audited predictions which were served.
	logs map[snapshot.ID]bool
	// unmade has versions that no run made, nor any of their ancestors.
	unmade map[snapshot.ID]bool
	// These index the lists above. A group is under the id of each of its runs.
	nodes    map[snapshot.ID]*lineage.Node
	versions map[snapshot.ID]*Version
	runs     map[snapshot.ID]*Run
	found    map[string]int
}

// A Subject is one thing that was audited.
type Subject struct {
	// Version is zero if a run was named. Path is set for a part of a version.
	Version snapshot.ID `json:"version,omitzero"`
	Path    string      `json:"path,omitempty"`
	// Run is the run that wrote it, if one did.
	Run snapshot.ID `json:"run,omitzero"`
}

// A Version is a version and who made it.
type Version struct {
	ID   snapshot.ID `json:"version"`
	Made time.Time   `json:"time"`
	*snapshot.Version
	snapshot.Note
	// Tables are set by AddTables. Unprofiled then says why any is left out.
	Tables     []Table `json:"tables,omitempty"`
	Unprofiled string  `json:"unprofiled,omitempty"`
}

// A Run is a run, its environment, and the replays that have tested it.
type Run struct {
	*repro.Run
	Software repro.Environment `json:"environment"`
	Repeats  []*repro.Run      `json:"repeats"`
	Replay   Replay            `json:"replay"`
}

// maxNodes bounds the graph of a report. One that is cut says so.
const maxNodes = 100_000

func newReport(l rows.Lineage) *Report {
	return &Report{
		Subjects: []Subject{}, Result: &lineage.Result{Nodes: []*lineage.Node{}, Edges: []lineage.Edge{}},
		Versions: []*Version{}, Runs: []*Run{}, Assets: []*Asset{}, Gaps: []string{}, Findings: []Finding{},
		repo: l.Repo, graph: l.Graph, limit: maxNodes, logs: map[snapshot.ID]bool{}, unmade: map[snapshot.ID]bool{},
		versions: map[snapshot.ID]*Version{}, runs: map[snapshot.ID]*Run{}, found: map[string]int{},
	}
}

// OfName audits what a name stands for, as in [repro.Find]. It reads no dataset's bytes.
func OfName(ctx context.Context, l rows.Lineage, name string) (*Report, error) {
	r := newReport(l)
	if err := r.audit(ctx, name); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Report) audit(ctx context.Context, name string) error {
	subject, err := repro.Find(ctx, r.repo, name)
	if err != nil {
		return err
	}
	r.Content, r.written = subject.Content, subject.Written
	for _, m := range subject.Matches {
		s := Subject{Path: m.Path}
		if m.Version != nil {
			s.Version = m.ID
		}
		if maker, err := repro.Maker(ctx, r.repo, m); err != nil {
			return err
		} else if maker != nil {
			s.Run = maker.ID
		}
		r.Subjects = append(r.Subjects, s)
	}
	if r.Result, err = r.upstream(ctx, subject); err != nil {
		return err
	}
	return r.describe(ctx)
}

// upstream follows past edges too, since what a job once read may be in the subject. A
// declaration that was taken back tells of nothing that happened, and so does not count.
func (r *Report) upstream(ctx context.Context, subject *lineage.Subject) (*lineage.Result, error) {
	result, err := r.graph.Explore(ctx, subject, lineage.Query{Limit: r.limit, Since: time.Unix(0, 1)})
	if err != nil {
		return nil, err
	}
	all := len(result.Edges)
	result.Counts = nil
	result.Edges = slices.DeleteFunc(result.Edges, func(e lineage.Edge) bool { return e.Past && e.Evidence == lineage.Declared })
	if len(result.Edges) < all {
		dropLoose(result)
	}
	return result, nil
}

// describe fills in the report from its graph and its subjects.
func (r *Report) describe(ctx context.Context) (err error) {
	r.nodes = make(map[snapshot.ID]*lineage.Node, len(r.Nodes))
	for _, n := range r.Nodes {
		r.nodes[n.ID] = n
		for _, member := range n.Members {
			r.nodes[member] = n
		}
	}
	for _, n := range r.Nodes {
		switch {
		case n.Kind == lineage.KindRun && n.Run == "":
			err = r.addRun(ctx, n)
		case n.Version == n.ID.String():
			err = r.addVersion(ctx, n)
		}
		if err != nil {
			return err
		}
	}
	r.tagRows(r.Nodes...)
	r.findGraphGaps()
	r.answer()
	return r.addAssets(ctx)
}

// tagRows names the version of each row as the report does elsewhere.
func (r *Report) tagRows(nodes ...*lineage.Node) {
	for _, n := range nodes {
		if id, err := snapshot.ParseID(n.Version); err == nil && n.Kind == lineage.KindRow && r.nodes[id] != nil {
			n.Tags = r.nodes[id].Tags
		}
	}
}

func (r *Report) addRun(ctx context.Context, n *lineage.Node) (err error) {
	run := &Run{Repeats: []*repro.Run{}}
	if run.Run, err = repro.Load(ctx, r.repo, n.ID); err != nil {
		return err
	}
	if run.Run, err = run.Whole(ctx, r.repo); err != nil {
		return err
	}
	if run.Software, err = run.Environment(ctx, r.repo); err != nil {
		return err
	}
	for _, id := range run.ids() {
		repeats, err := (&repro.Run{ID: id}).Repeats(ctx, r.repo)
		if run.Repeats, r.runs[id] = append(run.Repeats, repeats...), run; err != nil {
			return err
		}
	}
	run.Replay, r.Runs = run.replay(), append(r.Runs, run)
	return r.findRunGaps(ctx, n, run)
}

// ids returns those of the runs of its group, or else its own.
func (r *Run) ids() []snapshot.ID {
	if len(r.Members) > 0 {
		return slices.Clone(r.Members)
	}
	return []snapshot.ID{r.ID}
}

func (r *Report) addVersion(ctx context.Context, n *lineage.Node) error {
	v, err := r.repo.Version(ctx, n.ID)
	if err != nil {
		return err
	}
	note, err := r.repo.Note(ctx, v.Note)
	if err != nil {
		return err
	}
	r.versions[v.ID] = &Version{ID: v.ID, Made: v.Time, Version: v, Note: note}
	r.Versions = append(r.Versions, r.versions[v.ID])
	return r.findVersionGaps(ctx, n, v)
}

// Run returns the report's run with the given id, or nil.
func (r *Report) Run(id snapshot.ID) *Run { return r.runs[id] }

// Version returns the report's version with the given id, or nil.
func (r *Report) Version(id snapshot.ID) *Version { return r.versions[id] }

// Name names a node of the graph as a user would.
func (r *Report) Name(id snapshot.ID) string {
	if n := r.nodes[id]; n != nil {
		return n.String()
	}
	return id.Short()
}
