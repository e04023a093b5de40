package table

import (
	"encoding/binary"
	"slices"
)

// A canceller takes digests in order, and pairs off equal rows of the two sides.
type canceller struct {
	*comparison
	out *SortWriter
	// The present key has count rows on each side, of which the first is first.
	key          [16]byte
	count, first [2]int64
	// pending are rows with the present key and values, not yet paired.
	values     uint64
	pending    []place
	duplicates [2]Duplicates
	repeated   [2]lowest
	// No two in use by different cores share a cache line.
	_ [64]byte
}

func (k *canceller) add(d digest) error {
	// What a full list passes on unpaired is paired later, by value.
	const mostPending = 1 << 16
	if len(k.pending) > 0 && (d.key() != k.key || d.values() != k.values || len(k.pending) == mostPending) {
		if err := k.flush(); err != nil {
			return err
		}
	}
	if d.key() != k.key {
		k.endKey()
	}
	at := d.place()
	k.key, k.values = d.key(), d.values()
	switch k.meet(at.side(), at.row()); {
	case at&twinned != 0:
		k.meet(after, int64(d.values()))
	// Of many equal rows, those that kept their numbers pair first.
	case len(k.pending) > 0 && k.pending[len(k.pending)-1] == at^1:
		k.pending = k.pending[:len(k.pending)-1]
	default:
		k.pending = append(k.pending, at)
	}
	return nil
}

// meet counts a row that has the present key.
func (k *canceller) meet(side int, row int64) {
	if k.count[side]++; k.count[side] == 1 || row < k.first[side] {
		k.first[side] = row
	}
}

func (k *canceller) flush() error {
	var surplus [2]int
	for _, at := range k.pending {
		surplus[at.side()]++
		surplus[1-at.side()]--
	}
	for _, at := range slices.Backward(k.pending) {
		if surplus[at.side()]--; surplus[at.side()] >= 0 {
			var record [8]byte
			binary.BigEndian.PutUint64(record[:], uint64(at.side())<<63|uint64(at.row()))
			if err := k.out.Add(record[:]); err != nil {
				return err
			}
		}
	}
	k.pending = k.pending[:0]
	return nil
}

func (k *canceller) endKey() {
	for side, n := range k.count {
		if n > 1 && k.keyed {
			k.duplicates[side].Keys++
			k.duplicates[side].Rows += n
			k.repeated[side].offer(k.Samples, rowOn(side, k.first[side]))
		}
	}
	k.count = [2]int64{}
}
