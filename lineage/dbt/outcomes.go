package dbt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lineal/lineage"
)

// addOutcomes adds runs and tests. A command that only compiles also reports a success
// for each node, though it ran none.
func (r *reader) addOutcomes(all *results) {
	switch all.Args.Which {
	case "run", "build", "snapshot", "test", "retry":
	case "compile", "generate", "seed", "show", "clone", "run-operation":
		return
	default:
		r.Warn(Fault{Results, 1, fmt.Sprintf("its results are passed over, since the command %.40q in args.which is not known to run models", all.Args.Which)})
		return
	}
	tests := map[string][]lineage.Test{}
	for _, result := range all.Results {
		n, job := r.nodes[result.ID], r.jobs[result.ID]
		state := map[string]lineage.State{"success": lineage.StateComplete, "error": lineage.StateFail}[result.Status]
		switch {
		case n != nil && n.Type == "test" && slices.Contains([]string{"pass", "fail", "warn"}, result.Status):
			subject := r.tested(result.ID)
			tests[subject] = append(tests[subject], lineage.Test{Assertion: cmp.Or(n.Test.Name, n.Name), Column: n.Column, Success: result.Status == "pass"})
		case job != nil && state != lineage.StateOther:
			end := lineage.Fact{Time: all.Metadata.Time, Evidence: job.Evidence, Job: job.Job, Run: lineage.RunIDOf(all.Metadata.Invocation + " " + result.ID), State: state}
			// The manifest of another invocation may not be what ran.
			if all.Metadata.Invocation == r.about.Invocation {
				end.Inputs, end.Outputs = job.Inputs, []lineage.Use{{Name: job.Outputs[0].Name}}
			}
			for _, step := range result.Timing {
				if step.Name == "execute" && !step.Start.IsZero() && !step.End.IsZero() {
					start := end
					start.Time, start.State, end.Time = step.Start, lineage.StateStart, step.End
					r.Outcomes = append(r.Outcomes, &start)
				}
			}
			r.Outcomes = append(r.Outcomes, &end)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(tests)) {
		if name, ok := r.asset(id); ok {
			tested := lineage.Use{Name: name, Facets: &lineage.Facets{Assertions: tests[id]}}
			r.Outcomes = append(r.Outcomes, &lineage.Fact{Time: all.Metadata.Time, Evidence: lineage.Reported, Outputs: []lineage.Use{tested}})
		}
	}
}

// tested returns the node that a test is about, or "" if that is not plain.
func (r *reader) tested(id string) string {
	n := r.nodes[id]
	if n.Attached != "" {
		return n.Attached
	} else if len(n.DependsOn.Nodes) == 1 {
		return n.DependsOn.Nodes[0]
	}
	_, name, _ := strings.Cut(n.FileKey, ".")
	for _, parent := range n.DependsOn.Nodes {
		if p := r.nodes[parent]; p != nil && p.Name == name {
			return parent
		}
	}
	return ""
}
