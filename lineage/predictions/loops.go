package predictions

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/snapshot"
)

// A Loop is predictions that went into a later version of the model that made them, or into
// another model of the same job.
type Loop struct {
	Maker       *lineage.Node `json:"made_by"`
	Predictions *lineage.Node `json:"predictions"`
	Trained     *lineage.Node `json:"trained"`
}

func (l Loop) String() string {
	return fmt.Sprintf("%s was trained on %s, the predictions of %s", l.Trained, l.Predictions, l.Maker)
}

func assetOf(n *lineage.Node) lineage.Name { return lineage.Name{Namespace: n.Namespace, Name: n.Name} }

// Loops returns those that lie within a part of the graph, one for each pair of assets.
func Loops(r *lineage.Result) (loops []Loop) {
	if !slices.ContainsFunc(r.Nodes, func(n *lineage.Node) bool { return n.Kind == Kind }) {
		return nil
	}
	nodes := map[snapshot.ID]*lineage.Node{}
	for _, n := range r.Nodes {
		nodes[n.ID] = n
	}
	up, down := map[*lineage.Node][]*lineage.Node{}, map[*lineage.Node][]*lineage.Node{}
	for _, e := range r.Edges {
		from, to := nodes[e.From], nodes[e.To]
		up[to], down[from] = append(up[to], from), append(down[from], to)
	}
	related := func(a, b *lineage.Node) bool {
		return assetOf(a) == assetOf(b) || slices.ContainsFunc(up[a], func(job *lineage.Node) bool {
			return (job.Kind == lineage.KindRun || job.Kind == lineage.KindJob) &&
				slices.ContainsFunc(up[b], func(other *lineage.Node) bool { return other.Kind == job.Kind && assetOf(other) == assetOf(job) })
		})
	}
	seen := map[[2]lineage.Name]bool{}
	for _, n := range r.Nodes {
		if n.Kind != Kind || len(down[n]) == 0 {
			continue
		}
		makers := nearestModels(n, up)
		for _, trained := range nearestModels(n, down) {
			pair := [2]lineage.Name{assetOf(n), assetOf(trained)}
			if i := slices.IndexFunc(makers, func(maker *lineage.Node) bool { return related(maker, trained) }); i >= 0 && !seen[pair] {
				seen[pair], loops = true, append(loops, Loop{makers[i], n, trained})
			}
		}
	}
	return loops
}

func nearestModels(from *lineage.Node, next map[*lineage.Node][]*lineage.Node) (models []*lineage.Node) {
	seen := map[*lineage.Node]bool{from: true}
	for queue := []*lineage.Node{from}; len(queue) > 0; queue = queue[1:] {
		for _, n := range next[queue[0]] {
			if !seen[n] && n.Kind == "model" {
				models = append(models, n)
			} else if !seen[n] {
				queue = append(queue, n)
			}
			seen[n] = true
		}
	}
	return models
}

// Rule is that of the findings of Check.
const Rule lineage.Rule = "feedback"

// Check returns a finding for each loop of the whole platform.
func Check(ctx context.Context, g *lineage.Graph) (findings []lineage.Finding, err error) {
	assets, err := g.Search(ctx, "", lineage.Query{Kinds: []string{Kind}})
	if err != nil {
		return nil, err
	}
	for _, asset := range assets.Nodes {
		around, err := around(ctx, g, asset)
		if err != nil {
			return nil, err
		}
		for _, loop := range Loops(around) {
			if assetOf(loop.Predictions) == assetOf(asset) {
				findings = append(findings, lineage.Finding{
					Rule: Rule, Nodes: []*lineage.Node{loop.Trained, loop.Predictions, loop.Maker}, Problem: loop.String(),
					Remedy: "a model that learns from its own answers repeats its errors; train it on outcomes that were observed",
				})
			}
		}
	}
	slices.SortFunc(findings, func(a, b lineage.Finding) int { return strings.Compare(a.Problem, b.Problem) })
	return findings, nil
}

// around returns a part of the graph that has every loop through an asset. Outside assets
// form a cycle. Own versions do not, so it has all that is behind the models that they fed.
func around(ctx context.Context, g *lineage.Graph, asset *lineage.Node) (*lineage.Result, error) {
	if asset.Namespace != "" {
		subject, err := g.Locate(ctx, assetOf(asset))
		if err != nil {
			return nil, err
		}
		return g.Explore(ctx, subject, lineage.Query{Direction: lineage.Downstream, Assets: true})
	}
	subject, err := g.FindStored(ctx, asset.Name, lineage.Downstream)
	if err != nil {
		return nil, err
	}
	fed, err := g.Explore(ctx, subject, lineage.Query{Direction: lineage.Downstream, Kinds: []string{"model"}})
	if err != nil {
		return nil, err
	}
	models := &lineage.Subject{}
	for _, n := range fed.Nodes {
		if n.Kind == "model" && n.Namespace == "" && n.Version == n.ID.String() && n.Status == "" {
			models.Matches = append(models.Matches, lineage.Match{ID: n.ID})
		}
	}
	return g.Explore(ctx, models, lineage.Query{})
}
