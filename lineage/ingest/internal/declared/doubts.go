package declared

import (
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/lineage/internal/naming"
	"lineal/snapshot/table"
)

// A doubt is a name that no asset had: a mistake in a source, and else a new asset.
type doubt struct {
	file  *file
	name  word
	isNew bool
	// guesses has one for each reading of the name.
	guesses []guess
}

// maxGuessed bounds the names that are compared with every name in the graph.
const maxGuessed = 25

func (r *resolver) settleDoubts() error {
	if len(r.doubts) == 0 {
		return nil
	}
	isNew := func(d *doubt) bool { return d.isNew }
	sought := slices.DeleteFunc(slices.Clone(r.doubts), isNew)
	sought = append(sought, r.doubts[:len(r.doubts)-len(sought)]...) // the new ones were met first
	sought = sought[:min(len(sought), maxGuessed)]
	err := r.graph.AssetNames(r.ctx, func(namespace, name []byte) {
		for _, d := range sought {
			d.consider(namespace, name)
		}
	})
	for a := range r.declared {
		for _, d := range sought {
			if !d.isNew {
				d.consider([]byte(strings.TrimPrefix(a.Namespace, naming.OwnNamespace)), []byte(a.Name.Name))
			}
		}
	}
	for _, d := range r.doubts {
		d.tell()
	}
	return err
}

// consider also takes a name that ends with the doubtful one, which then lacks its schema.
func (d *doubt) consider(namespace, name []byte) {
	for i := range d.guesses {
		g := &d.guesses[i]
		if cut := len(name) - len(g.word); cut > 1 && name[cut-1] == '.' && string(name[cut:]) == g.word {
			g.consider(g.word, naming.Join(string(namespace), string(name)))
		} else if g.mayBe(len(name)) {
			g.consider(string(name), naming.Join(string(namespace), string(name)))
		}
	}
}

func (d *doubt) tell() {
	name, meant := naming.Scrub(d.name.text), ""
	for _, g := range slices.Backward(d.guesses) {
		if g.best != "" {
			meant = g.best + strings.TrimPrefix(d.guesses[0].word, g.word)
		}
	}
	switch {
	case d.isNew && meant != "":
		d.file.warn(d.name.line, "%.200s is a new asset; did you mean %s?", name, meant)
	case d.isNew:
	case meant != "":
		d.file.fault(d.name.line, "no asset is named %.200s; did you mean %s?", name, meant)
	default:
		d.file.fault(d.name.line, "no asset is named %.200s; find its name with lineal search, or add it under assets", name)
	}
}

// A columnSet has the columns that an asset is known to have.
type columnSet struct {
	// stored are those of its schema or its table, and declared those of any declaration.
	stored, declared []string
	has              map[string]bool
}

func (r *resolver) columnsOf(a *lineage.Asset) *columnSet {
	if r.columns[a] != nil {
		return r.columns[a]
	}
	set := &columnSet{has: map[string]bool{}}
	for _, field := range a.Schema {
		set.stored = append(set.stored, field.Name)
	}
	if set.stored == nil && isOwn(a) && a.Made {
		set.stored = r.headerOf(a.Name.Name)
	}
	for _, d := range a.Declarations {
		for _, field := range d.Fields {
			if r.sources[d.Source] == nil {
				set.declared = append(set.declared, field.Name)
			}
		}
	}
	for _, entry := range r.declared[a] {
		for _, c := range entry.columns {
			set.declared = append(set.declared, c.name.text)
		}
	}
	for _, name := range slices.Concat(set.stored, set.declared) {
		set.has[strings.ToLower(name)] = true
	}
	r.columns[a] = set
	return set
}

// headerOf is nil for a dataset that is no table, or cannot be read here.
func (r *resolver) headerOf(dataset string) []string {
	head, err := r.repo.Head(r.ctx, dataset)
	if err != nil || head == nil {
		return nil
	}
	t, err := table.Open(r.ctx, table.Stored(r.repo, head), table.Options{})
	if err != nil {
		return nil
	}
	return t.Columns()
}

// checkCited refuses a column that a source's schema lacks. With no schema, it refuses only
// one that is close to a declared column.
func (r *resolver) checkCited(f *file, source *lineage.Asset, column word) {
	set := r.columnsOf(source)
	outer, _, _ := strings.Cut(strings.ToLower(column.text), ".")
	if set.has[strings.ToLower(column.text)] || set.has[outer] || len(f.faults) == maxFaults {
		return
	}
	all := slices.Concat(set.stored, set.declared)
	if near := nearest(column.text, all); near != "" {
		f.fault(column.line, "%s has no column %.80s; did you mean %s?", shown(source), column.text, near)
	} else if set.stored != nil {
		f.fault(column.line, "%s has no column %.80s; it has %s", shown(source), column.text, strings.Join(set.stored[:min(len(set.stored), 30)], ", "))
	}
}

// checkOwnColumns only warns, since a column may be declared before it is made.
func (r *resolver) checkOwnColumns(a *asset) {
	if len(a.columns) == 0 {
		return
	}
	stored, has := r.columnsOf(a.found).stored, map[string]bool{}
	for _, name := range stored {
		has[strings.ToLower(name)] = true
	}
	for _, c := range a.columns {
		if has[strings.ToLower(c.name.text)] || stored == nil || len(a.file.warnings) == maxFaults {
			continue
		}
		if near := nearest(c.name.text, stored); near != "" {
			a.file.warn(c.name.line, "%s has no column %.80s yet; did you mean %s?", shown(a.found), c.name.text, near)
		} else {
			a.file.warn(c.name.line, "%s has no column %.80s yet", shown(a.found), c.name.text)
		}
	}
}
