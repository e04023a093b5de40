package lineage

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"lineal/objstore/journal"
	"lineal/snapshot"
)

// The index of the whole platform has the keys of the edge index, those of package
// nodes, and these. A time is eight bytes, big-endian.
const (
	platformSchema = "platform 3 " + edgesSchema

	keyFact     = "E" // key of a fact → the start of the id of the file that brought it
	keyFile     = "F" // id of a file of facts that is indexed
	keyLost     = "!" // id of one that could not be read
	keyFacet    = "H" // holder, name, 0, time, state, digest of the value, and for columns the job and id of the run
	keyValue    = "V" // digest → a facet, as JSON
	keyText     = "T" // digest of a private text, id of a file that has it
	keyAlias    = "A" // asset, asset, id of an alias record or the role in a rename or nothing → whether it joins
	keyReplaced = "Z" // id of an alias record
	keyFeeds    = "C" // asset, asset whose columns it has fed, job
	keyFedBy    = "W" // asset, job that has stated its columns
	keyColumn   = "K" // name, 0, asset
	keyChild    = "D" // id of a run, job of a child, id of the child
	keyEnv      = "O" // an environment that is stated, in lower case
	keyDated    = "Y" // time, asset that a fact with no job tells of
	keyDeclared = "G" // asset, job of a declaration of it; and the bare letter, once there is one
	keySource   = "S" // source, 0, asset, job of its declaration

	// fileMark is how much of a file's id a fact's key holds.
	fileMark = 6
)

func instant(nanoseconds int64) string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(nanoseconds)))
}

func (g *Graph) openPlatform(name string) {
	// Own names are known by the repository's id, which a join can change.
	g.platform = g.repo.Projection(name, platformSchema+" "+g.own, g.projectPlatform)
	g.platform.Dense = true
}

// OpenResident is Open for a process that stays. It keeps an index of its own open,
// and so holds up no command. Call release when done.
func OpenResident(repo *snapshot.Repository) (g *Graph, release func(), err error) {
	g = Open(repo)
	for i := 1; ; i++ {
		g.openPlatform(fmt.Sprint("resident-", i))
		if err := os.MkdirAll(filepath.Dir(g.platform.Path), 0o777); err != nil {
			return nil, nil, err
		}
		lock := flock.New(g.platform.Path + ".lock")
		if mine, err := lock.TryLock(); err != nil {
			return nil, nil, fmt.Errorf("claim an index: %w", err)
		} else if mine {
			shut := g.platform.Hold()
			return g, func() { shut(); _ = lock.Unlock() }, nil
		}
	}
}

// Update brings the index of the whole platform up to date, as each query does.
func (g *Graph) Update(ctx context.Context) error {
	return g.explore(ctx, Query{}, func(*scope) error { return nil })
}

// explore runs one query on the whole platform, as of now. Fn may be called again.
func (g *Graph) explore(ctx context.Context, q Query, fn func(*scope) error) error {
	if err := g.repo.Refresh(ctx); err != nil {
		return err
	}
	return g.revisit(ctx, q, fn)
}

var errBehind = errors.New("the index is behind")

// revisit is explore as of the repository's last look at its journal, or later.
func (g *Graph) revisit(ctx context.Context, q Query, fn func(*scope) error) error {
	at := g.repo.Position()
	var lost []snapshot.ID
	for updated := false; ; updated = true {
		err := g.platform.View(ctx, func(tx *journal.Tx) error {
			lost = nil
			for id := range tx.Scan(keyLost) {
				lost = append(lost, snapshot.ID(id))
			}
			if !updated && (tx.Position() != at || lost != nil) {
				return errBehind
			}
			s := newScope(tx, g.own, q, g.repo.Options().Now())
			s.incomplete = lost != nil
			return fn(s)
		})
		if !errors.Is(err, errBehind) {
			if lost != nil {
				g.warnLost.Do(func() {
					g.repo.Options().Warn("some ingested facts cannot be read, so the answer may lack lineage; run lineal verify")
				})
			}
			return err
		}
		if err := g.catchUp(ctx, lost); err != nil {
			return err
		}
	}
}

// catchUp starts afresh if a lost file is back.
func (g *Graph) catchUp(ctx context.Context, lost []snapshot.ID) error {
	select {
	case g.updating <- struct{}{}:
		defer func() { <-g.updating }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for _, id := range lost {
		if _, err := g.readFacts(ctx, id); err == nil {
			if err := g.platform.Discard(); err != nil {
				return err
			}
			break
		}
	}
	return g.platform.Update(ctx)
}

func (g *Graph) readFacts(ctx context.Context, id snapshot.ID) ([]*Fact, error) {
	data, err := g.repo.ReadFile(ctx, id, maxFactsFile)
	if err != nil {
		return nil, fmt.Errorf("read ingested facts: %w", err)
	}
	facts, err := decodeFacts(data)
	if err != nil {
		return nil, fmt.Errorf("%w: the file of facts %s: %w", snapshot.ErrDamaged, id.Short(), err)
	}
	return facts, nil
}

// A filed is the facts of one batch, or none if it is lost.
type filed struct {
	factBatch
	facts []*Fact
	lost  bool
}

// projectPlatform writes a batch's worth of facts at a time. Each write may be done
// again, since a fact that is known changes nothing.
func (g *Graph) projectPlatform(ctx context.Context, entries []*journal.Entry, batch *journal.Batch) (func(*journal.Tx) error, error) {
	records := recordsIn(entries)
	var todo []factBatch
	err := batch.View(ctx, func(tx *journal.Tx) error {
		for _, r := range records {
			if b, ok := batchOf(r); ok && tx.Get(keyFile+string(b.Facts[:])) == nil {
				todo = append(todo, b)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	progress := func(int64) {}
	if len(todo) > 1 {
		var done func()
		progress, done = g.repo.Options().Progress("indexing", 0)
		defer done()
	}
	var files []filed
	write := func(tx *journal.Tx, more func(*indexer)) error {
		x := newIndexer(tx, g.own)
		for _, f := range files {
			x.addFile(f)
		}
		more(x)
		x.Flush()
		return nil
	}
	size := 0
	for _, b := range todo {
		if size >= batchBytes/2 {
			if err := batch.Write(ctx, func(tx *journal.Tx) error { return write(tx, func(*indexer) {}) }); err != nil {
				return nil, err
			}
			progress(int64(size))
			files, size = nil, 0
		}
		facts, err := g.readFacts(ctx, b.Facts)
		if err != nil && !isLoss(err) {
			return nil, err
		}
		files = append(files, filed{b, facts, err != nil})
		for _, f := range facts {
			size += max(batchBytes/batchFacts, Event{Fact: f}.size())
		}
	}
	own, err := g.restate(ctx, records)
	return func(tx *journal.Tx) error {
		return write(tx, func(x *indexer) { x.addOwn(records, own) })
	}, err
}
