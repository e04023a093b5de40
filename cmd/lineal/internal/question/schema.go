package question

import (
	"context"
	"fmt"

	"lineal/lineage"
	"lineal/lineage/breakage"
)

// SchemaChanges returns those between two outside tables or versions. One version is compared
// with the table as it is, and a table alone gives its last change.
func (a Asker) SchemaChanges(ctx context.Context, namespace string, names []string) ([]breakage.Change, error) {
	old, err := a.Graph.LayoutOf(ctx, lineage.Name{Namespace: namespace, Name: names[0]})
	if err != nil {
		return nil, err
	}
	next := old.Asset
	switch {
	case len(names) > 1:
		next = lineage.Name{Namespace: namespace, Name: names[1]}
	case old.Bare && old.Before == nil:
		return nil, fmt.Errorf("only one schema of %s is known, so there is nothing to compare; name a file of DDL", old.Asset)
	case old.Bare:
		return breakage.Between(old.Asset, old.Before, old.Fields), nil
	}
	now, err := a.Graph.LayoutOf(ctx, next)
	if err != nil {
		return nil, err
	}
	return breakage.Between(old.Asset, old.Fields, now.Fields), nil
}
