package lineage

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

func (n *Node) compare(o *Node) int {
	if n.Depth != o.Depth {
		return n.Depth - o.Depth
	} else if n.Time != o.Time && !n.Time.Equal(o.Time) {
		return o.Time.Compare(n.Time)
	} else if n.Kind != o.Kind {
		return strings.Compare(n.Kind, o.Kind)
	} else if order := strings.Compare(n.Name, o.Name); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(n.Namespace, o.Namespace), strings.Compare(n.Column, o.Column), n.ID.Compare(o.ID))
}

// sorted returns nodes in the order of compare, and the place that each has gone to. The
// starts of kinds and names settle most of that with no comparison.
func sorted(nodes []*Node) (inOrder []*Node, rank []int32) {
	count := len(nodes)
	keys := make([]uint64, 4*count)
	depths, times, kinds, names := keys[:count], keys[count:2*count], keys[2*count:3*count], keys[3*count:]
	for i, n := range nodes {
		var at int64
		if !n.Time.IsZero() {
			at = n.Time.UnixNano()
		}
		// Later times go first. No two kinds begin with the same eight bytes.
		depths[i], times[i], kinds[i], names[i] = uint64(n.Depth), uint64(at)^math.MaxInt64, startOf(n.Kind), startOf(n.Name)
	}
	shrink(kinds)
	order := orderBy(depths, times, kinds, names)
	for from, to := 0, 0; from < count; from = to {
		a := order[from]
		for to++; to < count; to++ {
			if b := order[to]; names[a] != names[b] || kinds[a] != kinds[b] || times[a] != times[b] || depths[a] != depths[b] {
				break
			}
		}
		if to-from > 1 {
			slices.SortFunc(order[from:to], func(a, b int32) int { return nodes[a].compare(nodes[b]) })
		}
	}
	inOrder, rank = make([]*Node, count), make([]int32, count)
	for i, at := range order {
		inOrder[i], rank[at] = nodes[at], int32(i)
	}
	return inOrder, rank
}

// startOf returns a number that sorts as the first eight bytes of a text do.
func startOf(text string) (start uint64) {
	text = text[:min(len(text), 8)]
	for i := range len(text) {
		start = start<<8 | uint64(text[i])
	}
	return start << (64 - 8*len(text))
}

// shrink replaces keys of which few differ by their ranks, which sort in one pass.
func shrink(keys []uint64) {
	var distinct []uint64
	for _, key := range keys {
		if !slices.Contains(distinct, key) {
			distinct = append(distinct, key)
		}
	}
	slices.Sort(distinct)
	for i, key := range keys {
		keys[i] = uint64(slices.Index(distinct, key))
	}
}

// orderBy returns the places in some columns of one length, ordered by the first column,
// then by the second, and so on. It is a radix sort that skips the bytes which never differ.
func orderBy(columns ...[]uint64) []int32 {
	order, spare := make([]int32, len(columns[0])), make([]int32, len(columns[0]))
	for i := range order {
		order[i] = int32(i)
	}
	for _, keys := range slices.Backward(columns) {
		var differs uint64
		for _, key := range keys {
			differs |= key ^ keys[0]
		}
		for shift := uint(0); shift < 64; shift += 8 {
			if byte(differs>>shift) == 0 {
				continue
			}
			var next [256]int32
			for _, key := range keys {
				next[byte(key>>shift)]++
			}
			var sum int32
			for digit, count := range &next {
				next[digit], sum = sum, sum+count
			}
			for _, at := range order {
				digit := byte(keys[at] >> shift)
				spare[next[digit]] = at
				next[digit]++
			}
			order, spare = spare, order
		}
	}
	return order
}
