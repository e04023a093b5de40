// Package lake finds the files that make up one version of a Delta Lake or Iceberg
// table. Start at [Find].
//
// A table's metadata is untrusted. Only files in the listing of its folder are ever
// read, so no path in the metadata can lead outside.
package lake

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// The formats of a table.
const (
	Delta   = "delta"
	Iceberg = "iceberg"
)

// The limits of what is read. Metadata is held in memory.
const (
	maxFile     = 512 << 20 // one file of metadata, packed or unpacked
	maxMetadata = 2 << 30   // all of them
	maxFiles    = 10_000_000
)

// ErrUnsupported reports a table that is sound, but cannot be copied faithfully.
var ErrUnsupported = errors.New("is not supported")

// ErrIncomplete reports a file that a table needs, and that is absent or has another size.
var ErrIncomplete = errors.New("the table is incomplete")

// A Folder may hold a table.
type Folder struct {
	// Sizes lists every file, by its slash-separated path.
	Sizes map[string]int64
	// Read returns the whole of a listed file.
	Read func(ctx context.Context, path string) ([]byte, error)
}

// Options choose a table's version. The zero value takes the newest.
type Options struct {
	DeltaVersion, IcebergSnapshot *int64
	// Metadata is the path of the Iceberg metadata file to start from.
	Metadata string
	// Home is the relative path at which a copy will be. Iceberg's metadata is
	// rewritten to lead there. With no Home, Table.Metadata is of no use.
	Home string
	// Warn is told of guesses.
	Warn func(string)
}

// A Table is one version of a table.
type Table struct {
	Format string
	// Version is a Delta version or an Iceberg snapshot id. It is empty for an
	// Iceberg table that has never been written to.
	Version string
	// Identity tells apart tables, and ways to read them, that share a Version.
	Identity string
	// Live are the files to copy as they are, by path.
	Live map[string]File
	// Metadata are the other files of a copy, by path. Delta's are as in the folder.
	Metadata map[string][]byte

	// Columns are the names in its schema. PartitionColumns are those that are in
	// no file, and StoredColumns those that every file must have.
	Columns, PartitionColumns, StoredColumns []string
	// TextColumns are those of the PartitionColumns that hold text, whatever it looks like.
	TextColumns []string
	// Spellings gives a column's name by the one that files may have in its place.
	Spellings map[string]string
	// Obstacle names what keeps the rows of the live files from being the table's.
	Obstacle string
}

// A File is a live file.
type File struct {
	// Partition has a value for each of the table's PartitionColumns. Empty is null.
	Partition []string
}

// Marks reports whether a path shows that its folder is a table.
func Marks(path string) bool {
	_, isLog := parseLogName(path)
	_, isMetadata := metadataNumber(path)
	return isLog || isMetadata
}

// Folders returns those of a table's folders that have the paths which mark it.
func Folders() []string {
	return []string{strings.TrimSuffix(logFolder, "/"), strings.TrimSuffix(metadataFolder, "/")}
}

// MarkedFolder returns a file's folder, if the file marks a table at any depth.
func MarkedFolder(file string) (string, bool) {
	folder, name := path.Split(file)
	return strings.TrimSuffix(folder, "/"), Marks(path.Base(folder) + "/" + name)
}

// IsLog reports whether a folder, at any depth, is named as a Delta log is.
func IsLog(folder string) bool { return path.Base(folder)+"/" == logFolder }

// Find returns the table in a folder, or nil if there is none and the options ask
// for none. A table in both formats is taken as Delta, unless the options are Iceberg's.
func Find(ctx context.Context, folder Folder, opts Options) (*Table, error) {
	r := &reader{Folder: folder, Options: opts, ctx: ctx, table: &Table{Live: map[string]File{}, Metadata: map[string][]byte{}}}
	var log []logFile
	var metadata []string
	for path := range folder.Sizes {
		if file, ok := parseLogName(path); ok {
			log = append(log, file)
		} else if _, ok := metadataNumber(path); ok {
			metadata = append(metadata, path)
		}
	}
	var err error
	switch wantsIceberg := opts.IcebergSnapshot != nil || opts.Metadata != ""; {
	case opts.DeltaVersion != nil && (log == nil || wantsIceberg):
		err = errors.New("it is not a Delta table, so it has no Delta version")
	case opts.IcebergSnapshot != nil && metadata == nil && opts.Metadata == "":
		err = errors.New("it is not an Iceberg table, so it has no Iceberg snapshot")
	case log != nil && !wantsIceberg:
		if metadata != nil && opts.DeltaVersion == nil {
			r.Warn("it is both a Delta and an Iceberg table, and is taken as Delta; if that log is out of date, import the URL of an Iceberg metadata file")
		}
		err = r.delta(log)
	case metadata != nil || wantsIceberg:
		err = r.iceberg(metadata)
	default:
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return r.table, nil
}

type reader struct {
	Folder
	Options
	ctx   context.Context
	table *Table
	// spent counts the bytes of metadata that were read or made.
	spent int64
}

const anySize = -1

// check refuses a file that is not listed with the size that the table states.
func (r *reader) check(path string, want int64) error {
	switch size, ok := r.Sizes[path]; {
	case !ok:
		return fmt.Errorf("%w: %q is missing", ErrIncomplete, path)
	case want != anySize && size != want:
		return fmt.Errorf("%w: %q has %d bytes, where the table says %d", ErrIncomplete, path, size, want)
	}
	return nil
}

func (r *reader) read(path string, want int64) ([]byte, error) {
	if err := errors.Join(r.ctx.Err(), r.check(path, want)); err != nil {
		return nil, err
	}
	if err := r.spend(path, r.Sizes[path]); err != nil {
		return nil, err
	}
	return r.Read(r.ctx, path)
}

func (r *reader) spend(path string, size int64) error {
	if r.spent += size; size > maxFile {
		return fmt.Errorf("%q is above the limit of %d MiB for a file of metadata", path, maxFile>>20)
	} else if r.spent > maxMetadata {
		return fmt.Errorf("at %q, the metadata passes the limit of %d GiB; compact the table", path, maxMetadata>>30)
	}
	return nil
}

func (r *reader) obstacle(what string) {
	if r.table.Obstacle == "" {
		r.table.Obstacle = what
	}
}

var errTooManyFiles = fmt.Errorf("it has over %d files", maxFiles)

func outside(path string) error {
	return fmt.Errorf("a file outside the table's folder %w: %q", ErrUnsupported, path)
}

func isInside(path string) bool {
	return path != "." && fs.ValidPath(path) && !strings.ContainsAny(path, "\x00\\")
}

func damaged(path string, err error) error {
	if err == nil || errors.Is(err, ErrUnsupported) || errors.Is(err, ErrIncomplete) || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%q cannot be read: %w", path, err)
}
