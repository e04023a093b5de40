package history

import (
	"context"
	"slices"
	"time"

	"lineal/snapshot"
)

// Point moves each ref of a version's dataset there, unless the user has set that ref. A
// branch whose version could not be imported goes to the last one before it that could. Any
// other such ref is removed, as is each of those that are gone and not among the refs.
func (x *Importer) Point(ctx context.Context, refs []Ref, gone ...snapshot.Ref) error {
	var wanted []snapshot.PastRef
	named, refused := map[[2]string]bool{}, map[string]bool{}
	for _, ref := range refs {
		v, behind := ref.Version, time.Time{}
		for !ref.Tag && v.Stored == nil && len(v.After) > 0 {
			v, behind = v.After[0], v.Time
		}
		name := [2]string{v.Dataset, ref.Name}
		if v.Stored != nil {
			name[0] = v.Stored.Dataset
		}
		switch {
		case v.Stored == nil:
			gone = append(gone, snapshot.Ref{Dataset: name[0], Name: ref.Name, Tag: ref.Tag})
		case snapshot.CheckRefName(ref.Name) != nil || ref.Tag && ref.Name == snapshot.DefaultBranch || named[name]:
			if !refused[ref.Name] {
				x.Warn("the name %q is taken, or cannot be a tag or branch here, so it was left out", ref.Name)
			}
			refused[ref.Name] = true
		default:
			if v != ref.Version {
				x.Warn("%s@%s is behind %s: %s could not be imported", name[0], ref.Name, x.tool, ref.Version.Name)
			}
			named[name], wanted = true, append(wanted, snapshot.PastRef{Dataset: name[0], Name: ref.Name, Tag: ref.Tag, Version: v.Stored, Behind: behind})
		}
	}
	for _, ref := range gone {
		if name := [2]string{ref.Dataset, ref.Name}; !named[name] {
			named[name], wanted = true, append(wanted, snapshot.PastRef{Dataset: ref.Dataset, Name: ref.Name, Tag: ref.Tag})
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
