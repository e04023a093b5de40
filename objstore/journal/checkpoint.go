package journal

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"lineal/objstore"
)

// A checkpoint holds a run of entries verbatim, each behind its length. Runs
// are aligned, so a reader can name the one it needs without a listing.
const (
	checkpointPrefix  = "checkpoints/"
	maxCheckpointSize = 32 << 20
)

// checkpointSpans are the numbers of entries in a checkpoint, longest first.
var checkpointSpans = [...]uint64{32768, 1024, 32}

func checkpointKey(after, span uint64) string {
	return fmt.Sprintf("%s%012d-%012d", checkpointPrefix, after+1, after+span)
}

// next returns the entries that follow at: those of the longest checkpoint that
// starts there and is within longest, or else up to count that it reads singly. It
// asks for all of these at once.
func (l *Log) next(ctx context.Context, at Position, longest, count uint64) ([]*Entry, error) {
	var found [len(checkpointSpans)][]*Entry
	var errs [len(checkpointSpans)]error
	var reads sync.WaitGroup
	for i, span := range checkpointSpans {
		if span <= longest && at.Number%span == 0 {
			reads.Go(func() { found[i], errs[i] = l.readCheckpoint(ctx, at.Number, span) })
			count = 1
		}
	}
	shortest := checkpointSpans[len(checkpointSpans)-1]
	singles, err := l.several(ctx, at, min(count, shortest-at.Number%shortest))
	reads.Wait()
	for i, entries := range found {
		if errs[i] != nil {
			return nil, errs[i]
		}
		// The real last entry vouches, through the chain, for all the others.
		if entries != nil && entries[0].Prev == at.Hash && l.Holds(ctx, entries[len(entries)-1].Position()) == nil {
			return entries, nil
		}
	}
	return singles, err
}

// readCheckpoint returns nil for a checkpoint that is absent or unsound.
func (l *Log) readCheckpoint(ctx context.Context, after, span uint64) ([]*Entry, error) {
	data, err := objstore.ReadAll(ctx, l.store, checkpointKey(after, span), maxCheckpointSize)
	if errors.Is(err, objstore.ErrNotFound) || errors.Is(err, objstore.ErrTooLarge) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return decodeCheckpoint(data, after, span), nil
}

func decodeCheckpoint(data []byte, after, span uint64) []*Entry {
	var entries []*Entry
	for i := range span {
		size, n := binary.Uvarint(data)
		if n <= 0 || size > uint64(len(data)-n) {
			return nil
		}
		e, err := Decode(data[n:][:size:size])
		if err != nil || e.Number != after+i+1 || i > 0 && e.Prev != entries[i-1].Position().Hash {
			return nil
		}
		entries, data = append(entries, e), data[n:][size:]
	}
	return entries
}

// checkpoint writes the checkpoints that end at entry n, shortest first, since
// each is made from the shorter ones.
func (l *Log) checkpoint(ctx context.Context, n uint64) error {
	for i := len(checkpointSpans) - 1; i >= 0 && n%checkpointSpans[i] == 0; i-- {
		if err := l.writeCheckpoint(ctx, n-checkpointSpans[i], checkpointSpans[i]); err != nil {
			return err
		}
	}
	return nil
}

func (l *Log) writeCheckpoint(ctx context.Context, after, span uint64) error {
	first, err := l.Entry(ctx, after+1)
	if err != nil {
		return err
	}
	shorter := func(ctx context.Context, at Position) ([]*Entry, error) { return l.next(ctx, at, span-1, maxAhead) }
	var data []byte
	for e, err := range l.read(ctx, Position{after, first.Prev}, shorter) {
		if err != nil {
			return err
		}
		data = append(binary.AppendUvarint(data, uint64(len(e.raw))), e.raw...)
		if len(data) > maxCheckpointSize {
			return nil // readers fall back on the shorter ones
		}
		if e.Number == after+span {
			return l.store.Put(ctx, checkpointKey(after, span), bytes.NewReader(data), objstore.Always)
		}
	}
	return nil
}

// WriteCheckpoints writes those that are missing up to entry last, as happens
// when a writer dies just after its append.
func (l *Log) WriteCheckpoints(ctx context.Context, last uint64) error {
	have := map[string]bool{}
	for info, err := range l.store.List(ctx, checkpointPrefix, "") {
		if err != nil {
			return err
		}
		have[info.Key] = true
	}
	for i := len(checkpointSpans) - 1; i >= 0; i-- {
		span := checkpointSpans[i]
		for after := uint64(0); after+span <= last; after += span {
			if have[checkpointKey(after, span)] {
				continue
			}
			if err := l.writeCheckpoint(ctx, after, span); err != nil {
				return err
			}
		}
	}
	return nil
}

// Spare returns the copy of entry n that a checkpoint holds, or nil. The caller
// must check that it fits the chain before trusting it.
func (l *Log) Spare(ctx context.Context, n uint64) (*Entry, error) {
	for _, span := range checkpointSpans {
		after := (n - 1) / span * span
		entries, err := l.readCheckpoint(ctx, after, span)
		if err != nil {
			return nil, err
		}
		if entries != nil {
			return entries[n-1-after], nil
		}
	}
	return nil, nil
}
