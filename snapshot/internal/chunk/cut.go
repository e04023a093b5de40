// Package chunk cuts files at places that their content decides, so that an
// edit changes only the chunks around it, and lists a file's chunks in pages.
// Start at [Sizes.Cut] and [ListBuilder].
package chunk

import (
	"encoding/binary"
	"sync"

	"github.com/zeebo/blake3"
)

// Sizes steer the cutting. No id of a file or folder depends on them.
type Sizes struct {
	// Min and Max bound a chunk. Min is at least 64.
	Min, Max int
	// Bits makes a cut, past Min, as likely as one in 2^Bits at each byte.
	Bits uint
}

// Default gives chunks of about 64 KiB.
var Default = Sizes{Min: 48 << 10, Max: 256 << 10, Bits: 14}

// gear maps each byte to a random number. Changing it costs deduplication
// against what is already stored, and nothing else.
var gear = sync.OnceValue(func() *[256]uint64 {
	var table [256]uint64
	var random [8 * len(table)]byte
	blake3.DeriveKey("lineal 1 gear table", nil, random[:])
	for i := range table {
		table[i] = binary.LittleEndian.Uint64(random[8*i:])
	}
	return &table
})

// window is how many bytes the gear hash remembers.
const window = 64

// Cut returns the length of the first chunk of data. If that is all of data and
// below Max, more of the file could make it longer.
func (s Sizes) Cut(data []byte) int {
	if len(data) <= s.Min {
		return len(data)
	}
	data = data[:min(len(data), s.Max)]
	table, below := gear(), uint64(1)<<(64-s.Bits)
	var hash uint64
	for _, b := range data[s.Min-window : s.Min] {
		hash = hash<<1 + table[b]
	}
	for i, b := range data[s.Min:] {
		if hash = hash<<1 + table[b]; hash < below {
			return s.Min + i + 1
		}
	}
	return len(data)
}
