package lineage

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/blake3"

	"lineal/lineage/internal/naming"
	"lineal/lineage/internal/nodes"
	"lineal/snapshot"
)

// A Declaration is what one source says of one asset. The facets that have it replace what
// that source said of the asset before, and nothing that others say.
type Declaration struct {
	// Source is the path of a file, or the id that the file gives itself.
	Source string `json:"source"`
	// Withdrawn is set if the source no longer has the asset.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// Inputs is nil if the source does not say what the asset is made from.
	Inputs []Input `json:"inputs,omitzero"`
	// Fields are all the asset's columns only if Complete is set.
	Fields     []Field     `json:"fields,omitempty"`
	Complete   bool        `json:"complete,omitempty"`
	Definition *Definition `json:"definition,omitempty"`
	// Fresh is the most seconds that should pass between two writes.
	Fresh int64 `json:"fresh_seconds,omitempty"`
	// Unreported is set if no run is expected to show the inputs.
	Unreported bool `json:"unreported,omitempty"`
}

// An Input is an asset that another is declared to be made from.
type Input struct {
	Name
	// Whole is set if any column of it may be used, and Narrow if none is but those that are
	// cited. With neither, it is only a source of some columns.
	Whole  bool `json:"whole,omitempty"`
	Narrow bool `json:"narrow,omitempty"`
	// Definition is the id of its definition that was used, if that is stated.
	Definition string `json:"definition,omitempty"`
}

// facetDeclaration holds all the facets of a declaration as one value.
const facetDeclaration = "declaration"

func declarationHolder(asset, job nodes.Number) string { return "\xfc" + asset.Key() + job.Key() }

// declarationsMark is what a record of declarations is about, so that one can be found with
// no index of the graph.
func declarationsMark() snapshot.ID { return blake3.Sum256([]byte("lineal 1 declarations")) }

// declaration returns nil for any other fact.
func (f *Fact) declaration() *Declaration {
	if f.Job != (Name{}) || f.Outputs[0].Facets == nil {
		return nil
	}
	return f.Outputs[0].Facets.Declaration
}

// addDeclaration gives each source its own direct job for an asset. Its name is the asset's,
// a NUL and the source.
func (x *indexer) addDeclaration(f *Fact, d *Declaration, key string) {
	out, at := f.Outputs[0], f.Time.UnixNano()
	name, asset := canonical(out.Name, x.own), x.stated(out.Name)
	job := x.Number(nodes.Direct, name.Namespace, name.Name+"\x00"+d.Source)
	run := x.run(f, job, key)
	run.Clears = true
	for _, in := range f.Inputs {
		run.Add(nodes.In, nodes.Use{Asset: x.stated(in.Name), Named: at, Derived: true}, "")
		run.Add(nodes.Out, nodes.Use{Asset: asset, Named: at}, "")
	}
	x.putFacet(f, declarationHolder(asset, job), facetDeclaration, out.Facets.stored(), "")
	x.addColumns(f, run, out.Facets, asset, job)
	for _, field := range d.Fields {
		x.addColumn(asset, field.Name)
	}
	x.addEnv(EnvOf(out.Facets.Tags))
	x.Mark(asset, nodes.Faceted)
	x.ensure(keyDeclared)
	x.ensure(keyDeclared + asset.Key() + job.Key())
	x.ensure(keySource + d.Source + "\x00" + asset.Key() + job.Key())
	x.ensure(keyDated + instant(at) + asset.Key())
}

// Declare makes what each source declares be the given assets, in one journal entry. Each
// has facets with a Declaration. It stores only what differs from the graph, and withdraws
// what a source no longer has.
func (g *Graph) Declare(ctx context.Context, sources map[string][]Use) (t Tally, err error) {
	var events []Event
	err = g.explore(ctx, Query{}, func(s *scope) error {
		events, t = nil, Tally{}
		// It must be the latest word, even if the one before came from a clock that is ahead.
		at := g.repo.Options().Now().UnixNano()
		for _, source := range slices.Sorted(maps.Keys(sources)) {
			changed, last := s.changesTo(source, sources[source], &t)
			for _, u := range changed {
				events = append(events, Event{Fact: declarationFact(u)})
			}
			at = max(at, last+1)
		}
		for _, e := range events {
			e.Fact.Time = timeAt(at)
		}
		return nil
	})
	if err == nil {
		err = g.Append(ctx, events)
	}
	if err != nil {
		return Tally{}, err
	}
	t.Accepted = len(events)
	return t, g.Update(ctx)
}

// changesTo also returns when the source last changed, short of the future.
func (s *scope) changesTo(source string, assets []Use, t *Tally) (changed []Use, last int64) {
	held := map[Name]stating{}
	for key := range s.Scan(keySource + source + "\x00") {
		asset := nodes.NumberAt(key)
		stated := s.latest([]string{declarationHolder(asset, nodes.NumberAt(key[4:]))}, facetDeclaration)
		if held[s.nameOf(asset)] = stated; stated.time() <= s.horizon {
			last = max(last, stated.time())
		}
	}
	for _, u := range assets {
		name := canonical(u.Name, s.own)
		if stated := held[name]; stated != "" && bytes.Equal(s.Get(keyValue+stated.digest()), u.Facets.stored()) {
			t.Duplicates++
		} else {
			changed = append(changed, u)
		}
		delete(held, name)
	}
	for _, name := range slices.SortedFunc(maps.Keys(held), Name.compare) {
		if !valueOf[*Facets](s, held[name]).Declaration.Withdrawn {
			changed = append(changed, Withdrawal(source, name.declared()))
		}
	}
	return changed, last
}

// Withdrawal returns the output of a fact that ends what a source declares of an asset.
func Withdrawal(source string, asset Name) Use {
	return Use{Name: asset, Facets: &Facets{Declaration: &Declaration{Source: source, Withdrawn: true}, Deleted: []string{facetColumns}}}
}

func declarationFact(u Use) *Fact {
	f := &Fact{Evidence: Declared, Producer: producer, Outputs: []Use{u}}
	for _, in := range u.Facets.Declaration.Inputs {
		f.Inputs = append(f.Inputs, Use{Name: in.Name})
	}
	return f
}

// CheckDeclared reports an asset that [Graph.Declare] could not store.
func (u Use) CheckDeclared() error {
	f := declarationFact(u)
	f.Time = time.Unix(1, 0)
	return f.Check()
}

func (n Name) compare(other Name) int {
	return cmp.Or(strings.Compare(n.Namespace, other.Namespace), strings.Compare(n.Name, other.Name))
}

// declared returns a name of the index as a declaration spells it.
func (n Name) declared() Name { return Name{cmp.Or(n.Namespace, naming.OwnNamespace), n.Name} }

// spelledOut returns a declaration as other systems can read it, with the repository's
// namespace in full. Any other fact stays as it is.
func (f *Fact) spelledOut(own string) *Fact {
	if f.declaration() == nil {
		return f
	}
	spell := func(b []byte) []byte {
		return bytes.ReplaceAll(b, []byte(`"namespace":"`+naming.OwnNamespace+`"`), []byte(`"namespace":"`+own+`"`))
	}
	var out Use
	data, _ := json.Marshal(f.Outputs[0]) // it is plain data
	_ = json.Unmarshal(spell(data), &out)
	spelled := declarationFact(out)
	spelled.Time = f.Time
	return spelled
}

// HasDeclarations reports whether anything was ever declared. It needs no index of the graph.
func (g *Graph) HasDeclarations(ctx context.Context) (bool, error) {
	records, err := g.repo.About(ctx, declarationsMark())
	return len(records) > 0, err
}
