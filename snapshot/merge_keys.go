package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"sync"
)

// repeatsKey reports whether a merged table may have several rows with one key, and more
// of them than either side has. A file that is no table with those columns has none.
func (r *Repository) repeatsKey(ctx context.Context, name string, columns []string, merged, ours, theirs []byte) (bool, error) {
	if r.opts.MatchRows == nil {
		return true, nil
	}
	dir, err := os.MkdirTemp("", "lineal-merge-")
	if err != nil {
		return false, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	file := &Target{Version: &Version{Dataset: name}}
	q := RowQuery{File: file, Path: filepath.Join(dir, "table"+extension(file)), Columns: columns}
	var mu sync.Mutex
	var isTable [3]bool
	counts := map[ID][3]int32{}
	for i, text := range [][]byte{merged, ours, theirs} {
		if err := os.WriteFile(q.Path, text, 0o600); err != nil {
			return false, err
		}
		q.Match = func(key [][]byte) Likeness {
			id := hashPlain("", key)
			mu.Lock()
			defer mu.Unlock()
			n := counts[id]
			n[i]++
			counts[id] = n
			return OtherKey
		}
		found, err := r.opts.MatchRows(ctx, r, q)
		if err != nil {
			return false, err
		}
		isTable[i] = found.Unsearched == ""
	}
	for _, n := range counts {
		if n[0] > max(1, n[1], n[2]) {
			return true, nil
		}
	}
	return !isTable[0] && (isTable[1] || isTable[2]), nil
}
