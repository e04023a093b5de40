package repro

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"lineal/snapshot"
)

// A pattern stands for the outputs that match it when the command ends. Its text is
// from the top of the workspace.
type pattern struct{ text, kind string }

func newPattern(w *snapshot.Workspace, typed, kind string) (pattern, error) {
	base, rest := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(typed)))
	dir, err := w.Name(filepath.FromSlash(base))
	if err == nil && !doublestar.ValidatePattern(rest) {
		err = fmt.Errorf("%q is not a valid pattern: check its brackets and braces", typed)
	}
	literal := strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)
	return pattern{path.Join(literal.Replace(dir), rest), kind}, err
}

// matches returns the paths under root that match now, hidden ones aside.
func (p pattern) matches(root string) []string {
	names, _ := doublestar.Glob(os.DirFS(root), p.text, doublestar.WithNoFollow(), doublestar.WithNoHidden())
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == "." })
}

// matching returns the paths on the stage that match the run's patterns.
func (s *stage) matching() (names []string) {
	for _, text := range s.of.Patterns {
		names = append(names, pattern{text: text}.matches(s.Root)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// extras returns the matches that the replay made and the recorded run did not.
func (s *stage) extras() []string {
	return slices.DeleteFunc(s.matching(), func(name string) bool {
		_, given := slices.BinarySearch(s.given, name)
		return given || slices.ContainsFunc(s.of.Outputs, func(out Output) bool { return out.wrotePath(name) })
	})
}

// addMatches declares what has come to match the patterns.
func (r *recorder) addMatches(ctx context.Context) {
	for _, p := range r.patterns {
		names := p.matches(r.Root)
		if r.Patterns = append(r.Patterns, p.text); len(names) == 0 {
			r.warn("no output matches %s", p.text)
			r.unmatched = append(r.unmatched, p.text)
		}
		for _, name := range names {
			one, err := locate(ctx, r.w, at(r.Root, name), true)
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
			// A new folder takes in the outputs that were declared under it.
			r.outputs = slices.DeleteFunc(r.outputs, func(out declaredOutput) bool {
				inner := out.Dataset != one.dataset && under(out.Dataset, one.dataset)
				if inner && out.kind == "model" {
					one.kind = out.kind
				}
				return inner
			})
			r.addOutput(one)
			r.code.data[one.dataset] = true
		}
	}
	r.MetricsFiles = r.metrics
}
