package table

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"

	"lineal/snapshot/table/internal/sketch"
)

// A tally sums up the cells of one column that one worker saw.
type tally struct {
	classifier
	counts    [kinds]int64
	notFinite int64
	values    sketch.Counter
	// numbers has times too, in seconds.
	numbers     sketch.Numbers
	least, most extreme
	// clipped is set if values lacks the end of some.
	clipped bool
	// odd is the first cell of text, and oddRow its row. In a twin, that is oddShift further on.
	odd              string
	oddRow, oddShift int64
}

type extreme struct {
	x    float64
	text []byte
}

// below orders two numbers, and two integers that are one float.
func (e extreme) below(other extreme) bool {
	if e.x != other.x || math.Abs(e.x) < 1<<53 || len(e.text) != len(other.text) {
		return e.x < other.x
	}
	return float64(bytes.Compare(e.text, other.text))*e.x < 0
}

func (y *tally) widen(e extreme) {
	if y.least.text == nil || e.below(y.least) {
		y.least = extreme{e.x, append(y.least.text[:0], e.text...)}
	}
	if y.most.text == nil || y.most.below(e) {
		y.most = extreme{e.x, append(y.most.text[:0], e.text...)}
	}
}

// hashCells gives the hash of each cell of a column, or 0 for a null.
func (b *Batch) hashCells(hashes []uint64, column int) {
	data, cells, step := b.data, b.cells[b.columns[column].first:], b.columns[column].step
	for row := range hashes {
		c := cells[row*step]
		switch text := data[c.start:c.end]; {
		case len(text) >= 8:
			hashes[row] = xxh3.Hash(text)
		case len(text) == 0 && (c.kind == null || c.kind == field):
			hashes[row] = 0
		case cap(text) >= 8:
			hashes[row] = hashShort(binary.LittleEndian.Uint64(text[:8]), len(text))
		default:
			var padded [8]byte
			copy(padded[:], text)
			hashes[row] = hashShort(binary.LittleEndian.Uint64(padded[:]), len(text))
		}
	}
}

// add takes a column of a batch, with the hashes of its cells. If there are sums, it also
// mixes each cell's text into that of its row; strict is then as in a spelling.
func (y *tally) add(b *Batch, column int, hashes, sums []uint64, strict bool) {
	// One cell of text settles the type. The rest matter only while they may be mostly numbers.
	settled := y.counts[plainText] > 1000+10*y.numbers.Count
	least, most := extremeRow{y.least.x, -1}, extremeRow{y.most.x, -1}
	data, cells, step := b.data, b.cells[b.columns[column].first:], b.columns[column].step
	y.values.Warm(hashes)
	for row, hash := range hashes {
		c := cells[row*step]
		text, k := data[c.start:c.end], c.kind
		if k == null || k == field && len(text) == 0 {
			k = null
		} else if y.values.Add(hash, text); len(text) > sketch.Clip {
			y.clipped = true
		}
		if sums != nil {
			if strict && k.bare() {
				hash = ^hash
			} else if !strict && len(text) == 0 {
				hash = 0
			}
			sums[row] = bits.RotateLeft64((sums[row]^hash)*0x9E3779B97F4A7C15, 29) + 1
		}
		if k == null {
			y.counts[null]++
			continue
		} else if settled {
			y.counts[plainText]++
			continue
		}
		k, x, plain := y.classify(k, text)
		switch y.counts[k]++; {
		case k == plainText && y.oddRow == 0:
			if y.odd, y.oddRow = clip(text), b.First+int64(row); b.twin != nil {
				y.oddShift = b.twin.First - b.First
			}
		case k < integer || k > timestamp:
		case !isFinite(x):
			y.notFinite++
		case math.Abs(x) >= 1<<53: // only its text can rank it
			y.numbers.Add(x, b.First+int64(row))
			y.widen(extreme{x, plain})
		default:
			if y.numbers.Add(x, b.First+int64(row)); x < least.x {
				least = extremeRow{x, row}
			}
			if x > most.x {
				most = extremeRow{x, row}
			}
		}
	}
	for _, e := range [...]extremeRow{least, most} {
		if e.row >= 0 {
			_, x, plain := y.classify(b.cell(e.row, column))
			y.widen(extreme{x, plain})
		}
	}
}

// hashShort hashes the first few bytes of a word, with no call and no collision.
func hashShort(word uint64, size int) uint64 {
	word = word&(1<<(8*uint(size&7))-1) | uint64(size+1)<<56
	word = (word ^ word>>30) * 0xBF58476D1CE4E5B9
	word = (word ^ word>>27) * 0x94D049BB133111EB
	return word ^ word>>31
}

type extremeRow struct {
	x   float64
	row int
}

func (y *tally) merge(other *tally) {
	for k, n := range other.counts {
		y.counts[k] += n
	}
	y.notFinite, y.clipped = y.notFinite+other.notFinite, y.clipped || other.clipped
	y.values.Merge(&other.values)
	if y.numbers.Merge(&other.numbers); other.numbers.Count > 0 {
		y.widen(other.least)
		y.widen(other.most)
	}
	if other.oddRow != 0 && (y.oddRow == 0 || other.oddRow < y.oddRow) {
		y.odd, y.oddRow = other.odd, other.oddRow
	}
}

// kind returns the narrowest that fits every cell.
func (y *tally) kind() (found kind) {
	for k := boolean; k <= structure; k++ {
		switch {
		case y.counts[k] == 0:
		case found == null, found.family() == k.family() && k != structure:
			found = k
		default:
			return plainText
		}
	}
	if found == null && y.counts[marker] > 0 {
		return plainText
	}
	return found
}
