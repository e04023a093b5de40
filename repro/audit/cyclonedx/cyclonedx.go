// Package cyclonedx writes an audit as a machine-learning bill of materials, in the JSON of
// CycloneDX 1.6. Start at [Of].
package cyclonedx

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"

	"lineal/lineage"
	"lineal/repro/audit"
	"lineal/snapshot"
)

// An object is a JSON object of the format.
type object = map[string]any

// A bill is one on its way. A component's reference is the id of its node, or a package's URL.
type bill struct {
	*audit.Report
	assets     map[snapshot.ID]*audit.Asset
	components []object
	// needs has a list for every component.
	needs map[string][]string
}

// Of returns the bill of a report's subject, ready to be encoded as JSON. Its components are the
// subject and each dataset, run and package upstream; they depend on each other as in the graph.
func Of(r *audit.Report, now time.Time) map[string]any {
	b := &bill{Report: r, assets: r.AssetsByNode(), needs: map[string][]string{}}
	graph := r.Data()
	for _, n := range graph.Nodes {
		if n.Kind != lineage.KindRow {
			b.add(b.component(n))
		}
	}
	for _, e := range graph.Edges {
		b.depend(e.To.String(), e.From.String())
	}
	for _, run := range r.Runs {
		for _, c := range packagesOf(run.Software) {
			b.depend(run.ID.String(), b.add(c))
		}
	}
	var dependencies []object
	for _, c := range b.components {
		ref := c["bom-ref"].(string)
		dependencies = append(dependencies, object{"ref": ref, "dependsOn": slices.Compact(slices.Sorted(slices.Values(b.needs[ref])))})
		if len(b.needs[ref]) == 0 {
			delete(dependencies[len(dependencies)-1], "dependsOn")
		}
	}
	// A record cannot show that nothing else was used, so no bill claims to be complete.
	whole, facts := "unknown", properties{}
	facts.add("subject", r.Answer.Subject)
	if !r.Content.IsZero() { // it may be a file inside the first component
		facts.add("subject-id", r.Content.String())
	}
	facts.add("replay", r.Answer.Replay)
	for _, f := range r.Findings {
		whole = "incomplete"
		facts.add("gap:"+strings.ReplaceAll(string(f.Kind), " ", "-"), f.Text)
	}
	return object{
		"bomFormat": "CycloneDX", "specVersion": "1.6", "version": 1, "serialNumber": "urn:uuid:" + lineage.RunIDOf(rand.Text()).String(),
		"metadata": object{
			"timestamp": now.UTC().Format(time.RFC3339), "component": b.components[0], "properties": facts,
			"tools": object{"components": []object{{"type": "application", "name": "lineal"}}},
		},
		"components": b.components[1:], "dependencies": dependencies,
		"compositions": []object{{"aggregate": whole, "dependencies": []any{b.components[0]["bom-ref"]}}},
	}
}

// add lists a component once, and returns its reference.
func (b *bill) add(c object) string {
	ref := c["bom-ref"].(string)
	if b.needs[ref] == nil {
		b.needs[ref], b.components = []string{}, append(b.components, c)
	}
	return ref
}

func (b *bill) depend(ref, on string) {
	if b.needs[ref] != nil && b.needs[on] != nil {
		b.needs[ref] = append(b.needs[ref], on)
	}
}

type properties []object

func (p *properties) add(name string, values ...string) {
	for _, value := range values {
		if value != "" {
			*p = append(*p, object{"name": "lineal:" + name, "value": value})
		}
	}
}

// maxVersion is the most characters that the format allows a version.
const maxVersion = 1024

func (b *bill) component(n *lineage.Node) object {
	name := lineage.Name{Namespace: n.Namespace, Name: n.Name}.String()
	c, facts := object{"bom-ref": n.ID.String(), "type": "data", "name": cmp.Or(name, n.ID.Short())}, properties{}
	facts.add("kind", n.Kind)
	facts.add("version-tag", n.Tags...)
	if version := cmp.Or(n.Version, n.Run); version != "" && len(version) <= maxVersion {
		c["version"] = version
	}
	switch n.Kind {
	case "model":
		c["type"] = "machine-learning-model"
	case lineage.KindRun, lineage.KindJob:
		c["type"] = "application"
	default:
		c["data"] = []object{b.data(n, name)}
	}
	if a := b.assets[n.ID]; a != nil {
		facts.add("owner", a.Owners...)
		facts.add("tag", a.TagNames()...)
		if a.Licence != "" {
			c["licenses"] = []object{{"license": object{"name": a.Licence}}}
		}
		if a.Description != "" {
			c["description"] = a.Description
		}
	}
	if v := b.Version(n.ID); v != nil {
		b.addVersion(c, &facts, v)
	} else if run := b.Run(n.ID); run != nil {
		addRun(c, &facts, run)
	}
	c["properties"] = facts
	return c
}

func (b *bill) data(n *lineage.Node, name string) object {
	data := object{"type": "dataset", "name": name}
	if a := b.assets[n.ID]; a != nil && len(a.Owners) > 0 {
		var owners []object
		for _, owner := range a.Owners {
			owners = append(owners, object{"contact": object{"name": owner}})
		}
		data["governance"] = object{"owners": owners}
	}
	return data
}

func (b *bill) addVersion(c object, facts *properties, v *audit.Version) {
	facts.add("origin", v.How())
	if v.Root.Type.IsFile() {
		c["hashes"] = []object{{"alg": "BLAKE3", "content": v.Root.ID}}
	} else {
		facts.add("tree", v.Root.ID.String())
	}
	run := b.Run(v.Run)
	if v.Kind != "model" || run == nil {
		return
	}
	card := object{}
	var datasets, metrics []object
	for _, in := range run.Inputs {
		if input := b.Version(in.Version); input != nil && input.Kind != "model" {
			datasets = append(datasets, object{"ref": input.ID})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(run.Metrics)) {
		metrics = append(metrics, object{"type": name, "value": string(run.Metrics[name])})
	}
	if datasets != nil {
		card["modelParameters"] = object{"datasets": datasets}
	}
	if metrics != nil {
		card["quantitativeAnalysis"] = object{"performanceMetrics": metrics}
	}
	c["modelCard"] = card
}

func addRun(c object, facts *properties, run *audit.Run) {
	c["version"] = run.ID
	if run.HasCode() {
		facts.add("code", run.Code.ID.String())
	}
	if run.Git != nil {
		facts.add("git", run.Git.Commit)
	}
	if run.Reported == nil {
		facts.add("environment", run.Software.Summary())
	}
	facts.add("replay", string(run.Replay.Verdict))
	for _, name := range slices.Sorted(maps.Keys(run.Params)) {
		facts.add("parameter", name+"="+run.Params[name])
	}
}
