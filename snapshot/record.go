package snapshot

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/content"
)

// A Record is one fact. It never changes, and travels between stores byte for
// byte, whether or not they know its kind. Its body holds only ids, names, times
// and counts: anything that may be personal or secret goes in content.
type Record struct {
	// ID is the hash of the record's bytes.
	ID   ID        `json:"-"`
	Kind string    `json:"kind"`
	Time time.Time `json:"time"`
	// Note names the file, among Keeps, that says who made the record and why.
	Note ID `json:"note,omitzero"`
	// Keeps is the content that the record keeps alive. Nothing else does.
	Keeps []Keep `json:"keeps,omitempty"`
	// About names other records, or any ids, from which this one can be found.
	About []ID            `json:"about,omitempty"`
	Body  json.RawMessage `json:"body"`

	// Own is set unless the record came to this store by a pull.
	Own bool `json:"-"`
	// entry is the number of the entry that brought it.
	entry uint64
	raw   []byte
	// extent is how much of its data the store must keep.
	extent content.Extent
}

// A Keep is a file or a tree that a record keeps alive.
type Keep struct {
	ID   ID   `json:"id"`
	Tree bool `json:"tree,omitempty"`
	// Metadata is fetched by every clone, and outlives the record's expiry.
	Metadata bool `json:"metadata,omitempty"`
}

// KeepOf returns the keep of a file or folder.
func KeepOf(n Node) Keep { return Keep{ID: n.ID, Tree: n.Type == Folder} }

// The kinds of record that this package knows.
const (
	KindVersion = "version"
	KindMove    = "move"
	KindExpiry  = "expiry"
	KindErasure = "erasure"
	// KindForgetting stops tracking a dataset.
	KindForgetting = "forgetting"
	// KindOperation tells of a push, gc or repair, for the sake of its Note.
	KindOperation = "operation"
)

const (
	maxRecordSize = 1 << 20
	maxNoteSize   = 1 << 20
)

var recordDomain = blob.NewDomain("lineal 1 record")

// DecodeRecord reads a record of at most 1 MiB from a journal entry.
func DecodeRecord(raw []byte) (*Record, error) {
	if len(raw) > maxRecordSize {
		return nil, fmt.Errorf("a record of %d bytes is above the limit of %d", len(raw), maxRecordSize)
	}
	r := &Record{raw: bytes.Clone(raw), ID: recordDomain.Sum(raw)}
	if err := json.Unmarshal(raw, r); err != nil {
		return nil, fmt.Errorf("malformed record: %w", err)
	}
	if r.Kind == "" || len(r.Kind) > 64 || strings.Contains(r.Kind, sep) || r.Time.Year() < 1970 || r.Time.Year() > 2200 {
		return nil, errors.New("malformed record: bad kind or time")
	}
	return r, nil
}

// roots returns what the record keeps, with its data to the given extent.
func (r *Record) roots(data content.Extent) []content.Root {
	roots, name := make([]content.Root, len(r.Keeps)), r.String()
	for i, k := range r.Keeps {
		roots[i] = content.Root{ID: k.ID, Tree: k.Tree, Metadata: k.Metadata, Extent: data, Name: name}
		if k.Metadata {
			roots[i].Extent, roots[i].Name = content.Full, "metadata of "+name
		}
	}
	return roots
}

// String names the record as a user would.
func (r *Record) String() string {
	if v, ok := r.Version(); ok {
		return v.String()
	}
	return r.Kind + " " + r.ID.Short()
}

// A Note says who made a record, and why.
type Note struct {
	Author  string `json:"author"`
	Message string `json:"message,omitempty"`
}

// Note reads the note with the given id, which may be zero.
func (r *Repository) Note(ctx context.Context, id ID) (note Note, err error) {
	if id.IsZero() {
		return note, nil
	}
	data, err := r.ReadFile(ctx, id, maxNoteSize)
	if err == nil {
		err = json.Unmarshal(data, &note)
	}
	if err != nil {
		return note, fmt.Errorf("read an author and message: %w", err)
	}
	return note, nil
}

// Record returns the record with the given id.
func (r *Repository) Record(ctx context.Context, id ID) (*Record, error) {
	return query(ctx, r, func(c catalog) (*Record, error) {
		if record := c.record(id); record != nil {
			return record, nil
		}
		return nil, fmt.Errorf("%w record %s", ErrUnknown, id.Short())
	})
}

// FindRecord returns the one record of a kind whose id begins with prefix, which
// has at least four hex digits.
func (r *Repository) FindRecord(ctx context.Context, kind, prefix string) (*Record, error) {
	return query(ctx, r, func(c catalog) (*Record, error) {
		return c.find(kind, prefix, func(*Record) bool { return true })
	})
}

// About returns the records that name id in their About, oldest first.
func (r *Repository) About(ctx context.Context, id ID) ([]*Record, error) {
	return query(ctx, r, func(c catalog) (records []*Record, err error) {
		for key := range c.Scan(keyAbout + string(id[:])) {
			records = append(records, c.record(idIn(key)))
		}
		return records, nil
	})
}

// Records yields the records of a kind, or of all if kind is empty, newest first.
func (r *Repository) Records(ctx context.Context, kind string) iter.Seq2[*Record, error] {
	return r.newestFirst(ctx, keyKind+kind+sep)
}

// arrived yields, in order, the records that came after the given entry.
func (r *Repository) arrived(ctx context.Context, after uint64) iter.Seq2[*Record, error] {
	return r.paged(ctx, number(after+1), func(c catalog, from string) iter.Seq2[[]byte, []byte] {
		return c.ScanFrom(keyArrival, from+sep)
	})
}

// newestFirst yields the records under a prefix whose keys end in their ids.
func (r *Repository) newestFirst(ctx context.Context, prefix string) iter.Seq2[*Record, error] {
	return r.paged(ctx, "\xff", func(c catalog, before string) iter.Seq2[[]byte, []byte] {
		return c.ScanBack(prefix, before)
	})
}

// paged yields the records whose keys scan gives past a key. It reads them in
// growing pages, and holds no lock in between.
func (r *Repository) paged(ctx context.Context, start string, scan func(catalog, string) iter.Seq2[[]byte, []byte]) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		for past, size := start, 16; ; size = min(4*size, 1024) {
			var last string
			page, err := query(ctx, r, func(c catalog) (page []*Record, err error) {
				for key := range scan(c, past) {
					if page, last = append(page, c.record(idIn(key))), string(key); len(page) == size {
						break
					}
				}
				return page, nil
			})
			if err != nil {
				yield(nil, err)
				return
			}
			for _, record := range page {
				if !yield(record, nil) {
					return
				}
			}
			if past = last; len(page) < size {
				return
			}
			if ctx.Err() != nil {
				yield(nil, context.Cause(ctx))
				return
			}
		}
	}
}
