package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/tree"
)

// A rowSearch looks for erased rows in the files of one dataset, each file once.
type rowSearch struct {
	repo    *Repository
	dataset string
	rules   []rowRule
	// adding is the rule to record with the first redaction, unless it is known.
	adding *rowRule
	known  bool
	// older are rules that are not looked for, whose settled doubts count. Multiline
	// settles the rest, in the rule that is being made.
	older     []rowRule
	multiline bool
	// held, if set, limits the search to the files that it has.
	held *content.Reader
	// onDisk, if set, is where the files of the targets are, which no version has yet.
	onDisk string
	// quiet leaves out of unsearched the files that were never meant as tables.
	quiet bool

	seen       map[ID]bool
	hits       []rowHit
	unsearched []string
	// doubts are the places that have a key, in files that stay whole because of them.
	doubts []string
	near   NearMatches
	// columns are those of the first table that was searched.
	columns []string
}

type rowHit struct {
	erasedFile
	name  string
	lines []Lines
	write func(context.Context, io.Writer) error
}

func (r *Repository) newRowSearch(dataset string, adding *rowRule) *rowSearch {
	return &rowSearch{repo: r, dataset: dataset, adding: adding, known: adding == nil, seen: map[ID]bool{}}
}

// aliases returns the datasets, forgotten or not, that have had the files at a path, each
// with the path inside it. Those that lie under the path have had only some.
func (c catalog) aliases(at string) map[string]string {
	inner := map[string]string{}
	for _, name := range c.allNames(at + "/") {
		inner[name] = ""
	}
	for name := at; name != ""; name, _ = tree.Split(name) {
		if c.hasVersions(name) {
			inner[name] = strings.TrimPrefix(at[len(name):], "/")
		}
	}
	return inner
}

// history searches every version, and every redacted copy, which outlives its version.
// It includes those from when the same files were tracked under another name.
func (s *rowSearch) history(ctx context.Context) error {
	aliases, err := query(ctx, s.repo, func(c catalog) (map[string]string, error) {
		all := c.aliases(s.dataset)
		// Nobody reads a plan of a quiet search, and what now lies under a forgotten folder may be other tables.
		if s.quiet && c.hasVersions(s.dataset) && c.isForgotten(s.dataset) {
			for _, name := range c.allNames(s.dataset + "/") {
				delete(all, name)
			}
		}
		return all, nil
	})
	if err != nil {
		return err
	}
	delete(aliases, s.dataset)
	for _, dataset := range slices.Insert(slices.Sorted(maps.Keys(aliases)), 0, s.dataset) {
		if err := s.historyOf(ctx, dataset, aliases[dataset]); err != nil {
			return err
		}
	}
	return nil
}

func (s *rowSearch) historyOf(ctx context.Context, dataset, inner string) error {
	for v, err := range s.repo.Versions(ctx, dataset) {
		if err == nil {
			err = s.part(ctx, v, inner)
		}
		if err != nil {
			return err
		}
	}
	if inner != "" {
		return nil // a copy does not say which path it stands for
	}
	for _, f := range s.repo.current().erased.copies[dataset] {
		name := &Version{Dataset: "a redacted copy" + f.Extension, ID: f.Redacted.ID}
		if err := s.file(ctx, &Target{Version: name, Node: f.Redacted}); err != nil {
			return err
		}
	}
	return nil
}

func (s *rowSearch) version(ctx context.Context, v *Version) error { return s.part(ctx, v, "") }

// part searches what a version has at a path, if anything.
func (s *rowSearch) part(ctx context.Context, v *Version, inner string) error {
	if v.Expired {
		return nil
	}
	top, err := s.repo.trees(ctx).Lookup(v.Root, inner)
	if errors.Is(err, tree.ErrNoPath) {
		return nil
	} else if err != nil {
		return err
	}
	for item, err := range s.repo.Walk(ctx, top) {
		if err == nil && item.Type.IsFile() {
			err = s.file(ctx, &Target{Version: v, Path: path.Join(inner, item.Path), Node: item.Node})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// file stops at the first key that has rows in it. The redacted copy is searched in turn.
func (s *rowSearch) file(ctx context.Context, t *Target) error {
	var ok bool
	if t.Node, ok = s.repo.current().erased.left(t.Node); !ok || t.Node.Size == 0 || s.seen[t.Node.ID] {
		return nil
	}
	if s.held != nil {
		if here, err := s.held.Lists(ctx, t.Node.ID); !here {
			return err
		}
	}
	if s.repo.opts.MatchRows == nil {
		return fmt.Errorf("a row was erased from %s, and this program cannot look for it: set Options.MatchRows", s.dataset)
	}
	mark := s.cleanMark(t)
	if _, err := os.Stat(mark); err == nil {
		return nil
	}
	var unsearched, doubts []string
	clean := true
	for _, q := range queries(s.rules) {
		if q.File = t; s.onDisk != "" {
			q.Path = filepath.Join(s.onDisk, filepath.FromSlash(t.Path))
		}
		found, err := s.repo.opts.MatchRows(ctx, s.repo, q)
		if content.IsLoss(err) && s.repo.Refresh(ctx) == nil && s.repo.current().erased.files.Has(t.Node.ID) {
			return s.file(ctx, t) // another erasure took it meanwhile
		}
		if s.columns == nil {
			s.columns = found.Columns
		}
		if len(found.Near) > 0 && (!s.quiet || s.resembles(found.Columns)) {
			in := *t.Version // a redacted copy goes by another name
			in.Dataset, clean = s.dataset, false
			for _, key := range found.Near {
				s.near.add(&Target{Version: &in, Path: t.Path}, NearMatch{Columns: q.Columns, Key: s.repo.opts.ShowKey(key), erasing: true})
			}
		}
		switch open := s.unsettled(t, found.Doubts); {
		case err != nil:
			return err
		case len(found.Numbers)+len(open) > 0 && s.quiet && !s.resembles(found.Columns):
			unsearched = append(unsearched, t.String()+" has the key of an erased row, but is kept whole: it has none of that table's other columns")
		case len(open) > 0:
			doubts = append(doubts, open...)
		case len(found.Numbers) > 0:
			s.noteColumns(found.Columns)
			file := erasedFile{ID: t.Node.ID, Size: t.Node.Size, Rows: found.Numbers, Extension: extension(t)}
			s.seen[t.Node.ID], s.hits = true, append(s.hits, rowHit{file, t.String(), found.Lines, found.WriteWithout})
			return nil
		case found.Unsearched != "" && s.quiet && t.Path != "" && extension(t) == "":
			clean = false
		case found.Unsearched != "":
			unsearched = append(unsearched, found.Unsearched)
		}
	}
	clean = clean && len(unsearched)+len(doubts) == 0
	s.unsearched, s.doubts = append(s.unsearched, unsearched...), append(s.doubts, doubts...)
	// Under another name the same bytes may yet be read as a table.
	if s.seen[t.Node.ID] = clean || extension(t) != ""; clean && s.known && s.adding == nil && s.onDisk == "" {
		_ = disk.WriteHint(mark, nil)
	}
	return nil
}

// unsettled names the doubts that no user has taken for one row.
func (s *rowSearch) unsettled(t *Target, doubts []Doubt) (open []string) {
	for _, d := range doubts {
		settles := func(rule rowRule) bool { return len(rule.Settled) > 0 && slices.Contains(rule.Settled, rule.hashOf(d)) }
		switch {
		case slices.ContainsFunc(s.rules, settles) || slices.ContainsFunc(s.older, settles):
		case !s.multiline:
			name := t.String()
			if s.onDisk != "" {
				name = path.Join(s.dataset, t.Path)
			}
			open = append(open, d.String()+" of "+name)
		case !settles(*s.adding) && len(s.adding.Settled) < maxSettled:
			s.adding.Settled, s.known = append(s.adding.Settled, s.adding.hashOf(d)), false
		}
	}
	return open
}

// noteColumns tells the rule that is being made which tables it is for.
func (s *rowSearch) noteColumns(columns []string) {
	if s.adding != nil {
		s.adding.Others = slices.Compact(slices.Sorted(slices.Values(append(s.adding.Others, s.adding.besidesKey(columns)...))))
	}
}

// resembles reports whether a table may be one that a rule was made for. Another that only
// has a key of the same name, such as id, is about something else.
func (s *rowSearch) resembles(columns []string) bool {
	return slices.ContainsFunc(s.rules, func(rule rowRule) bool {
		others := rule.besidesKey(columns)
		return len(others) == 0 || len(rule.Others) == 0 || slices.ContainsFunc(others, func(name string) bool { return slices.Contains(rule.Others, name) })
	})
}

// spareShared drops the hits that another dataset holds too. An erasure takes a file from
// every version that has it, and nobody has agreed to that.
func (s *rowSearch) spareShared(ctx context.Context) error {
	if len(s.hits) == 0 {
		return nil
	}
	holders := map[ID]*Version{}
	for _, h := range s.hits {
		holders[h.ID] = nil
	}
	err := s.repo.findKept(ctx, func(id ID) bool { _, ok := holders[id]; return ok }, func(record *Record, _ Keep, file Item) error {
		if v, ok := record.Version(); ok && !strings.HasPrefix(path.Join(v.Dataset, file.Path)+"/", s.dataset+"/") && record.extent != content.Outline && s.repo.current().erased.rules[v.Dataset] == nil {
			holders[file.ID] = v
		}
		return nil
	})
	s.hits = slices.DeleteFunc(s.hits, func(h rowHit) bool {
		if v := holders[h.ID]; v != nil {
			s.repo.opts.Warn(fmt.Sprintf("%s has a row that was erased, and is kept whole since %s has the same bytes; lineal erase --row takes it from both", h.name, v))
		}
		return holders[h.ID] != nil
	})
	return err
}

// cleanMark is a file that exists if this host has found none of the rows in t.
func (s *rowSearch) cleanMark(t *Target) string {
	cache := s.repo.cache
	if s.repo.opener != nil {
		cache = s.repo.opener.cache
	}
	return filepath.Join(cache, "searched", fileName(fmt.Sprint(t.Node.ID, extension(t), s.rules)))
}
