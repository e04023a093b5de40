package repro

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lineal/repro/internal/observe"
	"lineal/repro/internal/redact"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// declared is the datasets that a spec's paths stand for.
type declared struct {
	inputs []string
	// captured has the places of those inputs that are new to the workspace and outside it.
	captured map[string]string
	outputs  []declaredOutput
	// metrics are paths from the top of the workspace.
	metrics  []string
	patterns []pattern
}

// A declaration is one path of a spec, from the top of the workspace.
type declaration struct {
	dataset, path, kind string
	// matched is set if a pattern stands for it.
	output, matched bool
}

func declare(ctx context.Context, w *snapshot.Workspace, spec Spec) (d declared, err error) {
	inputs, err := d.addCaptures(ctx, w, spec.Capture)
	if err != nil {
		return d, err
	}
	var all []declaration
	for _, group := range []struct {
		paths  []string
		kind   string
		output bool
	}{{append(inputs, spec.Inputs...), "", false}, {spec.Outputs, "", true}, {spec.Metrics, "metric", true}, {spec.Models, "model", true}, {spec.Predictions, "predictions", true}} {
		for _, typed := range group.paths {
			paths := []string{typed}
			if group.output && strings.ContainsAny(typed, "*?") {
				p, err := newPattern(w, typed, group.kind)
				if err != nil {
					return d, err
				}
				d.patterns, paths = append(d.patterns, p), p.matches(w.Root())
				for i, name := range paths {
					paths[i] = slash.At(w.Root(), name)
				}
			}
			for _, name := range paths {
				one, err := locate(ctx, w, name, group.output)
				if err != nil {
					return d, err
				}
				one.kind, one.matched = group.kind, name != typed
				all = append(all, one)
			}
		}
	}
	for _, one := range all {
		// Datasets cannot nest, so of two new ones the outer takes in the inner.
		for _, other := range all {
			if slash.Under(one.dataset, other.dataset) {
				one.dataset = other.dataset
			}
		}
		if one.kind == "predictions" && d.isModel(ctx, w, one.dataset) {
			return d, fmt.Errorf("the predictions %s would be a part of the model %s; write them outside it", one.path, one.dataset)
		}
		if one.output {
			d.addOutput(one)
		} else if !slices.Contains(d.inputs, one.dataset) {
			d.inputs = append(d.inputs, one.dataset)
		}
	}
	for _, out := range d.outputs {
		if out.Paths[0] != "" || slices.Contains(d.inputs, out.Dataset) {
			if err := w.CheckCurrent(ctx, out.Dataset); err != nil {
				return d, err
			}
		}
	}
	return d, nil
}

// isModel reports whether a dataset is declared to be a model, or has been one.
func (d *declared) isModel(ctx context.Context, w *snapshot.Workspace, dataset string) bool {
	head, err := w.Head(ctx, dataset)
	return err == nil && head.Version.Kind == "model" && head.Node.Type == snapshot.Folder ||
		slices.ContainsFunc(d.outputs, func(out declaredOutput) bool { return out.Dataset == dataset && out.Kind == "model" })
}

// addCaptures declares paths outside the workspace as inputs. It returns those that are
// in a dataset or could become one, and so are inputs like any other.
func (d *declared) addCaptures(ctx context.Context, w *snapshot.Workspace, paths []string) (rest []string, err error) {
	d.captured = map[string]string{}
	layout := observe.NewLayout(w.Root())
	for _, typed := range paths {
		if _, _, err := w.Locate(ctx, typed); !errors.Is(err, snapshot.ErrOutside) {
			rest = append(rest, typed)
			continue
		}
		place := filepath.Clean(typed)
		if !filepath.IsAbs(place) {
			place = filepath.Join(w.Dir(), place)
		}
		if _, err := os.Stat(place); err != nil {
			return nil, fmt.Errorf("the input %s: %w", typed, errors.Unwrap(err))
		}
		if layout.IsShared(slash.Real(place)) || redact.CredentialPath(place) {
			return nil, fmt.Errorf("%s cannot be captured: it holds credentials, the workspace, or a home or temporary folder; name the data itself", typed)
		}
		if dataset := observe.OutsideName(filepath.ToSlash(place)); d.captured[dataset] == "" {
			d.captured[dataset], d.inputs = place, append(d.inputs, dataset)
		}
	}
	return rest, nil
}

func locate(ctx context.Context, w *snapshot.Workspace, typed string, output bool) (declaration, error) {
	dataset, inner, err := w.Locate(ctx, typed)
	if err != nil {
		return declaration{}, err
	}
	one := declaration{dataset: dataset, path: path.Join(dataset, inner), output: output}
	s, err := w.Source(dataset)
	switch {
	case err != nil:
	case !slash.IsPlain(inner):
		err = fmt.Errorf("%q cannot be declared: it must be UTF-8 with no control characters; declare its folder", typed)
	case output && s.Path != slash.At(w.Root(), dataset):
		err = fmt.Errorf("%s cannot be declared as an output: it lies outside the workspace; leave that to tracing, or reach it through a link in the workspace", typed)
	case s.Ignores(inner):
		err = fmt.Errorf("%s would not be stored, since a .linealignore leaves it out of %s; take that rule away", typed, dataset)
	case !output:
		if _, err = os.Stat(slash.At(s.Path, inner)); errors.Is(err, os.ErrNotExist) {
			err = fmt.Errorf("the input %s: %w", typed, os.ErrNotExist)
		}
	}
	return one, err
}

// outputPaths returns the declared outputs, from the top of the workspace.
func (d *declared) outputPaths() (paths []string) {
	for _, out := range d.outputs {
		for _, inner := range out.Paths {
			if !out.matched {
				paths = append(paths, path.Join(out.Dataset, inner))
			}
		}
	}
	return paths
}

// isDeclared reports whether a path is at or under an output that is no mere match.
func (d *declared) isDeclared(name string) bool {
	return slices.ContainsFunc(d.outputs, func(out declaredOutput) bool {
		return !out.matched && slash.Under(name, out.Dataset) && out.spans(slash.Inside(name, out.Dataset))
	})
}

func (d *declared) addOutput(one declaration) {
	if one.kind == "metric" && !slices.Contains(d.metrics, one.path) {
		d.metrics = append(d.metrics, one.path)
	}
	i := slices.IndexFunc(d.outputs, func(out declaredOutput) bool { return out.Dataset == one.dataset })
	if i < 0 {
		i, d.outputs = len(d.outputs), append(d.outputs, declaredOutput{product: product{Output: Output{Dataset: one.dataset}}, matched: true})
	}
	out, inner := &d.outputs[i], slash.Inside(one.path, one.dataset)
	out.matched = out.matched && one.matched
	// A folder that the run makes is a model if it holds one.
	if inner == "" && one.kind != "" || one.kind == "model" && slices.Contains(out.Paths, "") || one.kind == "predictions" {
		out.Kind = one.kind
	}
	if !out.spans(inner) {
		out.Paths = append(slices.DeleteFunc(out.Paths, func(other string) bool { return slash.Under(other, inner) }), inner)
	}
}
