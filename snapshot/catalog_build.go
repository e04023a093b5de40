package snapshot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lineal/objstore/journal"
	"lineal/snapshot/internal/content"
)

func (r *Repository) projectCatalog(_ context.Context, entries []*journal.Entry, _ *journal.Batch) (func(*journal.Tx) error, error) {
	for _, e := range entries {
		if err := r.checkEntry(e); err != nil {
			return nil, err
		}
		r.content.Forget(e.Retires...)
		if e.Op == opScrub || slices.ContainsFunc(e.Records, isErasure) {
			_ = r.forgetQuotes() // another host's scrub could not reach this cache
		}
	}
	return func(tx *journal.Tx) error {
		for _, e := range entries {
			catalog{tx}.addEntry(e)
		}
		return nil
	}, nil
}

// checkEntry refuses an entry that this program could misread, or that names an
// object which is not lineal's to open or delete.
func (r *Repository) checkEntry(e *journal.Entry) error {
	if len(e.NeedsToRead) > 0 {
		return fmt.Errorf("%s %w: it uses %s", r.name, ErrNewerFormat, strings.Join(e.NeedsToRead, ", "))
	}
	if slices.ContainsFunc(e.Adds, func(o journal.Object) bool { return !content.IsContentKey(o.Key) || o.Size <= 0 }) ||
		slices.ContainsFunc(e.Retires, func(key string) bool { return !content.IsContentKey(key) }) {
		return &journal.DamagedError{Number: e.Number, Reason: "it names an object that is neither a pack nor an index table"}
	}
	return nil
}

func (c catalog) addEntry(e *journal.Entry) {
	c.Put(keyFence, nil)
	c.Put(keyEntry+number(e.Number), e.Bytes())
	for _, key := range e.Retires {
		c.Put(keyRetired+key, nil)
		if content.IsTableKey(key) {
			c.Delete(keyTable + key)
		}
	}
	for _, o := range e.Adds {
		if content.IsTableKey(o.Key) && c.Get(keyRetired+o.Key) == nil {
			c.Put(keyTable+o.Key, []byte(number(uint64(o.Size))))
		}
	}
	if e.Frees {
		c.Put(keyFreed, []byte(number(e.Number)))
	}
	if e.Op == opScrub {
		c.Delete(keyErasing)
	}
	for _, feature := range e.NeedsToWrite {
		if key := keyNeeds + feature[:min(len(feature), 256)]; e.Op != opPull {
			c.Put(key, nil)
		} else if c.Get(key) == nil {
			c.Put(key, []byte{1})
		}
	}
	for i, raw := range e.Records {
		// A malformed record must not shut everyone out; verify and gc report it.
		r, err := DecodeRecord(raw)
		if err != nil {
			continue
		}
		if e.Op == opEvict || e.Op == opPull && !c.has(r.ID) {
			c.Put(keyAway+string(r.ID[:]), nil)
			c.Put(keyLeft, []byte(number(e.Number)))
		}
		if !c.has(r.ID) {
			r.entry, r.Own = e.Number, e.Op != opPull
			c.Put(keyArrival+number(e.Number)+number(uint64(i))+string(r.ID[:]), nil)
			c.addRecord(r)
		}
	}
}

func (c catalog) addRecord(r *Record) {
	own := byte(0)
	if r.Own {
		own = 1
	}
	id := string(r.ID[:])
	when := instant(r.Time) + id
	c.Put(keyRecord+id, append(append([]byte(number(r.entry)), own), r.raw...))
	c.Put(keyKind+r.Kind+sep+when, nil)
	c.Put(keyKind+sep+when, nil)
	for _, other := range r.About {
		c.Put(keyAbout+string(other[:])+when, nil)
	}
	if v, ok := r.Version(); ok {
		c.Put(keyVersion+v.Dataset+sep+when, nil)
		c.Put(keyRoot+v.Dataset+sep+string(v.Root.ID[:])+when, nil)
		c.Put(keyDataset+v.Dataset, nil)
		if v.Standing == Good {
			c.Put(keyGood+v.Dataset+sep+when, nil)
		}
	}
	if m, ok := r.move(); ok {
		c.addMove(m)
	}
	if dataset, ok := r.Forgets(); ok && r.Time.After(c.forgottenAt(dataset)) {
		c.Put(keyForgot+dataset, []byte(instant(r.Time)))
	}
	if r.Kind == KindErasure {
		// As after a gc, a writer that is under way must look at everything again.
		c.Put(keyFreed, []byte(number(r.entry)))
		c.Put(keyErasing, []byte(number(r.entry)))
	}
	if r.Kind == KindExpiry {
		for _, expired := range r.About {
			// Of several expiries the least id counts, in whatever order they came.
			if old := c.Get(keyExpired + string(expired[:])); old == nil || id < string(old) {
				c.Put(keyExpired+string(expired[:]), r.ID[:])
			}
		}
	}
}

func (c catalog) addMove(m *move) {
	ref := m.Dataset + sep + m.Ref + sep
	for _, old := range m.Replaces {
		c.Put(keyOver+ref+string(old[:]), nil)
		c.Delete(keyHead + ref + string(old[:]))
	}
	if !c.replaced(m) {
		c.Put(keyHead+ref+string(m.id[:]), nil)
	}
	if m.own && m.Tool == "" {
		c.Put(keyOwnMove+ref, m.id[:])
	}
}
