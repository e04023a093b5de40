package snapshot

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"lineal/snapshot/internal/disk"
)

// A checkout says where a dataset's files in this workspace came from, and so
// what a commit of them follows. A commit replaces only the moves named here: if
// the branch has moved on unseen, it diverges instead of undoing that work.
type checkout struct {
	Dataset string `json:"dataset"`
	Branch  string `json:"branch"`
	// Version is what was put on disk.
	Version ID `json:"version,omitzero"`
	// Head is where Moves had left the branch at the time.
	Head  ID   `json:"head,omitzero"`
	Moves []ID `json:"moves,omitempty"`
	// Entry is how long the journal was. A later move made here takes over, so a
	// commit need not write its checkout.
	Entry uint64 `json:"entry"`
	// Source is where the files of an outside dataset are.
	Source string `json:"source,omitempty"`
	// Partial is set if only a path inside the version was restored.
	Partial bool `json:"partial,omitempty"`
}

func (w *Workspace) checkoutPath(dataset string) string { return w.own("checkouts", fileName(dataset)) }

func readCheckout(path string) (co checkout) {
	if data, _ := os.ReadFile(path); json.Unmarshal(data, &co) != nil {
		return checkout{}
	}
	return co
}

// saved returns the checkout as it was last written. W may be nil.
func (w *Workspace) saved(dataset string) (co checkout) {
	if w != nil {
		co = readCheckout(w.checkoutPath(dataset))
	}
	co.Dataset = dataset
	return co
}

// outside returns the checkouts of the outside datasets.
func (w *Workspace) outside() (all []checkout) {
	entries, _ := os.ReadDir(w.own("checkouts"))
	for _, e := range entries {
		if co := readCheckout(filepath.Join(w.own("checkouts"), e.Name())); co.Source != "" {
			all = append(all, co)
		}
	}
	return all
}

func (w *Workspace) save(ctx context.Context, co checkout) error {
	if err := w.view(ctx, func(c catalog) error { co.Entry = c.Position().Number; return nil }); err != nil {
		return err
	}
	data, _ := json.Marshal(co)
	return disk.WriteFile(w.checkoutPath(co.Dataset), data)
}

// branchOf returns the branch that the dataset is on. W may be nil.
func (w *Workspace) branchOf(c catalog, dataset string) string {
	if ref := c.ref(dataset, w.saved(dataset).Branch); ref.Exists() && !ref.Tag {
		return ref.Name
	}
	return DefaultBranch
}

// A base is a checkout, brought up to date and looked up.
type base struct {
	checkout
	// ref is the branch as it is now, and tip what the dataset's name means, if
	// anything. The files follow head, and the moves that led there.
	ref       Ref
	tip, head *Version
	moves     []*move
	forgotten bool
}

func (w *Workspace) base(c catalog, dataset string) base {
	b := base{checkout: w.saved(dataset), forgotten: c.isForgotten(dataset)}
	if branch := w.branchOf(c, dataset); branch != b.Branch {
		b.Branch, b.Head, b.Moves = branch, ID{}, nil
	}
	b.ref = c.ref(dataset, b.Branch)
	if !b.ref.Exists() {
		b.tip = c.newestGood(dataset)
		// With no branch, no move tells that a run here replaced the files.
		if b.tip != nil && b.tip.Origin == nil && b.tip.Past == nil {
			if r := c.record(b.tip.ID); r.Own && r.entry > b.Entry {
				b.Version, b.Partial = b.tip.ID, false
			}
		}
		b.head, b.moves = b.tip, b.ref.heads
		return b
	}
	if id := c.Get(keyOwnMove + dataset + sep + b.Branch + sep); id != nil {
		if m, _ := c.record(ID(id)).move(); m.entry > b.Entry {
			b.Version, b.Head, b.Moves, b.Partial = m.Target, m.Target, append(m.After, m.id), false
		}
	}
	b.tip, _ = c.versionOf(dataset, b.ref.Version)
	if b.head, _ = c.versionOf(dataset, b.Head); b.head == nil || b.Head == b.ref.Version {
		b.head, b.moves = b.tip, b.ref.heads
		return b
	}
	for _, id := range b.Moves {
		if m, ok := c.record(id).move(); ok {
			b.moves = append(b.moves, m)
		}
	}
	return b
}

// caughtUp returns the base of a change that does not build on the files, and so
// follows the branch as it is now, unless that has diverged.
func (b base) caughtUp() base {
	if b.ref.Diverged == nil {
		b.Head, b.head, b.moves = b.ref.Version, b.tip, b.ref.heads
	}
	return b
}

func (w *Workspace) baseOf(ctx context.Context, dataset string) (base, error) {
	return query(ctx, w.Repository, func(c catalog) (base, error) { return w.base(c, dataset), nil })
}

// on returns the checkout of files that hold version, by someone who has seen
// ref. Of a ref that has diverged, they follow only the way that leads there.
func (co checkout) on(ref Ref, version ID) checkout {
	co.Version, co.Partial = version, false
	if ref.Diverged != nil && !slices.Contains(ref.Diverged, version) {
		return co
	}
	co.Branch, co.Head, co.Moves = ref.Name, ref.Version, nil
	for _, m := range ref.heads {
		if ref.Diverged == nil || m.Target == version {
			co.Moves = append(co.Moves, m.id)
		}
	}
	if ref.Diverged != nil {
		co.Head = version
	}
	return co
}

// keepCheckout runs a change of a branch that leaves the files as they are.
func (w *Workspace) keepCheckout(ctx context.Context, dataset, branch string, change func() error) error {
	before, err := w.baseOf(ctx, dataset)
	if err == nil {
		err = change()
	}
	if err != nil || before.Branch != branch {
		return err
	}
	after, err := w.baseOf(ctx, dataset)
	if err != nil {
		return err
	}
	co := before.on(after.ref, before.Version)
	co.Partial = before.Partial
	return w.save(ctx, co)
}
