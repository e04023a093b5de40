package journal

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"os"
	"unsafe"

	"go.etcd.io/bbolt"
)

// pages is a bbolt file as one transaction found it.
//
// bbolt trusts its file: a wrong length makes it exhaust memory and a cycle
// overflows its stack, and no recover catches either. So reads go through these
// pages instead, where damage can only panic, and bbolt is left to write over
// pages that have been checked. The work follows what a transaction touches, and
// not the size of the file.
type pages struct {
	data []byte
	size int
	// count is the number of pages.
	count uint64
	// free has the numbers of the free pages, in order, in eight bytes each.
	free []byte
	// root is the table's top page. It is empty if there is no table yet.
	root page
	// checked has what check found, by each page's first byte.
	checked map[*byte]int
}

// In bbolt's format, a page is a header, a list of items, and their bytes. The
// header is the page's number, its kind, the count of items, and how many more
// pages it takes up. A leaf's item is flags, offset, key length and value length,
// of four bytes each. A branch's is offset, key length and a child's page number.
type page []byte

const (
	pageHeaderSize, itemSize = 16, 16
	// A bucket's value is its root's page number, a counter, and, if that number is
	// zero, the root itself.
	bucketHeaderSize = 16
	// These are places in a meta page.
	metaRoot, metaFreelist = 32, 48

	branchPage, leafPage, freelistPage = 0x01, 0x02, 0x10
	// longFreelist is the count of a freelist whose first item is its real count.
	longFreelist = 0xffff
)

func uint32At(b []byte, at int) int    { return int(binary.NativeEndian.Uint32(b[at:])) }
func uint64At(b []byte, at int) uint64 { return binary.NativeEndian.Uint64(b[at:]) }

func (p page) kind() uint16 { return binary.NativeEndian.Uint16(p[8:]) }
func (p page) count() int   { return int(binary.NativeEndian.Uint16(p[10:])) }

// item returns where item i's key begins, where its value does, and where that ends.
func (p page) item(i int) (key, value, end int) {
	at := pageHeaderSize + i*itemSize
	if p.kind() == branchPage {
		key = at + uint32At(p, at)
		value = key + uint32At(p, at+4)
		return key, value, value
	}
	key = at + uint32At(p, at+4)
	value = key + uint32At(p, at+8)
	return key, value, value + uint32At(p, at+12)
}

func (p page) key(i int) []byte {
	key, value, _ := p.item(i)
	return p[key:value:value]
}

func (p page) value(i int) []byte {
	_, value, end := p.item(i)
	return p[value:end:end]
}

func (p page) childID(i int) uint64 { return uint64At(p, pageHeaderSize+i*itemSize+8) }

// used returns how many bytes the page uses, if its items' bytes follow each other
// within it.
func (p page) used() int {
	used := pageHeaderSize + p.count()*itemSize
	for i := range p.count() {
		key, _, end := p.item(i)
		must(key == used && key < end && end <= len(p))
		used = end
	}
	return used
}

func openPages(btx *bbolt.Tx, file *os.File) (*pages, error) {
	stat, err := file.Stat()
	if err != nil {
		return nil, err
	}
	must(btx.Size() <= stat.Size())
	info := btx.DB().Info()
	// Data is the address of bbolt's own map, which lasts until the commit.
	ps := &pages{data: unsafe.Slice(*(**byte)(unsafe.Pointer(&info.Data)), btx.Size()), size: info.PageSize, checked: map[*byte]int{}}
	ps.count = uint64(len(ps.data) / ps.size)
	last := btx.ID()
	if btx.Writable() {
		last--
	}
	meta := ps.data[last%2*ps.size:]
	ps.readFreelist(uint64At(meta, metaFreelist))
	if btx.Writable() {
		ps.checkFreelist()
	}
	buckets := ps.node(uint64At(meta, metaRoot))
	must(buckets.kind() == leafPage && buckets.count() <= 1)
	if ps.check(buckets); buckets.count() == 0 {
		ps.root = buckets
		return ps, nil
	}
	must(string(buckets.key(0)) == tableName)
	if bucket := buckets.value(0); uint64At(bucket, 0) != 0 {
		ps.root = ps.node(uint64At(bucket, 0))
	} else {
		ps.root = bucket[bucketHeaderSize:]
		must(ps.root.kind() == leafPage)
	}
	must(ps.root.count() > 0)
	return ps, nil
}

func (ps *pages) page(id uint64) page {
	must(id >= 2 && id < ps.count)
	p := ps.data[int(id)*ps.size:]
	length := uint64(binary.NativeEndian.Uint32(p[12:])) + 1
	must(uint64At(p, 0) == id && length <= ps.count-id)
	return p[: int(length)*ps.size : int(length)*ps.size]
}

// node returns a branch or a leaf that is in use. A freed one would give old pairs,
// whose checksums are right.
func (ps *pages) node(id uint64) page {
	p := ps.page(id)
	i := lastAtMost(id, len(ps.free)/8, func(i int) uint64 { return uint64At(ps.free, 8*i) })
	must((len(ps.free) == 0 || uint64At(ps.free, 8*i) != id) && (p.kind() == branchPage || p.kind() == leafPage))
	return p
}

// lastAtMost returns the index of the last of some rising values that is at most n, or 0.
// It never asks for value 0, and has no branch to mispredict. It is hot, so it must stay
// small enough to be inlined, and value with it.
func lastAtMost(n uint64, count int, value func(int) uint64) (i int) {
	for ; count > 1; count -= count / 2 {
		_, above := bits.Sub64(n, value(i+count/2), 0)
		i += count / 2 & (int(above) - 1)
	}
	return i
}

func (ps *pages) child(branch page, i int) page {
	p := ps.node(branch.childID(i))
	must(p.count() > 0 && bytes.Equal(p.key(0), branch.key(i)))
	return p
}

// check returns how many bytes a page uses, if bbolt can safely copy and free it.
func (ps *pages) check(p page) int {
	used, ok := ps.checked[&p[0]]
	if !ok {
		used = p.used()
		must(used > len(p)-ps.size)
		ps.checked[&p[0]] = used
	}
	return used
}

func (ps *pages) readFreelist(id uint64) {
	list := ps.page(id)
	count, ids := uint64(list.count()), list[pageHeaderSize:]
	if count == longFreelist {
		count, ids = uint64At(ids, 0), ids[8:]
	}
	must(list.kind() == freelistPage && count <= uint64(len(ids)/8))
	ps.free = ids[:8*count]
}

// checkFreelist makes sure that bbolt will write within the file, and to no page
// twice. If it writes over one that is in use, a later read finds a link broken.
func (ps *pages) checkFreelist() {
	for at, last := 0, uint64(1); at < len(ps.free); at += 8 {
		id := uint64At(ps.free, at)
		must(id > last && id < ps.count)
		last = id
	}
}
