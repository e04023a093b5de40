package repro

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/snapshot"
)

// A Selection filters and sorts runs. The zero value takes all, newest first.
type Selection struct {
	Job    string
	Status lineage.Status
	Where  []Condition
	// Sort names a metric or parameter. The greatest comes first, unless Ascending
	// is set. Runs that lack it come last, and replays are left out.
	Sort      string
	Ascending bool
	// Limit bounds the runs, if it is not zero.
	Limit int
}

// A Condition compares a metric or parameter with a value: as numbers if both are,
// and otherwise as text.
type Condition struct{ name, operator, value string }

// ParseCondition reads a condition such as "accuracy>=0.9" or "solver=adam".
func ParseCondition(text string) (Condition, error) {
	if at := strings.IndexAny(text, "=!<>"); at > 0 {
		for _, operator := range []string{"==", "!=", "<=", ">=", "=", "<", ">"} {
			if value, ok := strings.CutPrefix(text[at:], operator); ok {
				return Condition{strings.TrimSpace(text[:at]), operator, strings.TrimSpace(value)}, nil
			}
		}
	}
	return Condition{}, fmt.Errorf("%q is no condition: write a name, one of = != < <= > >=, and a value", text)
}

func (c Condition) holds(r *Run) bool {
	value, ok := r.value(c.name)
	order := compare(value, c.value)
	switch c.operator {
	case "=", "==":
		return ok && order == 0
	case "!=":
		return ok && order != 0
	}
	comparable := ok && math.IsNaN(Metric(value).Float()) == math.IsNaN(Metric(c.value).Float())
	return comparable && (order < 0 && c.operator[0] == '<' || order > 0 && c.operator[0] == '>' || order == 0 && len(c.operator) == 2)
}

func (r *Run) value(name string) (string, bool) {
	if m, ok := r.Metrics[name]; ok {
		return string(m), true
	}
	value, ok := r.Params[name]
	return value, ok
}

// compare puts text before all numbers.
func compare(a, b string) int {
	x, y := Metric(a).Float(), Metric(b).Float()
	if math.IsNaN(x) && math.IsNaN(y) {
		return strings.Compare(a, b)
	}
	return cmp.Compare(x, y)
}

// Select returns the chosen runs. A group counts as one.
func Select(ctx context.Context, repo *snapshot.Repository, s Selection) ([]*Run, error) {
	return s.among(ctx, repo, All(ctx, repo), repo.Options().Warn)
}

// among chooses from runs that come newest first.
func (s Selection) among(ctx context.Context, repo *snapshot.Repository, all iter.Seq2[*Run, error], warn func(string)) ([]*Run, error) {
	runs, sortable, grouped := []*Run{}, false, map[string]bool{}
	// A name that no run has may be mistyped.
	unmet := map[string]bool{"of the job " + s.Job: s.Job != ""}
	for _, c := range s.Where {
		unmet["with a metric or parameter "+c.name] = true
	}
	for r, err := range all {
		if err != nil {
			return nil, err
		}
		if grouped[r.Group] {
			continue
		} else if grouped[r.Group] = r.Group != ""; r.Group != "" {
			if r, err = r.Whole(ctx, repo); err != nil {
				return nil, err
			}
		}
		delete(unmet, "of the job "+r.Job)
		for _, c := range s.Where {
			if _, has := r.value(c.name); has {
				delete(unmet, "with a metric or parameter "+c.name)
			}
		}
		if s.Sort != "" && !r.Replays.IsZero() || s.Job != "" && r.Job != s.Job || s.Status != "" && r.Status != s.Status || slices.ContainsFunc(s.Where, func(c Condition) bool { return !c.holds(r) }) {
			continue
		}
		_, has := r.value(s.Sort)
		if runs, sortable = append(runs, r), sortable || has; s.Sort == "" && !s.Ascending && len(runs) == s.Limit {
			break
		}
	}
	for _, what := range slices.Sorted(maps.Keys(unmet)) {
		if unmet[what] {
			warn("there is no run " + what)
		}
	}
	switch {
	case s.Sort == "" && s.Ascending:
		slices.Reverse(runs)
	case s.Sort != "" && !sortable && len(runs) > 0:
		return nil, fmt.Errorf("%w metric or parameter %s: none of these runs has it", snapshot.ErrUnknown, s.Sort)
	case s.Sort != "":
		slices.SortStableFunc(runs, s.order)
	}
	if s.Limit > 0 {
		runs = runs[:min(len(runs), s.Limit)]
	}
	return runs, nil
}

func (s Selection) order(a, b *Run) int {
	x, hasX := a.value(s.Sort)
	y, hasY := b.value(s.Sort)
	switch hasX, hasY = hasX && x != "NaN", hasY && y != "NaN"; {
	case hasX && !hasY:
		return -1
	case hasY && !hasX:
		return 1
	case s.Ascending:
		return compare(x, y)
	}
	return compare(y, x)
}
