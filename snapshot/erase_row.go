package snapshot

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// RowOptions settle how the files that may have a row are read.
type RowOptions struct {
	// Reading is JSON that the RowFinder understands, or nil. The erasure keeps it, so that
	// later versions are read in the same way.
	Reading json.RawMessage
	// Multiline takes each Doubt for one row.
	Multiline bool
}

// A Removal is a row that an erasure takes from one file.
type Removal struct {
	// File is the newest place that has those bytes.
	File string
	Row  int64
	// Lines are zero unless it is text.
	Lines Lines
}

// PlanEraseRow finds the files of a dataset's versions that have rows with the given
// key, which has a value for each column. It changes nothing, and fails with
// ErrDoubtfulRow if a stray quote may have joined such a row to others.
func (r *Repository) PlanEraseRow(ctx context.Context, dataset string, columns, key []string, opts RowOptions) (*Erasure, error) {
	if len(columns) != len(key) || len(key) == 0 {
		return nil, fmt.Errorf("the key has %d columns, and %d values were given", len(columns), len(key))
	}
	if err := r.Refresh(ctx); err != nil {
		return nil, err
	}
	older, err := r.rules(ctx, dataset)
	if err != nil {
		return nil, err
	}
	rule, known := newRule(older, columns, key, opts.Reading)
	s := r.newRowSearch(dataset, &rule)
	s.rules, s.older, s.known, s.multiline = []rowRule{rule}, older, known, opts.Multiline
	if err := s.history(ctx); err != nil {
		return nil, err
	}
	if len(s.doubts) > 0 {
		return nil, fmt.Errorf("%w: that key is in %s, which quotes make one row, and which may be several", ErrDoubtfulRow, some(s.doubts, maxListed))
	}
	if len(s.hits) == 0 && !slices.ContainsFunc(older, func(old rowRule) bool {
		return old.Hash == hashPlain(old.Salt, key) && slices.Equal(old.Columns, columns)
	}) {
		why := ""
		if others := rule.besidesKey(s.columns); others != nil {
			why = "; it may still be there under another column, which --key names: " + some(others, 8)
		}
		if len(s.unsearched) > 0 {
			why += "; not searched: " + some(s.unsearched, 3)
		}
		return nil, s.near.Explain(fmt.Errorf("%w with that %s in an unexpired version of %s%s", ErrNoRow, sample(columns, 0), dataset, why))
	}
	e := &Erasure{repo: r, files: map[ID]int64{}, row: s, Unsearched: s.unsearched, Columns: columns, Key: key, Near: s.near}
	for _, h := range s.hits {
		e.files[h.ID], e.Rows = h.Size, max(e.Rows, len(h.Rows))
		for i, row := range h.Rows {
			if e.Removals = append(e.Removals, Removal{File: h.name, Row: row}); h.lines != nil {
				e.Removals[len(e.Removals)-1].Lines = h.lines[i]
			}
		}
	}
	return e, e.findHolders(ctx)
}

// isElsewhere reports whether a row is erased, and a dataset is neither its own nor a
// folder that once held it, whose other tables the same key need not concern.
func (e *Erasure) isElsewhere(dataset string) bool {
	return e.row != nil && !strings.HasPrefix(e.row.dataset+"/", dataset+"/")
}

// Survivors searches another version for the row that the plan erases. It reports
// whether that would still be there afterwards, and which files it could not search.
func (e *Erasure) Survivors(ctx context.Context, v *Version) (found bool, unsearched []string, err error) {
	if !e.isElsewhere(v.Dataset) {
		return false, nil, nil
	}
	s := e.searchElsewhere(v.Dataset)
	err = s.version(ctx, v)
	e.Near = s.near
	return len(s.hits)+len(s.doubts) > 0, s.unsearched, err
}

// NewestSurvivor is [Erasure.Survivors] for all versions of a dataset. It returns the newest
// that would still have the row, or nil. Only files that are named as tables count as unsearched.
func (e *Erasure) NewestSurvivor(ctx context.Context, dataset string) (_ *Version, unsearched []string, _ error) {
	if !e.isElsewhere(dataset) {
		return nil, nil, nil
	}
	s := e.searchElsewhere(dataset)
	defer func() { e.Near = s.near }()
	for v, err := range e.repo.Versions(ctx, dataset) {
		if err == nil && !v.Expired {
			err = s.tables(ctx, v)
		}
		if err != nil {
			return nil, s.unsearched, err
		} else if len(s.hits)+len(s.doubts) > 0 {
			return v, s.unsearched, nil
		}
	}
	return nil, s.unsearched, nil
}

// tables searches a version, and notes as unsearched only what is named as a table.
func (s *rowSearch) tables(ctx context.Context, v *Version) error {
	for item, err := range s.repo.Walk(ctx, v.Root) {
		if err == nil && item.Type.IsFile() {
			t, before := &Target{Version: v, Path: item.Path, Node: item.Node}, len(s.unsearched)
			if err = s.file(ctx, t); extension(t) == "" {
				s.unsearched = s.unsearched[:before]
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Erasure) searchElsewhere(dataset string) *rowSearch {
	s := e.repo.newRowSearch(dataset, nil)
	s.rules, s.near = e.row.rules, e.Near
	for id := range e.files {
		s.seen[id] = true
	}
	return s
}

// maxErasedRows keeps a record within its limit.
const maxErasedRows = 50_000

// redact writes each file that has the row again without it. A file is erased in
// the entry that adds its redacted copy, so no other row is ever without a home.
func (s *rowSearch) redact(ctx context.Context, message string) error {
	// A rule that only settles a doubt is recorded too.
	for hits := s.hits; len(hits) > 0 || !s.known && len(s.adding.Settled) > 0; {
		n, rows := 0, 0
		for ; n < min(len(hits), 1024) && (n == 0 || rows+len(hits[n].Rows) <= maxErasedRows); n++ {
			rows += len(hits[n].Rows)
		}
		if err := s.redactSome(ctx, hits[:n], message); err != nil {
			return err
		}
		hits, s.known = hits[n:], true
	}
	return nil
}

func (s *rowSearch) redactSome(ctx context.Context, hits []rowHit, message string) error {
	var body erasure
	var keeps []Keep
	return s.repo.Update(ctx, opErase, func(tx *Tx) error {
		body, keeps = erasure{Dataset: s.dataset}, nil
		for _, h := range hits {
			if tx.writer.Erased().Has(h.ID) {
				continue // someone was first, and the scrub searches what they left
			}
			in, out := io.Pipe()
			go func() { out.CloseWithError(h.write(ctx, out)) }()
			n, err := tx.store(ctx, in)
			if in.CloseWithError(err); err != nil {
				return err
			}
			isCopy := slices.ContainsFunc(s.repo.current().erased.copies[s.dataset], func(f erasedFile) bool { return f.ID == n.ID })
			if lost := h.name + " without that row equals a file that was erased, so its other rows go too"; tx.writer.Erased().Has(n.ID) && !isCopy {
				if s.adding != nil {
					return fmt.Errorf("%s; copy them, and then erase the whole file", lost)
				}
				s.repo.opts.Warn(lost)
			}
			if h.Redacted = n; len(h.Rows) > maxErasedRows {
				h.Rows = nil
			}
			body.Files, keeps = append(body.Files, h.erasedFile), append(keeps, KeepOf(n))
		}
		if s.known {
			return nil
		}
		rule, _ := json.Marshal(s.adding)
		keep, err := tx.StoreMetadata(ctx, rule)
		body.Rule, keeps = keep.ID, append(keeps, keep)
		return err
	}, func(tx *Tx) error {
		if len(keeps) == 0 {
			return nil
		}
		return tx.Add(ctx, &Record{Kind: KindErasure, Keeps: keeps}, body, message)
	})
}

var formatHint = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\.(csv|tsv|tab|txt|jsonl?|ndjson|parquet|pq)(\.gz)?$`)
})

// extension returns no part of a name that could be personal.
func extension(t *Target) string {
	return formatHint().FindString(path.Join(t.Version.Dataset, t.Path))
}
