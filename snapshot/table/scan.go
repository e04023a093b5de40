package table

import (
	"cmp"
	"context"
	"io"
	"iter"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Scan gives every row to visit, in batches on several goroutines. Columns are from
// Select; of Parquet only those are read.
func (t *Table) Scan(ctx context.Context, columns []int, visit func(*Batch) error) error {
	p := &pass{table: t, columns: columns}
	return scan(ctx, []*pass{p}, t.Workers(), func(ctx context.Context, get func() *Batch, put func(*Batch) error) (err error) {
		for err == nil {
			b := get()
			if err = p.next(ctx, b); err == nil {
				err = put(b)
			}
		}
		return err
	}, visit)
}

// A pass reads a table from start to end. Of two at once, each has its side.
type pass struct {
	table   *Table
	columns []int
	side    int
	// part indexes the one that the reader has, or that is next.
	part   int
	reader reader
}

// next fills a batch and leaves it undecoded. It returns io.EOF after the last.
func (p *pass) next(ctx context.Context, b *Batch) (err error) {
	for ; p.part < len(p.table.parts); p.part++ {
		b.part, b.side, b.twin = p.table.parts[p.part], p.side, nil
		if err = context.Cause(ctx); err == nil && p.reader == nil {
			p.reader, err = b.part.reader(ctx, p.columns, false)
		}
		if err == nil {
			err = p.reader.next(b)
		}
		if err == nil {
			return nil
		} else if err = cmp.Or(p.close(), err); err != io.EOF { //nolint:errorlint // never wrapped
			return err
		}
	}
	return io.EOF
}

func (p *pass) close() (err error) {
	if p.reader != nil {
		err, p.reader = p.reader.close(), nil
	}
	return err
}

// A feed fills batches from get, and hands them to put in each table's order. It ends with io.EOF.
type feed func(ctx context.Context, get func() *Batch, put func(*Batch) error) error

// A task is a batch on its way to a worker. Workers decode at once, and then pass the
// number of each side's next row along, so that the first fault is the one reported.
type task struct {
	*Batch
	before, after chan [2]int64
}

func scan(ctx context.Context, passes []*pass, workers int, from feed, visit func(*Batch) error) error {
	const ahead = 4
	progress, done := progressOf(passes)
	defer done()
	group, ctx := errgroup.WithContext(ctx)
	queues, free := make([]chan task, workers), make(spares, 4*ahead*workers)
	for worker := range queues {
		queues[worker] = make(chan task, ahead)
		group.Go(func() error {
			for task := range queues[worker] {
				if err := task.number(ctx, passes[task.side].columns); err != nil {
					return err
				}
				if task.Worker = worker; task.Len > 0 {
					if err := visit(task.Batch); err != nil {
						return err
					}
				}
				for _, b := range task.copies() {
					progress(b.read)
					free.put(b)
				}
			}
			return nil
		})
	}
	turn, count := make(chan [2]int64, 1), 0
	turn <- [2]int64{1, 1}
	readErr := from(ctx, free.get, func(b *Batch) error {
		next := task{b, turn, make(chan [2]int64, 1)}
		select {
		case queues[count%workers] <- next:
			turn, count = next.after, count+1
		case <-ctx.Done():
		}
		return context.Cause(ctx)
	})
	for _, p := range passes {
		readErr = cmp.Or(p.close(), readErr)
	}
	for _, queue := range queues {
		close(queue)
	}
	// A fault in a batch that was still on its way comes first.
	if err := cmp.Or(group.Wait(), readErr); err != io.EOF { //nolint:errorlint // never wrapped
		return err
	}
	for _, p := range passes {
		if !p.table.indexed {
			p.table.saveIndex()
		}
	}
	return nil
}

func progressOf(passes []*pass) (add func(int64), done func()) {
	begin := passes[0].table.opts.Progress
	if begin == nil {
		return func(int64) {}, func() {}
	}
	var names []string
	var total int64
	for _, p := range passes {
		names = append(names, p.table.source.String())
		for _, part := range p.table.parts {
			total += part.node.Size
		}
	}
	return begin("reading "+strings.Join(names, " and "), total)
}

func (k task) number(ctx context.Context, columns []int) error {
	fault := k.decode(columns)
	var next [2]int64
	select {
	case next = <-k.before:
	case <-ctx.Done():
	}
	if err := cmp.Or(context.Cause(ctx), fault); err != nil {
		return err
	}
	for _, b := range k.copies() {
		b.First, b.Len = next[b.side], k.Len
		if next[b.side] += int64(b.Len); !b.part.table.indexed {
			b.part.index(b)
		}
	}
	k.after <- next
	return nil
}

// spares are batches whose memory can be used again.
type spares chan *Batch

func (s spares) get() *Batch {
	select {
	case b := <-s:
		return b
	default:
		return &Batch{}
	}
}

// put lets go of the memory that a very long row took.
func (s spares) put(b *Batch) {
	if cap(b.data) <= 16*blockSize {
		select {
		case s <- b:
		default:
		}
	}
}

// Rows yields every row in order, with the given columns.
func (t *Table) Rows(ctx context.Context, columns []int) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		p := &pass{table: t, columns: columns}
		defer func() { _ = p.close() }() // only an early end leaves it open
		for b := (&Batch{First: 1}); ; b.First += int64(b.Len) {
			err := p.next(ctx, b)
			if err == nil {
				err = b.decode(columns)
			}
			if err == io.EOF { //nolint:errorlint // never wrapped
				return
			} else if err != nil {
				yield(Row{}, cmp.Or(p.close(), err))
				return
			}
			for i := range b.Len {
				if !yield(Row{b, i}, nil) {
					return
				}
			}
		}
	}
}
