package declared

import (
	"slices"
	"strings"

	"lineal/lineage"
)

// A pin says that an asset was made with one definition of a source.
type pin struct {
	of      *asset
	source  *lineage.Asset
	version word
}

// checkDefinitions completes the declarations, once all their definitions are known.
func (r *resolver) checkDefinitions(uses map[*asset]lineage.Use) {
	for a, u := range uses {
		if d := u.Facets.Declaration.Definition; d != nil && !a.unfound {
			r.checkDefinition(a, d, uses)
		}
	}
	for _, p := range r.pins {
		id := r.pinned(p, uses)
		for i, in := range uses[p.of].Facets.Declaration.Inputs {
			if in.Name == p.source.Name {
				uses[p.of].Facets.Declaration.Inputs[i].Definition = id
			}
		}
	}
	for a, u := range uses {
		if err := u.CheckDeclared(); err != nil {
			a.file.fault(a.name.line, "it cannot be stored: %v; shorten it", err)
		}
	}
}

// checkDefinition keeps a version from naming two definitions.
func (r *resolver) checkDefinition(a *asset, d *lineage.Definition, uses map[*asset]lineage.Use) {
	named := func(same bool) int {
		return slices.IndexFunc(a.found.Definitions, func(p lineage.Period) bool { return p.Version == d.Version && (p.ID == d.ID) == same })
	}
	if i := named(false); d.Version != "" && i >= 0 && named(true) < 0 {
		a.file.fault(a.version.line, "version %s of %s names the definition that was declared on %s, and this one differs; give it a new version",
			d.Version, shown(a.found), a.found.Definitions[i].Since.Format("2006-01-02"))
	}
	for _, other := range r.declared[a.found] {
		if theirs := uses[other].Facets.Declaration.Definition; theirs != nil && theirs.ID != d.ID {
			a.file.fault(a.name.line, "%s is defined otherwise in %s; keep its definition in one file", shown(a.found), other.file.path)
		}
	}
	for _, other := range a.found.Declarations {
		if r.sources[other.Source] == nil && other.Definition != nil && other.Definition.ID != d.ID {
			a.file.warn(a.name.line, "%s is defined otherwise in %s, and the later change holds; keep its definition in one file", shown(a.found), other.Source)
		}
	}
}

// pinned returns the id of the definition that a version or the start of an id names.
func (r *resolver) pinned(p pin, uses map[*asset]lineage.Use) string {
	f, asked := p.of.file, p.version.text
	if isOwn(p.of.found) && p.of.found.Made {
		f.fault(p.version.line, "the versions of %s are recorded, and each may have another definition behind it; remove version", shown(p.of.found))
		return ""
	}
	var all []*lineage.Definition
	for _, period := range p.source.Definitions {
		all = append(all, period.Definition)
	}
	for _, a := range r.declared[p.source] {
		if d := uses[a].Facets.Declaration.Definition; d != nil {
			all = append(all, d)
		}
	}
	var ids, choices []string
	for _, d := range all {
		if choices = append(choices, d.String()); d.Version == asked || len(asked) >= 8 && strings.HasPrefix(d.ID, asked) {
			ids = append(ids, d.ID)
		}
	}
	slices.Sort(ids)
	slices.Sort(choices)
	switch ids, choices = slices.Compact(ids), slices.Compact(choices); {
	case len(ids) == 1:
		return ids[0]
	case all == nil:
		f.fault(p.version.line, "%s has no definition, so it has no version %.80s; give it a definition, or remove version", shown(p.source), asked)
	default:
		f.fault(p.version.line, "%.80s is not one definition of %s; it has %s", asked, shown(p.source), strings.Join(choices[:min(len(choices), 30)], ", "))
	}
	return ""
}
