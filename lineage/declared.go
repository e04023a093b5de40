package lineage

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"lineal/lineage/internal/nodes"
)

// declares reports whether the graph has any declaration, so that one with none pays nothing.
func (s *scope) declares() bool {
	if s.declarations == nil && !s.noDeclarations {
		if s.noDeclarations = s.Get(keyDeclared) == nil; !s.noDeclarations {
			s.declarations = map[nodes.Number][]*Facets{}
		}
	}
	return !s.noDeclarations
}

// isDeclaration reports whether a job stands for what a source declares of an asset.
func (s *scope) isDeclaration(job nodes.Number) bool {
	r := s.Peek(job)
	return r.Class == nodes.Direct && bytes.IndexByte(r.Name, 0) >= 0
}

// declaredBy returns the asset that such a job is of.
func (s *scope) declaredBy(job nodes.Number) nodes.Number {
	name := s.nameOf(job)
	name.Name, _, _ = strings.Cut(name.Name, "\x00")
	return s.chief(s.Find(nodes.Asset, name.Namespace, name.Name))
}

// declarationHolders returns one for each source that ever declared any name of an asset.
func (s *scope) declarationHolders(asset nodes.Number) (holders []string) {
	if s.Peek(asset).Flags&(nodes.Faceted|nodes.Joined) == 0 || !s.declares() {
		return nil
	}
	for _, name := range s.names(asset) {
		for job := range s.Scan(keyDeclared + name.Key()) {
			holders = append(holders, declarationHolder(name, nodes.NumberAt(job)))
		}
	}
	return holders
}

// declarationsOf returns those of an asset that hold, the latest first. They must not be changed.
func (s *scope) declarationsOf(asset nodes.Number) []*Facets {
	if !s.declares() {
		return nil
	}
	all, ok := s.declarations[asset]
	if !ok {
		if all = s.declarationsAt(asset, s.at); all != nil {
			s.declarations[asset] = all
		}
	}
	return all
}

func (s *scope) declarationsAt(asset nodes.Number, at int64) (all []*Facets) {
	defer func(now int64) { s.at = now }(s.at)
	s.at = min(s.at, at)
	var held []stating
	for _, holder := range s.declarationHolders(asset) {
		held = append(held, s.latest([]string{holder}, facetDeclaration))
	}
	slices.Sort(held)
	for _, stated := range slices.Backward(held) {
		if f := valueOf[*Facets](s, stated); f != nil && !f.Declaration.Withdrawn {
			all = append(all, f)
		}
	}
	return all
}

// inputsIn returns the assets that some declarations name as inputs.
func (s *scope) inputsIn(declarations []*Facets) (assets []nodes.Number) {
	met := map[nodes.Number]bool{0: true}
	for _, f := range declarations {
		for _, in := range f.Declaration.Inputs {
			if n := s.assetNamed(in.Name); !met[n] {
				met[n], assets = true, append(assets, n)
			}
		}
	}
	return assets
}

// assetNamed is findAsset that gives the name which stands for the asset.
func (s *scope) assetNamed(name Name) nodes.Number {
	if n := s.findAsset(name); n != 0 {
		return s.chief(n)
	}
	return 0
}

// What is declared adds to what is reported. Where only one can hold, it comes first.

func (s *scope) declaredKind(asset nodes.Number) (kind string) {
	for _, f := range s.declarationsOf(asset) {
		kind = cmp.Or(kind, f.Kind)
	}
	return kind
}

// addDeclared takes the declarations that hold, the latest first.
func (f *Facets) addDeclared(declarations []*Facets) {
	for _, d := range slices.Backward(declarations) {
		f.Description = cmp.Or(d.Description, f.Description)
		f.Owners = adding(d.Owners, f.Owners, func(a, b Owner) bool { return a.Name == b.Name })
		f.Tags = adding(d.Tags, f.Tags, func(a, b Tag) bool { return a.Field == b.Field && strings.EqualFold(a.Key, b.Key) })
	}
}

func (s *scope) ownersOf(n nodes.Number) []Owner {
	f := Facets{Owners: facetOf[[]Owner](s, n, facetOwners)}
	f.addDeclared(s.declarationsOf(n))
	return f.Owners
}

func (s *scope) tagsOf(n nodes.Number) []Tag {
	f := Facets{Tags: facetOf[[]Tag](s, n, facetTags)}
	f.addDeclared(s.declarationsOf(n))
	return f.Tags
}

// fieldsOf returns the columns of an asset's schema, and then those that are only declared.
func (s *scope) fieldsOf(asset nodes.Number) []Field {
	fields := facetOf[[]Field](s, asset, facetSchema)
	for _, f := range s.declarationsOf(asset) {
		fields = adding(fields, f.Declaration.Fields, func(a, b Field) bool { return strings.EqualFold(a.Name, b.Name) })
	}
	return fields
}

// adding returns items with those of more that are not the same as one of them.
func adding[T any](items, more []T, same func(a, b T) bool) []T {
	known := items
	items = slices.Clip(items)
	for _, item := range more {
		if !slices.ContainsFunc(known, func(other T) bool { return same(item, other) }) {
			items = append(items, item)
		}
	}
	return items
}

// narrows reports whether an output is declared to use only the cited columns of an input.
func (s *scope) narrows(output, input nodes.Number) (narrow bool) {
	for _, f := range s.declarationsOf(s.chief(output)) {
		for _, in := range f.Declaration.Inputs {
			if s.assetNamed(in.Name) != s.chief(input) {
				continue
			} else if narrow = in.Narrow; !narrow {
				return false
			}
		}
	}
	return narrow
}

// leavesOpen reports whether a job is a declaration by which any column of an input may be used:
// it names the input whole, or its asset may have columns that nothing lists.
func (s *scope) leavesOpen(job, input nodes.Number) bool {
	if !s.isDeclaration(job) {
		return false
	}
	asset := s.declaredBy(job)
	listed := len(facetOf[[]Field](s, asset, facetSchema)) > 0
	for _, f := range s.declarationsOf(asset) {
		if slices.ContainsFunc(f.Declaration.Inputs, func(in Input) bool { return in.Whole && s.assetNamed(in.Name) == s.chief(input) }) {
			return true
		}
		listed = listed || f.Declaration.Complete
	}
	return !listed
}

// declaredSources visits what the asset of a version is declared to be made from. What runs
// show is left to them, unless none made this version.
func (s *scope) declaredSources(asset nodes.Number, byRun bool, visit visitor) bool {
	if !s.declares() {
		return true
	}
	for _, name := range s.names(asset) {
		for job := range s.Scan(keyDeclared + name.Key()) {
			for _, e := range slices.Collect(s.onward(nodes.NumberAt(job), nodes.In, link{})) {
				if (!byRun || !s.ran(e.Asset, asset)) && !visit(namedRef(s.chief(e.Asset)), link{Edge: e, uncertain: true}) {
					return false
				}
			}
		}
	}
	return true
}

// maxDetour is how many jobs may lie on the way by which a declared edge ran.
const maxDetour = 5

// An ancestry is the assets that are known so far to have led to one.
type ancestry struct {
	met   map[nodes.Number]bool
	rim   []nodes.Number
	depth int
}

// ran reports whether a run has written an asset from a source, or from what came of it.
func (s *scope) ran(source, asset nodes.Number) bool {
	source, asset = s.chief(source), s.chief(asset)
	if s.ancestries == nil {
		s.ancestries = map[nodes.Number]*ancestry{}
	}
	a := s.ancestries[asset]
	if a == nil {
		a = &ancestry{met: map[nodes.Number]bool{}, rim: []nodes.Number{asset}}
		s.ancestries[asset] = a
	}
	for ; !a.met[source] && a.depth < maxDetour; a.depth++ {
		level := a.rim
		a.rim = nil
		for _, n := range level {
			for job, l := range s.users(n, nodes.In, false) {
				if a.depth == 0 && l.Count == 0 || s.isDeclaration(job) {
					continue
				}
				for _, e := range slices.Collect(s.job(job).Edges(nodes.In)) {
					if from := s.chief(e.Asset); !a.met[from] && (a.depth > 0 || e.Count > 0) {
						a.met[from], a.rim = true, append(a.rim, from)
					}
				}
			}
		}
	}
	return a.met[source]
}

// isMade reports whether any run or commit has written an asset.
func (s *scope) isMade(asset nodes.Number) bool {
	for _, l := range s.users(asset, nodes.In, false) {
		if l.Count > 0 {
			return true
		}
	}
	return false
}
