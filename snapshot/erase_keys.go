package snapshot

import (
	"context"
	"slices"
	"strings"
)

// ErasedKeys returns a quick test of whether a row was erased from a dataset by its key in
// some columns, or nil if none was. The test takes a value for each column.
func (r *Repository) ErasedKeys(ctx context.Context, dataset string, columns []string) (func(key []string) bool, error) {
	if err := r.ready(ctx); err != nil {
		return nil, err
	}
	rules, err := r.rules(ctx, dataset)
	hashes := map[string]map[ID]bool{}
	for _, rule := range rules {
		if !slices.EqualFunc(rule.Columns, columns, strings.EqualFold) {
			continue
		} else if hashes[rule.Salt] == nil {
			hashes[rule.Salt] = map[ID]bool{}
		}
		hashes[rule.Salt][rule.Hash] = true
	}
	if len(hashes) == 0 {
		return nil, err
	}
	return func(key []string) bool {
		for salt, erased := range hashes {
			if erased[hashPlain(salt, key)] {
				return true
			}
		}
		return false
	}, nil
}
