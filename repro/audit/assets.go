package audit

import (
	"context"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/snapshot"
)

// An Asset is a dataset of the graph apart from its versions, and what is now stated of it by
// events and declarations. A field is empty if nothing is.
type Asset struct {
	lineage.Name
	// Nodes are those of the graph that are it, or its versions.
	Nodes       []snapshot.ID `json:"nodes"`
	Description string        `json:"description"`
	Owners      []string      `json:"owners"`
	Licence     string        `json:"licence"`
	Tags        []lineage.Tag `json:"tags"`
}

// stated reports whether anything is known of it but its name.
func (a *Asset) stated() bool {
	return a.Description != "" || a.Licence != "" || len(a.Owners)+len(a.Tags) > 0
}

// TagNames writes each tag but the licence as KEY or KEY=VALUE, and then its column if it has one.
func (a *Asset) TagNames() (names []string) {
	for _, t := range a.Tags {
		if !isLicence(t) {
			names = append(names, tagName(t))
		}
	}
	return names
}

func tagName(t lineage.Tag) string {
	name := t.Key
	if t.Value != "" && !strings.EqualFold(t.Value, "true") {
		name += "=" + t.Value
	}
	if t.Field != "" {
		name += " on " + t.Field
	}
	return name
}

func isAsset(n *lineage.Node) bool { return slices.Contains(lineage.AssetKinds(), n.Kind) }

func (r *Report) addAssets(ctx context.Context) error {
	var names []lineage.Name
	nodes := map[lineage.Name][]snapshot.ID{}
	for _, n := range r.Nodes {
		if name := (lineage.Name{Namespace: n.Namespace, Name: n.Name}); isAsset(n) {
			if nodes[name] = append(nodes[name], n.ID); len(nodes[name]) == 1 {
				names = append(names, name)
			}
		}
	}
	stated, err := r.graph.FacetsOf(ctx, names)
	for _, name := range names {
		a := &Asset{Name: name, Nodes: nodes[name], Owners: []string{}, Tags: []lineage.Tag{}}
		if f := stated[name]; f != nil {
			a.Description, a.Tags = f.Description, append(a.Tags, f.Tags...)
			for _, t := range f.Tags {
				if isLicence(t) {
					a.Licence = strings.TrimPrefix(a.Licence+"; "+t.Value, "; ")
				}
			}
			for _, owner := range f.Owners {
				a.Owners = append(a.Owners, owner.Name)
			}
		}
		if name.Namespace == "" || a.stated() {
			r.Assets = append(r.Assets, a)
		}
	}
	return err
}

// isLicence reports whether a tag is the one by which events and declarations state a licence.
func isLicence(t lineage.Tag) bool {
	return t.Field == "" && (strings.EqualFold(t.Key, "licence") || strings.EqualFold(t.Key, "license"))
}

// AssetsByNode leads from each node that is an asset of the report, or a version of one, to that.
func (r *Report) AssetsByNode() map[snapshot.ID]*Asset {
	assets := map[snapshot.ID]*Asset{}
	for _, a := range r.Assets {
		for _, id := range a.Nodes {
			assets[id] = a
		}
	}
	return assets
}
