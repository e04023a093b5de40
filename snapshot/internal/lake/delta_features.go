package lake

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
)

type protocol struct {
	MinReaderVersion, MinWriterVersion int64
	ReaderFeatures, WriterFeatures     []string
}

// understood reports whether a feature leaves the log as the only list of a version's
// files. One that hands commits to a catalog does not, though only writers must know it.
func understood(feature string) bool {
	switch feature {
	case "allowColumnDefaults", "appendOnly", "changeDataFeed", "checkConstraints", "checkpointProtection", "clustering",
		"columnMapping", "deletionVectors", "domainMetadata", "generatedColumns", "icebergCompatV1", "icebergCompatV2",
		"identityColumns", "inCommitTimestamp", "invariants", "rowTracking", "timestampNtz", "typeWidening",
		"typeWidening-preview", "v2Checkpoint", "vacuumProtocolCheck", "variantType", "variantType-preview":
		return true
	}
	return false
}

// describe checks the protocol, and fills in the table's columns.
func (s *deltaState) describe() error {
	p, m := s.protocol, s.metadata
	switch {
	case p == nil || m == nil:
		return errors.New("its log has no protocol or no metaData action")
	case p.MinReaderVersion < 1 || p.MinReaderVersion > 3:
		return fmt.Errorf("the Delta reader version %d %w", p.MinReaderVersion, ErrUnsupported)
	case p.MinWriterVersion > 7:
		return fmt.Errorf("the Delta writer version %d %w", p.MinWriterVersion, ErrUnsupported)
	case m.Format.Provider != "parquet":
		return fmt.Errorf("the file format %q %w", m.Format.Provider, ErrUnsupported)
	}
	for _, feature := range slices.Concat(p.ReaderFeatures, p.WriterFeatures) {
		if !understood(feature) {
			return fmt.Errorf("the Delta feature %q %w", feature, ErrUnsupported)
		}
	}
	var schema struct{ Fields []schemaField }
	if err := json.Unmarshal([]byte(m.SchemaString), &schema); err != nil {
		return fmt.Errorf("its schema cannot be read: %w", err)
	}
	for _, field := range schema.Fields {
		s.table.Columns = append(s.table.Columns, field.Name)
		if field.Type == "string" && slices.Contains(m.PartitionColumns, field.Name) {
			s.table.TextColumns = append(s.table.TextColumns, field.Name)
		}
	}
	s.table.Identity, s.table.PartitionColumns = m.ID, m.PartitionColumns
	if mode := m.Configuration["delta.columnMapping.mode"]; mode != "" && mode != "none" {
		s.obstacle("column mapping")
	}
	if strings.Contains(m.SchemaString, `"delta.typeChanges"`) {
		s.obstacle("widened types")
	}
	return nil
}

// A deletionVector marks rows of a data file as deleted.
type deletionVector struct {
	StorageType, PathOrInlineDv string
	Offset, SizeInBytes         int64
}

// addVector makes the file that holds a vector live.
func (s *deltaState) addVector(v deletionVector) error {
	if v.StorageType == "" {
		return nil
	}
	switch s.obstacle("deletion vectors"); v.StorageType {
	case "i":
		return nil
	case "p":
		return fmt.Errorf("a deletion vector at an absolute path %w: %q", ErrUnsupported, v.PathOrInlineDv)
	case "u":
	default:
		return fmt.Errorf("the deletion vector storage type %q %w", v.StorageType, ErrUnsupported)
	}
	name, ok := vectorPath(v.PathOrInlineDv)
	if !ok {
		return outside(v.PathOrInlineDv)
	}
	if err := s.check(name, anySize); err != nil {
		return err
	}
	// A length comes before the vector, and a checksum after it.
	if size := s.Sizes[name]; v.Offset < 0 || v.Offset > size || v.SizeInBytes > size-v.Offset-8 {
		return fmt.Errorf("%w: %q has %d bytes, too few for its deletion vector", ErrIncomplete, name, size)
	}
	s.table.Live[name] = File{}
	return nil
}

// vectorPath decodes a folder's name followed by a UUID in Z85.
func vectorPath(text string) (string, bool) {
	const z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
	cut := len(text) - 20
	if cut < 0 {
		return "", false
	}
	var id []byte
	for group := range slices.Chunk([]byte(text[cut:]), 5) {
		n := int64(0)
		for _, c := range group {
			digit := strings.IndexByte(z85, c)
			if n = n*85 + int64(digit); digit < 0 || n > math.MaxUint32 {
				return "", false
			}
		}
		id = binary.BigEndian.AppendUint32(id, uint32(n))
	}
	name := path.Join(text[:cut], fmt.Sprintf("deletion_vector_%x-%x-%x-%x-%x.bin", id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
	return name, isInside(name)
}
