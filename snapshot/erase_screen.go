package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/scan"
)

// screen redacts what search finds of the rows that were erased from a dataset.
func (r *Repository) screen(ctx context.Context, dataset string, search func(*rowSearch) error) (*rowSearch, error) {
	s := r.newRowSearch(dataset, nil)
	s.quiet = true
	var err error
	if s.rules, err = r.rules(ctx, dataset); err == nil {
		err = search(s)
	}
	if err == nil {
		err = s.spareShared(ctx)
	}
	if err != nil {
		return s, err
	}
	for _, h := range s.hits {
		r.opts.Warn(h.name + " has a row that was erased, so it is stored without that row")
	}
	return s, s.redact(ctx, "an erased row came back")
}

// screenHeld redacts the files of a dataset that the store itself has.
func (r *Repository) screenHeld(ctx context.Context, dataset string) error {
	_, err := r.screen(ctx, dataset, func(s *rowSearch) error {
		s.held = content.NewReader(r.content)
		return s.history(ctx)
	})
	return err
}

// screenRecords redacts the versions among the records, and reports whether it had to.
// Doubts are the places that may still have an erased row.
func (r *Repository) screenRecords(ctx context.Context, records []*Record) (redacted bool, doubts []string, err error) {
	rules := r.current().erased.rules
	for i := 0; i < len(records) && len(rules) > 0; i++ {
		v, ok := records[i].Version()
		if !ok || records[i].extent == content.Outline {
			continue
		}
		// A dataset that had a row erased may since have become part of this one.
		for _, ruled := range slices.Sorted(maps.Keys(rules)) {
			if inner, within := strings.CutPrefix(ruled+"/", v.Dataset+"/"); within {
				did, places, screenErr := r.screenPart(ctx, ruled, v, strings.TrimSuffix(inner, "/"))
				redacted, doubts, err = redacted || did, append(doubts, places...), errors.Join(err, screenErr)
			}
		}
	}
	return redacted, doubts, err
}

// screenPart redacts what a version has at a path, by the rules of a dataset.
func (r *Repository) screenPart(ctx context.Context, ruled string, v *Version, inner string) (redacted bool, doubts []string, err error) {
	for {
		s, err := r.screen(ctx, ruled, func(s *rowSearch) error { return s.part(ctx, v, inner) })
		if err == nil && len(s.hits) > 0 {
			redacted = true
			continue
		}
		for _, near := range s.near {
			near.Dataset = r.workspace.Typed(near.Dataset)
			r.opts.Warn("a key is like that of an erased row: " + near.String())
		}
		if len(s.doubts) > 0 {
			r.opts.Warn(fmt.Sprintf("the key of an erased row is in %s, which may be one row or several, so the file is kept whole; settle it with lineal erase --row", some(s.doubts, 1)))
		}
		if len(s.unsearched) > 0 {
			r.opts.Warn(fmt.Sprintf("%s may have a row that was erased, since not all of it could be searched: %s", v, some(s.unsearched, 1)))
		}
		return redacted, s.doubts, err
	}
}

// refuseDoubts does for files that go straight to a remote what a push does for versions:
// it sends none that may have an erased row which no redaction would take out.
func (w *Workspace) refuseDoubts(ctx context.Context, co checkout) error {
	rules, err := w.rules(ctx, co.Dataset)
	if len(rules) == 0 || err != nil {
		return err
	}
	files, err := w.source(co)
	if err != nil {
		return err
	}
	s, v := w.newRowSearch(co.Dataset, nil), &Version{Dataset: co.Dataset}
	s.rules, s.quiet, s.onDisk = rules, true, files.Path
	_, err = w.scan(ctx, "reading", files, files.options(), func(item *scan.Item) error {
		if item.Skip != scan.Included || !item.Type.IsFile() || w.current().erased.files.Has(item.ID) {
			return nil
		}
		return s.file(ctx, &Target{Version: v, Path: item.Path, Node: item.Node})
	})
	if err == nil && len(s.doubts) > 0 {
		err = fmt.Errorf("nothing was committed, since an erased row may be in %s; mend its quotes, or commit with no --remote and erase the row again", some(s.doubts, maxListed))
	}
	return err
}
