package repro

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"lineal/lineage"
	"lineal/repro/internal/observe"
	"lineal/snapshot"
)

// origins drops the matches that would credit a run with a file that it only found
// in its output folder. If that leaves none, it follows each back to the earlier
// version that had the file.
func origins(ctx context.Context, repo *snapshot.Repository, matches []lineage.Match) ([]lineage.Match, error) {
	var writers, found []lineage.Match
	for _, m := range matches {
		if out, err := outputOf(ctx, repo, m); err != nil {
			return nil, err
		} else if out != nil && !out.wrote(m.Path) {
			found = append(found, m)
		} else {
			writers = append(writers, m)
		}
	}
	if len(writers) > 0 {
		return writers, nil
	}
	for _, m := range found {
		earlier, err := earlierHolder(ctx, repo, m)
		if err != nil {
			return nil, err
		}
		if earlier != nil {
			return origins(ctx, repo, []lineage.Match{*earlier})
		}
	}
	m := found[len(found)-1]
	return nil, fmt.Errorf("%s holds it as %s, but it was there before run %s, and no record says what made it", m.Version, m.Path, m.Version.Run.Short())
}

// outputOf returns the output that a match is a part of, or nil.
func outputOf(ctx context.Context, repo *snapshot.Repository, m lineage.Match) (*Output, error) {
	if m.Path == "" || m.Version == nil || m.Version.Run.IsZero() {
		return nil, nil
	}
	r, err := Load(ctx, repo, m.Version.Run)
	if err != nil {
		return nil, err
	}
	return r.output(m.Version.Dataset), nil
}

// earlierHolder returns the match's parent, if that has the same bytes at its path.
func earlierHolder(ctx context.Context, repo *snapshot.Repository, m lineage.Match) (*lineage.Match, error) {
	if len(m.Version.Parents) == 0 {
		return nil, nil
	}
	now, err := repo.Resolve(ctx, m.ID.String()+":"+m.Path)
	if err != nil {
		return nil, err
	}
	was, err := repo.Resolve(ctx, m.Version.Parents[0].String()+":"+m.Path)
	if errors.Is(err, snapshot.ErrUnknown) || err == nil && was.Node.ID != now.Node.ID {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &lineage.Match{ID: was.Version.ID, Version: was.Version, Path: m.Path}, nil
}

// Find returns what a name stands for, as [lineage.Graph.Find] does upstream, but
// never credits a run with a file that it only found in its output folder. For a path in
// the workspace, the runs that wrote it there come first, and other runs of their job that
// wrote equal bytes elsewhere are left out.
func Find(ctx context.Context, repo *snapshot.Repository, name string) (*lineage.Subject, error) {
	subject, err := lineage.Open(repo).Find(ctx, name, lineage.Upstream)
	if errors.Is(err, lineage.ErrUnknownBytes) {
		if found := findHashed(ctx, repo, name); found != nil {
			return found, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return credit(ctx, repo, subject, keyInWorkspace(repo, name))
}

// FindStored is Find that never looks at the disk, and takes the BLAKE3 of some bytes in
// their place.
func FindStored(ctx context.Context, repo *snapshot.Repository, name string) (*lineage.Subject, error) {
	subject, err := lineage.Open(repo).FindStored(ctx, name, lineage.Upstream)
	if content, notID := snapshot.ParseID(name); notID == nil && errors.Is(err, lineage.ErrUnknownBytes) {
		if run := leftBy(ctx, repo, content); !run.IsZero() {
			return &lineage.Subject{Content: content, Matches: []lineage.Match{{ID: run}}}, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return credit(ctx, repo, subject, "")
}

// credit narrows a subject to where it came from, and notes which runs wrote all of it.
// Key is the path in the workspace that named it, if one did.
func credit(ctx context.Context, repo *snapshot.Repository, subject *lineage.Subject, key string) (_ *lineage.Subject, err error) {
	for i, m := range subject.Matches {
		if subject.Matches[i].Path, err = bestPath(ctx, repo, m, subject.Content, key); err != nil {
			return nil, err
		}
	}
	if subject.Matches, err = origins(ctx, repo, subject.Matches); err != nil {
		return nil, err
	}
	if subject.Matches, err = withoutSiblings(ctx, repo, subject.Matches, key); err != nil {
		return nil, err
	}
	for _, m := range subject.Matches {
		if out, err := outputOf(ctx, repo, m); err != nil {
			return nil, err
		} else if out != nil && out.Covers(m.Path) {
			subject.Written = append(subject.Written, m.ID)
		}
	}
	return subject, nil
}

// findHashed returns the run that made a file and recorded it only by its hash, or nil.
func findHashed(ctx context.Context, repo *snapshot.Repository, name string) *lineage.Subject {
	if w := repo.Workspace(); w != nil && !filepath.IsAbs(name) {
		name = filepath.Join(w.Dir(), name)
	}
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	n, err := observe.HashFile(ctx, repo, name)
	if run := leftBy(ctx, repo, n.ID); err == nil && !run.IsZero() {
		return &lineage.Subject{Content: n.ID, Matches: []lineage.Match{{ID: run}}}
	}
	return nil
}

// Maker returns the run that a match is, or that made it. It returns nil for a
// version that was committed.
func Maker(ctx context.Context, repo *snapshot.Repository, m lineage.Match) (*Run, error) {
	if m.Version == nil {
		if _, err := repo.Record(ctx, m.ID); errors.Is(err, snapshot.ErrUnknown) {
			return nil, fmt.Errorf("%s is neither a run nor a version", m.ID.Short())
		}
		return Load(ctx, repo, m.ID)
	}
	if m.Version.Run.IsZero() {
		return nil, nil
	}
	return Load(ctx, repo, m.Version.Run)
}

// ToReplay returns the run that a name stands for, as in [Find]: the
// run itself, or the one that made the version. Of several, it takes the newest
// that succeeded. A replay stands for the run that it repeated.
func ToReplay(ctx context.Context, repo *snapshot.Repository, name string) (*Run, error) {
	subject, err := Find(ctx, repo, name)
	if err != nil {
		return nil, err
	}
	var makers []*Run
	matches := madeAt(subject.Matches, keyInWorkspace(repo, name))
	if len(matches) == 0 {
		matches = subject.Matches
	}
	for _, m := range matches {
		r, err := Maker(ctx, repo, m)
		if err != nil {
			return nil, err
		}
		if r != nil && !slices.ContainsFunc(makers, func(other *Run) bool { return other.ID == r.ID }) {
			makers = append(makers, r)
		}
	}
	if len(makers) == 0 {
		return nil, fmt.Errorf("no recorded run made %s, so there is no run to go by", name)
	}
	r := makers[max(0, slices.IndexFunc(makers, func(r *Run) bool { return r.Status == lineage.Succeeded && r.Replays.IsZero() }))]
	if len(makers) > 1 {
		repo.Options().Warn(fmt.Sprintf("%d runs made these bytes; taking %s", len(makers), r))
	}
	switch {
	case r.Replays.IsZero():
		return r, nil
	case subject.Matches[0].Version != nil:
		return nil, fmt.Errorf("%s came from a replay that differed from its record; to try that again: lineal repro %s", name, r.Replays.Short())
	}
	return Load(ctx, repo, r.Replays)
}
