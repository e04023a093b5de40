// Package journal keeps a numbered, hash-chained log in an object store. It
// knows nothing of what its records mean.
//
// Start at [New], then [Log.Append] and [Log.Read]. Writers need no lock: of those that
// append at one [Position], one wins and the others get [ErrTaken]. A [Projection] is a
// disposable bbolt index over a log, which is read and written through a [Tx].
package journal

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/zeebo/blake3"
)

// maxEntrySize bounds one encoded entry, in bytes.
const maxEntrySize = 16 << 20

// entryDomain is part of the stored format.
const entryDomain = "lineal 1 journal entry"

// A Position is a place in a log: an entry's number and its hash in hex. The
// zero Position lies before the first entry.
type Position struct {
	Number uint64 `json:"number"`
	Hash   string `json:"hash"`
}

// An Object is one object that an entry adds to its store.
type Object struct {
	Key  string `json:"key"`
	Size int64  `json:"size"`
}

// An Entry is one object of the log. Append fills in Number, Prev and Token, and
// refuses an entry of over 16 MiB.
type Entry struct {
	Number uint64 `json:"number"`
	Prev   string `json:"prev"`
	// Token is random, so that a writer knows its entry after a lost reply.
	Token string    `json:"token"`
	Time  time.Time `json:"time"`
	Op    string    `json:"op"`

	Adds    []Object `json:"adds,omitempty"`
	Retires []string `json:"retires,omitempty"`
	// Frees is set when the retired objects held something that no other
	// object does. Without it, their content has only moved.
	Frees bool `json:"frees,omitempty"`

	// NeedsToRead and NeedsToWrite name features that a program must know
	// before it reads, or appends to, the log from this entry on.
	NeedsToRead  []string `json:"needs_to_read,omitempty"`
	NeedsToWrite []string `json:"needs_to_write,omitempty"`

	// Records are stored byte for byte. None is empty or holds a newline.
	Records [][]byte `json:"-"`

	raw []byte
}

const hashLen = 64

// Position returns the place of an entry that was read or appended.
func (e *Entry) Position() Position {
	return Position{Number: e.Number, Hash: string(e.raw[:hashLen])}
}

// Bytes returns the stored form of an entry that was read or appended.
func (e *Entry) Bytes() []byte { return e.raw }

func hashOf(body []byte) string {
	var sum [32]byte
	blake3.DeriveKey(entryDomain, body, sum[:])
	return hex.EncodeToString(sum[:])
}

// encode lays the entry out as lines: the hash of all that follows, the
// header, then one line per record.
func (e *Entry) encode() error {
	header, err := json.Marshal(e)
	if err != nil {
		return err
	}
	body := append(header, '\n')
	for _, record := range e.Records {
		if len(record) == 0 || bytes.IndexByte(record, '\n') >= 0 {
			return errors.New("a record is empty or holds a newline")
		}
		body = append(append(body, record...), '\n')
	}
	if tooMany(header, body) {
		return fmt.Errorf("an entry cannot list %d records and %d objects", len(e.Records), len(e.Adds)+len(e.Retires))
	}
	e.raw = append([]byte(hashOf(body)+"\n"), body...)
	if len(e.raw) > maxEntrySize {
		return fmt.Errorf("an entry of %d bytes is above the limit of %d", len(e.raw), maxEntrySize)
	}
	return nil
}

// maxRecords bounds the slice headers that a crafted entry can cost.
const maxRecords = 1 << 17

func tooMany(header, body []byte) bool {
	return bytes.Count(body, []byte{'\n'}) > maxRecords || bytes.Count(header, []byte{','}) > 4*maxRecords
}

// Decode reads an entry from the bytes that Bytes gave, and checks their hash.
func Decode(raw []byte) (*Entry, error) {
	if len(raw) < hashLen+2 || raw[hashLen] != '\n' || raw[len(raw)-1] != '\n' {
		return nil, errors.New("it is cut short")
	}
	body := raw[hashLen+1:]
	if hashOf(body) != string(raw[:hashLen]) {
		return nil, errors.New("its bytes do not match its hash")
	}
	header, _, _ := bytes.Cut(body, []byte{'\n'})
	if tooMany(header, body) {
		return nil, errors.New("it lists too many records or objects")
	}
	e := &Entry{raw: raw}
	if err := json.Unmarshal(header, e); err != nil {
		return nil, fmt.Errorf("its header is malformed: %w", err)
	}
	for line := range bytes.Lines(body[len(header)+1:]) {
		if len(line) == 1 {
			return nil, errors.New("it holds an empty record")
		}
		e.Records = append(e.Records, line[:len(line)-1:len(line)-1])
	}
	return e, nil
}
