package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lineal/snapshot/internal/content"
)

// CommitOptions describe a new version. The zero value works.
type CommitOptions struct {
	Message string
	// Tag names the version, new or not.
	Tag string
	// Kind is one of Kinds. It defaults to that of the version before.
	Kind string
	// Key names the columns that tell a table's rows apart. It defaults likewise.
	Key []string
	// As gives a name to a folder outside the workspace.
	As string
	// Remote sends the files straight to that remote, and keeps no copy.
	Remote string
	// Force commits a dataset that was only restored in part.
	Force bool
}

// A Commit is the outcome of a commit or an import.
type Commit struct {
	// Version is an old one unless Changed is set.
	Version *Version
	Changed bool
	// Stored counts the bytes that the store gained.
	Stored int64
}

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

// Locate returns the dataset that a path on disk is in or would become, and the
// rest of the path.
func (w *Workspace) Locate(ctx context.Context, path string) (dataset, inner string, err error) {
	name, err := w.Name(path)
	if err == nil {
		dataset, err = w.DatasetAt(ctx, name)
	}
	if known, _ := query(ctx, w.Repository, func(c catalog) (bool, error) { return c.isDataset(dataset), nil }); !known {
		for _, co := range w.outside() {
			if rest, ok := within(co.Source, w.abs(path)); ok {
				dataset, name, err = co.Dataset, co.Dataset, nil
				if rest != "." {
					name += "/" + rest
				}
			}
		}
	}
	if err != nil {
		return "", "", err
	}
	return dataset, strings.TrimPrefix(name[len(dataset):], "/"), nil
}

// Commit stores the file or folder at path as a new version of its dataset, and
// moves the dataset's branch there. It only reads the files.
func (w *Workspace) Commit(ctx context.Context, path string, opts CommitOptions) (*Commit, error) {
	co, err := w.toCommit(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	s, err := w.source(co)
	if err == nil {
		err = s.check()
	}
	if err != nil {
		return nil, err
	}
	var result *Commit
	if opts.Remote != "" {
		result, err = w.commitFar(ctx, co, opts)
	} else {
		result, err = w.commitTo(ctx, w.Repository, co, opts, func(tx *Tx, b base, v *Version) error { return w.advance(ctx, tx, b, v, opts.Tag) })
	}
	if result == nil {
		return nil, err
	}
	if result.Changed {
		w.warnIfInGit(ctx, result.Version)
	} else if opts.Message != "" {
		if note, _ := w.Note(ctx, result.Version.Note); note.Message != opts.Message {
			w.opts.Warn(fmt.Sprintf("the message was not stored, since no version was made; %s keeps its own, %q", result.Version, note.Message))
		}
	}
	// The version is durable. Of what is left, only an outside folder's place cannot
	// be worked out again from the journal.
	if settleErr := w.settle(ctx, result.Version, co.Source); co.Source != "" {
		err = errors.Join(err, settleErr)
	} else if settleErr != nil {
		w.opts.Warn(fmt.Sprintf("the version is stored, but %s may not name it until you commit again: %v", lockName, settleErr))
	}
	return result, err
}

// toCommit finds the dataset, and refuses what it can before any file is read.
func (w *Workspace) toCommit(ctx context.Context, path string, opts CommitOptions) (co checkout, err error) {
	if err := opts.check(); err != nil {
		return co, err
	}
	name, inner := opts.As, ""
	if name == "" {
		name, inner, err = w.Locate(ctx, path)
	} else {
		err = checkName(name)
	}
	if err != nil {
		return co, err
	}
	if inner != "" {
		return co, fmt.Errorf("%w: %s/%s is inside the dataset %s", ErrNested, name, inner, name)
	}
	return query(ctx, w.Repository, func(c catalog) (checkout, error) {
		b, err := w.base(c, name), c.checkNesting(name)
		switch {
		case err != nil:
		case b.Partial && !opts.Force:
			err = fmt.Errorf("%s %w, so a commit would drop its other files", name, ErrPartial)
		case b.ref.Diverged != nil && b.head == nil:
			err = &DivergedError{b.ref}
		case opts.Tag == b.Branch:
			err = fmt.Errorf("%s@%s is a branch; choose another name for the tag", name, opts.Tag)
		default:
			b.Source, err = w.sourceFor(c, b.checkout, path, opts.As != "")
		}
		return b.checkout, err
	})
}

// sourceFor returns the Source of a checkout once path is committed to it, under
// a name that was given or not. A dataset stays outside the workspace or in it.
func (w *Workspace) sourceFor(c catalog, co checkout, path string, named bool) (string, error) {
	own, _ := w.Name(path)
	outside, abs := c.isOutside(co.Dataset), w.abs(path)
	rest, _ := within(co.Source, abs)
	switch {
	case !outside && own == co.Dataset:
		return "", nil
	case !outside && c.isDataset(co.Dataset):
		return "", fmt.Errorf("the dataset %s %w, as a path in the workspace; choose another name", co.Dataset, ErrExists)
	case named:
		return abs, nil
	case co.Source != "" && (rest == "." || !(Source{Path: abs}).exists()):
		return co.Source, nil
	}
	return "", fmt.Errorf("the dataset %s %w, as a folder outside the workspace; to commit %s to it, pass --as %[1]s", co.Dataset, ErrExists, abs)
}

func (opts CommitOptions) check() error {
	if opts.Kind != "" && !slices.Contains(Kinds(), opts.Kind) {
		return fmt.Errorf("%q is no kind of dataset: use one of %s", opts.Kind, strings.Join(Kinds(), ", "))
	}
	if opts.Tag != "" {
		return checkRefName(opts.Tag)
	}
	return nil
}

// same returns the version that a commit of root would only repeat, or nil. Only
// a new version makes a forgotten dataset one again.
func (b base) same(root Node, kind string, key ...string) *Version {
	for _, v := range []*Version{b.tip, b.head} {
		if !b.forgotten && v.holds(root) && (kind == "" || kind == v.Kind) && (len(key) == 0 || slices.Equal(key, v.Key)) {
			return v
		}
	}
	return nil
}

// commitTo stores a version in the workspace's own store or a remote, and calls
// then to add more to the same entry.
func (w *Workspace) commitTo(ctx context.Context, to *Repository, co checkout, opts CommitOptions, then func(*Tx, base, *Version) error) (*Commit, error) {
	var result Commit
	var files *Capture
	var writers []*content.Writer
	store := func(tx *Tx) (err error) {
		writers = append(writers, tx.writer)
		files, err = w.capture(ctx, tx, co, nil, func(c catalog, root Node) bool {
			return w.base(c, co.Dataset).same(root, opts.Kind, opts.Key...) != nil
		})
		return err
	}
	err := to.Update(ctx, "commit", store, func(tx *Tx) error {
		b, err := w.baseOf(ctx, co.Dataset)
		if err != nil {
			return err
		}
		result.Version = b.same(files.Root, opts.Kind, opts.Key...)
		if result.Changed = result.Version == nil; result.Changed {
			result.Version = &Version{Kind: opts.Kind, Key: opts.Key}
			if b.head.holds(files.Root) { // the files are not new, so the same run made it
				result.Version.Run, result.Version.Extends = b.head.Run, b.head.Extends
			}
			err = tx.addCapture(ctx, result.Version, files, opts.Message, b.head)
		}
		if err != nil {
			return err
		}
		return then(tx, b, result.Version)
	})
	if err != nil {
		return nil, err
	}
	for _, writer := range writers {
		result.Stored += writer.Written()
	}
	return &result, nil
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

// checkTag refuses, before v is added, a tag that advance would refuse after.
func (w *Workspace) checkTag(ctx context.Context, v *Version, tag string) (err error) {
	if tag != "" {
		_, err = w.refToChange(ctx, RefChange{Dataset: v.Dataset, Name: tag, Tag: true, Version: v.ID})
	}
	return err
}

// advance moves the branch from b to v, unless it has been there, and tags v.
func (w *Workspace) advance(ctx context.Context, tx *Tx, b base, v *Version, tag string) error {
	if tag != "" {
		if err := tx.setRef(ctx, RefChange{Dataset: v.Dataset, Name: tag, Tag: true, Version: v.ID}); err != nil {
			return err
		}
	}
	// A move by a run is not enough: any person's move would override it unseen.
	there := b.ref.Exists() && (b.ref.Version == v.ID || b.Head == v.ID)
	if b.ref.Version == v.ID {
		b.moves = b.ref.heads
	}
	if there && !slices.ContainsFunc(b.moves, func(m *move) bool { return m.ByRun && m.Target == v.ID }) {
		return nil
	}
	if !there && b.ref.Exists() && b.head != nil && b.Version != b.head.ID && v.Origin == nil {
		// To restore an older version and commit it as it is, is how a commit is undone.
		if restored, _ := w.Version(ctx, b.Version); !restored.holds(v.Root) {
			w.opts.Warn(fmt.Sprintf("the new version follows %s, though these files were not restored from that one", b.head))
		}
	}
	return tx.moveByPerson(ctx, b.ref, v.ID, b.moves)
}

// settle notes that the dataset's files hold v, and says if its branch does not.
func (w *Workspace) settle(ctx context.Context, v *Version, source string) error {
	b, err := w.baseOf(ctx, v.Dataset)
	if err != nil {
		return err
	}
	if b.ref.Diverged != nil {
		w.opts.Warn(fmt.Sprintf("%v; to join them: lineal merge %s@%s", &DivergedError{b.ref}, v.Dataset, b.Branch))
	}
	w.Pin(v)
	if b.Version == v.ID && b.Source == source && !b.Partial {
		return nil
	}
	co := b.checkout
	if co.Version, co.Source, co.Partial = v.ID, source, false; b.ref.Version == v.ID {
		co = co.on(b.ref, v.ID)
	}
	return w.save(ctx, co)
}

// commitFar writes the version to a remote, and moves the branch here, so that it
// is held back like any other move if it would diverge.
func (w *Workspace) commitFar(ctx context.Context, co checkout, opts CommitOptions) (*Commit, error) {
	sync := SyncOptions{Remote: opts.Remote}
	// The version's parent must be there first.
	if _, err := w.Push(ctx, sync); err != nil {
		return nil, err
	}
	far, err := w.partner(ctx, sync, "")
	if err == nil {
		err = w.refuseDoubts(ctx, co)
	}
	if err == nil {
		err = w.adoptRemote(ctx, opts.Remote)
	}
	if err != nil {
		return nil, err
	}
	// The pull may bring moves that the version does not follow.
	var followed base
	result, err := w.commitTo(ctx, far, co, opts, func(_ *Tx, b base, v *Version) error {
		followed = b
		return w.checkTag(ctx, v, opts.Tag)
	})
	if err == nil {
		_, err = w.Pull(ctx, sync)
	}
	if err == nil {
		err = w.Update(ctx, "commit", nil, func(tx *Tx) error { return w.advance(ctx, tx, followed, result.Version, opts.Tag) })
	}
	if err != nil {
		return nil, err
	}
	pushed, err := w.Push(ctx, sync)
	if err == nil {
		err = pushed.Err()
	}
	return result, err
}
