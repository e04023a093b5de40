// Package sketch sums up a column of any length in bounded memory. Each summary is
// exact up to a limit, says when it no longer is, and can be merged with another.
package sketch

import (
	"iter"
	"math/bits"
)

const (
	// MaxLimit is the most values that a Counter can count exactly.
	MaxLimit = 1 << 15
	// Clip is how many bytes of a value a Counter keeps.
	Clip = 100
)

// A Counter counts the values of a column, which it tells apart by their hashes.
// Past its limit it estimates how many differ, and drops the rare ones as in lossy
// counting: a count is then too low by at most Slack.
type Counter struct {
	// Limit is at most MaxLimit.
	Limit int
	// OnlyDistinct stops the counting of each value at the limit, which saves time.
	OnlyDistinct bool

	// A slot has 16 bits of a hash, and one more than the index of its entry.
	slots    []uint32
	entries  []entry
	text     []byte
	floor    int64
	distinct hyperLogLog
	// others are the counters that were merged into this one.
	others []*Counter
	// touched keeps the compiler from dropping the loads of Warm.
	touched uint64
}

type entry struct {
	hash uint64
	// count is since the entry was made, and floor bounds what came before.
	count, floor int64
	start, size  uint32
}

// Add counts one value.
func (c *Counter) Add(hash uint64, text []byte) {
	if c.distinct != nil && c.OnlyDistinct {
		c.distinct.add(hash)
		return
	}
	mask, tag := uint64(len(c.slots)-1), uint32(hash>>48)
	i := hash & mask
	for ; len(c.slots) > 0 && c.slots[i] != 0; i = (i + 1) & mask {
		if slot := c.slots[i]; slot>>16 == tag && c.entries[slot&0xffff-1].hash == hash {
			c.entries[slot&0xffff-1].count++
			return
		}
	}
	text = text[:min(len(text), Clip)]
	c.entries = append(c.entries, entry{hash, 1, c.floor, uint32(len(c.text)), uint32(len(text))})
	c.text = append(c.text, text...)
	switch {
	case len(c.entries) > c.Limit:
		c.prune()
	case 4*len(c.entries) > len(c.slots):
		c.slots = make([]uint32, max(64, 2*len(c.slots)))
		c.index()
	default:
		c.slots[i] = tag<<16 | uint32(len(c.entries))
	}
}

// Warm looks at the memory in which some values will be counted. That has no effect, but
// its cache misses overlap, where those of each Add come one after another.
func (c *Counter) Warm(hashes []uint64) {
	const cached = 1 << 13
	if len(c.slots) <= cached || len(c.entries) == 0 {
		return
	}
	mask, last := uint64(len(c.slots)-1), uint32(len(c.entries)-1)
	var sum uint64
	for _, hash := range hashes {
		sum += uint64(c.slots[hash&mask])
	}
	for _, hash := range hashes {
		sum += c.entries[min(c.slots[hash&mask]&0xffff-1, last)].hash
	}
	c.touched = sum
}

func (c *Counter) index() {
	mask := uint64(len(c.slots) - 1)
	for n, e := range c.entries {
		i := e.hash & mask
		for c.slots[i] != 0 {
			i = (i + 1) & mask
		}
		c.slots[i] = uint32(e.hash>>48)<<16 | uint32(n+1)
	}
}

// prune drops at least half of the entries, the rarest first.
func (c *Counter) prune() {
	c.estimate(c)
	if c.OnlyDistinct {
		c.slots, c.entries, c.text = nil, nil, nil
		return
	}
	for len(c.entries) > c.Limit/2 {
		var above [64]int
		for _, e := range c.entries {
			above[min(e.count+e.floor-c.floor, int64(len(above)-1))]++
		}
		rise := 1
		for left := len(c.entries) - above[1]; left > c.Limit/2 && rise < len(above)-1; left -= above[rise] {
			rise++
		}
		c.floor += int64(rise)
		kept, text := c.entries[:0], c.text[:0]
		for _, e := range c.entries {
			if e.count+e.floor > c.floor {
				text = append(text, c.text[e.start:][:e.size]...)
				e.start = uint32(len(text)) - e.size
				kept = append(kept, e)
			}
		}
		c.entries, c.text = kept, text
	}
	clear(c.slots)
	c.index()
}

// estimate adds the values of a counter to the estimate of how many differ.
func (c *Counter) estimate(from *Counter) {
	if c.distinct == nil {
		c.distinct = make(hyperLogLog, 1<<min(14, max(10, bits.Len(uint(c.Limit))+4)))
	}
	for _, e := range from.entries {
		c.distinct.add(e.hash)
	}
	for i, rank := range from.distinct {
		c.distinct[i] = max(c.distinct[i], rank)
	}
}

// Merge takes in a counter with the same settings. Neither may be added to afterwards.
func (c *Counter) Merge(other *Counter) {
	if c.others = append(c.others, other); c.distinct != nil || other.distinct != nil {
		for _, o := range c.others {
			c.estimate(o)
		}
	}
	c.floor += other.floor
}

// Exact reports whether every value is there, with its true count.
func (c *Counter) Exact() bool { return c.distinct == nil }

// Slack is the most by which a count is too low, and the most that an absent value has.
func (c *Counter) Slack() int64 { return c.floor }

// Distinct estimates how many values differ, for a counter that is not Exact.
func (c *Counter) Distinct() int64 {
	c.estimate(c)
	return c.distinct.count()
}

// A Count is how often a value came. Text has at most Clip bytes of it.
type Count struct {
	Hash  uint64
	Text  []byte
	Count int64
}

// Counts yields each value that is still counted, once.
func (c *Counter) Counts() iter.Seq[Count] {
	return func(yield func(Count) bool) {
		if c.OnlyDistinct && !c.Exact() {
			return
		}
		all, totals := append([]*Counter{c}, c.others...), make(map[uint64]int64, len(c.entries))
		for _, o := range all {
			for _, e := range o.entries {
				totals[e.hash] += e.count
			}
		}
		for _, o := range all {
			for _, e := range o.entries {
				if total := totals[e.hash]; total > 0 && !yield(Count{e.hash, o.text[e.start:][:e.size], total}) {
					return
				}
				delete(totals, e.hash)
			}
		}
	}
}
