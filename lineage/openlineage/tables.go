package openlineage

import (
	"fmt"
	"slices"

	"lineal/lineage"
)

// These are the facets that tell of a table's columns and rows.

type schemaFacet struct {
	Fields []field `json:"fields"`
}

type field struct {
	lineage.Field
	Fields []field `json:"fields,omitempty"`
}

// maxPrefix bounds what nesting adds to a column's name.
const maxPrefix = 256

// maxFields bounds a schema's columns, nested ones too.
const maxFields = 50_000

func (v schemaFacet) check() error {
	var count func([]field) int
	count = func(fields []field) int {
		n := len(fields)
		for _, one := range fields {
			n += count(one.Fields)
		}
		return n
	}
	if count(v.Fields) > maxFields {
		return fmt.Errorf("it has more than %d columns", maxFields)
	}
	return nil
}

func readSchema(v schemaFacet, f *lineage.Facets) {
	f.Schema = []lineage.Field{}
	var add func(prefix string, fields []field)
	add = func(prefix string, fields []field) {
		for _, one := range fields {
			one.Name = prefix + one.Name
			if f.Schema = append(f.Schema, one.Field); len(one.Name) < maxPrefix {
				add(one.Name+".", one.Fields)
			}
		}
	}
	add("", v.Fields)
}

func writeSchema(f *lineage.Facets) (schemaFacet, bool) {
	v := schemaFacet{[]field{}}
	for _, one := range f.Schema {
		v.Fields = append(v.Fields, field{Field: one})
	}
	return v, f.Schema != nil
}

type columnsFacet struct {
	Fields  map[string]column `json:"fields"`
	Dataset []lineage.Source  `json:"dataset,omitempty"`
}

type column struct {
	Inputs []lineage.Source `json:"inputFields"`
	// Type is the older way to say IDENTITY or MASKED.
	Type string `json:"transformationType,omitempty"`
}

func readColumns(v columnsFacet, f *lineage.Facets) {
	clean := func(sources []lineage.Source, older string) []lineage.Source {
		for i := range sources {
			if sources[i].Name = withoutPassword(sources[i].Name); len(sources[i].Transformations) > 0 {
				continue
			} else if older == "IDENTITY" {
				sources[i].Transformations = []lineage.Transformation{{Type: "DIRECT", Subtype: older}}
			} else if older == "MASKED" {
				sources[i].Transformations = []lineage.Transformation{{Type: "DIRECT", Subtype: "TRANSFORMATION", Masking: true}}
			}
		}
		return slices.DeleteFunc(orEmpty(sources), func(s lineage.Source) bool { return s.Column == "" })
	}
	f.Columns = &lineage.Columns{Fields: map[string][]lineage.Source{}, Whole: clean(v.Dataset, "")}
	for name, c := range v.Fields {
		f.Columns.Fields[name] = clean(c.Inputs, c.Type)
	}
}

func writeColumns(f *lineage.Facets) (columnsFacet, bool) {
	c, ok := deref(f.Columns)
	v := columnsFacet{Fields: map[string]column{}, Dataset: c.Whole}
	for name, sources := range c.Fields {
		v.Fields[name] = column{Inputs: orEmpty(sources)}
	}
	return v, ok
}

type metricsFacet struct {
	Rows    *int64                   `json:"rowCount,omitempty"`
	Bytes   *int64                   `json:"bytes,omitempty"`
	Files   *int64                   `json:"fileCount,omitempty"`
	Columns map[string]columnMetrics `json:"columnMetrics"`
}

type columnMetrics struct {
	Nulls    *int64 `json:"nullCount,omitempty"`
	Distinct *int64 `json:"distinctCount,omitempty"`
}

func readMetrics(v metricsFacet, f *lineage.Facets) {
	f.Quality = &lineage.Quality{Rows: v.Rows, Bytes: v.Bytes, Files: v.Files, Columns: map[string]lineage.ColumnQuality{}}
	for name, m := range v.Columns {
		f.Quality.Columns[name] = lineage.ColumnQuality(m)
	}
}

func writeMetrics(f *lineage.Facets) (metricsFacet, bool) {
	q, ok := deref(f.Quality)
	v := metricsFacet{q.Rows, q.Bytes, q.Files, map[string]columnMetrics{}}
	for name, m := range q.Columns {
		v.Columns[name] = columnMetrics(m)
	}
	return v, ok
}

type statisticsFacet struct {
	Rows  *int64 `json:"rowCount,omitempty"`
	Bytes *int64 `json:"size,omitempty"`
	Files *int64 `json:"fileCount,omitempty"`
}

func readStatistics(v statisticsFacet, f *lineage.Facets) {
	f.Written = &lineage.Quality{Rows: v.Rows, Bytes: v.Bytes, Files: v.Files}
}

func writeStatistics(f *lineage.Facets) (statisticsFacet, bool) {
	q, ok := deref(f.Written)
	return statisticsFacet{q.Rows, q.Bytes, q.Files}, ok
}
