package lineage

import (
	"context"
	"slices"

	"lineal/lineage/internal/nodes"
)

// An Asset is what a declaration needs to know of one that it names.
type Asset struct {
	// Name has the namespace "lineal:" for one of the repository's.
	Name
	// Chief is the name that stands for it in answers.
	Chief Name
	Kind  string
	// Made is set if a run or a commit has written it.
	Made bool
	// Schema is as it was reported or read from DDL.
	Schema       []Field
	Declarations []*Declaration
	// Definitions are the latest first.
	Definitions []Period
}

// Assets returns those that each name may stand for. With no namespace, those are the
// repository's own and each outside one, once for all its names.
func (g *Graph) Assets(ctx context.Context, names []Name) (found map[Name][]Asset, err error) {
	err = g.explore(ctx, Query{}, func(s *scope) error {
		found = map[Name][]Asset{}
		for _, name := range names {
			if _, done := found[name]; done || checkText("", name.Namespace, name.Name) != nil {
				continue
			}
			all, met := s.spelled(nodes.Asset, name), map[nodes.Number]bool{}
			if found[name] = nil; name.Namespace == "" {
				all = append(all, s.Named(nodes.Asset, name.Name)...)
			}
			for _, n := range all {
				if !met[s.chief(n)] {
					met[s.chief(n)], found[name] = true, append(found[name], s.assetAt(n))
				}
			}
		}
		return context.Cause(ctx)
	})
	return found, err
}

func (s *scope) assetAt(n nodes.Number) Asset {
	a := Asset{
		Name: s.nameOf(n).declared(), Chief: s.nameOf(s.chief(n)), Kind: s.kindOf(namedRef(n)), Made: s.isMade(n),
		Schema: facetOf[[]Field](s, n, facetSchema), Definitions: s.definitionsOf(n),
	}
	for _, f := range s.declarationsOf(n) {
		a.Declarations = append(a.Declarations, f.Declaration)
	}
	return a
}

// isPlaceholder reports whether a name of the repository's own is no dataset, and only
// declarations have used it.
func (s *scope) isPlaceholder(n nodes.Number) bool {
	return len(s.declarationHolders(n)) > 0 && !s.isMade(n)
}

// withOutside returns the outside assets that share the name of a placeholder, and it too
// while it is declared. So a table that was declared before it was known is not hidden.
func (s *scope) withOutside(placeholder nodes.Number, name string) []nodes.Number {
	all := s.Named(nodes.Asset, name)
	if len(all) > 1 && s.declarationsOf(placeholder) == nil {
		return slices.DeleteFunc(all, func(n nodes.Number) bool { return n == placeholder })
	}
	return all
}

// AssetNames calls visit with the name of every asset. It may begin again, and the bytes
// are valid only during the call.
func (g *Graph) AssetNames(ctx context.Context, visit func(namespace, name []byte)) error {
	return g.explore(ctx, Query{}, func(s *scope) error {
		read := 0
		s.Names(nodes.Asset, func(n nodes.Number, namespace, name []byte) bool {
			if len(namespace) > 0 || !s.isPlaceholder(n) || s.declarationsOf(n) != nil {
				visit(namespace, name)
			}
			read++
			return read%4096 != 0 || ctx.Err() == nil
		})
		return context.Cause(ctx)
	})
}

// DeclarationSources returns the files and projects that declare anything, sorted.
func (g *Graph) DeclarationSources(ctx context.Context) (sources []string, err error) {
	err = g.explore(ctx, Query{}, func(s *scope) error {
		sources = nil
		for key := range s.Scan(keySource) {
			source, pair := string(key[:len(key)-9]), key[len(key)-8:]
			if len(sources) > 0 && sources[len(sources)-1] == source {
				continue
			}
			stated := s.latest([]string{declarationHolder(nodes.NumberAt(pair), nodes.NumberAt(pair[4:]))}, facetDeclaration)
			if !valueOf[*Facets](s, stated).Declaration.Withdrawn {
				sources = append(sources, source)
			}
		}
		return nil
	})
	return sources, err
}
