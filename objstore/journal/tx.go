package journal

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"maps"
	"slices"

	"go.etcd.io/bbolt"
)

// A Tx is one transaction on a projection's table. Keys that begin with byte
// 0xFF are reserved. Values that it returns are valid only until it ends.
//
// bbolt keeps no checksums, so each value is stored with one that covers its
// key too. Every pair that a search ends on is checked, and so are the pairs on
// both sides of a gap, which is what shows that an absent key is really absent.
// A failed check abandons the transaction and causes a rebuild.
type Tx struct {
	bucket *bbolt.Bucket
	cursor cursor
	// changes wait to be written in key order, since random inserts in bbolt
	// take quadratic time. A nil value is a deletion.
	changes map[string][]byte
}

// Position returns the last entry that the table reflects.
func (tx *Tx) Position() Position { return tx.cursor.At }

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value)
}

func checked(key, stored []byte) []byte {
	if key == nil {
		return nil
	}
	n := len(stored) - 4
	if n < 0 || binary.LittleEndian.Uint32(stored[n:]) != checksum(key, stored[:n]) {
		panic("a value does not match its checksum")
	}
	return stored[:n:n]
}

// seek moves to the first key that is not below target.
func (tx *Tx) seek(target []byte) (c *bbolt.Cursor, key, value []byte) {
	c = tx.bucket.Cursor()
	key, stored := c.Seek(target)
	value = checked(key, stored)
	if bytes.Equal(key, target) {
		return c, key, value
	}
	before, stored := c.Prev()
	checked(before, stored)
	// The cursor's own key sorts last, so only a new table has an end to reach.
	if key == nil && before != nil || key != nil && bytes.Compare(key, target) < 0 || bytes.Compare(before, target) >= 0 {
		panic("keys are out of order")
	}
	c.Seek(target)
	return c, key, value
}

// Get returns the value of key, or nil if there is none.
func (tx *Tx) Get(key string) []byte {
	if value, ok := tx.changes[key]; ok {
		return value
	}
	if _, found, value := tx.seek([]byte(key)); string(found) == key {
		return value
	}
	return nil
}

// Scan yields, in key order, the pairs whose keys begin with prefix, with the
// prefix taken off. It does not see this transaction's own changes.
func (tx *Tx) Scan(prefix string) iter.Seq2[[]byte, []byte] { return tx.ScanFrom(prefix, "") }

// ScanFrom is Scan that starts at the key prefix+from.
func (tx *Tx) ScanFrom(prefix, from string) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		c, key, value := tx.seek([]byte(prefix + from))
		for bytes.HasPrefix(key, []byte(prefix)) && yield(key[len(prefix):], value) {
			key, value = c.Next()
			value = checked(key, value)
		}
	}
}

// ScanBack yields, in falling order, the pairs of Scan whose keys are below
// prefix+before.
func (tx *Tx) ScanBack(prefix, before string) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		c, _, _ := tx.seek([]byte(prefix + before))
		for {
			key, value := c.Prev()
			value = checked(key, value)
			if !bytes.HasPrefix(key, []byte(prefix)) || !yield(key[len(prefix):], value) {
				return
			}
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

func (tx *Tx) flush() error {
	for _, name := range slices.Sorted(maps.Keys(tx.changes)) {
		key, value := []byte(name), tx.changes[name]
		var err error
		if value == nil {
			err = tx.bucket.Delete(key)
		} else {
			err = tx.bucket.Put(key, binary.LittleEndian.AppendUint32(slices.Clip(value), checksum(key, value)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
