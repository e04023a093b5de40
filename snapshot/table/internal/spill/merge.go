package spill

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
)

// Sorted yields one of several shards in order, each record valid until the next.
// Shards divide the records by their first byte, and may be read at once and again;
// Sorted(ctx, 0, 1) yields them all.
func (s *Sorter) Sorted(ctx context.Context, shard, shards int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		if err := s.merge(ctx, 256*shard/shards, 256*(shard+1)/shards, yield); err != nil {
			yield(nil, err)
		}
	}
}

func (s *Sorter) merge(ctx context.Context, from, to int, yield func([]byte, error) bool) error {
	if err := s.finish(); err != nil {
		return err
	}
	var heads heap
	for _, r := range s.runs {
		size := r.starts[to] - r.starts[from]
		c := &cursor{in: io.NewSectionReader(r.data, r.starts[from], size), left: size}
		c.buffer = make([]byte, min(size, int64(max(1<<10, min(128<<10, s.memory()/len(s.runs))))))
		if ok, err := c.next(); err != nil {
			return err
		} else if ok {
			heads = append(heads, head{prefixOf(c.record), c})
		}
	}
	for i := len(heads)/2 - 1; i >= 0; i-- {
		heads.sink(i)
	}
	for n := 0; len(heads) > 0; n++ {
		if n%(1<<14) == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		c := heads[0].cursor
		if !yield(c.record, nil) {
			return nil
		}
		if ok, err := c.next(); err != nil {
			return err
		} else if ok {
			heads[0].prefix = prefixOf(c.record)
		} else {
			heads[0], heads = heads[len(heads)-1], heads[:len(heads)-1]
		}
		heads.sink(0)
	}
	return nil
}

// A cursor reads the records of a run.
type cursor struct {
	in   io.Reader
	left int64
	// The buffer has been read from at to end.
	buffer  []byte
	at, end int
	record  []byte
}

func (c *cursor) next() (bool, error) {
	for {
		size, n := binary.Uvarint(c.buffer[c.at:c.end])
		if n > 0 && size <= uint64(c.end-c.at-n) {
			c.record, c.at = c.buffer[c.at+n:][:size], c.at+n+int(size)
			return true, nil
		}
		if c.left == 0 {
			if c.at < c.end {
				return false, fmt.Errorf("sort on disk: %w", io.ErrUnexpectedEOF)
			}
			return false, nil
		}
		rest := c.buffer[c.at:c.end]
		if len(rest) == len(c.buffer) {
			c.buffer = make([]byte, 2*len(rest))
		}
		c.at, c.end = 0, copy(c.buffer, rest)
		n, err := io.ReadFull(c.in, c.buffer[c.end:][:min(c.left, int64(len(c.buffer)-c.end))])
		if err != nil {
			return false, fmt.Errorf("sort on disk: %w", err)
		}
		c.end, c.left = c.end+n, c.left-int64(n)
	}
}

// A heap has the least record first. It is not container/heap, whose calls through
// an interface would take most of a merge's time.
type heap []head

type head struct {
	prefix uint64
	*cursor
}

func (h head) before(other head) bool {
	return h.prefix < other.prefix || h.prefix == other.prefix && bytes.Compare(h.record, other.record) < 0
}

func (h heap) sink(i int) {
	for child := 2*i + 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(h[i]) {
			return
		}
		h[i], h[child] = h[child], h[i]
	}
}
