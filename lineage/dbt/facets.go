package dbt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lineal/lineage"
)

// facets returns what the project's authors say of an asset, and its schema.
func (r *reader) facets(id string) *lineage.Facets {
	n := r.nodes[id]
	f := &lineage.Facets{Description: n.Description, Owners: r.owners(n), Tags: tagsOf("", n.labels, n.Config.labels)}
	switch n.Type {
	case "metric":
		f.Kind = "metric"
	case "exposure":
		f.Kind = cmp.Or(map[string]string{"ml": "model", "application": "api"}[n.Form], "dashboard")
	default:
		f.Schema = r.catalog.Fields(r.tables[id])
	}
	// The warehouse may spell a column in another case than its documentation does.
	places := map[string]int{}
	for i, field := range f.Schema {
		places[strings.ToLower(field.Name)] = i
	}
	for _, name := range slices.Sorted(maps.Keys(n.Columns)) {
		c := n.Columns[name]
		if i, ok := places[strings.ToLower(name)]; ok {
			name, f.Schema[i].Description = f.Schema[i].Name, cmp.Or(c.Description, f.Schema[i].Description)
		}
		f.Tags = append(f.Tags, tagsOf(name, c.labels, c.Config)...)
	}
	return f
}

// owners come from an exposure's owner, meta.owner, and the owner of the node's group.
func (r *reader) owners(n *node) (owners []lineage.Owner) {
	add := func(values ...any) {
		for _, value := range values {
			for _, name := range texts(value) {
				if owner := (lineage.Owner{Name: name}); !slices.Contains(owners, owner) {
					owners = append(owners, owner)
				}
			}
		}
	}
	add(n.Owner.Name, n.Owner.Email, n.Meta["owner"], n.Config.Meta["owner"])
	if group := r.nodes["group."+n.Package+"."+n.Group]; group != nil {
		add(group.Owner.Name, group.Owner.Email)
	}
	return owners
}

// tagsOf takes tags, and the entries of meta that are plain values.
func tagsOf(column string, all ...labels) (tags []lineage.Tag) {
	values := map[string]string{}
	for _, l := range all {
		for _, tag := range texts(l.Tags) {
			values[tag] = "true"
		}
		for key, value := range l.Meta {
			switch value.(type) {
			case string, bool, float64:
				values[key] = fmt.Sprint(value)
			}
		}
	}
	delete(values, "owner")
	for _, key := range slices.Sorted(maps.Keys(values)) {
		tags = append(tags, lineage.Tag{Key: key, Value: values[key], Field: column})
	}
	return tags
}
