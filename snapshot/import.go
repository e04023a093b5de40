package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/tree"
)

// An Origin is the outside source of an imported version.
type Origin struct {
	// Name is its URL, with no credentials.
	Name string `json:"name"`
	// Pins names a file that says which state of each object was read.
	Pins ID `json:"pins"`
	// Format is "delta" or "iceberg" if the source is such a table, and Version its
	// version or snapshot id. State is a hash of the table's identity and live files.
	Format  string `json:"format,omitempty"`
	Version string `json:"version,omitempty"`
	State   ID     `json:"state,omitzero"`
}

// A pin is one line of an origin's pins.
type pin struct {
	Path string `json:"path"`
	Pin  string `json:"pin"`
	Size int64  `json:"size"`
	ID   ID     `json:"id"`
}

const (
	maxPinsSize   = 1 << 30
	importWorkers = 8
)

// ImportOptions describe an import.
type ImportOptions struct {
	Message, Tag, Kind string
	// NoFiles leaves the workspace's files as they are.
	NoFiles bool
	// DeltaVersion or IcebergSnapshot chooses a table's version, in place of the newest.
	DeltaVersion, IcebergSnapshot *int64
	// Plain takes every file, even if the source is a table.
	Plain bool
}

// Import stores an s3:// prefix, a web file or a folder as a version of the dataset at
// path, and puts its files there. It reads only what changed since the last import, and
// leaves out what the .linealignore files above path do. Of a Delta or Iceberg table it
// takes one version. A copy of an Iceberg table opens from the workspace's root.
func (w *Workspace) Import(ctx context.Context, url, path string, opts ImportOptions) (*Commit, error) {
	source, err := openIntake(ctx, url, opts)
	if err != nil {
		return nil, err
	}
	co, err := w.toImport(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	files, err := w.source(co)
	if err := cmp.Or(err, source.apartFrom(w.root, co.Dataset)); err != nil {
		return nil, err
	}
	known, err := w.lastPins(ctx, co.Dataset, source.String())
	if err != nil {
		return nil, err
	}
	if err := w.list(ctx, source, co.Dataset, known, opts); err != nil {
		return nil, err
	}
	if err := source.ignore(files.ignores); err != nil {
		return nil, err
	}
	var result Commit
	var followed base
	var writer *content.Writer
	v := &Version{Dataset: co.Dataset, Kind: opts.Kind, Origin: &Origin{Name: source.String()}}
	err = w.Update(ctx, "import", func(tx *Tx) error {
		writer = tx.writer
		pins, err := tx.download(ctx, source, known)
		if err != nil {
			return err
		}
		source.describe(v.Origin, pins)
		if err := tx.storePins(ctx, v, pins); err != nil || opts.NoFiles {
			return err
		}
		if err := tx.saveAll(ctx); err != nil {
			return err
		}
		return w.rehearse(ctx, v)
	}, func(tx *Tx) error {
		b, err := w.baseOf(ctx, v.Dataset)
		if err != nil {
			return err
		}
		// New pins for the same bytes are worth a version: they spare the next read.
		followed = b.caughtUp()
		if old := followed.same(v.Root, opts.Kind); old != nil && old.Origin != nil && *old.Origin == *v.Origin {
			result = Commit{Version: old}
		} else if old := followed.tip; old != nil && old.Origin.sameTable(v.Origin) && followed.same(old.Root, opts.Kind) == old {
			result = Commit{Version: old}
		} else {
			result = Commit{Version: v, Changed: true}
			err = tx.addVersion(ctx, v, opts.Message, followed.head)
		}
		if err != nil {
			return err
		}
		return w.checkTag(ctx, result.Version, opts.Tag)
	})
	if err != nil {
		return nil, err
	}
	result.Stored = writer.Written()
	err = w.land(ctx, "import", result.Version, !opts.NoFiles, func(tx *Tx) error { return w.advance(ctx, tx, followed, result.Version, opts.Tag) })
	if err != nil {
		return nil, err
	}
	gaps, _ := w.Gaps(ctx, result.Version.Root) // the import is done, whatever this finds
	for _, gap := range gaps {
		if gap.Withheld != "" {
			w.opts.Warn(gap.In(result.Version.String()))
		}
	}
	return &result, nil
}

// toImport finds the dataset, and refuses what it can before any download.
func (w *Workspace) toImport(ctx context.Context, path string, opts ImportOptions) (checkout, error) {
	co, err := w.toCommit(ctx, path, CommitOptions{Tag: opts.Tag, Kind: opts.Kind, Force: true})
	if err == nil && co.Source != "" {
		err = fmt.Errorf("%s lies %w; import to another path", co.Dataset, ErrOutside)
	}
	if err != nil || opts.NoFiles {
		return co, err
	}
	st, err := w.Status(ctx, co.Dataset)
	if err != nil || st.State != Modified {
		return co, err
	}
	// Files that were only deleted are no work to lose, and nor is an empty folder.
	if c := st.Changes; len(c.Modified)+len(c.Renamed) > 0 || slices.ContainsFunc(c.Added, func(path string) bool { return path != "/" }) {
		return co, fmt.Errorf("%s %w", co.Dataset, ErrUncommitted)
	}
	return co, nil
}

// lastPins returns, by path, what the last import from an origin read.
func (w *Workspace) lastPins(ctx context.Context, dataset, origin string) (map[string]pin, error) {
	known := map[string]pin{}
	for v, err := range w.Versions(ctx, dataset) {
		if err != nil {
			return nil, err
		}
		if v.Origin == nil || v.Origin.Name != origin || v.Expired {
			continue
		}
		data, _ := w.ReadFile(ctx, v.Origin.Pins, maxPinsSize) // without them, all is read again
		for line := range bytes.Lines(data) {
			if p := (pin{}); json.Unmarshal(line, &p) == nil && p.Pin != "" {
				known[p.Path] = p
			}
		}
		break
	}
	return known, nil
}

// download stores every file of the source that the store does not have.
func (tx *Tx) download(ctx context.Context, source *intake, known map[string]pin) (pins []*pin, err error) {
	add, done := tx.repo.opts.Progress("importing", 0)
	defer done()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(importWorkers)
	for file, err := range source.Files(ctx) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			group.Go(func() error { return err })
			break
		}
		p := &pin{Path: file.Path, Pin: file.Pin}
		pins = append(pins, p)
		group.Go(func() error {
			if old, ok := known[p.Path]; ok && old.Pin == p.Pin {
				*p = old
				if ok, err := tx.Reuse(ctx, Node{ID: old.ID, Size: old.Size}); ok || err != nil {
					return err
				}
			}
			body, err := source.Open(ctx, file)
			if err != nil {
				return err
			}
			defer body.Close()
			n, err := tx.Store(ctx, io.TeeReader(body, counter(add)))
			p.ID, p.Size = n.ID, n.Size
			return err
		})
	}
	return pins, group.Wait()
}

type counter func(int64)

func (add counter) Write(p []byte) (int, error) { add(int64(len(p))); return len(p), nil }

// storePins gives v the tree of the pinned files, and the list of them.
func (tx *Tx) storePins(ctx context.Context, v *Version, pins []*pin) (err error) {
	slices.SortFunc(pins, func(a, b *pin) int { return tree.ComparePaths(a.Path, b.Path) })
	var list bytes.Buffer
	builder, last := tree.NewBuilder(tx.writer.PutMetadata), ""
	for _, p := range pins {
		err = json.NewEncoder(&list).Encode(p)
		if v.Root = (Node{Type: File, ID: p.ID, Size: p.Size, Files: 1}); p.Path != "" {
			err = errors.Join(err, addWithFolders(builder, last, p.Path, v.Root))
		}
		if last = p.Path; err != nil {
			return err
		}
	}
	if last != "" || len(pins) == 0 {
		if v.Root, err = builder.Finish(); err != nil {
			return err
		}
	}
	n, err := tx.Store(ctx, &list)
	v.Origin.Pins = n.ID
	return err
}

// addWithFolders adds a file, and the folders above it that last was not in.
func addWithFolders(builder *tree.Builder, last, path string, n Node) error {
	if last != "" && (last == path || tree.Under(path, last)) {
		return fmt.Errorf("the source has both a file and a folder named %s; import one of them", last)
	}
	for i, depth := 0, 0; i <= len(path); i++ {
		if i < len(path) && path[i] != '/' {
			continue
		}
		_, name := tree.Split(path[:i])
		if depth++; !tree.ValidName(name) || depth > tree.MaxDepth {
			return fmt.Errorf("the source's %q cannot be a path in a dataset", path)
		}
		if i < len(path) && !tree.Under(last, path[:i]) {
			if err := builder.Add(path[:i], Node{Type: Folder}); err != nil {
				return err
			}
		}
	}
	return builder.Add(path, n)
}
