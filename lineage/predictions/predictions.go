// Package predictions stores what models answered in service, and finds where predictions
// flow back into training. Start at [Log] and [Loops].
package predictions

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/zeebo/xxh3"

	"lineal/lineage"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// Kind is the kind of a version that holds predictions, and of the record that tells of one
// which came from a log.
const Kind = "predictions"

// A Log is the served predictions of a repository. Each batch of one model's is a version of
// the dataset served/MODEL.jsonl.
type Log struct {
	Repo  *snapshot.Repository
	Graph *lineage.Graph
}

// A Served prediction is a row of such a version.
type Served struct {
	ID    string `json:"id"`
	Model Bound  `json:"model"`
	// Parents are in the order in which they were logged.
	Parents []Parent `json:"parents"`
	// Logged is the line as it came, less its spaces, and with quotes around NaN and Infinity.
	Logged json.RawMessage `json:"logged"`
	// Batch is the version that holds it.
	Batch *snapshot.Version `json:"-"`

	time time.Time
	// line is where it was in its log, and dataset where it goes.
	line    int
	dataset string
	// early and erasedFrom are set as it is read. The latter is a dataset that lost one of its parents.
	early      bool
	erasedFrom string
	// tally is that of the log that it came in.
	tally *Tally
}

// A Bound is what a ref was taken to mean.
type Bound struct {
	Version snapshot.ID `json:"version,omitzero"`
	Path    string      `json:"path,omitempty"`
	// Assumed is set if the ref could have meant another version.
	Assumed bool `json:"assumed,omitempty"`
}

// A Parent is a row. If its ref meant nothing, it has no version and its Key is the whole id.
type Parent struct {
	Bound
	Key string `json:"key"`
}

// A batch is the body of a record of Kind.
type batch struct {
	Version snapshot.ID `json:"version"`
	// Inputs are the model, and then the versions that hold parents.
	Inputs []snapshot.ID `json:"inputs"`
	Count  int           `json:"count"`
	// First and Last bound the times that were logged. A line with none has the zero time.
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	// Hashes is a file of those of the ids, sorted.
	Hashes snapshot.ID `json:"hashes"`
}

const hashSize = 4

func hashOf(id string) uint32 { return uint32(xxh3.HashString(id)) }

// batches returns them all, oldest first.
func (l Log) batches(ctx context.Context) (all []batch, err error) {
	for r, err := range l.Repo.Records(ctx, Kind) {
		if err != nil {
			return nil, err
		}
		var b batch
		if json.Unmarshal(r.Body, &b) == nil && len(b.Inputs) > 0 {
			all = append(all, b)
		}
	}
	slices.Reverse(all)
	return all, nil
}

// mayHold reports whether a batch has the hash of any of the ids.
func (l Log) mayHold(ctx context.Context, b batch, hashes []uint32) (bool, error) {
	data, err := l.Repo.ReadFile(ctx, b.Hashes, hashSize*batchLines)
	return slices.ContainsFunc(hashes, func(hash uint32) bool {
		_, found := sort.Find(len(data)/hashSize, func(i int) int {
			return int(min(1, max(-1, int64(hash)-int64(binary.LittleEndian.Uint32(data[i*hashSize:])))))
		})
		return found
	}), err
}

// read shows visit each row of a batch: its id, model, parents and line. It reads them as a
// table, so that erased rows stay out.
func (l Log) read(ctx context.Context, v *snapshot.Version, visit func(table.Row) error) error {
	t, err := table.Open(ctx, table.Stored(l.Repo, snapshot.Whole(v)), table.Options{})
	if err != nil || len(t.Columns()) == 0 {
		return err
	}
	columns, err := t.Select("id", "model", "parents", "logged")
	if err != nil {
		return err
	}
	for row, err := range t.Rows(ctx, columns) {
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Find returns the distinct predictions that have an id, oldest first. Unread has an error for
// each batch that may hold one, and whose bytes are gone.
func (l Log) Find(ctx context.Context, id string) (found []*Served, unread []error, err error) {
	all, err := l.batches(ctx)
	if err != nil {
		return nil, nil, err
	}
	seen := map[string]bool{}
	for _, b := range all {
		if may, err := l.mayHold(ctx, b, []uint32{hashOf(id)}); err != nil {
			return nil, nil, err
		} else if !may {
			continue
		}
		v, err := l.Repo.Version(ctx, b.Version)
		if err != nil {
			return nil, nil, err
		}
		held := false
		err = l.read(ctx, v, func(row table.Row) error {
			if string(row.Value(0).Text) != id {
				return nil
			}
			// A line with no time can come twice, and mean another model each time.
			identity := string(row.Value(1).Text) + string(row.Value(3).Text)
			if held = true; seen[identity] {
				return nil
			}
			s, err := servedIn(v, row)
			s.Logged, seen[identity], found = slices.Clone(s.Logged), true, append(found, s)
			return err
		})
		if ctx.Err() != nil {
			return nil, nil, context.Cause(ctx)
		} else if err != nil {
			unread = append(unread, fmt.Errorf("%s may hold it, and cannot be read: %w", v, err))
		} else if !held {
			sure, maybe, err := l.Repo.ErasuresOfRow(ctx, v.Root, v.Key, []string{id})
			if by := append(sure, maybe...); err != nil {
				return nil, nil, err
			} else if len(by) > 0 {
				unread = append(unread, fmt.Errorf("%w from %s, by erasure %s", ErrErased, v, by[0].Short()))
			}
		}
	}
	return found, unread, nil
}

// ErrErased reports a prediction that an erasure took.
var ErrErased = fmt.Errorf("the prediction %w", snapshot.ErrErased)

// Select returns the ids of the wanted predictions in a batch. What wanted is shown is valid
// only during the call.
func (l Log) Select(ctx context.Context, v *snapshot.Version, wanted func(*Served) bool) (ids []string, err error) {
	err = l.read(ctx, v, func(row table.Row) error {
		s, err := servedIn(v, row)
		if err == nil && wanted(s) {
			ids = append(ids, s.ID)
		}
		return err
	})
	return ids, err
}

// servedIn shares the row's bytes.
func servedIn(v *snapshot.Version, row table.Row) (*Served, error) {
	s := &Served{ID: string(row.Value(0).Text), Logged: row.Value(3).Text, Batch: v}
	err := json.Unmarshal(row.Value(1).Text, &s.Model)
	if parents := row.Value(2).Text; err == nil && len(parents) > 0 {
		err = json.Unmarshal(parents, &s.Parents)
	}
	return s, err
}

// Holds reports whether a version is a batch of the log.
func (l Log) Holds(ctx context.Context, v *snapshot.Version) (bool, error) {
	about, err := l.Repo.About(ctx, v.ID)
	return slices.ContainsFunc(about, func(r *snapshot.Record) bool { return r.Kind == Kind && r.About[0] == v.ID }), err
}

// From returns the batches that have a version as their model, or as a holder of their parents.
func From(ctx context.Context, repo *snapshot.Repository, version snapshot.ID) (batches []*snapshot.Version, err error) {
	about, err := repo.About(ctx, version)
	for _, r := range about {
		if r.Kind == Kind && r.About[0] != version {
			v, err := repo.Version(ctx, r.About[0])
			if batches = append(batches, v); err != nil {
				return nil, err
			}
		}
	}
	return batches, err
}
