package repro

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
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

// covers reports whether a path is at or under a match.
func (p pattern) covers(name string) bool {
	for dir := range slash.Up(name) {
		if matched, _ := doublestar.Match(p.text, dir); matched {
			return true
		}
	}
	return false
}

func (d *declared) matches(name string) bool {
	return slices.ContainsFunc(d.patterns, func(p pattern) bool { return p.covers(name) })
}

// addMatches declares what has come to match the patterns. If all was seen, that is
// only what this command wrote.
func (r *recorder) addMatches(ctx context.Context, seen *observe.Observation) {
	if len(r.patterns) == 0 {
		return
	}
	written := foldersAbove(maps.Keys(seen.Written))
	foreign := func(name string) bool { _, ok := seen.Written[name]; return r.sawAll() && !ok && !written[name] }
	r.outputs = slices.DeleteFunc(r.outputs, func(out declaredOutput) bool { return out.matched && foreign(out.Dataset) })
	for _, p := range r.patterns {
		names := p.matches(r.Root)
		if r.Patterns = append(r.Patterns, p.text); len(names) == 0 {
			r.warn("no output matches %s", p.text)
			r.unmatched = append(r.unmatched, p.text)
		}
		for _, name := range slices.DeleteFunc(names, foreign) {
			one, err := locate(ctx, r.w, slash.At(r.Root, name), true)
			if i := slices.IndexFunc(r.outputs, func(out declaredOutput) bool { return slash.Under(one.dataset, out.Dataset) }); i >= 0 {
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
				inner := out.Dataset != one.dataset && slash.Under(out.Dataset, one.dataset)
				if inner && out.Kind == "model" {
					one.kind = out.Kind
				}
				return inner
			})
			r.addOutput(one)
		}
	}
	r.MetricsFiles = r.metrics
}
