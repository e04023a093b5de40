package bundle

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"lineal/lineage"
	"lineal/repro/audit"
	"lineal/repro/audit/page"
	"lineal/snapshot"
)

// Options describe a bundle.
type Options struct {
	Key *PrivateKey
	// WithData adds the code and data that replays of the subjects' runs need.
	WithData bool
	// Warn, if set, is told of data in the bundle that its signer may not mean to send.
	Warn func(string)
}

// Write streams a bundle to an empty file, which must be open for reading too.
func Write(ctx context.Context, file *os.File, repo *snapshot.Repository, r *audit.Report, opts Options) (*Statement, error) {
	s := &Statement{Type: statementType, PredicateType: predicateType, Predicate: Predicate{
		Signed: repo.Options().Now().UTC(), Answer: r.Answer, Gaps: map[audit.GapKind]int{}, Gate: r.Gate, Run: runToReplay(r), WithData: opts.WithData,
	}}
	for _, f := range r.Findings {
		s.Predicate.Gaps[f.Kind]++
	}
	chosen, err := choose(ctx, repo, r, opts.WithData)
	if err != nil {
		return nil, err
	}
	if s.Predicate.Lacks = chosen.lacks; opts.WithData && opts.Warn != nil {
		if err := chosen.warn(ctx, opts.Warn); err != nil {
			return nil, err
		}
	}
	if s.Subject, err = subjectsOf(ctx, repo, r); err != nil {
		return nil, err
	}
	a := &archive{file: file, named: map[string]member{}}
	if err := a.addReport(ctx, r, s.Predicate); err != nil {
		return nil, err
	}
	cache, err := os.MkdirTemp("", "lineal-bundle-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(cache)
	if err := repo.WriteExcerpt(ctx, chosen.Excerpt, a, cache); err != nil {
		return nil, err
	}
	return s, a.seal(ctx, s, opts.Key)
}

func (a *archive) addReport(ctx context.Context, r *audit.Report, p Predicate) error {
	var html bytes.Buffer
	doc, err := json.MarshalIndent(r, "", "  ")
	if err == nil {
		err = page.Write(&html, r, p.Signed)
	}
	if err != nil {
		return err
	}
	return errors.Join(
		a.add(ctx, guideName, bytes.NewReader([]byte(guide))),
		a.add(ctx, pageName, bytes.NewReader(html.Bytes())),
		a.add(ctx, reportName, bytes.NewReader(append(doc, '\n'))),
	)
}

// seal lists the members in the statement, signs that and adds it.
func (a *archive) seal(ctx context.Context, s *Statement, key *PrivateKey) error {
	for _, m := range a.members {
		s.Predicate.Parts = append(s.Predicate.Parts, Resource{Name: m.name, Digest: map[string]string{"sha256": m.sha256}})
	}
	payload, err := json.Marshal(s)
	if err != nil {
		return err
	}
	signer, err := dsse.NewEnvelopeSigner(dsseKey(*key))
	if err != nil {
		return err
	}
	envelope, err := signer.SignPayload(ctx, payloadType, payload)
	if err != nil {
		return fmt.Errorf("sign the bundle: %w", err)
	}
	data := encodeEnvelope(envelope)
	if len(data) > maxEnvelopeSize {
		return fmt.Errorf("the bundle's statement is above the limit of %d MiB; leave the data out", maxEnvelopeSize>>20)
	}
	return a.add(ctx, envelopeName, bytes.NewReader(data))
}

func encodeEnvelope(e *dsse.Envelope) []byte {
	data, _ := json.Marshal(e) // it has only strings
	return append(data, '\n')
}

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
