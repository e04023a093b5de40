package lineage

import (
	"context"
	"slices"
	"strings"

	"lineal/lineage/internal/nodes"
)

// FacetsOf returns what is now reported or declared of each of some assets, under any of its names. It
// leaves out the assets of which nothing is. Names are as in a [Node].
func (g *Graph) FacetsOf(ctx context.Context, assets []Name) (stated map[Name]*Facets, err error) {
	err = g.explore(ctx, Query{}, func(s *scope) error {
		stated = map[Name]*Facets{}
		for _, name := range assets {
			if n := s.Find(nodes.Asset, name.Namespace, name.Name); n != 0 {
				if holders := s.holders(n); holders != nil {
					f := s.facets(holders)
					for _, holder := range holders { // what is said of one name takes no tag from another
						f.Tags = adding(f.Tags, valueOf[[]Tag](s, s.latest([]string{holder}, facetTags)), func(a, b Tag) bool { return a == b })
					}
					f.addDeclared(s.declarationsOf(s.chief(n)))
					f.addDeclared(s.declarationsOf(n))
					f.SQL, f.Error, stated[name] = nil, nil, &f // of these the index has only digests
				}
			}
		}
		return nil
	})
	return stated, err
}

// IsSensitive reports whether an asset's tags mark it, or its column of a name, as personal or secret.
func IsSensitive(tags []Tag, column string) bool {
	return slices.ContainsFunc(tags, func(t Tag) bool {
		_, marks := sensitive.find([]Tag{t}, t.Field)
		return marks && (t.Field == "" || strings.EqualFold(t.Field, column))
	})
}
