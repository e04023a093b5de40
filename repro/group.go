package repro

import (
	"context"
	"maps"
	"slices"

	"github.com/zeebo/blake3"

	"lineal/lineage"
	"lineal/snapshot"
)

// groupID stands for a group's name in the journal.
func groupID(name string) (id snapshot.ID) {
	if name != "" {
		blake3.DeriveKey("lineal 1 group", []byte(name), id[:])
	}
	return id
}

// Whole returns the first run of a group, with all that the others of it did. It has
// succeeded only if they all have. A run that is in no group is returned as it is.
func (r *Run) Whole(ctx context.Context, repo *snapshot.Repository) (*Run, error) {
	if r.Group == "" {
		return r, nil
	}
	id := groupID(r.Group)
	members, err := startsAbout(ctx, repo, id, func(s lineage.Start) bool { return s.Group == id })
	if err != nil || len(members) < 2 {
		return r, err
	}
	r = members[0]
	whole := *r
	whole.Inputs, whole.Outputs, whole.Warnings = slices.Clone(r.Inputs), slices.Clone(r.Outputs), slices.Clone(r.Warnings)
	whole.Metrics, whole.Upstream = map[string]Metric{}, slices.Clone(r.Upstream)
	for _, m := range members {
		if whole.Members = append(whole.Members, m.ID); whole.Status == lineage.Succeeded {
			whole.Status, whole.ExitCode, whole.Signal = m.Status, m.ExitCode, m.Signal
		}
		if m.Started.Before(whole.Started) {
			whole.Started = m.Started
		}
		if m.Ended.After(whole.Ended) {
			whole.Ended = m.Ended
		}
		whole.Inputs = union(whole.Inputs, m.Inputs, func(in Input) snapshot.ID { return in.Version })
		whole.Outputs = union(whole.Outputs, m.Outputs, func(out Output) snapshot.ID { return out.Version })
		whole.Warnings = union(whole.Warnings, m.Warnings, func(text string) string { return text })
		whole.Upstream = union(whole.Upstream, m.Upstream, lineage.Published.String)
		whole.Blind = whole.Blind || m.Blind
		maps.Copy(whole.Metrics, m.Metrics)
	}
	maps.Copy(whole.Metrics, r.Metrics)
	return &whole, nil
}

func union[T any, K comparable](all, more []T, key func(T) K) []T {
	for _, item := range more {
		if !slices.ContainsFunc(all, func(other T) bool { return key(other) == key(item) }) {
			all = append(all, item)
		}
	}
	return all
}
