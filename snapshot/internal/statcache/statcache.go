// Package statcache remembers which bytes a file held when it had a given size,
// times and inode, so that an unchanged file is not read again.
//
// A cache is one file per dataset, in the order of a walk, so both reading and
// writing stream. It is disposable: damage only ends it early. Start at [Open].
package statcache

import (
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/tree"
)

// An Entry says that the file at Path held the bytes named ID when it had Stat.
// Add only entries whose Stat was settled when the file was read.
type Entry struct {
	Path string
	Stat disk.Stat
	ID   blob.ID
}

// The file is a run of blocks, each behind its length and checksum.
const (
	blockTarget = 32 << 10
	maxPath     = tree.MaxDepth * (tree.MaxName + 1)
	maxBlock    = blockTarget + maxPath + 128
	// seed stands for the layout: change both together.
	seed = 1
)

// A Cache reads the old entries and writes their successors. One goroutine may
// call Find while another calls Add. A nil Cache knows and keeps nothing.
type Cache struct {
	path string
	old  *os.File
	find reader

	// Nothing is written until the new entries depart from the old ones.
	compare reader
	same    int
	next    *os.File
	block   []byte
	failed  bool
}

// Open opens the cache at path, which need not exist. With no path it is nil.
func Open(path string) *Cache {
	if path == "" {
		return nil
	}
	c := &Cache{path: path}
	c.old, _ = os.Open(path)
	c.find, c.compare = c.reader(), c.reader()
	return c
}

type reader struct {
	in    *bufio.Reader
	buf   []byte
	block blob.Decoder
	// path, stat and id are the current entry, if ok.
	path []byte
	stat disk.Stat
	id   blob.ID
	ok   bool
}

func (c *Cache) reader() (r reader) {
	if c.old != nil {
		r.in = bufio.NewReader(io.NewSectionReader(c.old, 0, math.MaxInt64))
		r.advance()
	}
	return r
}

func (r *reader) advance() {
	if r.ok = r.block.More() || r.readBlock(); !r.ok {
		return
	}
	d := &r.block
	r.path = d.Text(maxPath)
	r.stat = disk.Stat{
		Kind: disk.Regular, Executable: d.Number(1) == 1, Size: d.Size(),
		Mtime: int64(d.Fixed()), Ctime: int64(d.Fixed()), Inode: d.Fixed(),
	}
	r.id = d.ID()
	r.ok = d.More() || d.Done()
}

func (r *reader) readBlock() bool {
	var header [8]byte
	if _, err := io.ReadFull(r.in, header[:]); err != nil {
		return false
	}
	size := binary.LittleEndian.Uint32(header[:])
	if size == 0 || size > maxBlock {
		return false
	}
	if cap(r.buf) < int(size) {
		r.buf = make([]byte, size+size/8)
	}
	data := r.buf[:size]
	if _, err := io.ReadFull(r.in, data); err != nil || crc32.Update(seed, crc32.IEEETable, data) != binary.LittleEndian.Uint32(header[4:]) {
		return false
	}
	r.block = blob.NewDecoder(data)
	return true
}

// Find returns what is known of path, or a zero Stat. Paths come in walk order.
func (c *Cache) Find(path string) (disk.Stat, blob.ID) {
	if c == nil {
		return disk.Stat{}, blob.ID{}
	}
	for r := &c.find; r.ok; r.advance() {
		if string(r.path) == path {
			defer r.advance()
			return r.stat, r.id
		}
		if tree.ComparePaths(string(r.path), path) > 0 {
			break
		}
	}
	return disk.Stat{}, blob.ID{}
}

// Add appends an entry to the cache that Save will keep. Paths come in walk order.
func (c *Cache) Add(e Entry) {
	if c == nil || c.failed {
		return
	}
	if r := &c.compare; c.next == nil {
		if r.ok && r.stat == e.Stat && r.id == e.ID && string(r.path) == e.Path {
			c.same++
			r.advance()
			return
		}
		c.depart()
	}
	c.write(e)
}

// depart starts the new file, with the entries that matched so far.
func (c *Cache) depart() {
	err := os.MkdirAll(filepath.Dir(c.path), 0o777)
	if err == nil {
		c.next, err = disk.CreateTemp(c.path)
	}
	c.failed = err != nil
	for r := c.reader(); c.same > 0 && r.ok; c.same-- {
		c.write(Entry{string(r.path), r.stat, r.id})
		r.advance()
	}
}

func (c *Cache) write(e Entry) {
	if len(c.block) == 0 {
		c.block = append(c.block, make([]byte, 8)...)
	}
	executable := byte(0)
	if e.Stat.Executable {
		executable = 1
	}
	b := blob.AppendNumber(append(blob.AppendText(c.block, e.Path), executable), e.Stat.Size)
	for _, v := range [...]uint64{uint64(e.Stat.Mtime), uint64(e.Stat.Ctime), e.Stat.Inode} {
		b = binary.LittleEndian.AppendUint64(b, v)
	}
	if c.block = append(b, e.ID[:]...); len(c.block) >= blockTarget {
		c.flush()
	}
}

func (c *Cache) flush() {
	if len(c.block) > 0 && !c.failed {
		binary.LittleEndian.PutUint32(c.block, uint32(len(c.block)-8))
		binary.LittleEndian.PutUint32(c.block[4:], crc32.Update(seed, crc32.IEEETable, c.block[8:]))
		_, err := c.next.Write(c.block)
		c.failed = err != nil
	}
	c.block = c.block[:0]
}

// Save replaces the old entries with the added ones, and closes the cache. If
// that fails the old ones stay, which costs only time.
func (c *Cache) Save() {
	if c == nil {
		return
	}
	defer c.Close()
	if c.next == nil {
		return
	}
	c.flush()
	_ = c.old.Close() // Windows cannot replace an open file
	if c.next.Close() == nil && !c.failed {
		_ = os.Rename(c.next.Name(), c.path)
	}
}

// Close drops whatever was not saved.
func (c *Cache) Close() {
	if c == nil {
		return
	}
	_ = c.old.Close()
	if c.next != nil {
		_ = c.next.Close()
		_ = os.Remove(c.next.Name())
	}
}
