package question

import (
	"context"
	"time"

	"lineal/lineage"
	"lineal/snapshot"
)

// Declared describes a version, with what is declared of its dataset. It is nil if
// nothing was ever declared.
func (a Asker) Declared(ctx context.Context, v *snapshot.Version) (*lineage.Description, error) {
	if declared, err := a.Graph.HasDeclarations(ctx); err != nil || !declared {
		return nil, err
	}
	if err := a.Graph.Update(ctx); err != nil {
		return nil, err
	}
	return a.Graph.Describe(ctx, &lineage.Subject{Matches: []lineage.Match{{ID: v.ID, Version: v}}}, time.Time{})
}
