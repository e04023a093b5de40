package lineage

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/zeebo/blake3"
)

// Facets say more of an asset, a job or a run. Each one that is set replaces, whole,
// what older facts said under its name. They must not change once they are in a fact.
type Facets struct {
	// Kind is one of AssetKinds.
	Kind        string     `json:"kind,omitzero"`
	Version     string     `json:"version,omitzero"`
	Description string     `json:"description,omitzero"`
	Schema      []Field    `json:"schema,omitzero"`
	Columns     *Columns   `json:"columns,omitzero"`
	Owners      []Owner    `json:"owners,omitzero"`
	Tags        []Tag      `json:"tags,omitzero"`
	Quality     *Quality   `json:"quality,omitzero"`
	Assertions  []Test     `json:"assertions,omitzero"`
	Written     *Quality   `json:"written,omitzero"`
	Lifecycle   *Lifecycle `json:"lifecycle,omitzero"`
	// Same are other names of an asset. They add up, and only an alias undoes one.
	Same []Symlink `json:"same,omitzero"`
	// Declaration is set only in a fact with no job.
	Declaration *Declaration `json:"declaration,omitzero"`

	SQL  *SQL  `json:"sql,omitzero"`
	Code *Code `json:"code,omitzero"`

	Parent *Parent  `json:"parent,omitzero"`
	Error  *Failure `json:"error,omitzero"`

	// Deleted names, as their JSON does, facets that no longer hold.
	Deleted []string `json:"deleted,omitzero"`

	// encoded is the stored form, once that is known.
	encoded []byte
}

// A Field is a column. One inside another has a dotted name.
type Field struct {
	Name        string `json:"name"`
	Type        string `json:"type,omitempty"`
	Description string `json:"description,omitempty"`
}

// Columns say which columns an asset's own are made from. Those of a job that writes nothing
// have in Whole all that it reads.
type Columns struct {
	// Fields has an empty list for a constant, and nil where the sources are not known.
	Fields map[string][]Source `json:"fields"`
	// Whole bear on every column, as a filter does.
	Whole []Source `json:"whole,omitempty"`
	// Definition is a digest of the query, if the job makes the asset anew from one.
	Definition string `json:"definition,omitempty"`
}

// A Source is a column that another is made from, or with no Column the rows of a table.
type Source struct {
	Name
	Column          string           `json:"field"`
	Transformations []Transformation `json:"transformations,omitempty"`
}

// A Transformation is DIRECT or INDIRECT, with a subtype such as AGGREGATION or JOIN.
type Transformation struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype,omitempty"`
	// Masking is set if the values cannot be had back.
	Masking bool `json:"masking,omitempty"`
}

// An Owner is a person or a team.
type Owner struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"`
}

// A Tag is on one column if Field is set.
type Tag struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	Field string `json:"field,omitempty"`
}

// Quality is what was counted in an asset, or in what a run wrote of it.
type Quality struct {
	Rows    *int64                   `json:"rows,omitempty"`
	Bytes   *int64                   `json:"bytes,omitempty"`
	Files   *int64                   `json:"files,omitempty"`
	Columns map[string]ColumnQuality `json:"columns,omitempty"`
}

// ColumnQuality holds counts, and none of a column's values.
type ColumnQuality struct {
	Nulls    *int64 `json:"nulls,omitempty"`
	Distinct *int64 `json:"distinct,omitempty"`
}

// A Test is an assertion about an asset, and its outcome.
type Test struct {
	Assertion string `json:"assertion"`
	Success   bool   `json:"success"`
	Column    string `json:"column,omitempty"`
}

// A Lifecycle is ALTER, CREATE, DROP, OVERWRITE, RENAME or TRUNCATE.
type Lifecycle struct {
	Change string `json:"change"`
	// Previous is the name before a rename, which stays a name of the asset.
	Previous *Name `json:"previous,omitempty"`
}

// A Symlink is another name of an asset.
type Symlink struct {
	Name
	Type string `json:"type"`
}

// SQL is what a job runs. Its Query is private.
type SQL struct {
	Query   string `json:"query"`
	Dialect string `json:"dialect,omitempty"`
}

// Code says where a job's source is.
type Code struct {
	Type    string `json:"type"`
	URL     string `json:"url"`
	Path    string `json:"path,omitempty"`
	Version string `json:"version,omitempty"`
	Tag     string `json:"tag,omitempty"`
	Branch  string `json:"branch,omitempty"`
}

// A Parent is the run that started another.
type Parent struct {
	Run string `json:"run"`
	Job Name   `json:"job"`
}

// A Failure says why a run failed. Its Message and Stack are private.
type Failure struct {
	Message  string `json:"message"`
	Language string `json:"language,omitempty"`
	Stack    string `json:"stack,omitempty"`
}

// private returns the texts that facts and indexes hold only the digests of.
func (f *Facets) private() (texts []*string) {
	if f != nil && f.SQL != nil {
		texts = append(texts, &f.SQL.Query)
	}
	if f != nil && f.Error != nil {
		texts = append(texts, &f.Error.Message, &f.Error.Stack)
	}
	return slices.DeleteFunc(texts, func(text *string) bool { return *text == "" })
}

func digestOf(text string) string {
	sum := blake3.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// copied returns facets whose private texts may be changed.
func (f *Facets) copied() *Facets {
	c := *f
	if c.encoded = nil; f.SQL != nil {
		c.SQL = new(*f.SQL)
	}
	if f.Error != nil {
		c.Error = new(*f.Error)
	}
	return &c
}

// stored returns the facets as JSON, with digests for their private texts.
func (f *Facets) stored() []byte {
	if f == nil {
		return nil
	}
	if f.encoded == nil {
		sealed := f.copied()
		for _, text := range sealed.private() {
			*text = digestOf(*text)
		}
		f.encoded, _ = json.Marshal(sealed)
	}
	return f.encoded
}

// others returns the names that the facets say are the asset's too.
func (f *Facets) others() (names []Name) {
	for _, link := range f.Same {
		names = append(names, link.Name)
	}
	if f.Lifecycle != nil && f.Lifecycle.Previous != nil {
		names = append(names, *f.Lifecycle.Previous)
	}
	return names
}

// check reports names in an asset's facets that cannot be stored.
func (f *Facets) check() (err error) {
	if f == nil {
		return nil
	}
	if f.Kind != "" && !slices.Contains(AssetKinds(), f.Kind) {
		return fmt.Errorf("there is no kind %.40q", f.Kind)
	}
	err = checkText("its version", f.Version)
	for _, name := range f.others() {
		err = cmp.Or(err, name.check("a symlink or a former name"))
	}
	for _, field := range f.Schema {
		err = cmp.Or(err, checkText("a column", field.Name))
	}
	if d := f.Declaration; d != nil {
		err = cmp.Or(err, checkText("its source", d.Source))
		for _, field := range d.Fields {
			err = cmp.Or(err, checkText("a column", field.Name))
		}
	}
	for column, s := range f.Columns.all() {
		err = cmp.Or(err, s.check("a column's source"), checkText("a column", column, s.Column))
	}
	return err
}

// all yields each source with its column, which is empty for those of the whole.
func (c *Columns) all() iter.Seq2[string, Source] {
	return func(yield func(string, Source) bool) {
		if c == nil {
			return
		}
		for _, s := range c.Whole {
			if !yield("", s) {
				return
			}
		}
		for column, sources := range c.Fields {
			for _, s := range sources {
				if !yield(column, s) {
					return
				}
			}
		}
	}
}
