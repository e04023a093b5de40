package content

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/pack"
)

// Blobs are fetched in windows. Within one, neighbours in a pack are read with
// one request, even across a gap.
const (
	nearWindow, farWindow = 2 << 20, 8 << 20
	nearGap, farGap       = 16 << 10, 512 << 10
	windowBlobs           = 8192
	nearWindowBlobs       = 256
	farWorkers            = 10
	// directSpan is the length from which a near span bypasses the page cache.
	directSpan = 512 << 10
)

// A fetched blob is one that was asked for, with the caller's tag.
type fetched[T any] struct {
	located
	tag T
	// stored and data are checked, and valid until the window is done.
	stored, data []byte
	err          error
}

// A window is blobs that one worker fetches, checks and hands on in order.
type window[T any] struct {
	blobs []fetched[T]
	// size counts the bytes of their data, and memory what it takes to fetch them.
	size, memory int
	// previous is closed when the window before this one is done.
	previous <-chan struct{}
	done     chan struct{}
}

// awaitTurn returns once the window before this one is done.
func (w *window[T]) awaitTurn(ctx context.Context) error {
	if w.previous == nil {
		return nil
	}
	select {
	case <-w.previous:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// A fetcher reads many blobs in parallel, with bounded memory.
type fetcher[T any] struct {
	reader  *Reader
	ctx     context.Context
	group   *errgroup.Group
	consume func(context.Context, *window[T]) error
	next    *window[T]
	spare   *pool[windowBuffers]
	// onlyStored is set if the consumer has no use for the blobs' data.
	onlyStored bool
	farWindow  int
}

type windowBuffers struct{ stored, data []byte }

// fetch calls produce, which asks for blobs, and calls consume with windows of
// them on several goroutines.
func fetch[T any](ctx context.Context, r *Reader, produce func(*fetcher[T]) error, consume func(context.Context, *window[T]) error) error {
	f := &fetcher[T]{reader: r, consume: consume, next: &window[T]{}, farWindow: farWindow}
	f.group, f.ctx = errgroup.WithContext(ctx)
	f.spare = newPool[windowBuffers](farWorkers)
	f.group.Go(func() error {
		if err := produce(f); err != nil {
			return err
		}
		return f.dispatch()
	})
	return f.group.Wait()
}

// add asks for a blob.
func (f *fetcher[T]) add(at located, tag T) error {
	w := f.next
	w.blobs, w.size = append(w.blobs, fetched[T]{located: at, tag: tag}), w.size+int(at.Size)
	if w.memory += int(at.Stored); at.Stored != at.Size && !f.onlyStored {
		w.memory += int(at.Size)
	}
	size, count := f.farWindow, windowBlobs
	if at.store.Near != nil {
		size, count = nearWindow, nearWindowBlobs
	}
	if w.memory >= size || len(w.blobs) >= count {
		return f.dispatch()
	}
	return nil
}

func (f *fetcher[T]) dispatch() error {
	w := f.next
	if len(w.blobs) == 0 {
		return nil
	}
	w.done = make(chan struct{})
	f.next = &window[T]{previous: w.done, blobs: make([]fetched[T], 0, len(w.blobs))}
	buffers, err := f.spare.take(f.ctx)
	if err != nil {
		return err
	}
	f.group.Go(func() error {
		defer func() { f.spare.give(buffers) }()
		err := f.read(w, &buffers)
		if err == nil {
			err = f.consume(f.ctx, w)
		}
		if err == nil {
			close(w.done)
		}
		return err
	})
	return nil
}

// A span is one read that serves several blobs.
type span[T any] struct {
	start, end int64
	blobs      []*fetched[T]
}

// spans joins neighbours, across gaps of up to spareGaps bytes in all.
func (w *window[T]) spans(spareGaps int64) (spans []span[T], total int64) {
	sorted := make([]*fetched[T], len(w.blobs))
	for i := range w.blobs {
		sorted[i] = &w.blobs[i]
	}
	slices.SortFunc(sorted, func(a, b *fetched[T]) int {
		if a.Pack != b.Pack {
			return bytes.Compare(a.Pack[:], b.Pack[:])
		}
		return cmp.Compare(a.Offset, b.Offset)
	})
	for i, b := range sorted {
		start, maxGap := int64(b.Offset), int64(farGap)
		if b.store.Near != nil || b.store.caches(b.Pack) {
			maxGap = nearGap
		}
		if i == 0 || b.store != sorted[i-1].store || b.Pack != sorted[i-1].Pack ||
			start-spans[len(spans)-1].end > min(maxGap, spareGaps) {
			spans = append(spans, span[T]{start, start, sorted[i:i]})
		}
		s := &spans[len(spans)-1]
		spareGaps -= max(0, start-s.end)
		end := max(s.end, start+int64(b.Stored))
		total += end - s.end
		s.end, s.blobs = end, s.blobs[:len(s.blobs)+1]
	}
	return spans, total
}

func grown(buf []byte, size int) []byte {
	if cap(buf) < size {
		return disk.Buffer(size + size/8)[:size]
	}
	return buf[:size]
}

// read fills in the window's blobs. One that cannot be had gets an error of its
// own, so that the consumer can say which file it belongs to.
func (f *fetcher[T]) read(w *window[T], buffers *windowBuffers) error {
	spans, total := w.spans(int64(f.farWindow / 2))
	expanded := 0
	for i := range w.blobs {
		if b := &w.blobs[i]; b.Stored != b.Size && f.onlyStored {
			expanded = max(expanded, int(b.Size)+pack.Slack)
		} else if b.Stored != b.Size {
			expanded += int(b.Size) + pack.Slack
		}
	}
	total += total / directSpan * 3 * disk.Block // room to align each direct span
	buffers.stored, buffers.data = grown(buffers.stored, int(total)), grown(buffers.data, expanded)
	stored, data := buffers.stored, buffers.data

	// Scattered blobs mean many small reads, which must not wait for each other.
	var reads errgroup.Group
	reads.SetLimit(4)
	for _, s := range spans {
		store, length, direct := s.blobs[0].store, s.end-s.start, s.blobs[0].store.Near != nil && s.end-s.start >= directSpan
		if direct {
			stored, s.start = stored[(len(stored)-len(buffers.stored))&(disk.Block-1):], s.start&^(disk.Block-1)
			length = (s.end - s.start + disk.Block - 1) &^ (disk.Block - 1)
		}
		buf := stored[:length]
		stored = stored[length:]
		read := func() (err error) {
			if !direct || !store.readDirect(s.blobs[0].Pack, s.start, s.end, buf) {
				err = store.read(f.ctx, s.blobs[0].Pack, s.start, buf[:s.end-s.start])
			}
			for _, b := range s.blobs {
				b.stored, b.err = buf[int64(b.Offset)-s.start:][:b.Stored], err
			}
			return nil
		}
		if store.Near != nil {
			_ = read()
		} else {
			reads.Go(read)
		}
	}
	_ = reads.Wait()

	for i := range w.blobs {
		b := &w.blobs[i]
		if b.err == nil {
			var buf []byte
			if b.Stored != b.Size {
				if buf = data[: 0 : b.Size+pack.Slack]; !f.onlyStored {
					data = data[b.Size+pack.Slack:]
				}
			}
			if b.data, b.err = pack.Expand(b.Entry, b.stored, buf); b.err == nil {
				continue
			}
		} else if !IsLoss(b.err) && len(f.reader.sources) <= 2 && b.store.Near == nil {
			continue // the store has had its retries, and there is no other to ask
		}
		if b.data, b.stored, b.err = f.reader.blob(f.ctx, b.Key); b.err != nil && !IsLoss(b.err) {
			for j := range w.blobs[i:] {
				w.blobs[i+j].err = b.err
			}
			break
		}
	}
	return context.Cause(f.ctx)
}
