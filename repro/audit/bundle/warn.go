package bundle

import (
	"context"
	"fmt"
	"slices"

	"lineal/lineage"
	"lineal/repro/audit"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// warn tells of the two ways in which data can go with a bundle unawares.
func (c *choice) warn(ctx context.Context, warn func(string)) error {
	told := map[snapshot.ID]bool{}
	for _, f := range c.report.FindingsOf(audit.Erased) {
		if v := c.report.Version(f.Node); v != nil && c.supplied[v.ID] && !told[v.ID] && slices.Contains(c.report.Answer.Data, v.ID) {
			told[v.ID] = true
			warn(fmt.Sprintf("what was erased from %s may live on in what was made from it, and the bundle holds that", c.report.Name(v.ID)))
		}
	}
	var names []lineage.Name
	for _, run := range c.report.Runs {
		if !c.Data[run.Code.ID] || told[run.Code.ID] || !run.HasCode() {
			continue
		}
		told[run.Code.ID] = true
		for item, err := range c.repo.Walk(ctx, run.Code) {
			if err != nil {
				return err
			}
			names = append(names, lineage.Name{Name: item.Path})
		}
	}
	stated, err := lineage.Open(c.repo).FacetsOf(ctx, names)
	var tagged []string
	for name, f := range stated {
		if len(f.Tags) > 0 {
			tagged = append(tagged, name.Name)
		}
	}
	if slices.Sort(tagged); tagged != nil {
		warn("the code in the bundle includes data that has tags, whether or not a run read it: " + slash.Some(tagged))
	}
	return err
}
