// Package inspect describes versions, files and runs, in the same way for the command
// line and for HTTP. Its types are the JSON of both. Start at [VersionOf].
package inspect

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"lineal/lineage"
	"lineal/snapshot"
)

// A Version is one as every command prints it.
type Version struct {
	Dataset  string            `json:"dataset"`
	Version  snapshot.ID       `json:"version"`
	Snapshot snapshot.ID       `json:"snapshot"`
	Kind     string            `json:"kind"`
	Key      []string          `json:"key,omitempty"`
	Parents  []snapshot.ID     `json:"parents"`
	Message  string            `json:"message"`
	Author   string            `json:"author"`
	Time     time.Time         `json:"time"`
	Run      *snapshot.ID      `json:"run"`
	Files    int64             `json:"files"`
	Bytes    int64             `json:"bytes"`
	Tags     []string          `json:"tags"`
	Branches []string          `json:"branches"`
	Standing snapshot.Standing `json:"standing,omitempty"`
	Expired  bool              `json:"expired"`
	Redacted bool              `json:"redacted"`
	Origin   string            `json:"origin,omitempty"`
	// OriginFormat and OriginVersion are set if the origin is a Delta or Iceberg table.
	OriginFormat  string `json:"origin_format,omitempty"`
	OriginVersion string `json:"origin_version,omitempty"`
}

// VersionOf describes a version, given the refs of its dataset.
func VersionOf(ctx context.Context, repo *snapshot.Repository, v *snapshot.Version, refs []snapshot.Ref) (*Version, error) {
	note, err := repo.Note(ctx, v.Note)
	d := &Version{
		Dataset: v.Dataset, Version: v.ID, Snapshot: v.Root.ID, Kind: v.Kind, Key: v.Key, Parents: list(v.Parents), Message: note.Message, Author: note.Author,
		Time: v.Time, Files: v.Root.Files, Bytes: v.Root.Size, Tags: []string{}, Branches: []string{}, Standing: v.Standing, Expired: v.Expired,
	}
	gaps, _ := repo.Gaps(ctx, v.Root) // history can be listed though a tree is damaged
	d.Redacted = len(gaps) > 0
	if !v.Run.IsZero() {
		d.Run = &v.Run
	}
	if v.Origin != nil {
		d.Origin, d.OriginFormat, d.OriginVersion = v.Origin.Name, v.Origin.Format, v.Origin.Version
	}
	for _, ref := range refs {
		switch {
		case ref.Version != v.ID && !slices.Contains(ref.Diverged, v.ID):
		case ref.Tag:
			d.Tags = append(d.Tags, ref.Name)
		default:
			d.Branches = append(d.Branches, ref.Name)
		}
	}
	return d, err
}

// A Target is a version, and what a path in it leads to if one was named.
type Target struct {
	*Version
	Inside *File `json:"file,omitempty"`
	// These are as in a [lineage.Description], and need the graph, so [TargetOf] leaves them out.
	Facets       lineage.Facets         `json:"facets,omitzero"`
	Declarations []*lineage.Declaration `json:"declarations,omitempty"`
	Definitions  []lineage.Period       `json:"definitions,omitempty"`
	TrainedOn    []lineage.Training     `json:"trained_on,omitempty"`
}

// TargetOf answers show for a ref.
func TargetOf(ctx context.Context, repo *snapshot.Repository, t *snapshot.Target) (d Target, err error) {
	refs, err := repo.Refs(ctx, t.Version.Dataset)
	if err != nil {
		return d, err
	}
	if t.Path != "" {
		d.Inside = &File{Path: t.Path, Node: t.Node, Target: t.Node.Target}
	}
	d.Version, err = VersionOf(ctx, repo, t.Version, refs)
	return d, err
}

// A Dataset is the version that its name means. Its JSON has a null one if there is none.
type Dataset struct {
	*Version
	Name string       `json:"dataset"`
	Head *snapshot.ID `json:"version"`
	// Diverged is set if there is no version, and says whether that is why.
	Diverged *bool `json:"has_diverged,omitempty"`
}

// DatasetOf describes a dataset by its exact name.
func DatasetOf(ctx context.Context, repo *snapshot.Repository, name string) (Dataset, error) {
	t, err := repo.Head(ctx, name)
	if _, diverged := errors.AsType[*snapshot.DivergedError](err); diverged || errors.Is(err, snapshot.ErrUnknown) {
		return Dataset{Name: name, Diverged: &diverged}, nil
	} else if err != nil {
		return Dataset{}, err
	}
	d, err := TargetOf(ctx, repo, t)
	return Dataset{Version: d.Version, Name: name, Head: &t.Version.ID}, err
}

// A History is the versions of a dataset, or one and those that it came from.
type History struct {
	Dataset string
	// All takes in the outputs of failed runs and of replays. Hidden counts those passed over.
	All    bool
	Hidden int
	// Skip is how many of the newest to leave out, and Limit how many to give if it is not 0.
	Skip, Limit int

	repo *snapshot.Repository
	refs []snapshot.Ref
	// wanted has the versions that are yet to come, if only some are listed.
	wanted map[snapshot.ID]bool
}

// ErrPart reports a path inside a dataset, which has no history of its own.
var ErrPart = errors.New("log takes a whole one")

// HistoryOf takes the name of a dataset, or a ref to a whole version.
func HistoryOf(ctx context.Context, repo *snapshot.Repository, name string) (h *History, err error) {
	h = &History{repo: repo}
	if h.Dataset, err = repo.Dataset(ctx, name); errors.Is(err, snapshot.ErrUnknown) {
		var t *snapshot.Target
		if t, err = repo.Resolve(ctx, name); err == nil && t.Path != "" {
			err = fmt.Errorf("%s is inside the dataset %s; %w", name, t.Version.Dataset, ErrPart)
		} else if err == nil {
			h.Dataset, h.wanted = t.Version.Dataset, map[snapshot.ID]bool{t.Version.ID: true}
		}
	}
	if err != nil {
		return nil, err
	}
	h.refs, err = repo.Refs(ctx, h.Dataset)
	return h, err
}

// Versions yields them once, newest first.
func (h *History) Versions(ctx context.Context) iter.Seq2[*Version, error] {
	return func(yield func(*Version, error) bool) {
		met := 0
		for v, err := range h.repo.Versions(ctx, h.Dataset) {
			switch {
			case err != nil:
				yield(nil, err)
			case h.wanted != nil && !h.wanted[v.ID]:
			case h.wanted == nil && v.Standing != snapshot.Good && !h.All:
				h.Hidden++
			default:
				for i := 0; i < len(v.Parents) && h.wanted != nil; i++ {
					h.wanted[v.Parents[i]] = true
				}
				if met++; met > h.Skip && (!yield(VersionOf(ctx, h.repo, v, h.refs)) || met-h.Skip == h.Limit) {
					return
				}
			}
		}
	}
}

// list makes a slice that is [] in JSON, never null.
func list[T any](items []T) []T { return append([]T{}, items...) }
