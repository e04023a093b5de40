package snapshot

import (
	"bytes"
	"context"

	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/textmerge"
)

// maxLineMerge bounds each of the three files of a merge by lines, which are held in memory.
const maxLineMerge = 32 << 20

// mergeLines stores a file that has both sides' changes to a text file. It returns
// nil if they touch, if it would repeat one of a table's keys, or if it cannot tell what they were.
func (tx *Tx) mergeLines(ctx context.Context, name string, keys [][]string, base, ours, theirs *Node) (*Node, error) {
	for _, n := range []*Node{base, ours, theirs} {
		if n == nil || !n.Type.IsFile() || n.Type != base.Type || n.Size > maxLineMerge || tx.writer.Erased().Has(n.ID) {
			return nil, nil
		}
	}
	var texts [3][]byte
	for i, n := range []*Node{ours, theirs, base} {
		var text bytes.Buffer
		err := tx.repo.WriteFile(ctx, &text, n.ID, "file "+n.ID.Short())
		if n == base && content.IsLoss(err) {
			return nil, nil // its version may have expired
		}
		if texts[i] = text.Bytes(); err != nil || !textmerge.IsText(texts[i]) {
			return nil, err
		}
	}
	merged, ok := textmerge.Merge(texts[2], texts[0], texts[1])
	if !ok {
		return nil, nil
	}
	for _, key := range keys {
		if repeats, err := tx.repo.repeatsKey(ctx, name, key, merged, texts[0], texts[1]); repeats || err != nil {
			return nil, err
		}
	}
	n, err := tx.Store(ctx, bytes.NewReader(merged))
	n.Type = base.Type
	return &n, err
}
