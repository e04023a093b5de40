package snapshot

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"lineal/objstore/journal"
	"lineal/snapshot/internal/content"
)

// The catalog is the small index of a journal: its records, versions and refs.
// Each key is a letter and the parts named beside it. Names end with sep.
const (
	catalogSchema = "catalog 2"
	sep           = "\x00"

	keyEntry   = "j" // number → the entry's bytes, a spare for repair
	keyTable   = "t" // key → size, for each live index table
	keyRetired = "x" // key
	keyFreed   = "f" // → number of the last entry that freed content
	keyLeft    = "l" // → number of the last entry that left files to a remote
	keyErasing = "u" // → number of the last entry with an erasure, until a scrub follows it
	keyNeeds   = "w" // feature needed to write → 1 if only pulls have brought it
	keyRecord  = "r" // id → entry number, own flag, bytes
	keyArrival = "n" // entry number, place in it, id
	keyKind    = "k" // kind, time, id; and again under the empty kind
	keyAbout   = "a" // id named, time, id
	keyDataset = "d" // dataset
	keyVersion = "v" // dataset, time, id
	keyGood    = "g" // the same, for good versions alone
	keyRoot    = "s" // dataset, snapshot id, time, id
	keyHead    = "h" // dataset, ref, id of a move that none replaces
	keyOver    = "z" // dataset, ref, id of a move that was replaced
	keyOwnMove = "o" // dataset, ref → id of the last move made in this store
	keyExpired = "e" // id → id of the expiry
	keyForgot  = "q" // dataset → time of its last forgetting
	keyAway    = "y" // id of a record whose files this store need not hold

	// A look-up that finds nothing checks the next pair, and reading any record makes one.
	// This empty pair keeps that from being the first entry, which may have megabytes.
	keyFence = "i"
)

const (
	// opPull marks an entry whose records were made elsewhere.
	opPull = "pull"
	opPush = "push"
	// opFetch marks one that brings content for records that the store has.
	opFetch = "fetch"
	// opEvict marks an entry that lists again records whose files a remote holds.
	opEvict = "evict"
)

type catalog struct {
	*journal.Tx
}

func number(n uint64) string { return string(binary.BigEndian.AppendUint64(nil, n)) }

func instant(t time.Time) string { return number(uint64(t.UnixNano())) }

// idIn returns the id that a key ends with.
func idIn(key []byte) ID { return ID(key[len(key)-len(ID{}):]) }

func (c catalog) replaced(m *move) bool {
	return c.Get(keyOver+m.Dataset+sep+m.Ref+sep+string(m.id[:])) != nil
}

// A state is what a writer must know of a store, as of one entry.
type state struct {
	at     journal.Position
	tables []journal.Object
	// freed is the number of the last entry that freed content, and away of the
	// last that left files to a remote.
	freed, away  uint64
	needsToWrite []string
	// needsOfItsOwn is set unless they all came with another store's records.
	needsOfItsOwn bool
	erased        erasures
	forgotten     map[string]bool
	// unscrubbed is the number of the last entry with an erasure, or 0 once its bytes are gone.
	unscrubbed uint64
}

func (c catalog) state() *state {
	st := &state{at: c.Position(), erased: c.erasures(), forgotten: map[string]bool{}}
	for dataset := range c.Scan(keyForgot) {
		st.forgotten[string(dataset)] = c.isForgotten(string(dataset))
	}
	if entry := c.Get(keyErasing); entry != nil {
		st.unscrubbed = binary.BigEndian.Uint64(entry)
	}
	for key, size := range c.Scan(keyTable) {
		st.tables = append(st.tables, journal.Object{Key: string(key), Size: int64(binary.BigEndian.Uint64(size))})
	}
	if freed := c.Get(keyFreed); freed != nil {
		st.freed = binary.BigEndian.Uint64(freed)
	}
	if away := c.Get(keyLeft); away != nil {
		st.away = binary.BigEndian.Uint64(away)
	}
	for feature, pulled := range c.Scan(keyNeeds) {
		st.needsToWrite, st.needsOfItsOwn = append(st.needsToWrite, string(feature)), st.needsOfItsOwn || len(pulled) == 0
	}
	return st
}

// holds reports whether the journal passes through p.
func (c catalog) holds(p journal.Position) bool {
	return p.Number == 0 || p.Hash != "" && bytes.HasPrefix(c.Get(keyEntry+number(p.Number)), []byte(p.Hash))
}

func (c catalog) retired(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return c.Get(keyRetired+key) != nil })
}

func (c catalog) has(id ID) bool { return c.Get(keyRecord+string(id[:])) != nil }

func (c catalog) expired(id ID) bool { return c.Get(keyExpired+string(id[:])) != nil }

// extent says how much of a record's data the store must keep.
func (c catalog) extent(id ID) content.Extent {
	switch {
	case c.expired(id):
		return content.Outline
	case c.Get(keyAway+string(id[:])) != nil:
		return content.Sparse
	}
	return content.Full
}

// record returns the record with the given id, or nil.
func (c catalog) record(id ID) *Record {
	value := c.Get(keyRecord + string(id[:]))
	if value == nil {
		return nil
	}
	r := &Record{ID: id, entry: binary.BigEndian.Uint64(value), Own: value[8] == 1, raw: bytes.Clone(value[9:]), extent: c.extent(id)}
	if err := json.Unmarshal(r.raw, r); err != nil {
		panic(err) // it was decoded on its way in, so the file is damaged
	}
	return r
}

// minPrefix is the fewest hex digits that name a record.
const minPrefix = 4

func (c catalog) find(kind, prefix string, fits func(*Record) bool) (*Record, error) {
	prefix = strings.ToLower(prefix)
	whole, err := hex.DecodeString(prefix[:len(prefix)&^1])
	var found []*Record
	if err == nil && len(prefix) >= minPrefix {
		for key := range c.Scan(keyRecord + string(whole)) {
			id := ID(slices.Concat(whole, key))
			if r := c.record(id); strings.HasPrefix(id.String(), prefix) && r.Kind == kind && fits(r) {
				found = append(found, r)
			}
		}
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("%w %s %s", ErrUnknown, kind, prefix)
	case 1:
		return found[0], nil
	}
	ids := make([]string, min(len(found), maxListed))
	for i := range ids {
		ids[i] = found[i].ID.String()[:min(64, max(10, len(prefix)+4))]
	}
	return nil, fmt.Errorf("%w %s %s: it could be %s", ErrAmbiguous, kind, prefix, sample(ids, len(found)))
}
