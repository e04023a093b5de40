package lineage

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"lineal/lineage/internal/nodes"
	"lineal/snapshot"
)

// A Description is all that facts say of an asset, a job or a run.
type Description struct {
	*Node
	Facets Facets `json:"facets"`
	// Withheld is set if a private text was left out.
	Withheld bool `json:"withheld,omitempty"`
	// Declarations are those that hold, whose owners, tags and description are among the Facets.
	Declarations []*Declaration `json:"declarations,omitempty"`
	// Definitions are the latest first, and TrainedOn is set for a model.
	Definitions []Period   `json:"definitions,omitempty"`
	TrainedOn   []Training `json:"trained_on,omitempty"`
	// SchemaChanges are the latest first.
	SchemaChanges []SchemaChange `json:"schema_changes"`
	// Inputs and Outputs are its neighbours, past ones too, and Columns where each column
	// comes from. Each has at most 100.
	Inputs  []Neighbour `json:"inputs"`
	Outputs []Neighbour `json:"outputs"`
	Columns []Neighbour `json:"columns"`
	// Versions are an asset's, and Runs a job's or the children of a run. Each has the
	// latest 10 of Total.
	Versions []*Node `json:"versions"`
	Runs     []*Node `json:"runs"`
	Total    int     `json:"total"`
	// Truncated is set if Inputs, Outputs or Columns are cut.
	Truncated bool `json:"truncated"`
	// Incomplete is as in a Result.
	Incomplete bool `json:"incomplete,omitempty"`

	// sealed has digests for the private texts, and texts the files that hold each.
	sealed Facets
	texts  map[string][]snapshot.ID
}

// A Neighbour is a node, and the edge that leads to it or from it.
type Neighbour struct {
	*Node
	Edge Edge `json:"edge"`
	// Feeds is the column that it is a source of.
	Feeds string `json:"feeds,omitempty"`
}

const shownNeighbours, shownLatest = 100, 10

// Describe tells of what [Graph.Locate] found, as of a time unless that is zero. It leaves
// out the private texts, which [Graph.Reveal] adds.
func (g *Graph) Describe(ctx context.Context, subject *Subject, at time.Time) (d *Description, err error) {
	err = g.revisit(ctx, Query{At: at, Since: time.Unix(0, 1)}, func(s *scope) error {
		refs, err := s.starts(subject, "")
		if err == nil {
			d = s.description(refs[0])
			d.Incomplete = s.incomplete
		}
		return err
	})
	return d, err
}

func (s *scope) nodeAt(r ref) *Node {
	node := &Node{}
	s.describe(r, node)
	return node
}

func (s *scope) description(r ref) *Description {
	n := s.subjectOf(r)
	d := &Description{Node: s.nodeAt(r), SchemaChanges: []SchemaChange{}, Columns: []Neighbour{}, Versions: []*Node{}, Runs: []*Node{}}
	s.byAssets = r.space() == named
	d.Inputs, d.Outputs = d.neighbours(s, r, nodes.In), d.neighbours(s, r, nodes.Out)
	// What is declared of a version is as of the query, and not as its run left it.
	var declarations []*Facets
	if d.Kind != KindRun && n != 0 {
		declarations, d.Definitions, d.TrainedOn = s.declarationsOf(n), s.definitionsOf(n), s.trainings([]ref{r})
	}
	var run *nodes.Run
	if r.space() == isImplied {
		if run = s.implied[r>>2].run; d.Kind == KindRun {
			d.addRuns(s, s.children(run))
		}
		// The facets are as it left them. A run may be told of after its end.
		if s.at, s.horizon = run.Last, math.MaxInt64; d.Kind == KindRun {
			s.at = run.Heard
		}
	}
	switch holders := s.holders(n); {
	case d.Kind == KindRun && run != nil:
		d.Facets = s.facets(append(holders, runHolder(run)))
	case d.Kind == KindJob:
		d.Facets = s.facets(holders)
		d.addRuns(s, s.runsOf(n))
	case d.Kind != KindRun && n != 0:
		d.Facets, d.SchemaChanges = s.facets(holders), s.schemaChanges(holders)
		d.Facets.addDeclared(declarations)
		for _, f := range declarations {
			d.Declarations = append(d.Declarations, f.Declaration)
		}
		s.since, s.folds = 0, map[nodes.Number]*refolded{} // columns are shown as they are now
		if d.addColumns(s, n); run == nil {
			d.addVersions(s, n)
		}
	}
	d.texts = map[string][]snapshot.ID{}
	for _, text := range d.Facets.private() {
		d.texts[*text], d.Withheld = s.textFiles(*text), true
	}
	d.sealed, d.Facets = d.Facets, *d.Facets.copied()
	for _, text := range d.Facets.private() {
		*text = ""
	}
	return d
}

// Reveal adds a description's private texts: SQL, and the messages of errors. It needs
// data that a clone may have to fetch.
func (g *Graph) Reveal(ctx context.Context, d *Description) (err error) {
	facets := d.sealed.copied()
	for _, text := range facets.private() {
		digest := *text
		err = snapshot.ErrMissing
		for _, file := range d.texts[digest] {
			var texts map[string]string
			if texts, err = g.readTexts(ctx, file); err == nil {
				*text = texts[digest]
				break
			}
		}
		if err != nil {
			return fmt.Errorf("read the SQL or the error of %s: %w", d.Node, err)
		}
	}
	d.Facets, d.Withheld = *facets, false
	return nil
}

func (d *Description) neighbours(s *scope, r ref, side nodes.Side) []Neighbour {
	var order []ref
	links := map[ref]*link{}
	s.neighbours(r, side, func(to ref, l link) bool {
		if links[to] != nil {
			links[to].merge(l)
		} else if len(order) == shownNeighbours {
			d.Truncated = true
			return false
		} else {
			order, links[to] = append(order, to), &l
		}
		return true
	})
	all := []Neighbour{}
	for _, to := range order {
		n := Neighbour{Node: s.nodeAt(to)}
		if n.Edge = links[to].edge(n.Node, d.Node); side == nodes.Out {
			n.Edge.From, n.Edge.To = n.Edge.To, n.Edge.From
		}
		all = append(all, n)
	}
	slices.SortFunc(all, func(a, b Neighbour) int { return a.compare(b.Node) })
	return all
}

func (d *Description) addColumns(s *scope, asset nodes.Number) {
	for _, name := range s.statedColumns(asset) {
		column := &Description{Node: s.nodeAt(s.column(asset, name))}
		for _, source := range column.neighbours(s, s.column(asset, name), nodes.In) {
			if source.Feeds = name; len(d.Columns) == shownNeighbours {
				d.Truncated = true
				return
			} else if source.Kind == KindColumn {
				d.Columns = append(d.Columns, source)
			}
		}
	}
}

// statedColumns returns the columns of an asset that have sources, sorted.
func (s *scope) statedColumns(asset nodes.Number) (columns []string) {
	for _, name := range s.names(asset) {
		for job := range s.Scan(keyFedBy + name.Key()) {
			for column := range s.columnsBy(name, nodes.NumberAt(job)).all() {
				columns = append(columns, s.schemaOf(asset).spelling(column))
			}
		}
	}
	slices.Sort(columns)
	return slices.DeleteFunc(slices.Compact(columns), func(name string) bool { return name == "" })
}

func (d *Description) addVersions(s *scope, asset nodes.Number) {
	for _, w := range s.writes(asset) {
		for _, version := range s.made(w) {
			if d.Total++; len(d.Versions) < shownLatest {
				d.Versions = append(d.Versions, s.nodeAt(version))
			}
		}
	}
}

func (d *Description) addRuns(s *scope, runs []*nodes.Run) {
	for _, run := range slices.SortedFunc(slices.Values(runs), laterFirst) {
		if run.Declared {
			continue
		}
		if d.Total++; len(d.Runs) < shownLatest {
			d.Runs = append(d.Runs, s.nodeAt(s.runRef(run)))
		}
	}
}

func (s *scope) children(parent *nodes.Run) (runs []*nodes.Run) {
	for key := range s.Scan(keyChild + string(parent.ID[:])) {
		if run := s.Run(nodes.NumberAt(key), nodes.RunID(key[4:])); run.First <= s.at {
			runs = append(runs, run)
		}
	}
	return runs
}
