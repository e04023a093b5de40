package snapshot

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"lineal/snapshot/internal/blob"
)

// A RowFinder looks in one stored file for the rows whose key matches. Match may be
// called on any goroutine. Package table has the RowFinder for the formats it reads.
type RowFinder func(ctx context.Context, repo *Repository, file *Target, columns []string, match func(key [][]byte) bool) (FoundRows, error)

// FoundRows is what a RowFinder found.
type FoundRows struct {
	// Numbers count from 1, and rise.
	Numbers []int64
	// Columns are all that the file has.
	Columns []string
	// WriteWithout writes the file again, less those rows.
	WriteWithout func(context.Context, io.Writer) error
	// Unsearched says why the file could not be searched, if it could not.
	Unsearched string
}

// A rowRule knows a row by its key, and does not hold the key.
type rowRule struct {
	Columns []string `json:"columns"`
	Salt    string   `json:"salt"`
	Hash    ID       `json:"hash"`
	// Others are the other columns, in lower case, of the tables that had the row.
	Others []string `json:"others,omitempty"`
}

func (rule rowRule) besidesKey(columns []string) (others []string) {
	for _, name := range columns {
		if !slices.ContainsFunc(rule.Columns, func(key string) bool { return strings.EqualFold(key, name) }) {
			others = append(others, strings.ToLower(name))
		}
	}
	return others
}

const maxRuleSize = 1 << 20

var rowKeyDomain = blob.NewDomain("lineal 1 erased row")

func newRule(columns, key []string) rowRule {
	rule := rowRule{Columns: columns, Salt: rand.Text()}
	rule.Hash = hashKey(rule.Salt, key)
	return rule
}

func hashKey[T string | []byte](salt string, key []T) ID {
	text := blob.AppendText(make([]byte, 0, 128), salt)
	for _, value := range key {
		text = append(blob.AppendNumber(text, int64(len(value))), value...)
	}
	return rowKeyDomain.Sum(text)
}

func (r *Repository) rules(ctx context.Context, dataset string) (rules []rowRule, err error) {
	for _, id := range r.current().erased.rules[dataset] {
		var rule rowRule
		data, err := r.ReadFile(ctx, id, maxRuleSize)
		if err == nil {
			err = json.Unmarshal(data, &rule)
		}
		if err != nil {
			return nil, fmt.Errorf("read which rows were erased from %s: %w", dataset, err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// PlanEraseRow finds the files of a dataset's versions that have rows with the given
// key, which has a value for each column. It changes nothing.
func (r *Repository) PlanEraseRow(ctx context.Context, dataset string, columns, key []string) (*Erasure, error) {
	if len(columns) != len(key) || len(key) == 0 {
		return nil, fmt.Errorf("the key has %d columns, and %d values were given", len(columns), len(key))
	}
	if err := r.Refresh(ctx); err != nil {
		return nil, err
	}
	rules, err := r.rules(ctx, dataset)
	if err != nil {
		return nil, err
	}
	rule := newRule(columns, key)
	s := r.newRowSearch(dataset, &rule)
	// Rules with one salt cost one hash a row, however many there are.
	for _, old := range rules {
		if slices.Equal(old.Columns, columns) {
			rule.Salt, rule.Hash = old.Salt, hashKey(old.Salt, key)
			if s.known = old.Hash == rule.Hash; s.known {
				break
			}
		}
	}
	s.rules = []rowRule{rule}
	if err := s.history(ctx); err != nil {
		return nil, err
	}
	if len(s.hits) == 0 && !s.known {
		why := ""
		if len(s.unsearched) > 0 {
			why = "; not searched: " + sample(s.unsearched[:min(len(s.unsearched), 3)], len(s.unsearched))
		}
		return nil, fmt.Errorf("%w with that %s in an unexpired version of %s%s", ErrNoRow, sample(columns, 0), dataset, why)
	}
	e := &Erasure{repo: r, files: map[ID]int64{}, row: s, Unsearched: s.unsearched}
	for _, h := range s.hits {
		e.files[h.ID], e.Rows = h.Size, max(e.Rows, len(h.Rows))
	}
	return e, e.findHolders(ctx)
}

// Survivors searches another version for the row that the plan erases. It reports
// whether that would still be there afterwards, and which files it could not search.
func (e *Erasure) Survivors(ctx context.Context, v *Version) (found bool, unsearched []string, err error) {
	if e.row == nil || v.Dataset == e.row.dataset {
		return false, nil, nil
	}
	s := e.repo.newRowSearch(v.Dataset, nil)
	s.rules = e.row.rules
	for id := range e.files {
		s.seen[id] = true
	}
	err = s.version(ctx, v)
	return len(s.hits) > 0, s.unsearched, err
}

// maxErasedRows keeps a record within its limit.
const maxErasedRows = 50_000

// redact writes each file that has the row again without it. A file is erased in
// the entry that adds its redacted copy, so no other row is ever without a home.
func (s *rowSearch) redact(ctx context.Context, message string) error {
	for hits := s.hits; len(hits) > 0; {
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
			n, err := tx.Store(ctx, in)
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

var formatHint = regexp.MustCompile(`(?i)\.(csv|tsv|tab|txt|jsonl?|ndjson|parquet|pq)(\.gz)?$`)

// extension returns no part of a name that could be personal.
func extension(t *Target) string { return formatHint.FindString(path.Join(t.Version.Dataset, t.Path)) }
