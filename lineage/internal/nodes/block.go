package nodes

import (
	"encoding/binary"

	"lineal/lineage/internal/wire"
	"lineal/objstore/journal"
)

// A block has where each of its records begins and where the last ends, in two bytes
// each, and then the records.
type block []byte

const blockHeaderSize = 2 * (blockSize + 1)

func (b block) record(n Number) []byte {
	bounds := binary.LittleEndian.Uint32(b[2*(n%blockSize):])
	return b[uint16(bounds) : bounds>>16]
}

// A blockCache has one slot for each block, which it shares with others. It grows with the
// blocks that are read, so that a short walk keeps to the processor's cache.
type blockCache struct {
	slots []cachedBlock
	added int
}

type cachedBlock struct {
	number uint32
	block
}

const fewestCached, mostCached = 1 << 8, 1 << 14

func (c *blockCache) get(number uint32) block {
	if at := int(number) & (len(c.slots) - 1); at < len(c.slots) && c.slots[at].number == number {
		return c.slots[at].block
	}
	return nil
}

func (c *blockCache) add(number uint32, b []byte) {
	if c.added++; c.added > 16*len(c.slots) && len(c.slots) < mostCached {
		c.slots = make([]cachedBlock, max(fewestCached, 8*len(c.slots)))
	}
	c.slots[int(number)&(len(c.slots)-1)] = cachedBlock{number, b}
}

func (t *Table) block(n Number) block {
	b := t.blocks.get(uint32(n / blockSize))
	if b == nil {
		b = t.series.Get(uint32(n / blockSize))
		t.blocks.add(uint32(n/blockSize), b)
	}
	return b
}

// Warm reads together the first neighbours on one side of a node, which is quicker than
// reading each in its turn.
func (t *Table) Warm(n Number, side Side) {
	numbers := make([]uint32, 0, journal.SeriesBatch)
	r, e := t.Peek(n), Edge{Asset: n}
	for in := (wire.Reader{Rest: r.sides[side]}); len(in.Rest) > 0 && len(numbers) < cap(numbers); {
		if r.Class == Asset {
			e.Asset = n + Number(in.Int())
		} else {
			r.next(&in, &e)
		}
		if number := uint32(e.Asset / blockSize); t.blocks.get(number) == nil {
			numbers = append(numbers, number)
		}
	}
	if len(numbers) > 1 {
		t.series.GetEach(numbers, t.blocks.add)
	}
}
