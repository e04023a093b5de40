package declared

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"lineal/lineage"
)

// edges gathers what one asset is made from.
type edges struct {
	*resolver
	of      *asset
	inputs  map[*lineage.Asset]*input
	columns lineage.Columns
}

// An input has the lines on which it is named whole, and by the columns that are all it gives.
type input struct{ whole, narrow int }

// use puts everything in order, so that moving lines about changes nothing.
func (r *resolver) use(a *asset) lineage.Use {
	e := &edges{resolver: r, of: a, inputs: map[*lineage.Asset]*input{}, columns: lineage.Columns{Fields: map[string][]lineage.Source{}}}
	d := &lineage.Declaration{Source: a.file.source, Fresh: int64(a.fresh / time.Second), Unreported: !a.reported, Complete: a.complete}
	definition := lineage.Definition{Version: a.version.text, Formula: lineage.Formula{Text: a.definition}, Columns: map[string]lineage.Formula{}}
	var whole []string
	e.columns.Whole, whole = e.sources(a.from, false)
	definition.From = slices.Concat(whole, cited(e.columns.Whole))
	isDefined, isTraced := a.definition != "" || a.version.text != "", a.from != nil
	for _, c := range a.columns {
		d.Fields = append(d.Fields, lineage.Field{Name: c.name.text, Type: c.kind, Description: c.about})
		sources, _ := e.sources(c.from, true)
		if c.from != nil {
			e.columns.Fields[c.name.text], isTraced = append([]lineage.Source{}, sources...), true
		}
		if c.definition != "" || c.kind != "" || c.from != nil {
			definition.Columns[c.name.text] = lineage.Formula{Text: c.definition, Type: c.kind, From: cited(sources)}
		}
		isDefined = isDefined || c.definition != ""
	}
	slices.SortFunc(d.Fields, func(a, b lineage.Field) int { return cmp.Compare(a.Name, b.Name) })
	r.checkOwnColumns(a)
	if isDefined || isTraced && (a.kind == "features" || a.kind == "metric") {
		definition.ID, d.Definition = definition.Digest(), &definition
	}
	f := &lineage.Facets{Kind: a.kind, Description: a.description, Owners: a.owners, Tags: a.tags, Declaration: d}
	if isTraced && !a.retired {
		d.Inputs = e.listed()
	}
	if len(d.Inputs) > 0 && len(e.columns.Fields)+len(e.columns.Whole) > 0 {
		f.Columns = &e.columns
	} else {
		f.Deleted = []string{"columns"}
	}
	return lineage.Use{Name: a.found.Name, Facets: f}
}

// sources returns the columns that some references name, and the names of the whole assets.
func (e *edges) sources(refs []reference, ofColumn bool) (sources []lineage.Source, whole []string) {
	f := e.of.file
	for _, ref := range refs {
		from, columns := e.source(f, ref)
		if from == nil {
			e.of.unfound = true
			continue
		}
		if e.inputs[from] == nil {
			e.inputs[from] = &input{}
		}
		switch in := e.inputs[from]; {
		case ofColumn && columns == nil:
			f.fault(ref.name.line, "a column is made from columns; name one, as in %s.COLUMN, or put %[1]s under the asset's own from", ref.name.text)
		case ofColumn && ref.version.text != "":
			f.fault(ref.version.line, "a version is that of a whole asset; put it under the asset's own from")
		case from == e.of.found && !ofColumn:
			f.fault(ref.name.line, "%s cannot be made from itself; name what it is made from", shown(from))
		case ofColumn:
		case columns == nil:
			in.whole, whole = ref.name.line, append(whole, from.Name.Name)
		default:
			in.narrow = ref.name.line
		}
		if in := e.inputs[from]; in.whole != 0 && in.narrow != 0 {
			f.fault(in.narrow, "%s is named whole on line %d, and here by its columns; keep one of the two", shown(from), in.whole)
		}
		if ref.version.text != "" && !ofColumn {
			e.pins = append(e.pins, pin{e.of, from, ref.version})
		}
		for _, c := range columns {
			e.checkCited(f, from, c)
			sources = append(sources, lineage.Source{Name: from.Name, Column: c.text})
		}
	}
	order := func(a, b lineage.Source) int {
		return cmp.Or(compareNames(a.Name, b.Name), cmp.Compare(a.Column, b.Column))
	}
	slices.SortFunc(sources, order)
	slices.Sort(whole)
	return slices.CompactFunc(sources, func(a, b lineage.Source) bool { return order(a, b) == 0 }), slices.Compact(whole)
}

func (e *edges) listed() []lineage.Input {
	inputs := []lineage.Input{}
	for _, a := range slices.SortedFunc(maps.Keys(e.inputs), func(a, b *lineage.Asset) int { return compareNames(a.Name, b.Name) }) {
		inputs = append(inputs, lineage.Input{Name: a.Name, Whole: e.inputs[a].whole != 0, Narrow: e.inputs[a].narrow != 0})
	}
	return inputs
}

func compareNames(a, b lineage.Name) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
}

func cited(sources []lineage.Source) (names []string) {
	for _, s := range sources {
		names = append(names, s.Name.Name+"."+s.Column)
	}
	return names
}
