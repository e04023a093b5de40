package snapshot

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"lineal/objstore"
	"lineal/snapshot/internal/content"
)

// An Excerpt is some of a repository's records, to be copied with nothing of the others.
type Excerpt struct {
	// Records go byte for byte, with their metadata and the names and ids of their files.
	Records []ID
	// Data are the files of theirs whose bytes go too, unless erased. None may be expired.
	// Each one's Path names it in errors.
	Data []Item
}

// WriteExcerpt makes an empty store a repository of its own that holds an excerpt, and the
// tags of its versions. Cache is an empty folder to work in.
//
// An erasure or an expiry may name other records' files too, so each that bears on the
// excerpt is restated for the excerpt alone, with no author, message or row key. Gaps still
// name an erasure by the id of the original.
func (r *Repository) WriteExcerpt(ctx context.Context, e Excerpt, to objstore.Store, cache string) error {
	records, err := query(ctx, r, func(c catalog) ([]*Record, error) { return c.excerpt(e.Records) })
	if err != nil {
		return err
	}
	roots, erased, err := r.excerptRoots(ctx, records, e.Data)
	if err != nil {
		return err
	}
	erasures, err := r.restateErasures(ctx, erased)
	if err != nil {
		return err
	}
	f := format{Version: formatVersion, Repository: rand.Text(), Store: rand.Text(), Excerpt: true}
	if err := f.write(ctx, to, objstore.IfAbsent); err != nil {
		return err
	}
	excerpt := newRepository(to, "the excerpt", f, cache, r.opts)
	defer excerpt.Close()
	excerpt.probed = true
	store := func(tx *Tx) error {
		add, done := r.opts.Progress("copying", 0)
		defer done()
		return content.Copy{From: r.reader, To: tx.writer, Erasing: erased, Progress: add}.Run(ctx, roots)
	}
	// As after a pull, the store need not hold every file of its records.
	for records = append(erasures, records...); len(records) > 0; store = nil {
		next := batch(records)
		err := excerpt.Update(ctx, opPull, store, func(tx *Tx) error {
			for _, record := range next {
				tx.entry.Records = append(tx.entry.Records, record.raw)
			}
			return nil
		})
		if records = records[len(next):]; err != nil {
			return err
		}
	}
	return nil
}

// excerpt returns the records, oldest first, then their expiries and their tags.
func (c catalog) excerpt(ids []ID) ([]*Record, error) {
	var records, others []*Record
	wanted, datasets := map[ID]bool{}, map[string]bool{}
	for _, id := range ids {
		record := c.record(id)
		if record == nil {
			return nil, fmt.Errorf("%w record %s", ErrUnknown, id.Short())
		} else if wanted[id] {
			continue
		}
		if wanted[id], records = true, append(records, record); c.expired(id) {
			expiry, err := restate(c.record(ID(c.Get(keyExpired+string(id[:])))), Record{About: []ID{id}}, struct{}{})
			if others = append(others, expiry); err != nil {
				return nil, err
			}
		}
		if v, ok := record.Version(); ok {
			datasets[v.Dataset] = true
		}
	}
	for _, dataset := range slices.Sorted(maps.Keys(datasets)) {
		for _, ref := range c.refs(dataset) {
			for _, m := range ref.heads {
				if ref.Tag && wanted[ref.Version] && m.Target == ref.Version {
					others = append(others, c.record(m.id))
				}
			}
		}
	}
	slices.SortStableFunc(records, func(a, b *Record) int { return a.Time.Compare(b.Time) })
	return append(records, others...), nil
}

// restate makes a record of the kind and time of another.
func restate(original *Record, r Record, body any) (_ *Record, err error) {
	r.Kind, r.Time = original.Kind, original.Time
	if r.Body, err = json.Marshal(body); err != nil {
		return nil, err
	}
	raw, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	return DecodeRecord(raw)
}

// excerptRoots returns what to copy, and the erased files that lie under the records.
func (r *Repository) excerptRoots(ctx context.Context, records []*Record, data []Item) (roots []content.Root, erased map[ID]bool, err error) {
	all, erased := r.current().erased, map[ID]bool{}
	search := r.finder(ctx, all.files.Has)
	for _, record := range records {
		for _, root := range record.roots(content.Outline) {
			top := Node{ID: root.ID}
			if roots = append(roots, root); all.files == nil {
				continue
			} else if root.Tree {
				top.Type = Folder
			}
			files, err := search.find(top, 0)
			if err != nil {
				return nil, nil, err
			}
			for _, file := range files {
				for _, id := range all.chain(file.ID) {
					erased[id] = all.files.Has(id)
				}
			}
		}
	}
	for _, file := range data {
		if left, ok := all.left(file.Node); ok {
			roots = append(roots, content.Root{ID: left.ID, Extent: content.Full, Name: file.Path})
		}
	}
	return roots, erased, nil
}

func (r *Repository) restateErasures(ctx context.Context, files map[ID]bool) (restated []*Record, err error) {
	for _, id := range r.current().erased.records {
		original, err := r.Record(ctx, id)
		if err != nil {
			return nil, err
		}
		e, _ := original.erasure()
		own, record := slices.DeleteFunc(e.Files, func(f erasedFile) bool { return !files[f.ID] }), Record{About: []ID{original.original()}}
		for _, f := range own {
			if !f.Redacted.ID.IsZero() {
				record.Keeps = append(record.Keeps, KeepOf(f.Redacted))
			}
		}
		if len(own) > 0 {
			one, err := restate(original, record, erasure{Files: own})
			if restated = append(restated, one); err != nil {
				return nil, err
			}
		}
	}
	return restated, nil
}

// HoldingErasedRows returns those of a version's files, by path, that still have a row which was
// erased from any dataset. For the datasets that it was made from, the row's key is enough. For the
// others, a table must share another column too. A file that is no readable table is passed over.
func (r *Repository) HoldingErasedRows(ctx context.Context, v *Version, files []Item, madeFrom []string) (paths []string, err error) {
	if err := r.ready(ctx); err != nil {
		return nil, err
	}
	holds := map[ID]bool{}
	for dataset := range r.current().erased.rules {
		s := r.newRowSearch(dataset, nil)
		s.quiet = !slices.Contains(madeFrom, dataset)
		if s.rules, err = r.rules(ctx, dataset); err != nil {
			return nil, err
		}
		for _, file := range files {
			s.hits, s.doubts, s.unsearched = nil, nil, nil
			if err := s.file(ctx, &Target{Version: v, Path: file.Path, Node: file.Node}); err != nil {
				return nil, err
			} else if len(s.hits)+len(s.doubts) > 0 {
				holds[file.ID] = true
			}
		}
	}
	for _, file := range files {
		if holds[file.ID] {
			paths = append(paths, file.Path)
		}
	}
	return paths, nil
}
