package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"lineal/objstore"
	"lineal/snapshot/internal/lake"
)

// ErrUnsupportedTable reports a Delta or Iceberg table that cannot be copied faithfully.
var ErrUnsupportedTable = lake.ErrUnsupported

// ErrIncompleteTable reports a file that such a table needs, and that is absent or has
// another size.
var ErrIncompleteTable = lake.ErrIncomplete

// An intake is the files of a source that one import takes.
type intake struct {
	objstore.Source
	// files is nil for a long plain prefix, which is read while it is listed.
	files   []objstore.SourceFile
	ignored func(path string) bool
	// metadata is the Iceberg metadata file that the URL named, if it did.
	metadata string
	// table is set if the files are a version of one.
	table *lake.Table
}

func openIntake(ctx context.Context, url string, opts ImportOptions) (in *intake, err error) {
	if opts.Plain && (opts.DeltaVersion != nil || opts.IcebergSnapshot != nil) {
		return nil, errors.New("a plain import has no Delta version or Iceberg snapshot")
	}
	in = &intake{}
	scheme, _, isURL := strings.Cut(strings.ToLower(url), "://")
	if place, options := filepath.ToSlash(url), ""; !opts.Plain && (!isURL || scheme == "s3" || scheme == "file") {
		if i := strings.IndexByte(place, '?'); isURL && i >= 0 {
			place, options = place[:i], place[i:]
		}
		if table, file, ok := lake.CutMetadata(place); ok {
			url, in.metadata = table+options, file
		}
	}
	in.Source, err = objstore.OpenSource(ctx, url)
	return in, err
}

// apartFrom refuses to put files in the source, which an import only reads.
func (in *intake) apartFrom(root, dataset string) error {
	dir, onDisk := objstore.FolderOf(in.Source)
	if !onDisk {
		return nil
	}
	dir, _ = filepath.EvalSymlinks(dir)
	base, rest, err := splitExisting(filepath.Join(root, filepath.FromSlash(dataset)), true)
	if err != nil {
		return err
	}
	to := filepath.Join(base, filepath.FromSlash(rest))
	_, above := within(dir, to)
	if _, below := within(to, dir); dir != "" && (above || below) {
		return fmt.Errorf("%s and its source overlap; import to another path", dataset)
	}
	return nil
}

// shortListing is how many files are listed before it pays to ask whether they are a table's.
const shortListing = 1000

// mayBeTable lists only the folders that would mark one.
func (in *intake) mayBeTable(ctx context.Context) bool {
	for _, folder := range lake.Folders() {
		inner, ok := objstore.Below(in.Source, folder)
		if !ok {
			return true
		}
		for file, err := range inner.Files(ctx) {
			if err != nil && !errors.Is(err, objstore.ErrNotFound) || lake.Marks(folder+"/"+file.Path) {
				return true
			}
		}
	}
	return false
}

// list finds the files of one version, if the source is a table.
func (w *Workspace) list(ctx context.Context, in *intake, dataset string, known map[string]pin, opts ImportOptions) (err error) {
	if opts.Plain {
		return nil
	}
	_, done := w.opts.Progress("importing", 0)
	defer done()
	marked := in.metadata != "" || opts.DeltaVersion != nil || opts.IcebergSnapshot != nil
	for file, err := range in.Source.Files(ctx) {
		if err != nil {
			return err
		}
		in.files, marked = append(in.files, file), marked || lake.Marks(file.Path)
		if len(in.files) == shortListing && !marked && !in.mayBeTable(ctx) {
			in.files = nil
			break
		}
	}
	if !marked {
		return nil
	}
	listed, sizes := map[string]objstore.SourceFile{}, map[string]int64{}
	for _, file := range in.files {
		listed[file.Path], sizes[file.Path] = file, file.Size
	}
	read := func(ctx context.Context, path string) ([]byte, error) {
		file := listed[path]
		if old, ok := known[path]; ok && old.Pin == file.Pin {
			if data, err := w.ReadFile(ctx, old.ID, file.Size); err == nil {
				return data, nil
			}
		}
		body, err := in.Source.Open(ctx, file)
		if err != nil {
			return nil, err
		}
		defer body.Close()
		return io.ReadAll(body)
	}
	in.table, err = lake.Find(ctx, lake.Folder{Sizes: sizes, Read: read}, lake.Options{
		DeltaVersion: opts.DeltaVersion, IcebergSnapshot: opts.IcebergSnapshot, Metadata: in.metadata, Home: dataset, Warn: w.opts.Warn,
	})
	if err != nil {
		return fmt.Errorf("%s: %w", in, err)
	}
	in.files = nil
	for path := range in.table.Live {
		in.files = append(in.files, listed[path])
	}
	for path, data := range in.table.Metadata {
		if in.table.Format == lake.Delta {
			in.files = append(in.files, listed[path])
		} else { // it is rewritten, so no pin describes it
			in.files = append(in.files, objstore.SourceFile{Path: path, Size: int64(len(data))})
		}
	}
	slices.SortFunc(in.files, func(a, b objstore.SourceFile) int { return strings.Compare(a.Path, b.Path) })
	return nil
}

// ignore leaves files out. A table cannot spare any.
func (in *intake) ignore(ignored func(path string) bool) error {
	in.ignored = ignored
	for i := 0; in.table != nil && i < len(in.files); i++ {
		if path := in.files[i].Path; ignored(path) {
			return fmt.Errorf("the table needs %q, which an ignore rule leaves out; change .linealignore", path)
		}
	}
	return nil
}

// Files yields those that the import takes.
func (in *intake) Files(ctx context.Context) iter.Seq2[objstore.SourceFile, error] {
	return func(yield func(objstore.SourceFile, error) bool) {
		take := func(file objstore.SourceFile, err error) bool {
			return err == nil && in.ignored(file.Path) || yield(file, err)
		}
		if in.files == nil {
			in.Source.Files(ctx)(take)
		}
		for _, file := range in.files {
			if !take(file, nil) {
				return
			}
		}
	}
}

func (in *intake) Open(ctx context.Context, file objstore.SourceFile) (io.ReadCloser, error) {
	if in.table != nil {
		if data, ok := in.table.Metadata[file.Path]; ok {
			return io.NopCloser(bytes.NewReader(data)), nil
		}
	}
	return in.Source.Open(ctx, file)
}

// describe says in an origin which version of a table the pinned files are.
func (in *intake) describe(o *Origin, pins []*pin) {
	if in.table == nil {
		return
	}
	state := blake3.New()
	fmt.Fprintf(state, "%q\n", in.table.Identity)
	for _, p := range pins {
		if _, live := in.table.Live[p.Path]; live {
			fmt.Fprintf(state, "%q %s\n", p.Path, p.ID)
		}
	}
	o.Format, o.Version, o.State = in.table.Format, in.table.Version, ID(state.Sum(nil))
}

// sameTable reports whether two origins are one version of one table. Their metadata
// may differ, since a table gains checkpoints and snapshots.
func (o *Origin) sameTable(p *Origin) bool {
	return o != nil && o.Format != "" && o.Name == p.Name && o.Format == p.Format && o.Version == p.Version && o.State == p.State
}

// String names the source, and its version if it is a table.
func (o *Origin) String() string {
	switch {
	case o.Version == "":
		return o.Name
	case o.Format == lake.Delta:
		return o.Name + " at Delta version " + o.Version
	}
	return o.Name + " at Iceberg snapshot " + o.Version
}
