package repro

import (
	"context"
	"errors"
	"path"
	"slices"

	"lineal/lineage"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// keyInWorkspace returns a path from the top of the workspace, or "" if it is not in one.
func keyInWorkspace(repo *snapshot.Repository, name string) string {
	if w := repo.Workspace(); w != nil {
		if key, err := w.Name(name); err == nil {
			return key
		}
	}
	return ""
}

// bestPath chooses among the paths at which a version holds some bytes, of which a match
// has any one: the path that named them, or else one that the version's run wrote.
func bestPath(ctx context.Context, repo *snapshot.Repository, m lineage.Match, content snapshot.ID, key string) (string, error) {
	if content.IsZero() || m.Version == nil || m.Path == "" || isAt(m, key) {
		return m.Path, nil
	}
	if key != "" && slash.Under(key, m.Version.Dataset) {
		named := &snapshot.Target{Version: m.Version, Path: slash.Inside(key, m.Version.Dataset)}
		if err := repo.Lookup(ctx, named); err == nil && named.Node.ID == content {
			return named.Path, nil
		} else if err != nil && !errors.Is(err, snapshot.ErrUnknown) {
			return "", err
		}
	}
	out, err := outputOf(ctx, repo, m)
	if out == nil || out.wrote(m.Path) {
		return m.Path, err
	}
	for _, top := range out.Paths {
		part := &snapshot.Target{Version: m.Version, Path: top}
		if err := repo.Lookup(ctx, part); errors.Is(err, snapshot.ErrUnknown) {
			continue
		} else if err != nil || part.Node.ID == content {
			return top, err
		}
		for item, err := range repo.Walk(ctx, part.Node) {
			if inner := path.Join(top, item.Path); err != nil || item.ID == content && out.wrote(inner) {
				return inner, err
			}
		}
	}
	return m.Path, nil
}

func isAt(m lineage.Match, key string) bool {
	return m.Version != nil && path.Join(m.Version.Dataset, m.Path) == key
}

// madeAt returns the matches that a run made at a path in the workspace.
func madeAt(matches []lineage.Match, key string) []lineage.Match {
	return slices.DeleteFunc(slices.Clone(matches), func(m lineage.Match) bool {
		return !isAt(m, key) || m.Version.Run.IsZero() || m.Version.Standing != snapshot.Good
	})
}

// withoutSiblings puts first the matches that were made at a path, and drops those that the
// same job made elsewhere. Another job's stay, since the file may be a copy of what that made.
func withoutSiblings(ctx context.Context, repo *snapshot.Repository, matches []lineage.Match, key string) ([]lineage.Match, error) {
	own := madeAt(matches, key)
	if len(own) == 0 || len(own) == len(matches) {
		return matches, nil
	}
	jobs, first := map[string]bool{}, map[snapshot.ID]bool{}
	for _, m := range own {
		r, err := Load(ctx, repo, m.Version.Run)
		if err != nil {
			return nil, err
		}
		jobs[r.Job], first[m.ID] = true, true
	}
	for _, m := range matches {
		if first[m.ID] {
			continue
		}
		if r, err := Maker(ctx, repo, m); err != nil {
			return nil, err
		} else if r == nil || !jobs[r.Job] || isAt(m, key) {
			own = append(own, m)
		}
	}
	return own, nil
}
