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
// It is not safe for concurrent use. Damage that a read meets abandons the transaction
// and causes a rebuild.
type Tx struct {
	pages  *pages
	cursor cursor
	// changes wait to be written in key order, since random inserts in bbolt
	// take quadratic time. A nil value is a deletion.
	changes map[string][]byte
	// finger is the path that Get uses again each time.
	finger path
	// gaps are those that Get met last, by how their keys begin. New keys often come in
	// order, and so fall in the same gap.
	gaps [16]gap
}

// A gap lies between two keys that are known to be neighbours.
type gap struct{ after, before []byte }

// Position returns the last entry that the table reflects.
func (tx *Tx) Position() Position { return tx.cursor.At }

// Get returns the value of key, or nil if there is none.
func (tx *Tx) Get(key string) []byte {
	if value, ok := tx.changes[key]; ok {
		return value
	}
	known := &tx.gaps[0]
	if len(key) > 1 {
		known = &tx.gaps[(key[0]+3*key[1])%byte(len(tx.gaps))]
	}
	if key < string(known.before) && key > string(known.after) {
		return nil
	}
	tx.finger.pages = tx.pages
	p, previous := tx.finger.seek(key)
	if string(p.key) == key {
		return p.value
	}
	*known = gap{previous, p.key}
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
	// Each key has its stored form, or nil for a deletion.
	keys, stored := make([][]byte, 0, len(tx.changes)), make([][]byte, 0, len(tx.changes))
	names := slices.AppendSeq(make([]string, 0, len(tx.changes)), maps.Keys(tx.changes))
	for slices.Sort(names); len(names) > 0; {
		old := seek(tx.pages, names[0])
		link := old.link
		for ; len(names) > 0 && (old.key == nil || names[0] <= string(old.key)); names = names[1:] {
			key, value := []byte(names[0]), tx.changes[names[0]]
			if value != nil {
				value, link = seal(key, value, link), linkTo(key)
			}
			if keys, stored = append(keys, key), append(stored, value); bytes.Equal(old.key, key) {
				old.next()
			}
		}
		if old.key != nil && old.link != link {
			keys, stored = append(keys, bytes.Clone(old.key)), append(stored, seal(old.key, old.value, link))
		}
	}
	tx.pages.checkPuts(keys)
	for i, key := range keys {
		var err error
		if stored[i] == nil {
			tx.pages.checkDelete(key)
			err = bucket.Delete(key)
		} else {
			err = bucket.Put(key, stored[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
