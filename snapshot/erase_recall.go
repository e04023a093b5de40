package snapshot

import (
	"context"
	"slices"
	"strings"
)

// ErasuresOfRow returns the erasures that took the row with a key from the files at or under
// root, and those that may have: they knew their row by other columns, or took several at once.
// With no key, it is any row.
func (r *Repository) ErasuresOfRow(ctx context.Context, root Node, columns, key []string) (sure, maybe []ID, err error) {
	if err := r.ready(ctx); err != nil {
		return nil, nil, err
	}
	erased := r.current().erased
	if len(erased.redacted) == 0 {
		return nil, nil, nil
	}
	files, err := r.finder(ctx, erased.files.Has).find(root, 0)
	if err != nil {
		return nil, nil, err
	}
	seen, rulesOf := map[ID]bool{}, map[string][]rowRule{}
	for _, file := range files {
		for _, id := range erased.chain(file.ID) {
			by := erased.files.By(id)
			if _, redacted := erased.redacted[id]; !redacted || seen[by] {
				continue
			}
			record, err := r.Record(ctx, erased.local[by])
			if seen[by] = true; err != nil {
				return nil, nil, err
			}
			e, _ := record.erasure()
			if rulesOf[e.Dataset] == nil {
				if rulesOf[e.Dataset], err = r.rules(ctx, e.Dataset); err != nil {
					return nil, nil, err
				}
			}
			// One with no rule of its own obeyed any of its dataset's.
			rules := rulesOf[e.Dataset]
			if i := slices.Index(erased.rules[e.Dataset], e.Rule); i >= 0 && i < len(rules) {
				rules = rules[i : i+1]
			}
			switch all, some := knownBy(rules, columns, key); {
			case all:
				sure = append(sure, by)
			case some:
				maybe = append(maybe, by)
			}
		}
	}
	return sure, maybe, nil
}

// knownBy reports whether all the rules are for a key, and whether any may be.
func knownBy(rules []rowRule, columns, key []string) (all, some bool) {
	all, some = len(rules) > 0, len(rules) == 0
	for _, rule := range rules {
		testable := len(key) > 0 && slices.EqualFunc(rule.Columns, columns, strings.EqualFold)
		all = all && testable && rule.Hash == hashPlain(rule.Salt, key)
		some = some || !testable || rule.Loose == hashLoose(rule.Salt, key)
	}
	return all, some
}
