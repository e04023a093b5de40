package table

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lineal/snapshot"
)

// An Edit is what one version did to a row.
type Edit struct {
	Version *snapshot.Version
	// Change is "added", "removed", "changed", "erased" if an erasure took the row from the
	// version, or "unknown" if the version cannot be read.
	Change string
	// Row is the row's number in the version, or 0 if that lacks it.
	Row int64
	// Fields has all the values of an added or removed row, and those that differ of a changed one.
	Fields []Field
	// Doubt says why the change is unknown, or why an earlier version may have made it.
	Doubt string
}

// ErrNoKey reports a table for which no key was given or recorded.
var ErrNoKey = errors.New("has no key")

// ErrNoRow reports a key that no version has.
var ErrNoRow = errors.New("has no row")

// mostAlike bounds the rows with one key that Blame compares.
const mostAlike = 100

// A state is the rows that one version has with a key.
type state struct {
	rows    []blamed
	formats format
	// doubt is set if the version could not be read.
	doubt error
	// erased is set if that is because an erasure took this row.
	erased bool
	near   [][]string
}

type blamed struct {
	number int64
	names  []string
	kept
}

// Blame returns the edits that a target's version and its ancestors made to the row with
// a key, newest first. The key's columns default to those that commit recorded. A merge
// that took the row from a parent made none. Each distinct version is scanned once.
// Keys that are near the given one go to opts.Warn, or are in the error.
func Blame(ctx context.Context, repo *snapshot.Repository, target *snapshot.Target, key, values []string, opts Options) ([]Edit, error) {
	if len(key) == 0 {
		if key = Stored(repo, target).Key(ctx); len(key) == 0 {
			return nil, fmt.Errorf("%s %w", target.Version.Dataset, ErrNoKey)
		}
	}
	var history []*snapshot.Version
	var near snapshot.NearMatches
	warn := opts.Warn
	versions, states, byContent := map[snapshot.ID]*snapshot.Version{target.Version.ID: nil}, map[snapshot.ID]state{}, map[snapshot.ID]state{}
	for v, err := range repo.Versions(ctx, target.Version.Dataset) {
		if err != nil {
			return nil, err
		}
		if _, wanted := versions[v.ID]; !wanted {
			continue
		}
		history, versions[v.ID] = append(history, v), v
		for _, parent := range v.Parents {
			versions[parent] = nil
		}
		t := &snapshot.Target{Version: v, Path: target.Path}
		if err := repo.Lookup(ctx, t); errors.Is(err, snapshot.ErrUnknown) {
			continue // the table was not there yet
		} else if err != nil {
			return nil, err
		}
		s, known := byContent[t.Node.ID]
		if !known {
			if s, err = stateOf(ctx, Stored(repo, t), key, values, opts); err == nil && s.rows == nil {
				err = s.recall(ctx, repo, t, key, values)
			}
			for _, other := range s.near {
				near.Add(t, key, repo.Options().ShowKey(other))
			}
		}
		_, malformed := errors.AsType[*Error](err)
		switch {
		case err == nil:
			byContent[t.Node.ID], opts.Warn = s, nil // older versions would say the same again
		case errors.Is(err, snapshot.ErrExpired), errors.Is(err, snapshot.ErrErased), len(history) > 1 && (malformed || errors.Is(err, ErrNoColumn)):
			s.doubt = err
		default:
			return nil, err
		}
		states[v.ID] = s
	}
	var edits []Edit
	for _, v := range history {
		edits = append(edits, editsOf(v, versions, states)...)
	}
	if slices.ContainsFunc(edits, func(e Edit) bool { return e.Change != "unknown" }) {
		for i := 0; i < len(near) && warn != nil; i++ {
			warn(near[i].String())
		}
		return edits, nil
	}
	unread := ""
	if edits != nil {
		unread = fmt.Sprintf(" that can be read (%d cannot: %s)", len(edits), edits[0].Doubt)
	}
	return nil, near.Explain(fmt.Errorf("%s %w with %s = %s, in this version or any before it%s", target, ErrNoRow, some(key), some(values), unread))
}

// recall notes that a table lacks a row because of an erasure, or may.
func (s *state) recall(ctx context.Context, repo *snapshot.Repository, t *snapshot.Target, key, values []string) error {
	key = strings.Split(strings.Join(key, ","), ",")
	sure, maybe, err := repo.ErasuresOfRow(ctx, t.Node, key, KeyValues(len(key), values))
	if s.erased = len(sure) > 0; s.erased {
		s.doubt = fmt.Errorf("the row %w on purpose, by erasure %s", snapshot.ErrErased, sure[0].Short())
	} else if len(maybe) > 0 {
		s.doubt = fmt.Errorf("a row that may have had this key %w, by erasure %s", snapshot.ErrErased, maybe[0].Short())
	}
	return err
}

func stateOf(ctx context.Context, source Source, key, values []string, opts Options) (s state, err error) {
	t, err := Open(ctx, source, opts)
	if err != nil || len(t.columns) == 0 {
		return s, err
	}
	columns, err := t.Select(key...)
	if err != nil {
		return s, err
	}
	numbers, near, err := t.Find(ctx, columns, values)
	switch s.near = near; {
	case err != nil:
		return s, err
	case len(numbers) > mostAlike:
		return s, t.tooAlike(mostAlike)
	case len(numbers) == 0 && t.partial:
		return s, fmt.Errorf("a part of %s, which may have held the row, %w", source, snapshot.ErrErased)
	}
	all, _ := t.Select()
	for row, err := range t.Fetch(ctx, all, slices.Values(numbers)) {
		if err != nil {
			return s, err
		}
		spellings := make([]spelling, len(all))
		for i := range spellings {
			spellings[i].style = t.styles[i]
			k, _, _ := spellings[i].classify(row.batch.cell(row.index, i))
			spellings[i].family, spellings[i].binary = k.family(), true
		}
		s.rows = append(s.rows, blamed{row.Number(), t.columns, keep(row, len(all), spellings)})
	}
	s.formats = t.formats
	return s, nil
}

// editsOf compares a version with the nearest ancestors that could be read.
func editsOf(v *snapshot.Version, versions map[snapshot.ID]*snapshot.Version, states map[snapshot.ID]state) (edits []Edit) {
	now := states[v.ID]
	if now.doubt != nil {
		change := "unknown"
		if now.erased {
			change = "erased"
		}
		return []Edit{{Version: v, Change: change, Fields: []Field{}, Doubt: now.doubt.Error()}}
	}
	var earlier []state
	doubt := ""
	if v.AfterAbsent {
		doubt = "the version before this one could not be imported, and may have done it"
	}
	for queue, seen := slices.Clone(v.Parents), map[snapshot.ID]bool{}; len(queue) > 0; queue = queue[1:] {
		switch id := queue[0]; {
		case seen[id]:
		case versions[id] == nil:
			doubt = "a version before this one is not here"
		case states[id].doubt != nil:
			doubt, queue = "the version before this one cannot be read, and may have done it", append(queue, versions[id].Parents...)
		default:
			earlier = append(earlier, states[id])
		}
		seen[queue[0]] = true
	}
	if earlier == nil {
		earlier = []state{{}}
	}
	if slices.ContainsFunc(earlier, func(old state) bool { return old.editsTo(now) == nil }) {
		return nil
	}
	edits = earlier[0].editsTo(now)
	for i := range edits {
		edits[i].Version, edits[i].Doubt = v, doubt
	}
	return edits
}

// editsTo treats several rows with one key as Compare does. Within one format, any
// change to a value's text counts.
func (old state) editsTo(now state) (edits []Edit) {
	exact := old.formats == now.formats
	gone, come := slices.Clone(old.rows), []blamed{}
	for _, row := range now.rows {
		if i := slices.IndexFunc(gone, func(was blamed) bool { return was.fieldsTo(row, exact) == nil }); i >= 0 {
			gone = slices.Delete(gone, i, i+1)
		} else {
			come = append(come, row)
		}
	}
	if len(gone) == 1 && len(come) == 1 {
		return []Edit{{Change: "changed", Row: come[0].number, Fields: gone[0].fieldsTo(come[0], exact)}}
	}
	for _, row := range gone {
		edits = append(edits, Edit{Change: "removed", Fields: row.fieldsTo(blamed{}, true)})
	}
	for _, row := range come {
		edits = append(edits, Edit{Change: "added", Row: row.number, Fields: blamed{}.fieldsTo(row, true)})
	}
	return edits
}

// fieldsTo lists the values that differ. A column that a row lacks is null in it.
func (old blamed) fieldsTo(now blamed, exact bool) (differ []Field) {
	var names []string
	texts, spelled := map[string][2]*string{}, map[string][2]string{}
	for side, row := range []blamed{old, now} {
		for i, name := range row.names {
			pair, known := texts[name]
			if !known {
				names = append(names, name)
			}
			words := spelled[name]
			if text := row.texts[i]; text != nil && exact {
				words[side] = "=" + *text
			} else if text != nil && *text != "" {
				words[side] = string(row.spelled[i])
			}
			pair[side] = row.texts[i]
			texts[name], spelled[name] = pair, words
		}
	}
	maps.DeleteFunc(texts, func(name string, pair [2]*string) bool {
		return spelled[name][before] == spelled[name][after] || pair[before] != nil && pair[after] != nil && *pair[before] == *pair[after]
	})
	for _, name := range names {
		if pair, ok := texts[name]; ok {
			differ = append(differ, Field{name, pair[before], pair[after]})
		}
	}
	return differ
}
