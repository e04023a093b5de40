package team

import (
	"bytes"
	"context"

	"github.com/zeebo/blake3"

	"lineal/objstore"
	"lineal/snapshot"
	"lineal/snapshot/internal/pack"
)

func fileOf(text string) snapshot.Item {
	return snapshot.Item{Path: "the file", Node: snapshot.Node{Type: snapshot.File, ID: blake3.Sum256([]byte(text)), Size: int64(len(text)), Files: 1}}
}

// holding returns the key of an object that has the text, plainly or in a blob.
func holding(ctx context.Context, store objstore.Store, text string) (string, error) {
	for info, err := range store.List(ctx, "", "") {
		if err != nil {
			return "", err
		}
		data, err := objstore.ReadAll(ctx, store, info.Key, pack.MaxSize)
		if err != nil || bytes.Contains(data, []byte(text)) {
			return info.Key, err
		}
		name, isPack := pack.ParseKey(info.Key)
		if !isPack {
			continue
		}
		entries, err := pack.Contents(name, data)
		for i := 0; i < len(entries) && err == nil; i++ {
			var blob []byte
			if blob, err = pack.Expand(entries[i], data[entries[i].Offset:][:entries[i].Stored], nil); bytes.Contains(blob, []byte(text)) {
				return info.Key, nil
			}
		}
		if err != nil {
			return info.Key, err
		}
	}
	return "", nil
}

// lacks fails the test if origin, or a member's store or caches, has the text.
func (tm *team) lacks(text string, members ...*member) {
	tm.Helper()
	stores := []objstore.Store{tm.remotes[origin]}
	for _, m := range members {
		stores = append(stores, m.store(), objstore.NewFolder(m.dir+"/.lineal/cache"), objstore.NewFolder(m.opts.Cache))
	}
	for i, store := range stores {
		if key := must(holding(tm.Context(), store, text))(tm); key != "" {
			tm.Errorf("%s in store %d has the erased %.12q", key, i, text)
		}
	}
}

func finishErasures(ctx context.Context, w *snapshot.Workspace) error {
	plan, err := w.PlanErase(ctx)
	if err == nil {
		err = plan.Apply(ctx, "")
	}
	if err != nil {
		return err
	}
	return w.PushErasures(ctx, snapshot.SyncOptions{})
}

// tryErase carries out a plan in the member's store, and then in origin unless local.
func (m *member) tryErase(local bool, plan func(*snapshot.Workspace) (*snapshot.Erasure, error)) (*snapshot.Erasure, error) {
	return command(m, func(w *snapshot.Workspace) (*snapshot.Erasure, error) {
		e, err := plan(w)
		if err == nil {
			err = e.Apply(m.Context(), "")
		}
		if err != nil || local {
			return e, err
		}
		return e, w.PushErasures(m.Context(), snapshot.SyncOptions{})
	})
}

func (m *member) file(text string) func(*snapshot.Workspace) (*snapshot.Erasure, error) {
	return func(w *snapshot.Workspace) (*snapshot.Erasure, error) { return w.PlanErase(m.Context(), fileOf(text)) }
}

func (m *member) row(key string) func(*snapshot.Workspace) (*snapshot.Erasure, error) {
	return func(w *snapshot.Workspace) (*snapshot.Erasure, error) {
		return w.PlanEraseRow(m.Context(), dataset, []string{"id"}, []string{key}, snapshot.RowOptions{})
	}
}

func (m *member) erase(plan func(*snapshot.Workspace) (*snapshot.Erasure, error)) *snapshot.Erasure {
	m.Helper()
	return must(m.tryErase(false, plan))(m)
}
