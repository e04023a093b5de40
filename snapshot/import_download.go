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

	"lineal/snapshot/internal/tree"
)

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
