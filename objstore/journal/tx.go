package journal

import (
	"bytes"
	"iter"
	"maps"
	"slices"

	"go.etcd.io/bbolt"
)

// A Tx is one transaction on a projection's table. Keys that begin with byte
// 0xFF are reserved. Values that it returns are valid only until it ends.
//
// Damage that a read meets abandons the transaction and causes a rebuild.
type Tx struct {
	pages  *pages
	cursor cursor
	// changes wait to be written in key order, since random inserts in bbolt
	// take quadratic time. A nil value is a deletion.
	changes map[string][]byte
}

// Position returns the last entry that the table reflects.
func (tx *Tx) Position() Position { return tx.cursor.At }

// Get returns the value of key, or nil if there is none.
func (tx *Tx) Get(key string) []byte {
	if value, ok := tx.changes[key]; ok {
		return value
	}
	if p := seek(tx.pages, key); string(p.key) == key {
		return p.value
	}
	return nil
}

// Scan yields, in key order, the pairs whose keys begin with prefix, with the
// prefix taken off. It does not see this transaction's own changes.
func (tx *Tx) Scan(prefix string) iter.Seq2[[]byte, []byte] { return tx.ScanFrom(prefix, "") }

// ScanFrom is Scan that starts at the key prefix+from.
func (tx *Tx) ScanFrom(prefix, from string) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for p := seek(tx.pages, prefix+from); p.under(prefix) && yield(p.key[len(prefix):], p.value); {
			p.next()
		}
	}
}

// ScanBack yields, in falling order, the pairs of Scan whose keys are below
// prefix+before.
func (tx *Tx) ScanBack(prefix, before string) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		p := seek(tx.pages, prefix+before)
		for p.previous(); p.under(prefix) && yield(p.key[len(prefix):], p.value); {
			p.previous()
		}
	}
}

// Put sets key to value, which the caller must not change afterwards.
func (tx *Tx) Put(key string, value []byte) {
	if value == nil {
		value = []byte{}
	}
	tx.change(key, value)
}

// Delete removes key.
func (tx *Tx) Delete(key string) { tx.change(key, nil) }

func (tx *Tx) change(key string, value []byte) {
	if tx.changes == nil {
		tx.changes = map[string][]byte{}
	}
	tx.changes[key] = value
}

// flush writes the changes, and relinks each unchanged pair that follows one.
func (tx *Tx) flush(bucket *bbolt.Bucket) error {
	type write struct{ key, stored []byte }
	writes := make([]write, 0, len(tx.changes))
	for names := slices.Sorted(maps.Keys(tx.changes)); len(names) > 0; {
		old := seek(tx.pages, names[0])
		link := old.link
		for ; len(names) > 0 && (old.key == nil || names[0] <= string(old.key)); names = names[1:] {
			w := write{key: []byte(names[0])}
			if value := tx.changes[names[0]]; value != nil {
				w.stored, link = seal(w.key, value, link), linkTo(w.key)
			}
			if writes = append(writes, w); bytes.Equal(old.key, w.key) {
				old.next()
			}
		}
		if old.key != nil && old.link != link {
			writes = append(writes, write{bytes.Clone(old.key), seal(old.key, old.value, link)})
		}
	}
	for _, w := range writes {
		var err error
		if w.stored == nil {
			tx.pages.checkDelete(w.key)
			err = bucket.Delete(w.key)
		} else {
			tx.pages.checkPut(w.key)
			err = bucket.Put(w.key, w.stored)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
