package declared

import (
	"context"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/lineage/internal/naming"
	"lineal/snapshot"
)

// A resolver finds the assets that some files name.
type resolver struct {
	ctx     context.Context
	repo    *snapshot.Repository
	graph   *lineage.Graph
	files   []*file
	sources map[string]*file

	// known has what the graph gives for each spelling.
	known map[lineage.Name][]lineage.Asset
	// assets has each that the files declare or name, and declared the declarations of one.
	assets   map[lineage.Name]*lineage.Asset
	declared map[*lineage.Asset][]*asset
	// named has the declared ones by their names, as written and less their namespaces.
	named   map[string][]*lineage.Asset
	columns map[*lineage.Asset]*columnSet
	// doubts are the names that nothing had, which may be slips.
	doubts []*doubt
	pins   []pin
}

// resolve returns what each file with no mistake declares.
func (r *resolver) resolve() (_ map[string][]lineage.Use, err error) {
	r.assets, r.declared = map[lineage.Name]*lineage.Asset{}, map[*lineage.Asset][]*asset{}
	r.named, r.columns = map[string][]*lineage.Asset{}, map[*lineage.Asset]*columnSet{}
	if r.known, err = r.graph.Assets(r.ctx, r.spellings()); err != nil {
		return nil, err
	}
	for _, f := range r.files {
		for _, a := range f.assets {
			r.declare(a)
		}
	}
	uses := map[*asset]lineage.Use{}
	for _, f := range r.files {
		for _, a := range f.assets {
			if a.found != nil {
				uses[a] = r.use(a)
			}
		}
	}
	r.checkDefinitions(uses)
	if err := r.settleDoubts(); err != nil {
		return nil, err
	}
	declared := map[string][]lineage.Use{}
	for _, f := range r.files {
		if f.faults == nil {
			declared[f.source] = nil
			for _, a := range f.assets {
				declared[f.source] = append(declared[f.source], uses[a])
			}
		}
	}
	return declared, context.Cause(r.ctx)
}

// spellings returns every name that may have to be looked up.
func (r *resolver) spellings() (names []lineage.Name) {
	add := func(refs []reference) {
		for _, ref := range refs {
			for _, reading := range ref.readings() {
				names = append(names, reading.spelling())
			}
		}
	}
	for _, f := range r.files {
		for _, a := range f.assets {
			names = append(names, a.spelling(), a.fallback())
			add(a.from)
			for _, c := range a.columns {
				add(c.from)
			}
		}
	}
	return names
}

// maxNesting is how many parts a column inside others may have after its asset's name.
const maxNesting = 4

// readings returns the reference as it is, and then with ever more of its name as a column.
func (ref reference) readings() []reference {
	all, name := []reference{ref}, ref.name.text
	for end := strings.LastIndexByte(name, '.'); ref.columns == nil && end > 0 && end < len(name)-1 && len(all) <= maxNesting; end = strings.LastIndexByte(name[:end], '.') {
		shorter := ref
		shorter.name.text, shorter.columns = name[:end], []word{{name[end+1:], ref.name.line}}
		all = append(all, shorter)
	}
	return all
}

// spelling has no namespace unless one is stated beside the name, or that is a URL.
func (ref reference) spelling() lineage.Name {
	if ref.namespace != "" {
		return inNamespace(ref.namespace, ref.name.text)
	} else if namespace, name, ok := naming.Split(naming.Scrub(ref.name.text)); ok {
		return lineage.Name{Namespace: namespace, Name: name}
	}
	return lineage.Name{Name: strings.TrimPrefix(ref.name.text, "./")}
}

// inNamespace drops any password.
func inNamespace(namespace, name string) lineage.Name {
	if namespace == "" || strings.TrimSuffix(namespace, ":")+":" == naming.OwnNamespace {
		return lineage.Name{Namespace: naming.OwnNamespace, Name: strings.TrimPrefix(name, "./")}
	}
	namespace, name = naming.Canonical(namespace, naming.Scrub(name))
	return lineage.Name{Namespace: namespace, Name: name}
}

// fallback is the name that an asset gets if the graph has none like it. The file's namespace
// is that of its tables.
func (a *asset) fallback() lineage.Name {
	if name := a.spelling(); name.Namespace != "" {
		return name
	} else if a.kind == "" || a.kind == "dataset" {
		return inNamespace(a.usual, a.name.text)
	}
	return inNamespace("", a.name.text)
}

func isOwn(a *lineage.Asset) bool { return a.Namespace == naming.OwnNamespace }

// shown is a name as a user types it.
func shown(a *lineage.Asset) string {
	if isOwn(a) {
		return a.Name.Name
	}
	return a.String()
}

// one returns the same value for an asset each time.
func (r *resolver) one(a lineage.Asset) *lineage.Asset {
	if r.assets[a.Name] == nil {
		r.assets[a.Name] = &a
	}
	return r.assets[a.Name]
}

// candidates returns the assets of the graph that a reference may mean. A name of the
// repository's that only these files have declared is not one, since they may no longer.
func (r *resolver) candidates(ref reference) (all []*lineage.Asset) {
	for _, a := range r.known[ref.spelling()] {
		elsewhere := slices.ContainsFunc(a.Declarations, func(d *lineage.Declaration) bool { return r.sources[d.Source] == nil })
		if !isOwn(&a) || a.Made || elsewhere {
			all = append(all, r.one(a))
		}
	}
	return all
}

// pick chooses among assets of one name: the repository's dataset, or else the one in the
// file's namespace, or else the only one. It is nil for none, and not ok for several.
func pick(f *file, ref reference, all []*lineage.Asset) (_ *lineage.Asset, ok bool) {
	usual := inNamespace(ref.usual, ref.name.text).Namespace
	for _, wins := range []func(*lineage.Asset) bool{
		func(a *lineage.Asset) bool { return isOwn(a) && a.Made },
		func(a *lineage.Asset) bool { return ref.usual != "" && a.Namespace == usual },
		func(*lineage.Asset) bool { return len(all) == 1 },
	} {
		if i := slices.IndexFunc(all, wins); i >= 0 {
			return all[i], true
		}
	}
	var namespaces []string
	for _, a := range all[:min(len(all), 8)] {
		namespaces = append(namespaces, a.Namespace)
	}
	if slices.Sort(namespaces); len(all) > 0 {
		f.fault(ref.name.line, "%s is in several namespaces: %s; say which, as in namespace: %s", ref.name.text, strings.Join(namespaces, ", "), namespaces[0])
	}
	return nil, len(all) == 0
}

// declare finds the asset that an entry is about, which may be new.
func (r *resolver) declare(a *asset) {
	all := r.candidates(a.reference)
	if a.spelling().Namespace == "" && !slices.Contains([]string{"", "dataset", "features", "predictions"}, a.kind) {
		// A dashboard is not the table that has its name.
		all = slices.DeleteFunc(all, func(other *lineage.Asset) bool { return !isOwn(other) && other.Kind != a.kind })
	}
	found, ok := pick(a.file, a.reference, all)
	if !ok {
		return
	}
	if before := r.known[a.fallback()]; found == nil && before != nil {
		found = r.one(before[0])
	} else if found == nil {
		found = r.one(lineage.Asset{Name: a.fallback()})
		r.doubts = append(r.doubts, &doubt{file: a.file, name: a.name, isNew: true, guesses: []guess{{word: found.Name.Name}}})
	}
	if i := slices.IndexFunc(r.declared[found], func(other *asset) bool { return other.file == a.file }); i >= 0 {
		a.file.fault(a.name.line, "%s is on line %d too; put the two together", shown(found), r.declared[found][i].name.line)
		return
	}
	if a.found, r.declared[found] = found, append(r.declared[found], a); !slices.Contains(r.named[found.Name.Name], found) {
		r.named[found.Name.Name] = append(r.named[found.Name.Name], found)
	}
}

// source finds what an asset is said to be made from, and which columns of it. It is nil
// after a fault.
func (r *resolver) source(f *file, ref reference) (*lineage.Asset, []word) {
	d := &doubt{file: f, name: ref.name}
	for _, reading := range ref.readings() {
		name := reading.spelling()
		all := slices.DeleteFunc(slices.Clone(r.named[name.Name]), func(a *lineage.Asset) bool { return name.Namespace != "" && a.Name != name })
		if len(all) == 0 {
			all = r.candidates(reading)
		} else if usual := r.candidates(reading); len(all) == 1 && !isOwn(all[0]) && len(usual) > 1 {
			all = usual
		}
		if found, ok := pick(f, reading, all); found != nil || !ok {
			return found, reading.columns
		}
		d.guesses = append(d.guesses, guess{word: name.Name})
	}
	r.doubts = append(r.doubts, d)
	return nil, nil
}
