package lineage

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"lineal/lineage/internal/naming"
	"lineal/lineage/internal/nodes"
	"lineal/objstore/journal"
	"lineal/snapshot"
)

// An indexer adds facts to the index of the platform, in one transaction.
type indexer struct {
	*nodes.Editor
	tx     *journal.Tx
	own    string
	assets map[Name]nodes.Number
	// parts has the facets of each value, since a file's facts share them.
	parts map[*Facets]map[string]json.RawMessage
	// texts is the file that has the private texts of the facts being added.
	texts snapshot.ID
}

func newIndexer(tx *journal.Tx, own string) *indexer {
	return &indexer{Editor: nodes.Edit(tx), tx: tx, own: own, assets: map[Name]nodes.Number{}, parts: map[*Facets]map[string]json.RawMessage{}}
}

// canonical returns an asset's name in the index, where own ones have no namespace.
func canonical(name Name, own string) Name {
	if name.Namespace == own || name.Namespace == "" || name.Namespace == naming.OwnNamespace {
		return Name{Name: name.Name}
	}
	name.Namespace, name.Name = naming.Canonical(name.Namespace, name.Name)
	return name
}

func (x *indexer) number(class nodes.Class, name Name) nodes.Number {
	if class != nodes.Job || name.Namespace == x.own {
		name = canonical(name, x.own)
	}
	return x.Number(class, name.Namespace, name.Name)
}

func (x *indexer) asset(name Name) nodes.Number { return x.number(nodes.Asset, name) }

// stated is asset for an input or an output.
func (x *indexer) stated(name Name) nodes.Number {
	n, ok := x.assets[name]
	if !ok {
		n = x.asset(name)
		x.Mark(n, nodes.Stated)
		x.assets[name] = n
	}
	return n
}

func (x *indexer) addFile(f filed) {
	if f.lost {
		x.tx.Put(keyLost+string(f.Facts[:]), nil)
		return
	}
	x.tx.Put(keyFile+string(f.Facts[:]), nil)
	x.texts = f.Texts
	for _, fact := range f.facts {
		if key := fact.key(); x.tx.Get(keyFact+key) == nil {
			x.tx.Put(keyFact+key, f.Facts[:fileMark])
			x.add(fact, key)
		}
	}
}

// addOwn adds the repository's own records, and the facts that restate them.
func (x *indexer) addOwn(records []*snapshot.Record, facts []*Fact) {
	for _, r := range records {
		if (edges{x.tx}).add(r); r.Kind == kindAlias {
			x.addAlias(r)
		}
	}
	for _, f := range facts {
		x.add(f, f.key())
	}
}

func (x *indexer) add(f *Fact, key string) {
	if d := f.declaration(); d != nil {
		x.addDeclaration(f, d, key)
		return
	}
	at := f.Time.UnixNano()
	var job nodes.Number
	var run *nodes.Run
	var derived map[nodes.Number]bool
	if f.Job != (Name{}) {
		job = x.number(nodes.Job, f.Job)
	} else if out := f.Outputs[0]; len(f.Inputs) > 0 || out.version() != "" || out.statesColumns() {
		job, derived = x.number(nodes.Direct, out.Name), x.sourcesOf(f)
	}
	x.addEnv(f.Env)
	if job != 0 {
		run = x.run(f, job, key)
		if x.addFacets(f, job.Key(), job, f.JobFacets); f.JobFacets != nil && f.JobFacets.Columns != nil {
			x.putFacet(f, job.Key(), facetColumns, x.split(f.JobFacets)[facetColumns], "")
		}
	}
	if f.RunFacets != nil {
		if x.addFacets(f, runHolder(run), 0, f.RunFacets); f.RunFacets.Parent != nil {
			parent := RunIDOf(f.RunFacets.Parent.Run)
			x.tx.Put(keyChild+string(parent[:])+job.Key()+string(run.ID[:]), nil)
		}
	}
	// Outputs go first, so that a new one lies beside its job.
	for _, side := range []nodes.Side{nodes.Out, nodes.In} {
		uses := [][]Use{nodes.In: f.Inputs, nodes.Out: f.Outputs}[side]
		if run != nil && run.Uses[side] == nil {
			run.Uses[side] = make([]nodes.Use, 0, len(uses))
		}
		for _, u := range uses {
			asset := x.stated(u.Name)
			if f.Job == (Name{}) && side == nodes.Out && f.record.IsZero() {
				x.tx.Put(keyDated+instant(at)+asset.Key(), nil)
			}
			// With no job, only a source or a version shows that the asset was written.
			if f.Job != (Name{}) || len(f.Inputs) > 0 || u.version() != "" {
				use := nodes.Use{Asset: asset, Evidence: f.Evidence.rank(), Named: at, Derived: side == nodes.In && derived[asset]}
				if side == nodes.Out {
					use.Replaces, use.Early = u.replaces() || !f.record.IsZero(), f.State == StateStart
				}
				if u.observed {
					use.Evidence = Observed.rank()
				}
				run.Add(side, use, u.version())
			}
			if u.Facets == nil {
				continue
			}
			if u.Facets.Kind != "" {
				x.SetKind(asset, u.Facets.Kind, at)
			}
			if f.record.IsZero() {
				x.addAssetFacets(f, u, asset)
			}
			if u.statesColumns() {
				by := job
				if side == nodes.In {
					by = x.number(nodes.Direct, u.Name)
				}
				x.addColumns(f, run, u.Facets, asset, by)
			}
		}
	}
}

func (u Use) version() string {
	if u.Facets == nil {
		return ""
	}
	return u.Facets.Version
}

func (u Use) statesColumns() bool {
	return u.Facets != nil && (u.Facets.Columns != nil || slices.Contains(u.Facets.Deleted, facetColumns))
}

func (u Use) replaces() bool {
	return u.Facets != nil && u.Facets.Lifecycle != nil && slices.Contains([]string{"CREATE", "DROP", "OVERWRITE", "TRUNCATE"}, u.Facets.Lifecycle.Change)
}

// run adds to the run that a fact tells of. A fact with none stands for itself.
func (x *indexer) run(f *Fact, job nodes.Number, key string) *nodes.Run {
	id, state, at := f.Run, f.State, f.Time.UnixNano()
	if id == (RunID{}) {
		id, state = runIDFor(blake3.Sum256([]byte(key))), StateComplete
	}
	if f.Job == (Name{}) && f.Outputs[0].version() != "" {
		id = RunIDOf("version " + f.Outputs[0].version())
	}
	run := x.Run(job, id, at)
	run.Declared = f.Run == RunID{} && (f.Job != Name{} || f.Outputs[0].version() == "")
	run.Clears = run.Clears || f.Job == Name{} && f.Outputs[0].statesColumns()
	if run.AddEnv(f.Env); state == StateRunning && (run.Running == 0 || at < run.Running) {
		run.Running = at
	}
	if state >= StateComplete && (run.End == 0 || at > run.Last || at == run.Last && byte(state) > run.End) {
		run.End, run.Last, run.Completed = byte(state), at, state == StateComplete
	}
	if f.record.IsZero() {
		x.Mark(job, nodes.Reported)
	} else {
		run.Record = f.record[:]
	}
	return run
}

func (x *indexer) addAssetFacets(f *Fact, u Use, asset nodes.Number) {
	x.addFacets(f, asset.Key(), asset, u.Facets)
	x.addEnv(EnvOf(u.Facets.Tags))
	for _, link := range u.Facets.Same {
		x.join(asset, x.asset(link.Name), "", true)
	}
	if l := u.Facets.Lifecycle; l != nil && l.Previous != nil && x.asset(*l.Previous) != asset {
		x.rename(x.asset(*l.Previous), asset)
	}
	for _, field := range u.Facets.Schema {
		x.addColumn(asset, field.Name)
	}
}

func (x *indexer) addEnv(env string) {
	if env != "" && len(env) <= maxName {
		x.ensure(keyEnv + strings.ToLower(env))
	}
}

// sourcesOf returns the assets whose edges end with the column lineage of a fact's output: those
// that it cites, and of a declaration that was exported, all.
func (x *indexer) sourcesOf(f *Fact) map[nodes.Number]bool {
	u := f.Outputs[0]
	if !u.statesColumns() {
		return nil
	}
	sources := map[nodes.Number]bool{}
	if f.Producer == producer {
		for _, in := range f.Inputs {
			sources[x.asset(in.Name)] = true
		}
	}
	for _, s := range u.Facets.Columns.all() {
		sources[x.asset(s.Name)] = true
	}
	return sources
}

// addColumns keeps column lineage under its asset and the job that stated it, since
// each job that writes an asset has its own.
func (x *indexer) addColumns(f *Fact, run *nodes.Run, facets *Facets, asset, job nodes.Number) {
	x.putFacet(f, columnsHolder(asset, job), facetColumns, x.split(facets)[facetColumns], run.Job.Key()+string(run.ID[:]))
	x.ensure(keyFedBy + asset.Key() + job.Key())
	var last Name
	var source nodes.Number
	for column, s := range facets.Columns.all() {
		if s.Name != last {
			last, source = s.Name, x.asset(s.Name)
		}
		x.ensure(keyFeeds + source.Key() + asset.Key() + job.Key())
		x.addColumn(source, s.Column)
		x.addColumn(asset, column)
	}
}

func (x *indexer) addColumn(asset nodes.Number, name string) {
	if name != "" {
		x.ensure(keyColumn + name + "\x00" + asset.Key())
	}
}

// ensure adds a key without rewriting the page of one that is there.
func (x *indexer) ensure(key string) {
	if x.tx.Get(key) == nil {
		x.tx.Put(key, nil)
	}
}
