package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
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
	v := &Version{Dataset: co.Dataset, Kind: opts.Kind, Origin: &Origin{Name: source.String()}}
	stored, err := w.update(ctx, "import", func(tx *Tx) error {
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
	result.Stored = stored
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
