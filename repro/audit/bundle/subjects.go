package bundle

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"lineal/lineage"
	"lineal/repro/audit"
	"lineal/snapshot"
)

// runToReplay takes the first subject's run that succeeded, or else the first.
func runToReplay(r *audit.Report) (id snapshot.ID) {
	for _, s := range r.Subjects {
		if run := r.Run(s.Run); run == nil || !run.Replays.IsZero() {
			continue
		} else if run.Status == lineage.Succeeded {
			return s.Run
		} else if id.IsZero() {
			id = s.Run
		}
	}
	return id
}

// subjectsOf gives a run that was audited by its outputs.
func subjectsOf(ctx context.Context, repo *snapshot.Repository, r *audit.Report) (all []Resource, err error) {
	var versions []audit.Subject
	for _, s := range r.Subjects {
		switch run := r.Run(s.Run); {
		case !s.Version.IsZero():
			versions = append(versions, s)
		case !r.Content.IsZero(): // an output that was only hashed
			all = append(all, Resource{"an output of " + r.Name(s.Run), map[string]string{"blake3": r.Content.String()}, s})
		case run != nil && len(run.Outputs) > 0:
			for _, out := range run.Outputs {
				versions = append(versions, audit.Subject{Version: out.Version, Run: s.Run})
			}
		default:
			all = append(all, Resource{r.Name(s.Run), map[string]string{"linealRecord": s.Run.String()}, s})
		}
	}
	for _, s := range versions {
		t, err := targetOf(ctx, repo, s)
		if err != nil {
			return nil, err
		}
		subject := Resource{t.String(), map[string]string{"linealTree": t.Node.ID.String()}, s}
		if same := slices.IndexFunc(all, func(old Resource) bool { return old.id() == subject.id() }); same >= 0 {
			subject.Digest = all[same].Digest
		} else if t.Node.Type.IsFile() {
			subject.Digest = map[string]string{"blake3": t.Node.ID.String()}
			// Other tools want SHA-256, which takes the bytes. Those may be gone or out of reach.
			if hash := sha256.New(); !t.Version.Expired && repo.WriteFile(ctx, hash, t.Node.ID, t.String()) == nil {
				subject.Digest["sha256"] = hex.EncodeToString(hash.Sum(nil))
			}
		}
		all = append(all, subject)
	}
	return all, context.Cause(ctx)
}

func targetOf(ctx context.Context, repo *snapshot.Repository, s audit.Subject) (*snapshot.Target, error) {
	v, err := repo.Version(ctx, s.Version)
	if err != nil {
		return nil, err
	}
	t := &snapshot.Target{Version: v, Path: s.Path}
	return t, repo.Lookup(ctx, t)
}
