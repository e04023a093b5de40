package snapshot

import "context"

// A Capture is a dataset's files as they were read.
type Capture struct {
	Dataset string
	Root    Node
	// Outside and Run are for a new version of them.
	Outside bool
	Run     ID

	// hashed is set if the files were not stored, since a version has them.
	hashed bool
}

// capture reads a dataset. If its files came from a remote they are first only
// hashed, so that no second copy is made where that is enough.
func (w *Workspace) capture(ctx context.Context, tx *Tx, co checkout, seen func(Item), enough func(catalog, Node) bool) (*Capture, error) {
	files := &Capture{Dataset: co.Dataset, Outside: co.Source != "", hashed: true}
	s, err := w.source(co)
	if err != nil {
		return nil, err
	}
	b, err := w.baseOf(ctx, co.Dataset)
	if err != nil {
		return nil, err
	}
	s.seen = seen
	if b.head != nil && !tx.repo.seemsHere(ctx, b.head.Root) {
		if files.Root, err = w.Hash(ctx, s); err != nil {
			return nil, err
		}
		if ok, err := query(ctx, w.Repository, func(c catalog) (bool, error) { return enough(c, files.Root), nil }); ok || err != nil {
			return files, err
		}
	}
	files.hashed = false
	files.Root, err = tx.Snapshot(ctx, s)
	return files, err
}

func (tx *Tx) addCapture(ctx context.Context, v *Version, files *Capture, message string, parent *Version) error {
	if files.hashed {
		return errStale // the version that had these files has just expired
	}
	v.Dataset, v.Root, v.Outside = files.Dataset, files.Root, files.Outside
	return tx.addVersion(ctx, v, message, parent)
}
