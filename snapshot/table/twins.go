package table

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/zeebo/xxh3"
)

// Two versions of a text table mostly have the same bytes. Read side by side, and cut where
// their content says, they give blocks that are twins. Only one of those is decoded and summed up.

// twinWindow is how far one table may run ahead of the other, in bytes, and still be matched.
const twinWindow = 4 << 20

// anchor returns the length of the lines up to one that its own text picks, about half way
// through a block of the given size, or else of all the data.
func anchor(data []byte, eol byte, size int) int {
	for at, whole := min(len(data), size/8), false; ; whole = true {
		length := bytes.IndexByte(data[at:], eol) + 1
		if length == 0 {
			return len(data)
		}
		if at += length; whole && uint32(xxh3.Hash(data[at-length:at]))%uint32(size/2) < uint32(length) {
			return at
		}
	}
}

// sameRows reports whether two batches that are not decoded yet will give the same cells.
func (b *Batch) sameRows(other *Batch) bool {
	p, q := b.part, other.part
	return p.format == q.format && p.format != parquetFile && bytes.Equal(b.data, other.data) && p.dialect == q.dialect && p.encoding == q.encoding &&
		slices.Equal(p.names, q.names) && slices.Equal(p.partitionNames, q.partitionNames) && slices.Equal(p.partition, q.partition)
}

// copies returns a batch, and its twin if it has one.
func (b *Batch) copies() []*Batch {
	if b.twin == nil {
		return []*Batch{b}
	}
	return []*Batch{b, b.twin}
}

// A lane is one of two passes, with its batches that wait for a twin.
type lane struct {
	*pass
	waiting []*Batch
	// size is about the memory that those take.
	size  int
	ended bool
}

func weightOf(b *Batch) int { return max(len(b.data), blockSize/2) }

func (l *lane) take() *Batch {
	b := l.waiting[0]
	l.waiting[0] = nil
	l.waiting, l.size = l.waiting[1:], l.size-weightOf(b)
	return b
}

// release hands on the oldest batches, until no more than some are left.
func (l *lane) release(left int, put func(*Batch) error) (err error) {
	for len(l.waiting) > left && err == nil {
		err = put(l.take())
	}
	return err
}

// abreast feeds two passes at once. If they may have twins, it gives each pair as the
// batch of the side before, with the other as its twin.
func abreast(passes []*pass, twins bool) feed {
	return func(ctx context.Context, get func() *Batch, put func(*Batch) error) (err error) {
		lanes := [2]*lane{{pass: passes[before]}, {pass: passes[after]}}
		for _, p := range passes {
			p.table.anchored = twins
		}
		for err == nil && (!lanes[before].ended || !lanes[after].ended) {
			own, other := lanes[before], lanes[after]
			if own.ended || twins && !other.ended && other.size < own.size {
				own, other = other, own
			}
			b := get()
			if err = own.next(ctx, b); err != nil {
				if own.ended = true; err == io.EOF { //nolint:errorlint // never wrapped
					err = nil
				}
				continue
			}
			own.waiting, own.size = append(own.waiting, b), own.size+weightOf(b)
			if i := slices.IndexFunc(other.waiting, b.sameRows); twins && i >= 0 {
				if err = cmp.Or(other.release(len(other.waiting)-i, put), own.release(1, put)); err == nil {
					b = lanes[before].take()
					b.twin = lanes[after].take()
					err = put(b)
				}
			}
			for err == nil && (own.size > twinWindow || own.size > 0 && !twins) {
				err = put(own.take())
			}
		}
		return cmp.Or(lanes[before].release(0, put), lanes[after].release(0, put), err, io.EOF)
	}
}
