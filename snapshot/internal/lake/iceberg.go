package lake

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

type icebergMetadata struct {
	FormatVersion   int64  `json:"format-version"`
	UUID            string `json:"table-uuid"`
	Location        string
	CurrentSnapshot *int64 `json:"current-snapshot-id"`
	Snapshots       []json.RawMessage
	CurrentSchema   int64 `json:"current-schema-id"`
	Schemas         []icebergSchema
	Specs           []struct{ Fields []partitionField } `json:"partition-specs"`
	Properties      map[string]string

	// Version 1 may have these in place of the lists.
	Schema *icebergSchema
	Spec   []partitionField `json:"partition-spec"`
}

type icebergSchema struct {
	ID     int64 `json:"schema-id"`
	Fields []schemaField
}

type schemaField struct {
	ID   int64
	Name string
	Type any
}

type partitionField struct {
	Source    int64 `json:"source-id"`
	Transform string
}

type icebergSnapshot struct {
	ID           int64  `json:"snapshot-id"`
	Time         int64  `json:"timestamp-ms"`
	Schema       *int64 `json:"schema-id"`
	ManifestList string `json:"manifest-list"`
	Summary      map[string]any

	raw json.RawMessage
}

// An icebergState reads a table, and writes the metadata of its copy.
type icebergState struct {
	*reader
	icebergMetadata
	// snapshot is nil if the table has none.
	snapshot *icebergSnapshot
}

func (r *reader) iceberg(candidates []string) error {
	path, err := r.currentMetadata(candidates)
	if err != nil {
		return err
	}
	data, err := r.readMetadata(path)
	if err != nil {
		return err
	}
	s := &icebergState{reader: r}
	err = json.Unmarshal(data, &s.icebergMetadata)
	switch v := s.FormatVersion; {
	case v != 0 && v != 1 && v != 2:
		return fmt.Errorf("the Iceberg format version %d %w", v, ErrUnsupported)
	case err != nil:
		return damaged(path, err)
	case v == 0 || s.Location == "":
		return damaged(path, errors.New("it has no format-version or no location; if this is no Iceberg table, import it with --plain"))
	}
	if err := s.chooseSnapshot(); err != nil {
		return err
	}
	if err := s.describe(); err != nil {
		return damaged(path, err)
	}
	if s.snapshot != nil {
		if err := s.manifestList(); err != nil {
			return err
		}
	}
	return damaged(path, s.writeMetadata(data))
}

func (s *icebergState) chooseSnapshot() error {
	want := cmp.Or(s.IcebergSnapshot, s.CurrentSnapshot)
	if s.IcebergSnapshot == nil && (want == nil || *want == -1) {
		return nil
	}
	for _, raw := range s.Snapshots {
		found := &icebergSnapshot{raw: raw}
		if err := json.Unmarshal(raw, found); err != nil {
			return fmt.Errorf("a snapshot cannot be read: %w", err)
		} else if found.ID != *want {
			continue
		} else if found.ManifestList == "" {
			return fmt.Errorf("a snapshot with no manifest list %w", ErrUnsupported)
		}
		s.snapshot, s.table.Version = found, strconv.FormatInt(found.ID, 10)
		return nil
	}
	return fmt.Errorf("it has no snapshot %d; it may have expired", *want)
}

// describe settles the schema. As in any reader, a snapshot that is asked for by its id
// has the columns of its time.
func (s *icebergState) describe() error {
	if s.Schemas == nil && s.Schema != nil {
		s.Schemas, s.CurrentSchema = []icebergSchema{*s.Schema}, s.Schema.ID
	}
	written := s.CurrentSchema
	if s.snapshot != nil && s.snapshot.Schema != nil {
		if written = *s.snapshot.Schema; s.IcebergSnapshot != nil {
			s.CurrentSchema = written
		}
	}
	i := slices.IndexFunc(s.Schemas, func(schema icebergSchema) bool { return schema.ID == s.CurrentSchema })
	if i < 0 {
		return fmt.Errorf("it has no schema %d", s.CurrentSchema)
	}
	s.table.Format, s.table.Identity = Iceberg, fmt.Sprint(s.UUID, " ", s.CurrentSchema)
	fields := map[int64]schemaField{}
	for _, field := range s.Schemas[i].Fields {
		fields[field.ID], s.table.Columns = field, append(s.table.Columns, field.Name)
	}
	s.table.Spellings = map[string]string{}
	for _, name := range s.table.Columns {
		s.table.Spellings[avroName(name)] = name
	}
	for _, name := range s.table.Columns {
		delete(s.table.Spellings, name)
	}
	for _, schema := range s.Schemas {
		changed := func(old schemaField) bool { return !reflect.DeepEqual(old, fields[old.ID]) }
		if schema.ID <= max(written, s.CurrentSchema) && slices.ContainsFunc(schema.Fields, changed) {
			s.obstacle("columns that were renamed, dropped or given another type")
		}
	}
	for _, spec := range s.Specs {
		s.Spec = append(s.Spec, spec.Fields...)
	}
	for _, p := range s.Spec {
		if field, ok := fields[p.Source]; ok && p.Transform == "identity" {
			s.table.StoredColumns = append(s.table.StoredColumns, field.Name)
		}
	}
	return nil
}

// avroName spells a column as Iceberg's writers do in any file: "my col" is my_x20col.
func avroName(name string) string {
	var spelled strings.Builder
	for i, c := range name {
		switch {
		case c == '_' || unicode.IsLetter(c) || i > 0 && unicode.IsDigit(c):
			spelled.WriteRune(c)
		case unicode.IsDigit(c):
			fmt.Fprintf(&spelled, "_%c", c)
		default:
			fmt.Fprintf(&spelled, "_x%X", c)
		}
	}
	return spelled.String()
}

// oneSpelling undoes the ways in which engines write the same place.
func oneSpelling(location string) string {
	switch scheme, rest, _ := strings.Cut(location, ":"); scheme {
	case "s3a", "s3n":
		return "s3:" + rest
	case "file":
		return "/" + strings.TrimLeft(rest, "/")
	}
	return location
}

// inside returns a location's path in the table. It goes by where the metadata says
// that the table is, so one that was moved is read where it now lies.
func (s *icebergState) inside(location string) (string, error) {
	path, ok := strings.CutPrefix(oneSpelling(location), strings.TrimRight(oneSpelling(s.Location), "/")+"/")
	if path = strings.TrimLeft(path, "/"); !ok || !isInside(path) || isMetadata(path) || path == hintPath {
		return "", outside(location)
	}
	return path, nil
}

// home returns the copy's location, in a form that no reader takes for a URL.
func (s *icebergState) home() string {
	if strings.Contains(s.Home, ":") {
		return "./" + s.Home
	}
	return s.Home
}

func (s *icebergState) moved(path string) string { return s.home() + "/" + path }

// writeMetadata gives the copy one snapshot, and nothing that leads to the source.
func (s *icebergState) writeMetadata(original []byte) error {
	var kept map[string]json.RawMessage
	if err := json.Unmarshal(original, &kept); err != nil {
		return err
	}
	doc := map[string]any{"snapshots": []any{}, "properties": map[string]string{}}
	for key := range strings.FieldsSeq(`format-version table-uuid last-sequence-number last-updated-ms last-column-id current-schema-id
		schema schemas partition-spec partition-specs default-spec-id last-partition-id sort-orders default-sort-order-id`) {
		if value, ok := kept[key]; ok {
			doc[key] = value
		}
	}
	if doc["location"] = s.home(); kept["schemas"] != nil {
		doc["current-schema-id"] = s.CurrentSchema
	}
	if s.Properties != nil {
		maps.DeleteFunc(s.Properties, func(key, _ string) bool { return strings.HasPrefix(key, "write.") && strings.HasSuffix(key, ".path") })
		doc["properties"] = s.Properties
	}
	if now := s.snapshot; now != nil {
		var snapshot map[string]json.RawMessage
		if err := json.Unmarshal(now.raw, &snapshot); err != nil {
			return err
		}
		snapshot["manifest-list"], _ = json.Marshal(now.ManifestList)
		doc["snapshots"], doc["current-snapshot-id"] = []any{snapshot}, now.ID
		doc["snapshot-log"] = []any{map[string]int64{"snapshot-id": now.ID, "timestamp-ms": now.Time}}
		doc["refs"] = map[string]any{"main": map[string]any{"snapshot-id": now.ID, "type": "branch"}}
	}
	data, err := json.Marshal(doc)
	s.table.Metadata[metadataFolder+"v1"+metadataSuffix], s.table.Metadata[hintPath] = data, []byte("1")
	return err
}
