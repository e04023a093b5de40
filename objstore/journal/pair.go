package journal

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

// A pair is a checked place in a table; past either end its key is nil.
//
// bbolt keeps no checksums, so each value is stored with a link, which is a hash
// of the key before it, and a checksum of key, value and link. The checksum shows
// an altered pair, and the link a lost one. A failed check panics, which
// Projection.transact turns into a rebuild.
type pair struct {
	path       *path
	key, value []byte
	link       uint32
}

// Processors have an instruction for this polynomial, which is quick for short keys too.
var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func linkTo(key []byte) uint32 { return crc32.Checksum(key, castagnoli) }

func checksum(key, rest []byte) uint32 { return crc32.Update(linkTo(key), castagnoli, rest) }

// seal returns the stored form of a value.
func seal(key, value []byte, link uint32) []byte {
	b := binary.LittleEndian.AppendUint32(append(make([]byte, 0, len(value)+8), value...), link)
	return binary.LittleEndian.AppendUint32(b, checksum(key, b))
}

// unseal returns the value and the link of a stored form.
func unseal(key, stored []byte) (value []byte, link uint32) {
	n := len(stored) - 8
	must(n >= 0 && binary.LittleEndian.Uint32(stored[n+4:]) == checksum(key, stored[:n+4]))
	return stored[:n:n], binary.LittleEndian.Uint32(stored[n:])
}

func must(sound bool) {
	if !sound {
		panic("a page or a pair is altered, lost or out of order")
	}
}

// load reads the pair that the path leads to.
func (p *pair) load() {
	key, stored := p.path.item()
	if p.key, p.value, p.link = key, nil, 0; key != nil {
		p.value, p.link = unseal(key, stored)
	}
}

// seek returns the first pair whose key is not below target.
func seek(ps *pages, target string) pair {
	p, _ := (&path{pages: ps, steps: make([]step, 0, 4)}).seek(target)
	return p
}

// seek leads the path to that pair. If target is absent, it also gives the key before.
func (p *path) seek(target string) (found pair, previous []byte) {
	key := []byte(target)
	found.path = p.descend(key)
	p.settle(key)
	if found.load(); found.key != nil && string(found.key) == target {
		return found, nil
	}
	// Only the link across the gap shows that target is really absent. The
	// cursor's own key sorts last, so only a new table has an end to reach.
	before := found
	before.previous()
	must((found.key == nil || string(found.key) > target) && (before.key == nil || string(before.key) < target))
	p.move(+1)
	return found, before.key
}

func (p *pair) next() {
	from := p.key
	p.path.move(+1)
	p.load()
	must(p.link == linkTo(from) || p.key == nil && string(from) == cursorKey)
}

func (p *pair) previous() {
	link := p.link
	p.path.move(-1)
	p.load()
	must(link == linkTo(p.key))
}

// under reports whether the pair is one of the table's own, and has the prefix.
func (p *pair) under(prefix string) bool {
	return len(p.key) > 0 && p.key[0] != 0xff && bytes.HasPrefix(p.key, []byte(prefix))
}
