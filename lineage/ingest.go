package lineage

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/zeebo/blake3"
	"golang.org/x/sync/errgroup"

	"lineal/snapshot"
)

// kindFacts is the kind of record that holds a batch of facts from outside.
const kindFacts = "facts"

// A factBatch is the body of such a record. Every clone fetches its facts, while the other
// two files are data, which the graph does not need.
type factBatch struct {
	Count int         `json:"count"`
	Facts snapshot.ID `json:"facts"`
	// Bodies has each event as it came, one to a line.
	Bodies snapshot.ID `json:"bodies,omitzero"`
	// Texts is a JSON object of the private texts, by their digests.
	Texts snapshot.ID `json:"texts,omitzero"`
}

// batchOf returns the batch that a record states, if it is one.
func batchOf(r *snapshot.Record) (b factBatch, ok bool) {
	ok = r.Kind == kindFacts && json.Unmarshal(r.Body, &b) == nil
	return b, ok
}

// An Event is a fact, and the line of text that it was drawn from, if there is one.
type Event struct {
	Fact *Fact
	Body []byte
}

// size is roughly what the event takes in memory and in a batch.
func (e Event) size() int {
	drawn := len(e.Fact.JobFacets.stored()) + len(e.Fact.RunFacets.stored())
	for _, uses := range [][]Use{e.Fact.Inputs, e.Fact.Outputs} {
		for _, u := range uses {
			drawn += 8 + len(u.Name.Name) + len(u.Facets.stored())
		}
	}
	return max(drawn, len(e.Body))
}

// A Tally counts the events that were new, and those that were known.
type Tally struct {
	Accepted   int `json:"accepted"`
	Duplicates int `json:"duplicates"`
}

// Ingest stores the events that are new, in batches, and indexes them. After an error,
// those that it counts are stored.
func (g *Graph) Ingest(ctx context.Context, events iter.Seq2[Event, error]) (t Tally, err error) {
	group, storing := errgroup.WithContext(ctx)
	batches := make(chan []Event)
	group.Go(func() error {
		for batch := range batches {
			fresh, err := g.unknown(storing, batch)
			if err == nil {
				err = g.append(storing, [][]Event{fresh})
			}
			if err != nil {
				return err
			}
			t.Accepted, t.Duplicates = t.Accepted+len(fresh), t.Duplicates+len(batch)-len(fresh)
			if err := g.Update(storing); err != nil {
				return err
			}
		}
		return nil
	})
	readErr := inBatches(events, func(batch []Event) error {
		select {
		case batches <- batch:
			return nil
		case <-storing.Done():
			return context.Cause(storing)
		}
	})
	close(batches)
	if err := group.Wait(); err != nil {
		return t, err
	}
	return t, readErr
}

// inBatches hands on all that came before an error, too.
func inBatches(events iter.Seq2[Event, error], take func([]Event) error) (err error) {
	var batch []Event
	size := 0
	for e, readErr := range events {
		if err = readErr; err == nil {
			err = e.Fact.Check()
		}
		if err != nil {
			break
		}
		if batch, size = append(batch, e), size+e.size(); len(batch) == batchFacts || size >= batchBytes {
			if err := take(batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
	}
	if len(batch) > 0 {
		if err := take(batch); err != nil {
			return err
		}
	}
	return err
}

func (g *Graph) unknown(ctx context.Context, events []Event) (fresh []Event, err error) {
	err = g.explore(ctx, Query{}, func(s *scope) error {
		met := make(map[string]bool, len(events))
		fresh = slices.DeleteFunc(slices.Clone(events), func(e Event) bool {
			key := e.Fact.key()
			known := met[key] || s.Get(keyFact+key) != nil
			met[key] = true
			return known
		})
		return nil
	})
	return fresh, err
}

// Append makes events durable in one journal entry. It does not wait for the index, so
// it stores even those that are known, which then change nothing.
func (g *Graph) Append(ctx context.Context, events []Event) error {
	var batches [][]Event
	all := func(yield func(Event, error) bool) {
		for _, e := range events {
			if !yield(e, nil) {
				return
			}
		}
	}
	if err := inBatches(all, func(batch []Event) error { batches = append(batches, batch); return nil }); err != nil {
		return err
	}
	return g.append(ctx, batches)
}

func (g *Graph) append(ctx context.Context, batches [][]Event) error {
	if len(batches) == 0 || len(batches[0]) == 0 {
		return nil
	}
	bodies, keeps := make([]factBatch, len(batches)), make([][]snapshot.Keep, len(batches))
	return g.repo.Update(ctx, "ingest", func(tx *snapshot.Tx) (err error) {
		for i := 0; i < len(batches) && err == nil; i++ {
			bodies[i], keeps[i], err = g.storeBatch(ctx, tx, batches[i])
		}
		return err
	}, func(tx *snapshot.Tx) (err error) {
		for i := 0; i < len(batches) && err == nil; i++ {
			about := []snapshot.ID{bodies[i].Facts}
			if batches[i][0].Fact.declaration() != nil {
				about = append(about, declarationsMark())
			}
			err = tx.Add(ctx, &snapshot.Record{Kind: kindFacts, Keeps: keeps[i], About: about}, bodies[i], "")
		}
		return err
	})
}

func (g *Graph) storeBatch(ctx context.Context, tx *snapshot.Tx, events []Event) (factBatch, []snapshot.Keep, error) {
	facts, texts, size := make([]*Fact, len(events)), map[string]string{}, 0
	for i, e := range events {
		facts[i], size = e.Fact, size+len(e.Body)+1
		for _, text := range append(e.Fact.JobFacets.private(), e.Fact.RunFacets.private()...) {
			texts[digestOf(*text)] = *text
		}
	}
	bodies := make([]byte, 0, size)
	for _, e := range events {
		if len(e.Body) > 0 {
			bodies = append(append(bodies, e.Body...), '\n')
		}
	}
	encoded := encodeFacts(facts)
	if len(encoded) > maxFactsFile {
		return factBatch{}, nil, fmt.Errorf("a batch of facts is above the limit of %d MiB", maxFactsFile>>20)
	}
	if g.isLost(ctx, blake3.Sum256(encoded)) {
		// The same bytes would not be stored again. A repeat changes them, and nothing else.
		return g.storeBatch(ctx, tx, append(slices.Clip(events), events[0]))
	}
	keep, err := storeFacts(ctx, tx, encoded)
	b, keeps := factBatch{Count: len(events), Facts: keep.ID}, []snapshot.Keep{keep}
	store := func(id *snapshot.ID, data []byte) {
		if err == nil && len(data) > 0 {
			var file snapshot.Node
			file, err = tx.Store(ctx, bytes.NewReader(data))
			*id, keeps = file.ID, append(keeps, snapshot.KeepOf(file))
		}
	}
	if store(&b.Bodies, bodies); len(texts) > 0 {
		data, _ := json.Marshal(texts)
		store(&b.Texts, data)
	}
	return b, keeps, err
}

// isLost reports whether a file of facts was stored before, and is damaged.
func (g *Graph) isLost(ctx context.Context, id snapshot.ID) bool {
	if earlier, _ := g.repo.About(ctx, id); len(earlier) == 0 {
		return false
	}
	_, err := g.readFacts(ctx, id)
	return errors.Is(err, snapshot.ErrDamaged) || errors.Is(err, snapshot.ErrMissing)
}

// storeFacts keeps a large file out of the packs of metadata, which are merged as they
// pile up, and would be stored again each time.
func storeFacts(ctx context.Context, tx *snapshot.Tx, data []byte) (snapshot.Keep, error) {
	if len(data) < 256<<10 {
		return tx.StoreMetadata(ctx, data)
	}
	file, err := tx.Store(ctx, bytes.NewReader(data))
	return snapshot.Keep{ID: file.ID, Metadata: true}, err
}
