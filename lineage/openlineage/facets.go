package openlineage

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"

	"lineal/lineage"
)

// A place is what a facet is on.
type place int

const (
	onDataset place = iota
	onJob
	onRun
)

// A facetKind is how one of the standard's facets maps to one of a fact's.
type facetKind struct {
	// key is its name in an event, and name that in [lineage.Facets].
	key, name string
	// schemas has, for each place where it may be, the version and name of its schema.
	schemas [3]string
	read    func(json.RawMessage, *lineage.Facets) error
	// write returns nil if the facets have none of this kind.
	write func(*lineage.Facets) any
}

// kind makes one whose shape in an event is T.
func kind[T any](key, name string, schemas [3]string, read func(T, *lineage.Facets), write func(*lineage.Facets) (T, bool)) facetKind {
	return facetKind{key, name, schemas, func(raw json.RawMessage, f *lineage.Facets) error {
		var value T
		err := json.Unmarshal(raw, &value)
		if limited, ok := any(value).(interface{ check() error }); ok && err == nil {
			err = limited.check()
		}
		if err == nil {
			read(value, f)
		}
		return err
	}, func(f *lineage.Facets) any {
		if value, ok := write(f); ok {
			return value
		}
		return nil
	}}
}

// orEmpty tells a facet with an empty list from no facet.
func orEmpty[T any](items []T) []T { return append([]T{}, items...) }

// deref returns the zero value for nil.
func deref[T any](p *T) (value T, ok bool) {
	if p != nil {
		value = *p
	}
	return value, p != nil
}

type (
	versionFacet struct {
		Version string `json:"datasetVersion"`
	}
	typeFacet struct {
		Type    string `json:"datasetType"`
		SubType string `json:"subType,omitempty"`
	}
	documentationFacet struct {
		Description string `json:"description"`
	}
	ownersFacet struct {
		Owners []lineage.Owner `json:"owners"`
	}
	tagsFacet struct {
		Tags []lineage.Tag `json:"tags"`
	}
	symlinksFacet struct {
		Identifiers []lineage.Symlink `json:"identifiers"`
	}
	assertionsFacet struct {
		Assertions []lineage.Test `json:"assertions"`
	}
	lifecycleFacet struct {
		Change   string        `json:"lifecycleStateChange"`
		Previous *lineage.Name `json:"previousIdentifier,omitempty"`
	}
	parentFacet struct {
		Run run          `json:"run"`
		Job lineage.Name `json:"job"`
	}
	errorFacet struct {
		Message  string `json:"message"`
		Language string `json:"programmingLanguage"`
		Stack    string `json:"stackTrace,omitempty"`
	}
)

var facetKinds = sync.OnceValue(func() []facetKind {
	type set = lineage.Facets
	return []facetKind{
		kind("version", "version", [3]string{"1-0-1/DatasetVersionDatasetFacet"},
			func(v versionFacet, f *set) { f.Version = v.Version },
			func(f *set) (versionFacet, bool) { return versionFacet{f.Version}, f.Version != "" }),
		kind("datasetType", "kind", [3]string{"1-0-1/DatasetTypeDatasetFacet"}, readType,
			func(f *set) (typeFacet, bool) { return typeFacet{Type: strings.ToUpper(f.Kind)}, f.Kind != "" }),
		kind("documentation", "description", [3]string{"1-1-0/DocumentationDatasetFacet", "1-1-0/DocumentationJobFacet"},
			func(v documentationFacet, f *set) { f.Description = v.Description },
			func(f *set) (documentationFacet, bool) { return documentationFacet{f.Description}, f.Description != "" }),
		kind("schema", "schema", [3]string{"1-2-0/SchemaDatasetFacet"}, readSchema, writeSchema),
		kind("columnLineage", "columns", [3]string{"1-2-0/ColumnLineageDatasetFacet"}, readColumns, writeColumns),
		kind("ownership", "owners", [3]string{"1-0-1/OwnershipDatasetFacet", "1-0-1/OwnershipJobFacet"},
			func(v ownersFacet, f *set) { f.Owners = orEmpty(v.Owners) },
			func(f *set) (ownersFacet, bool) { return ownersFacet{f.Owners}, f.Owners != nil }),
		kind("tags", "tags", [3]string{"1-0-0/TagsDatasetFacet", "1-0-0/TagsJobFacet", "1-0-0/TagsRunFacet"},
			func(v tagsFacet, f *set) { f.Tags = orEmpty(v.Tags) },
			func(f *set) (tagsFacet, bool) { return tagsFacet{f.Tags}, f.Tags != nil }),
		kind("dataQualityMetrics", "quality", [3]string{"1-0-0/DataQualityMetricsDatasetFacet"}, readMetrics, writeMetrics),
		kind(keyAssertions, "assertions", [3]string{"1-1-0/DataQualityAssertionsDatasetFacet"},
			func(v assertionsFacet, f *set) { f.Assertions = orEmpty(v.Assertions) },
			func(f *set) (assertionsFacet, bool) { return assertionsFacet{f.Assertions}, f.Assertions != nil }),
		kind(keyStatistics, "written", [3]string{"1-0-2/OutputStatisticsOutputDatasetFacet"}, readStatistics, writeStatistics),
		kind("lifecycleStateChange", "lifecycle", [3]string{"1-0-1/LifecycleStateChangeDatasetFacet"}, readLifecycle,
			func(f *set) (lifecycleFacet, bool) { l, ok := deref(f.Lifecycle); return lifecycleFacet(l), ok }),
		kind("symlinks", "same", [3]string{"1-0-1/SymlinksDatasetFacet"}, readSymlinks,
			func(f *set) (symlinksFacet, bool) { return symlinksFacet{f.Same}, len(f.Same) > 0 }),
		kind("sql", "sql", [3]string{onJob: "1-1-0/SQLJobFacet"},
			func(v lineage.SQL, f *set) { f.SQL = &v },
			func(f *set) (lineage.SQL, bool) { return deref(f.SQL) }),
		kind("sourceCodeLocation", "code", [3]string{onJob: "1-1-0/SourceCodeLocationJobFacet"},
			func(v lineage.Code, f *set) { v.URL = withoutUser(v.URL); f.Code = &v },
			func(f *set) (lineage.Code, bool) { c, ok := deref(f.Code); c.URL = asURI(c.URL); return c, ok }),
		kind("parent", "parent", [3]string{onRun: "1-2-0/ParentRunFacet"}, readParent,
			func(f *set) (parentFacet, bool) {
				p, ok := deref(f.Parent)
				return parentFacet{run{ID: p.Run}, p.Job}, ok
			}),
		kind("errorMessage", "error", [3]string{onRun: "1-0-1/ErrorMessageRunFacet"},
			func(v errorFacet, f *set) { f.Error = new(lineage.Failure(v)) },
			func(f *set) (errorFacet, bool) { e, ok := deref(f.Error); return errorFacet(e), ok }),
	}
})

// These two go among a dataset's facets as an input, and as an output.
const keyAssertions, keyStatistics = "dataQualityAssertions", "outputStatistics"

func readType(v typeFacet, f *lineage.Facets) {
	for _, word := range []string{v.Type, v.SubType} {
		if word = strings.ToLower(word); slices.Contains(lineage.AssetKinds(), word) {
			f.Kind = word
		}
	}
}

func readLifecycle(v lifecycleFacet, f *lineage.Facets) {
	if v.Change = strings.ToUpper(v.Change); !slices.Contains([]string{"ALTER", "CREATE", "DROP", "OVERWRITE", "RENAME", "TRUNCATE"}, v.Change) {
		return
	}
	if f.Lifecycle = (&lineage.Lifecycle{Change: v.Change}); v.Previous != nil && v.Previous.Name != "" && v.Change == "RENAME" {
		f.Lifecycle.Previous = new(withoutPassword(*v.Previous))
	}
}

func readSymlinks(v symlinksFacet, f *lineage.Facets) {
	for _, link := range v.Identifiers {
		f.Same = append(f.Same, lineage.Symlink{Name: withoutPassword(link.Name), Type: link.Type})
	}
}

func readParent(v parentFacet, f *lineage.Facets) {
	if v.Run.ID != "" {
		f.Parent = &lineage.Parent{Run: lineage.RunIDOf(v.Run.ID).String(), Job: withoutPassword(v.Job)}
	}
}

// asURI returns a text as it is if it is a URI, which the standard asks for in places.
func asURI(text string) string {
	if u, err := url.Parse(text); err == nil && u.IsAbs() && !strings.ContainsAny(text, " \"<>\\^`{|}") {
		return text
	}
	return "urn:lineal:" + url.PathEscape(cmp.Or(text, "unknown"))
}
