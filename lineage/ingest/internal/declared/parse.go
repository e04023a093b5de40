package declared

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"lineal/lineage"
)

// An asset is one as a file has it.
type asset struct {
	reference
	file              *file
	kind, description string
	owners            []lineage.Owner
	tags              []lineage.Tag
	definition        string
	version           word
	fresh             time.Duration
	retired, reported bool
	// complete is set if it has no other columns.
	complete bool
	// from is nil if the key is missing.
	from    []reference
	columns []column

	// found is set once the name has been looked up, and unfound if a source's was in vain.
	found   *lineage.Asset
	unfound bool
}

type column struct {
	name                    word
	kind, about, definition string
	// from is nil if the key is missing, and empty for a constant.
	from []reference
}

// A reference names an asset, or with no columns perhaps one column of it after a dot.
type reference struct {
	name word
	// namespace is as stated beside the name, and usual that of the file.
	namespace, usual string
	columns          []word
	version          word
}

// defaults are what a document says of all its assets.
type defaults struct {
	namespace, env string
	owners         []lineage.Owner
	reported       bool
}

func (f *file) document(n *yaml.Node, o Options) {
	keys := f.keys(n, "the file", "assets", "namespace", "id", "env", "owners", "reported")
	if id := f.text(keys["id"], "id"); id.text != "" && f.source != "" && id.text != f.source {
		f.fault(id.line, "the file has the id %.80s already; put this part in a file of its own", f.source)
	} else if id.text != "" {
		f.source, f.idLine = id.text, id.line
	}
	d := defaults{
		namespace: cmp.Or(f.text(keys["namespace"], "namespace").text, o.Namespace), env: cmp.Or(f.text(keys["env"], "env").text, o.Env),
		owners: f.owners(keys["owners"], nil), reported: f.flag(keys["reported"], "reported", true),
	}
	for _, e := range f.entries(keys["assets"], "an asset",
		"kind", "from", "owners", "columns", "complete", "namespace", "description", "licence", "tags", "env", "fresh", "retired", "reported", "definition", "version") {
		f.assets = append(f.assets, f.asset(e, d))
	}
}

func (f *file) asset(e entry, d defaults) *asset {
	text := func(key string) word { return f.text(e.keys[key], key) }
	a := &asset{
		reference: reference{name: e.name, namespace: text("namespace").text, usual: d.namespace}, file: f,
		description: text("description").text, definition: text("definition").text, version: text("version"),
		owners: f.owners(e.keys["owners"], d.owners), from: f.references(e.keys, d),
		retired: f.flag(e.keys["retired"], "retired", false), reported: f.flag(e.keys["reported"], "reported", d.reported),
		complete: f.flag(e.keys["complete"], "complete", false),
	}
	if kind := text("kind"); kind.text == "" || slices.Contains(lineage.AssetKinds(), kind.text) {
		a.kind = kind.text
	} else {
		f.fault(kind.line, "there is no kind %.80s; %s", kind.text, suggest(kind.text, lineage.AssetKinds()))
	}
	if fresh := text("fresh"); fresh.text != "" {
		span, ok := lineage.ParseSpan(fresh.text)
		if a.fresh = span; !ok || span < time.Second {
			f.fault(fresh.line, "fresh takes a length of time such as 90m, 12h, 1d or 2w, not %.80q", fresh.text)
		}
	}
	a.tags = f.tags(e.keys["tags"], "")
	a.setTag("env", cmp.Or(text("env").text, lineage.EnvOf(a.tags), d.env))
	if a.setTag("licence", text("licence").text); a.retired {
		a.setTag("retired", "true")
	}
	lines := map[string]int{}
	for _, c := range f.entries(e.keys["columns"], "a column", "from", "type", "tags", "description", "definition") {
		if first := lines[c.name.text]; first != 0 {
			f.fault(c.name.line, "the column %.80s is on line %d too; put the two together", c.name.text, first)
		}
		lines[c.name.text], a.tags = c.name.line, append(a.tags, f.tags(c.keys["tags"], c.name.text)...)
		a.columns = append(a.columns, column{
			name: c.name, kind: f.text(c.keys["type"], "type").text, about: f.text(c.keys["description"], "description").text,
			definition: f.text(c.keys["definition"], "definition").text, from: f.references(c.keys, d),
		})
	}
	slices.SortStableFunc(a.tags, func(a, b lineage.Tag) int { return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Key, b.Key)) })
	return a
}

func (a *asset) setTag(key, value string) {
	if value != "" {
		a.tags = slices.DeleteFunc(a.tags, func(t lineage.Tag) bool {
			return strings.EqualFold(t.Key, key) || key == "env" && strings.EqualFold(t.Key, "environment")
		})
		a.tags = append(a.tags, lineage.Tag{Key: key, Value: value})
	}
}

func (f *file) owners(n *yaml.Node, usual []lineage.Owner) (owners []lineage.Owner) {
	if n == nil {
		return usual
	}
	for _, w := range f.texts(n, "owners") {
		if owner := (lineage.Owner{Name: w.text}); !slices.Contains(owners[:min(len(owners), 100)], owner) {
			owners = append(owners, owner)
		}
	}
	return owners
}

// tags reads words, KEY=VALUE, and keys with their values.
func (f *file) tags(n *yaml.Node, column string) (tags []lineage.Tag) {
	for _, item := range items(n) {
		if isMapping(item) {
			for _, p := range f.pairs(item) {
				tags = append(tags, lineage.Tag{Key: p.key.text, Value: cmp.Or(f.text(p.value, "a tag").text, "true"), Field: column})
			}
		} else if key, value, _ := strings.Cut(f.text(item, "a tag").text, "="); key != "" {
			tags = append(tags, lineage.Tag{Key: strings.TrimSpace(key), Value: cmp.Or(strings.TrimSpace(value), "true"), Field: column})
		}
	}
	return tags
}

// references reads the key from. One with nothing after it has lost its last line, and is
// an empty list.
func (f *file) references(keys map[string]*yaml.Node, d defaults) []reference {
	if keys["from"] == nil {
		return nil
	}
	all := []reference{}
	for _, e := range f.entries(&yaml.Node{Kind: yaml.SequenceNode, Content: items(keys["from"])}, "a source", "columns", "namespace", "version") {
		r := reference{name: e.name, usual: d.namespace, columns: f.texts(e.keys["columns"], "columns")}
		r.namespace, r.version = f.text(e.keys["namespace"], "namespace").text, f.text(e.keys["version"], "version")
		all = append(all, r)
	}
	return all
}
