// Package rows records which rows each row of a table was made from, and follows a row
// through many steps. It stores row numbers and no keys. Start at [Lineage].
package rows

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/zeebo/blake3"
	"github.com/zeebo/xxh3"

	"lineal/lineage"
	"lineal/lineage/rows/internal/pairs"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// Kind is the kind of record that holds a table's row lineage.
const Kind = "rows"

// A Lineage is the row lineage of a repository.
type Lineage struct {
	Repo  *snapshot.Repository
	Graph *lineage.Graph
	// Secret, if set, puts a pseudonym for each key in answers, and keys the hashes
	// by which rows are found.
	Secret string
}

// A place is a table: a version, or a path in one.
type place struct {
	Version snapshot.ID `json:"version"`
	Path    string      `json:"path,omitempty"`
}

func placeOf(t *snapshot.Target) place { return place{t.Version.ID, t.Path} }

// A listing is what a record says of each table.
type listing struct {
	place
	Key   []string `json:"key"`
	Files int64    `json:"files"`
	// Format is how the table was read.
	Format table.Options `json:"format,omitzero"`
	// Rows counts those that were erased too.
	Rows int64 `json:"rows"`
	// Finder pairs the top bits of each key's hash with its row's block.
	Finder file `json:"finder,omitzero"`
	// Secret tells which one keyed those hashes, if any did.
	Secret string `json:"secret,omitempty"`
}

// A file is one of pairs.
type file struct {
	ID   snapshot.ID `json:"id"`
	Size int64       `json:"size"`
}

type source struct {
	listing
	// Parents pairs each row of the record's table with its parents here, and Children
	// has the same pairs the other way round.
	Parents  file `json:"parents"`
	Children file `json:"children"`
	// Claimed is set if no run is known to have read it to make the record's table.
	Claimed bool `json:"claimed,omitempty"`
}

// A record is the body of one of Kind.
type record struct {
	id snapshot.ID

	Table   listing  `json:"table"`
	Sources []source `json:"sources"`
	// Adds keeps the sources of earlier records that this one does not name.
	Adds bool `json:"adds,omitempty"`
	// Matched is set if the parents were derived from a shared column.
	Matched bool `json:"matched,omitempty"`
	// Doubtful has the rows with an id that matched nothing. Unknown counts those, and the
	// rows that have no parent.
	Doubtful file  `json:"doubtful,omitzero"`
	Unknown  int64 `json:"unknown,omitempty"`
}

// TableOf returns the version whose row lineage a record holds, if it is such a record.
func TableOf(r *snapshot.Record) (snapshot.ID, bool) {
	var body record
	ok := r.Kind == Kind && json.Unmarshal(r.Body, &body) == nil
	return body.Table.Version, ok
}

// A session is one call's view of a Lineage.
type session struct {
	Lineage
	ctx      context.Context
	records  map[snapshot.ID][]*record
	erasures map[snapshot.ID]erasedFile
	// formats are as in a Spec.
	formats map[string]table.Options
}

func (l Lineage) session(ctx context.Context) *session {
	return &session{Lineage: l, ctx: ctx, records: map[snapshot.ID][]*record{}}
}

// about returns the records that name a version, oldest first.
func (s *session) about(version snapshot.ID) ([]*record, error) {
	found, ok := s.records[version]
	if ok {
		return found, nil
	}
	all, err := s.Repo.About(s.ctx, version)
	for _, r := range all {
		if body := (&record{id: r.ID}); r.Kind == Kind && json.Unmarshal(r.Body, body) == nil {
			found = append(found, body)
		}
	}
	s.records[version] = found
	return found, err
}

// A link is the lineage of one table in another.
type link struct {
	*source
	of *record
}

// linksOf returns those that lead to a table, and that no later record has replaced. It leaves
// out those with an end that has since been read as other rows, by other flags.
func (s *session) linksOf(p place) (current []link, err error) {
	var links []link
	records, err := s.about(p.Version)
	for _, r := range records {
		if r.Table.place != p {
			continue
		}
		links = slices.DeleteFunc(links, func(old link) bool {
			return !r.Adds || slices.ContainsFunc(r.Sources, func(in source) bool { return in.place == old.place })
		})
		for i := range r.Sources {
			links = append(links, link{&r.Sources[i], r})
		}
	}
	for _, l := range links {
		same := true
		for _, end := range []listing{l.listing, l.of.Table} {
			known, err := s.listings(end.place)
			if err != nil {
				return nil, err
			}
			same = same && len(known) > 0 && known[0].Rows == end.Rows
		}
		if same {
			current = append(current, l)
		}
	}
	return current, err
}

// linksFrom returns those that lead from a table.
func (s *session) linksFrom(p place) (links []link, err error) {
	records, err := s.about(p.Version)
	for _, r := range records {
		if !slices.ContainsFunc(r.Sources, func(in source) bool { return in.place == p }) {
			continue
		}
		all, err := s.linksOf(r.Table.place)
		if err != nil {
			return nil, err
		}
		links = append(links, slices.DeleteFunc(all, func(l link) bool { return l.of.id != r.id || l.place != p })...)
	}
	return links, err
}

func (s *session) open(f file, of fmt.Stringer) (*pairs.File, error) {
	at, err := s.Repo.ReaderAt(s.ctx, snapshot.Node{Type: snapshot.File, ID: f.ID, Size: f.Size, Files: 1}, "the row lineage of "+of.String())
	if err != nil {
		return nil, err
	}
	return pairs.Open(at, f.Size)
}

// hasher returns the hash of keys under a secret, which may be empty. It is for one goroutine.
func hasher(secret string) func(key []byte) uint64 {
	if secret == "" {
		return xxh3.Hash
	}
	text := make([]byte, 32, 128)
	blake3.DeriveKey("lineal 1 row secret", []byte(secret), text)
	return func(key []byte) uint64 {
		text = append(text[:32], key...)
		sum := blake3.Sum256(text)
		return binary.BigEndian.Uint64(sum[:])
	}
}

func pseudonym(hash uint64) string { return fmt.Sprintf("~%016x", hash) }

// Shown returns a key as answers give it: itself, or its pseudonym if there is a secret.
func (l Lineage) Shown(key string) string {
	if l.Secret == "" {
		return key
	}
	return pseudonym(hasher(l.Secret)(snapshot.PlainKey([]byte(key))))
}

// ShowKey is Shown for a key with a value for each column. It suits [snapshot.Options].
func (l Lineage) ShowKey(key []string) []string {
	if l.Secret == "" {
		return key
	}
	return []string{l.shownKey(len(key), textCells(key))}
}

// shownKey is Shown for the values of a key's columns.
func (l Lineage) shownKey(count int, value cells) string {
	if l.Secret == "" {
		return string(appendKey(nil, ',', 0, count, value))
	}
	return pseudonym(hasher(l.Secret)(appendHashed(nil, l.Secret, count, value)))
}

// secretMark is the pseudonym of the empty key, which no row has.
func (l Lineage) secretMark() string { return l.Shown("") }
