package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"lineal/objstore/journal"
	"lineal/snapshot/internal/content"
)

// A Tx is one attempt to add content and records to a repository.
type Tx struct {
	repo   *Repository
	writer *content.Writer
	// freed is the last entry that had freed content when the attempt began.
	freed uint64
	// erasures counts those that the store had then.
	erasures int
	// uploaded are the objects that are stored, and that no entry has added yet.
	uploaded []journal.Object
	// tables counts the index tables that its entries added.
	tables int
	now    time.Time
	entry  journal.Entry
}

// opUpload marks an entry that only saves the progress of a long write.
const opUpload = "upload"

// errStale reports that content which an attempt relied on may be gone.
var errStale = errors.New("gc ran meanwhile")

// Update adds content and records, all or nothing. Store writes the content, and
// is called again if gc frees anything meanwhile. Decide then looks at the
// repository and adds the records, and is called again whenever another writer
// appends first. Store may be nil.
func (r *Repository) Update(ctx context.Context, op string, store, decide func(*Tx) error) error {
	_, err := r.update(ctx, op, store, decide)
	return err
}

// update is Update that also counts the bytes which all its attempts stored.
func (r *Repository) update(ctx context.Context, op string, store, decide func(*Tx) error) (stored int64, err error) {
	for overtaken := false; ; {
		tx, err := r.begin(ctx, op)
		if err != nil {
			return stored, err
		}
		if store != nil {
			err = store(tx)
		}
		if err == nil {
			err = tx.commit(ctx, op, decide)
		}
		// A failed upload cancels the writer's other calls, which may report first.
		if cause := tx.writer.Err(); cause != nil && errors.Is(err, context.Canceled) {
			err = cause
		}
		tx.writer.Close()
		stored += tx.writer.Written()
		overtaken = overtaken || err != nil && tx.writer.Written() > 0 && len(r.current().erased.records) != tx.erasures
		if err == nil {
			r.mergeTables(ctx, tx.tables)
		} else if content.IsLoss(err) {
			if st, _ := r.refresh(ctx); st != nil && st.freed != tx.freed {
				continue // gc took what the attempt was reading
			}
		}
		if errors.Is(err, errStale) {
			continue
		}
		if err != nil {
			tx.entry.Records = nil
		}
		r.obeyErasures(ctx, op, tx.entry.Records, overtaken)
		return stored, err
	}
}

func (r *Repository) begin(ctx context.Context, op string) (*Tx, error) {
	st, err := r.refresh(ctx)
	if err == nil {
		err = r.mayWrite(st, op)
	}
	if err == nil {
		err = r.checkWritable(ctx, st.at)
	}
	if err != nil {
		return nil, err
	}
	tx := &Tx{repo: r, writer: r.content.NewWriter(ctx), freed: st.freed, erasures: len(st.erased.records)}
	tx.writer.Save = tx.save
	return tx, nil
}

// mayWrite refuses a store that only a later release may write to. A copy of such a
// store can still be kept up to date.
func (r *Repository) mayWrite(st *state, op string) error {
	copying := op == opPull || op == opFetch || op == opUpload
	if len(st.needsToWrite) > 0 && (st.needsOfItsOwn || !copying) {
		return fmt.Errorf("writing to %s %w: it uses %s", r.name, ErrNewerFormat, strings.Join(st.needsToWrite, ", "))
	}
	return nil
}

// commit makes the attempt visible. Packs go first, then their index, then the
// entry: each names only what is stored already, so a crash leaves garbage at
// worst, never a dangling reference.
//
// Racing gc, one of the two loses its slot. If gc does, it reads this entry and
// spares what it keeps. If this writer does, it finds that content was freed
// since it began, and starts again, looking for every blob anew.
func (tx *Tx) commit(ctx context.Context, op string, decide func(*Tx) error) error {
	tx.now = tx.repo.opts.Now().UTC()
	stale := false
	err := tx.repo.append(ctx, func(st *state) (*journal.Entry, error) {
		tx.entry = journal.Entry{Op: op}
		if stale = st.freed != tx.freed; stale {
			tx.entry.Op = opUpload // the next attempt can use what this one stored
		} else if err := decide(tx); err != nil {
			return nil, err
		}
		flushed, err := tx.writer.Flush()
		if err != nil {
			return nil, err
		}
		tx.uploaded = append(tx.uploaded, flushed...)
		tx.entry.Adds = slices.Concat(tx.uploaded, tx.entry.Adds)
		return &tx.entry, nil
	})
	if err == nil && stale {
		return errStale
	}
	tx.countTables(tx.entry.Adds)
	return err
}

func (tx *Tx) countTables(objects []journal.Object) {
	for _, o := range objects {
		if content.IsTableKey(o.Key) {
			tx.tables++
		}
	}
}

func (tx *Tx) save(ctx context.Context, objects []journal.Object) error {
	tx.countTables(objects)
	return tx.repo.append(ctx, func(*state) (*journal.Entry, error) {
		return &journal.Entry{Op: opUpload, Adds: objects}, nil
	})
}

// saveAll makes what the attempt has stored readable, with no record to keep it.
func (tx *Tx) saveAll(ctx context.Context) error {
	objects, err := tx.writer.Flush()
	if err != nil {
		return err
	}
	return tx.save(ctx, objects)
}

// Add adds a record with the given body, and a note with the author and message.
// It sets the record's other fields, keeping a Time that is later than now.
func (tx *Tx) Add(ctx context.Context, r *Record, body any, message string) error {
	if r.Time.Before(tx.now) {
		r.Time = tx.now
	}
	return tx.AddAs(ctx, r, body, Note{Author: tx.repo.opts.Author(), Message: message})
}

// AddAs is Add for what someone else did, at the record's own Time.
func (tx *Tx) AddAs(ctx context.Context, r *Record, body any, by Note) error {
	note, err := json.Marshal(by)
	if err != nil {
		return err
	}
	if len(note) > maxNoteSize {
		return fmt.Errorf("the message is above the limit of %d bytes", maxNoteSize)
	}
	keep, err := tx.StoreMetadata(ctx, note)
	if err != nil {
		return err
	}
	r.Note, r.Keeps, r.Time = keep.ID, append(slices.Clip(r.Keeps), keep), r.Time.UTC()
	if r.Body, err = json.Marshal(body); err != nil {
		return err
	}
	raw, err := json.Marshal(r)
	if err != nil {
		return err
	}
	decoded, err := DecodeRecord(raw)
	if err != nil {
		return err
	}
	r.ID, r.raw, r.Own = decoded.ID, raw, true
	tx.entry.Records = append(tx.entry.Records, raw)
	return nil
}

// An Operation is the body of a record of KindOperation.
type Operation struct {
	Name string `json:"name"`
	// Records counts those that a push delivered, and Objects what gc or repair
	// retired.
	Records int `json:"records,omitempty"`
	Objects int `json:"objects,omitempty"`
}

func (tx *Tx) addOperation(ctx context.Context, op Operation) error {
	return tx.Add(ctx, &Record{Kind: KindOperation}, op, "")
}
