package table

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"

	"golang.org/x/sync/errgroup"
)

// A task is a batch on its way to a worker. Workers decode at once, and then pass the
// number of the next row along, so that the first fault in the table is the one reported.
type task struct {
	*Batch
	before, after chan int64
}

// Scan gives every row to visit, in batches on several goroutines. Columns are from
// Select; of Parquet only those are read.
func (t *Table) Scan(ctx context.Context, columns []int, visit func(*Batch) error) error {
	const ahead = 4
	progress := func(int64) {}
	if t.opts.Progress != nil {
		var total int64
		for _, p := range t.parts {
			total += p.node.Size
		}
		var done func()
		progress, done = t.opts.Progress("reading "+t.source.String(), total)
		defer done()
	}
	group, ctx := errgroup.WithContext(ctx)
	queues, indexing := make([]chan task, t.Workers()), !t.indexed
	free := make(chan *Batch, ahead*len(queues))
	for range cap(free) {
		free <- &Batch{}
	}
	for worker := range queues {
		queues[worker] = make(chan task, cap(free))
		group.Go(func() error {
			for task := range queues[worker] {
				if err := task.number(ctx, columns, indexing); err != nil {
					return err
				}
				if task.Worker = worker; task.Len > 0 {
					if err := visit(task.Batch); err != nil {
						return err
					}
				}
				progress(task.read)
				free <- task.shrunk()
			}
			return nil
		})
	}
	var readErr error
	group.Go(func() error {
		turn, count := make(chan int64, 1), 0
		turn <- 1
		readErr = t.read(ctx, columns, func() (*Batch, error) { return receive(ctx, free) }, func(b *Batch) error {
			next := task{b, turn, make(chan int64, 1)}
			queues[count%len(queues)] <- next
			turn, count = next.after, count+1
			return nil
		})
		for _, queue := range queues {
			close(queue)
		}
		return nil // a fault in a batch that is still on its way comes first
	})
	err := group.Wait()
	if err = cmp.Or(err, readErr); err == nil && indexing {
		t.saveIndex()
	}
	return err
}

func receive[T any](ctx context.Context, from <-chan T) (item T, err error) {
	select {
	case item = <-from:
	case <-ctx.Done():
	}
	return item, context.Cause(ctx)
}

func (k task) number(ctx context.Context, columns []int, indexing bool) (err error) {
	fault := k.decode(columns)
	if k.First, err = receive(ctx, k.before); err != nil || fault != nil {
		return cmp.Or(err, fault)
	}
	if indexing {
		k.part.index(k.Batch)
	}
	k.after <- k.First + int64(k.Len)
	return nil
}

// shrunk lets go of the memory that a very long row took.
func (b *Batch) shrunk() *Batch {
	if cap(b.data) > 16*blockSize {
		return &Batch{}
	}
	return b
}

// read fills batches from get with all the parts, and hands them to put undecoded.
func (t *Table) read(ctx context.Context, columns []int, get func() (*Batch, error), put func(*Batch) error) error {
	var spare *Batch
	for _, p := range t.parts {
		r, err := p.reader(ctx, columns, false)
		if err != nil {
			return err
		}
		for err == nil {
			if spare == nil {
				spare, err = get()
			}
			if err = cmp.Or(err, context.Cause(ctx)); err == nil {
				spare.part = p
				err = r.next(spare)
			}
			if err == nil {
				err, spare = put(spare), nil
			}
		}
		if err = cmp.Or(r.close(), err); err != io.EOF { //nolint:errorlint // never wrapped
			return err
		}
	}
	return nil
}

var errStopped = errors.New("the caller wants no more rows")

// Rows yields every row in order, with the given columns.
func (t *Table) Rows(ctx context.Context, columns []int) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		b, stopped := &Batch{First: 1}, false
		err := t.read(ctx, columns, func() (*Batch, error) { return b, nil }, func(b *Batch) error {
			if err := b.decode(columns); err != nil {
				return err
			}
			for i := range b.Len {
				if stopped = !yield(Row{b, i}, nil); stopped {
					return errStopped
				}
			}
			b.First += int64(b.Len)
			return nil
		})
		if err != nil && !stopped {
			yield(Row{}, err)
		}
	}
}
