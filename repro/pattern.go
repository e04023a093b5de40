package repro

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"lineal/snapshot"
)

// A pattern stands for the outputs that match it when the command ends.
type pattern struct{ text, kind string }

// matches returns the absolute paths that match now, hidden ones and links aside.
func (p pattern) matches(w *snapshot.Workspace) ([]string, error) {
	base, rest := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(p.text)))
	if base = filepath.FromSlash(base); !filepath.IsAbs(base) {
		base = filepath.Join(w.Dir(), base)
	}
	if _, err := w.Name(base); err != nil {
		return nil, err
	}
	names, err := doublestar.Glob(os.DirFS(base), rest, doublestar.WithNoFollow(), doublestar.WithNoHidden())
	if err != nil {
		return nil, fmt.Errorf("%q is not a valid pattern: check its brackets and braces", p.text)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "." })
	for i, name := range names {
		names[i] = at(base, name)
	}
	slices.Sort(names)
	return names, nil
}

// addMatches declares what has come to match the patterns.
func (r *recorder) addMatches(ctx context.Context) {
	for _, p := range r.patterns {
		names, err := p.matches(r.w)
		if err != nil || len(names) == 0 {
			r.warn("no output matches %s", p.text)
			r.unmatched = append(r.unmatched, p.text)
		}
		for _, name := range names {
			one, err := locate(ctx, r.w, name, true)
			if i := slices.IndexFunc(r.outputs, func(out declaredOutput) bool { return under(one.dataset, out.Dataset) }); i >= 0 {
				one.dataset = r.outputs[i].Dataset
			} else if err == nil && one.path != one.dataset {
				err = r.w.CheckCurrent(ctx, one.dataset)
			}
			if err != nil {
				r.warn("an output was not stored: %v", err)
				r.unmatched = append(r.unmatched, p.text)
				continue
			}
			one.kind, one.matched = p.kind, true
			r.addOutput(one)
			r.code.data[one.dataset] = true
		}
	}
	r.MetricsFiles = r.metrics
}
