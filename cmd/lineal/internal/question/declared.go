package question

import (
	"context"
	"time"

	"lineal/lineage"
)

// Declared describes the version that a ref names, with what is declared of its dataset. It
// is nil if the name is no ref, or nothing was ever declared.
func (a Asker) Declared(ctx context.Context, ref string) (*lineage.Description, error) {
	if declared, err := a.Graph.HasDeclarations(ctx); err != nil || !declared {
		return nil, err
	}
	t, noRef := a.Repo.Resolve(ctx, ref)
	if noRef != nil {
		return nil, context.Cause(ctx)
	}
	if err := a.Graph.Update(ctx); err != nil {
		return nil, err
	}
	return a.Graph.Describe(ctx, &lineage.Subject{Matches: []lineage.Match{{ID: t.Version.ID, Version: t.Version}}}, time.Time{})
}
