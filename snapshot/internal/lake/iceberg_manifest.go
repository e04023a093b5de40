package lake

import (
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro/ocf"
	"github.com/zeebo/blake3"
)

// A record is one of an Avro file, with every field that its writer gave it.
type record map[string]any

func (r record) text(field string) string { text, _ := r[field].(string); return text }

func (r record) number(field string) int64 {
	if n, ok := r[field].(int32); ok {
		return int64(n)
	}
	n, _ := r[field].(int64)
	return n
}

// replace sets those of the fields that have a value.
func (r record) replace(value any, fields ...string) {
	for _, field := range fields {
		if r[field] != nil {
			r[field] = value
		}
	}
}

// The status of a manifest's entry, and the content of its file.
const (
	statusDeleted = 2

	contentData            = 0
	contentPositionDeletes = 1
	contentEqualityDeletes = 2
)

// rewrite gives the copy an Avro file with the records that edit keeps, under the same
// schema and header. It returns how many those are.
func (s *icebergState) rewrite(path string, size int64, edit func(record) (keep bool, err error)) (kept int, err error) {
	if _, twice := s.table.Metadata[path]; twice {
		return 0, fmt.Errorf("the snapshot lists %q twice", path)
	}
	data, err := s.read(path, size)
	if err != nil {
		return 0, err
	}
	in, err := ocf.NewReader(bytes.NewReader(data), ocf.WithMaxDecompressedBlockBytes(64<<20))
	if err != nil {
		return 0, damaged(path, err)
	}
	defer in.Close()
	// The marker and the header's order are fixed, so that the same table gives the same bytes.
	// pyiceberg cannot read a file that names no codec, so it is deflate that does not compress.
	sum := blake3.Sum256(data)
	opts := []ocf.WriterOpt{ocf.WithSyncMarker([16]byte(sum[:])), ocf.WithCodec(ocf.DeflateCodec(flate.NoCompression))}
	for _, key := range slices.Sorted(maps.Keys(in.Metadata())) {
		if !strings.HasPrefix(key, "avro.") {
			opts = append(opts, ocf.WithMetadata(map[string][]byte{key: in.Metadata()[key]}))
		}
	}
	var copied bytes.Buffer
	out, err := ocf.NewWriter(&copied, in.Schema(), opts...)
	for count := 0; err == nil && copied.Len() <= maxFile; count++ {
		var r map[string]any
		if err = in.Decode(&r); errors.Is(err, io.EOF) {
			err = out.Close()
			break
		} else if err != nil {
			break
		} else if count > maxFiles || len(s.table.Live) > maxFiles {
			return 0, errTooManyFiles
		}
		if keep, fault := edit(r); fault != nil {
			return 0, fault
		} else if keep {
			kept, err = kept+1, out.Encode(r)
		}
	}
	if err != nil {
		return 0, damaged(path, err)
	}
	s.table.Metadata[path] = copied.Bytes()
	return kept, s.spend(path, int64(copied.Len()))
}

func (s *icebergState) manifestList() error {
	path, err := s.inside(s.snapshot.ManifestList)
	if err != nil {
		return err
	}
	s.snapshot.ManifestList = s.moved(path)
	kept, err := s.rewrite(path, anySize, s.manifest)
	if total, _ := s.snapshot.Summary["total-data-files"].(string); err == nil && kept == 0 && total != "" && total != "0" {
		return fmt.Errorf("%w: %q lists no files, where the snapshot says %s", ErrIncomplete, path, total)
	}
	return err
}

// manifest edits one record of the manifest list.
func (s *icebergState) manifest(m record) (keep bool, err error) {
	path, err := s.inside(m.text("manifest_path"))
	if err != nil {
		return false, err
	}
	if key, _ := m["key_metadata"].([]byte); len(key) > 0 {
		return false, fmt.Errorf("encryption %w: %q", ErrUnsupported, path)
	}
	kept, err := s.rewrite(path, max(m.number("manifest_length"), 0), s.entry)
	if kept == 0 {
		delete(s.table.Metadata, path)
	}
	m["manifest_path"], m["manifest_length"] = s.moved(path), int64(len(s.table.Metadata[path]))
	m.replace(int32(0), "deleted_files_count", "deleted_data_files_count")
	m.replace(int64(0), "deleted_rows_count")
	return kept > 0, err
}

// entry edits one record of a manifest.
func (s *icebergState) entry(e record) (keep bool, err error) {
	if status := e.number("status"); status == statusDeleted {
		return false, nil
	} else if status < 0 || status > statusDeleted {
		return false, fmt.Errorf("the manifest entry status %d %w", status, ErrUnsupported)
	}
	fields, _ := e["data_file"].(map[string]any)
	file := record(fields)
	path, err := s.inside(file.text("file_path"))
	if err != nil {
		return false, err
	}
	if key, _ := file["key_metadata"].([]byte); len(key) > 0 {
		return false, fmt.Errorf("encryption %w: %q", ErrUnsupported, path)
	}
	if err := s.check(path, max(file.number("file_size_in_bytes"), 0)); err != nil {
		return false, err
	}
	file["file_path"] = s.moved(path)
	file.replace(s.follow(file.text("referenced_data_file")), "referenced_data_file")
	format := strings.ToUpper(file.text("file_format"))
	switch content := file.number("content"); {
	case content == contentData && format != "PARQUET":
		s.obstacle("data files in the format " + format)
	case content == contentData:
		if _, twice := s.table.Live[path]; twice {
			s.obstacle("a data file that is listed twice")
		}
	case content == contentEqualityDeletes:
		s.obstacle("delete files")
	case content == contentPositionDeletes && format == "PARQUET":
		s.obstacle("delete files")
		return true, s.positionDeletes(path, file)
	case content == contentPositionDeletes:
		return false, fmt.Errorf("a position delete file in the format %s %w: %q", format, ErrUnsupported, path)
	default:
		return false, fmt.Errorf("the file content %d %w: %q", content, ErrUnsupported, path)
	}
	s.table.Live[path] = File{}
	return true, nil
}

// follow returns what a data file is called in the copy. One outside the table is
// not live, so its name will match nothing.
func (s *icebergState) follow(location string) string {
	if path, err := s.inside(location); err == nil {
		return s.moved(path)
	}
	return location
}

type positionDelete struct {
	Path string `parquet:"file_path,id(2147483546),dict"`
	Pos  int64  `parquet:"pos,id(2147483545)"`
}

// positionDeletes rewrites a file that names rows by their data file's location. Left as
// it is, it would match nothing in the copy, and the deleted rows would be back.
func (s *icebergState) positionDeletes(path string, file record) error {
	data, err := s.read(path, anySize)
	if err != nil {
		return err
	}
	var copied bytes.Buffer
	out := parquet.NewGenericWriter[positionDelete](&copied, parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(1<<20))
	err = parquetRows(data, func(row parquet.Row, columns [][]string) error {
		d := positionDelete{Pos: -1}
		for _, v := range row {
			if name := columns[v.Column()][0]; name == "file_path" && !v.IsNull() {
				d.Path = s.follow(v.String())
			} else if name == "pos" && !v.IsNull() {
				d.Pos = v.Int64()
			}
		}
		if d.Path == "" || d.Pos < 0 {
			return errors.New("a row has no file_path or no pos")
		}
		_, err := out.Write([]positionDelete{d})
		return err
	})
	if err := errors.Join(err, out.Close()); err != nil {
		return damaged(path, err)
	}
	s.table.Metadata[path], file["file_size_in_bytes"] = copied.Bytes(), int64(copied.Len())
	file.replace(nil, "column_sizes", "value_counts", "null_value_counts", "nan_value_counts", "lower_bounds", "upper_bounds", "split_offsets")
	return s.spend(path, int64(copied.Len()))
}
