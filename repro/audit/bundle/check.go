package bundle

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lineal/lineage"
	"lineal/repro"
	"lineal/snapshot"
)

// checkRecords makes sure that each record and stored byte fits its id, and that the records
// give each subject the digest and the run that the statement does. It fails with a [FaultError].
func (b *Bundle) checkRecords(ctx context.Context) error {
	faults := &FaultError{Path: b.Repo.String()}
	report, err := b.Repo.Verify(ctx)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if errors.Is(err, snapshot.ErrNewerFormat) {
		return err
	} else if err != nil {
		return fault(faults.Path, "its records cannot be read: %v", err)
	}
	for _, text := range report.Faults {
		faults.add("%s", text)
	}
	for _, loss := range report.Losses {
		faults.add("it lacks content of %s", loss.Of)
	}
	for _, s := range b.Subject {
		if !b.bearsOut(ctx, s) {
			faults.add("its records do not bear out the subject %.200s", s.Name)
		}
	}
	if run := b.Predicate.Run; !run.IsZero() && !slices.ContainsFunc(b.Subject, func(s Resource) bool { return s.Annotations.Run == run }) {
		faults.add("the run that it gives to replay, %s, made none of its subjects", run.Short())
	}
	if faults.Faults != nil {
		return faults
	}
	return nil
}

func (b *Bundle) bearsOut(ctx context.Context, s Resource) bool {
	if !s.Annotations.Run.IsZero() || s.Annotations.Version.IsZero() {
		run, err := repro.Load(ctx, b.Repo, s.Annotations.Run)
		if err != nil {
			return false
		} else if s.Annotations.Version.IsZero() && s.id() != run.ID.String() {
			files, _ := run.Files(ctx, b.Repo) // with none, it is not borne out
			return slices.ContainsFunc(files, func(f repro.File) bool { return f.Use == repro.HashedOutput && f.ID.String() == s.id() })
		} else if s.Annotations.Version.IsZero() {
			return true
		}
		// A replay compares the outputs that the run lists, whatever a version says of itself.
		run, err = run.Whole(ctx, b.Repo)
		if err != nil || !slices.ContainsFunc(run.Outputs, func(out repro.Output) bool { return out.Version == s.Annotations.Version }) && !b.isLeftBy(ctx, s, run) {
			return false
		}
	}
	t, err := targetOf(ctx, b.Repo, s.Annotations)
	return err == nil && t.Node.ID.String() == s.id()
}

// isLeftBy reports whether a subject names as its maker a run that no replay could confirm.
func (b *Bundle) isLeftBy(ctx context.Context, s Resource, run *repro.Run) bool {
	v, err := b.Repo.Version(ctx, s.Annotations.Version)
	return err == nil && v.Run == s.Annotations.Run && (run.Status == lineage.Unfinished || run.Reported != nil || !run.Replays.IsZero())
}

// CheckFile returns the subject that has the bytes of a file or folder, or else a [FaultError].
func (b *Bundle) CheckFile(ctx context.Context, path string) (*Resource, error) {
	// No ignore file is obeyed, since one could hide what was added, and itself too.
	n, err := b.Repo.Hash(ctx, snapshot.Source{Path: path})
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(b.Subject, func(s Resource) bool { return s.id() == n.ID.String() }); i >= 0 {
		return &b.Subject[i], nil
	}
	return nil, fault(b.Repo.String(), "%s is not what it is about: that has the id %s, which no subject has", path, n.ID)
}

// ErrNoData reports a bundle that was made without the bytes that a replay needs.
var ErrNoData = errors.New("holds no data or code, only their hashes")

// Run returns the run to give to [repro.Replay], with Repo and the option Unrecorded. It fails
// with [ErrNoData] if the bundle cannot supply it.
func (b *Bundle) Run(ctx context.Context) (*repro.Run, error) {
	if b.Predicate.Run.IsZero() {
		return nil, fmt.Errorf("no recorded run made %s, so there is none to replay", b.Predicate.Answer.Subject)
	} else if !b.Predicate.WithData {
		return nil, fmt.Errorf("%s %w", b.Repo, ErrNoData)
	}
	return repro.Load(ctx, b.Repo, b.Predicate.Run)
}
