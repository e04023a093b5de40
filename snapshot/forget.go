package snapshot

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// A forgetting is the body of a record of KindForgetting. It counts until the
// dataset has a later version that no replay made.
type forgetting struct {
	Dataset string `json:"dataset"`
}

// Forgets returns the dataset that the record stops tracking, if it does.
func (r *Record) Forgets() (dataset string, ok bool) {
	var f forgetting
	ok = r.Kind == KindForgetting && json.Unmarshal(r.Body, &f) == nil && checkName(f.Dataset) == nil
	return f.Dataset, ok
}

// forgottenAt returns the time of a dataset's last forgetting, or else zero.
func (c catalog) forgottenAt(dataset string) time.Time {
	if at := c.Get(keyForgot + dataset); at != nil {
		return time.Unix(0, int64(binary.BigEndian.Uint64(at)))
	}
	return time.Time{}
}

func (c catalog) isForgotten(dataset string) bool {
	at := c.forgottenAt(dataset)
	if at.IsZero() {
		return false
	}
	for key := range c.ScanFrom(keyVersion+dataset+sep, instant(at)) {
		if c.version(idIn(key)).Standing != Replayed {
			return false
		}
	}
	return true
}

// Forget stops tracking the named datasets, or those in a named folder that have no tag, and
// returns their names. It warns of the tagged ones that stay.
//
// Their files and versions stay, and refs still name those. But until its next
// version such a path is like one that was never committed: Datasets, lineal.lock and
// .gitignore leave it out, and another dataset may hold it. This travels as any record does.
func (w *Workspace) Forget(ctx context.Context, names []string, message string) (datasets []string, err error) {
	var tagged []string
	err = w.Update(ctx, "forget", nil, func(tx *Tx) error {
		var newest []*Version
		err := w.view(ctx, func(c catalog) (err error) {
			if datasets, tagged, err = w.toForget(c, names); err != nil {
				return err
			}
			newest = nil
			for _, dataset := range datasets {
				if !c.isForgotten(dataset) {
					newest = append(newest, c.newest(keyVersion+dataset+sep, "\xff"))
				}
			}
			return nil
		})
		for i := 0; i < len(newest) && err == nil; i++ {
			record := &Record{Kind: KindForgetting, Time: newest[i].Time.Add(time.Nanosecond)}
			err = tx.Add(ctx, record, forgetting{newest[i].Dataset}, message)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(tagged) > 0 {
		w.opts.Warn("tagged, and so still tracked; to forget one, give its own name: " + some(tagged, maxListed))
	}
	w.changeLock(func(l lock) {
		for _, dataset := range datasets {
			delete(l.pins, dataset)
		}
	}, func(lock) error { return w.showToGit(datasets) })
	return datasets, nil
}

// toForget also takes a dataset that is forgotten, whose lines git may have brought back.
func (w *Workspace) toForget(c catalog, names []string) (datasets, tagged []string, err error) {
	for _, name := range names {
		var found, spared []string
		for _, path := range w.candidates(name) {
			if c.hasVersions(path) {
				found = []string{path}
			}
			if !c.isDataset(path) {
				for _, dataset := range c.datasetsUnder(path + "/") {
					if slices.ContainsFunc(c.refs(dataset), func(ref Ref) bool { return ref.Tag }) {
						spared = append(spared, dataset)
					} else {
						found = append(found, dataset)
					}
				}
			}
			if found != nil || spared != nil {
				break
			}
			if outer, ok := c.enclosing(path); ok {
				return nil, nil, fmt.Errorf("%s is a part of the dataset %s; forget all of that, or list the part in %s", name, outer, ignoreName)
			}
		}
		if found == nil && spared == nil {
			return nil, nil, w.unknownDataset(c, name)
		}
		datasets, tagged = append(datasets, found...), append(tagged, spared...)
	}
	if datasets == nil && tagged != nil {
		return nil, nil, fmt.Errorf("every dataset there is tagged; to forget one, give its own name: %s", some(tagged, maxListed))
	}
	tagged = slices.DeleteFunc(tagged, func(dataset string) bool { return slices.Contains(datasets, dataset) })
	slices.Sort(datasets)
	return slices.Compact(datasets), tagged, nil
}

// warnForgotten tells of the datasets that records from elsewhere have stopped tracking.
func (w *Workspace) warnForgotten(pulled []*Record) {
	var names []string
	for _, r := range pulled {
		if dataset, ok := r.Forgets(); ok && w.current().forgotten[dataset] {
			names = append(names, dataset)
		}
	}
	if slices.Sort(names); names != nil {
		w.opts.Warn("no longer tracked, since someone ran lineal forget; the files and the history stay: " + some(slices.Compact(names), maxListed))
	}
}
