package history

import (
	"context"
	"slices"

	"lineal/snapshot"
)

// Point moves each ref of a version's dataset there, unless the user has set that ref. A
// branch whose version could not be imported goes to the last one before it that could. The
// tool's other refs of the pruned datasets are removed.
func (x *Importer) Point(ctx context.Context, refs []Ref, pruned ...string) error {
	var wanted []snapshot.PastRef
	named, refused := map[[2]string]bool{}, map[string]bool{}
	for _, ref := range refs {
		v := ref.Version
		for !ref.Tag && v.Stored == nil && len(v.After) > 0 {
			v = v.After[0]
		}
		name := [2]string{v.Dataset, ref.Name}
		if v.Stored != nil {
			name[0] = v.Stored.Dataset
		}
		switch {
		case v.Stored == nil:
		case snapshot.CheckRefName(ref.Name) != nil || ref.Tag && ref.Name == snapshot.DefaultBranch || named[name]:
			if !refused[ref.Name] {
				x.Warn("the name %q is taken, or cannot be a tag or branch here, so it was left out", ref.Name)
			}
			refused[ref.Name] = true
		default:
			if v != ref.Version {
				x.Warn("%s@%s is behind %s: %s could not be imported", name[0], ref.Name, x.tool, ref.Version.Name)
			}
			named[name], wanted = true, append(wanted, snapshot.PastRef{Dataset: name[0], Name: ref.Name, Tag: ref.Tag, Version: v.Stored})
		}
	}
	for _, dataset := range pruned {
		present, err := x.Repo.Refs(ctx, dataset)
		if err != nil {
			return err
		}
		for _, ref := range present {
			if !named[[2]string{dataset, ref.Name}] {
				wanted = append(wanted, snapshot.PastRef{Dataset: dataset, Name: ref.Name, Tag: ref.Tag})
			}
		}
	}
	for some := range slices.Chunk(wanted, 4*roundItems) {
		var moved int
		var left []snapshot.PastRef
		err := x.Repo.Update(ctx, opImport, nil, func(tx *snapshot.Tx) (err error) {
			moved, left, err = tx.FollowPast(ctx, x.tool, some)
			return err
		})
		if x.result.Refs += moved; err != nil {
			return err
		}
		for _, ref := range left {
			if ref.Version != nil {
				x.Warn("%s@%s was set here, and so was not moved; %s has it at %s", ref.Dataset, ref.Name, x.tool, ref.Version)
			}
		}
	}
	return nil
}
