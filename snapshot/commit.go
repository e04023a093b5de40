package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	// Force commits a dataset that was only restored in part, or never, in place of
	// what its branch has.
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

func (opts CommitOptions) check() error {
	if opts.Kind != "" && !slices.Contains(Kinds(), opts.Kind) {
		return fmt.Errorf("%q is no kind of dataset: use one of %s", opts.Kind, strings.Join(Kinds(), ", "))
	}
	if opts.Tag != "" {
		return CheckRefName(opts.Tag)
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
	store := func(tx *Tx) (err error) {
		files, err = w.capture(ctx, tx, co, nil, func(c catalog, root Node) bool {
			return w.base(c, co.Dataset).same(root, opts.Kind, opts.Key...) != nil
		})
		return err
	}
	stored, err := to.update(ctx, "commit", store, func(tx *Tx) error {
		b, err := w.baseOf(ctx, co.Dataset)
		if err != nil {
			return err
		}
		if b, err = w.toFollow(ctx, b, files.Root, opts.Force); err != nil {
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
	result.Stored = stored
	return &result, nil
}
