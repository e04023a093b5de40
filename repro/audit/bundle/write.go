package bundle

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"lineal/repro/audit"
	"lineal/repro/audit/internal/words"
	"lineal/repro/audit/page"
	"lineal/snapshot"
)

// Options describe a bundle.
type Options struct {
	// Key signs it, and must be set.
	Key *PrivateKey
	// WithData adds the subject, and what a deep replay needs of the code and inputs behind it.
	// That is the files which each run opened, where those are known.
	WithData bool
	// AllowErased lets that data go even if it still has a row that was erased.
	AllowErased bool
}

// WriteFile writes the bundle of a report from the repository that it was drawn from. It replaces
// only another bundle, and only once all is written. It sets the report's Bundled. With data, it may
// fail with [ErrErasedRow].
func WriteFile(ctx context.Context, path string, repo *snapshot.Repository, r *audit.Report, opts Options) (*Statement, error) {
	if opts.Key == nil {
		return nil, errors.New("a bundle needs a key to sign it")
	}
	s := &Statement{Type: statementType, PredicateType: predicateType, Predicate: Predicate{
		Signed: repo.Options().Now().UTC(), Answer: r.Answer, Gaps: map[audit.GapKind]int{}, Gate: r.Gate, Run: runToReplay(r),
		WithData: opts.WithData, Lacks: []string{}, LeftOut: []string{}, Warnings: []string{},
	}}
	for _, f := range r.Findings {
		s.Predicate.Gaps[f.Kind]++
	}
	for _, p := range r.Predictions {
		s.Predicate.Predictions = append(s.Predicate.Predictions, summaryOf(p))
	}
	var excerpt snapshot.Excerpt
	var err error
	if r.Bundled = nil; opts.WithData {
		c, err := cargoOf(ctx, repo, r, opts.AllowErased)
		if err != nil {
			return nil, err
		}
		excerpt.Data, r.Bundled, s.Predicate.Lacks, s.Predicate.Warnings = c.files, &c.Bundled, c.lacks, c.Warnings
	} else if r.Bundled, err = namedOnly(ctx, repo, r); err != nil {
		return nil, err
	}
	for _, set := range r.Bundled.LeftOut {
		s.Predicate.LeftOut = append(s.Predicate.LeftOut, set.String())
	}
	if excerpt.Records, err = recordsOf(ctx, repo, r); err != nil {
		return nil, err
	}
	if opts.WithData {
		if err := addRowLineage(ctx, repo, r, &excerpt); err != nil {
			return nil, err
		}
	}
	if s.Subject, err = subjectsOf(ctx, repo, r); err != nil {
		return nil, err
	}
	err = kind.Write(path, func(file *os.File) error {
		a := &archive{file: file, named: map[string]member{}}
		if err := a.addReport(ctx, r, s.Predicate); err != nil {
			return err
		} else if err := a.addExcerpt(ctx, repo, excerpt); err != nil {
			return err
		}
		return a.seal(ctx, s, opts.Key)
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func summaryOf(p *audit.Prediction) string {
	var sources []string
	for _, row := range p.Sources {
		sources = append(sources, row.String()+map[bool]string{true: " [assumed]"}[row.Assumed]+map[bool]string{true: " [declared]"}[row.Declared])
	}
	return fmt.Sprintf("output %.500s; source rows: %s", cmp.Or(string(p.Output), "not logged"), cmp.Or(words.Some(sources, ", "), "not known"))
}

func (a *archive) addExcerpt(ctx context.Context, repo *snapshot.Repository, e snapshot.Excerpt) error {
	cache, err := os.MkdirTemp("", "lineal-bundle-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(cache)
	return repo.WriteExcerpt(ctx, e, a, cache)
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
