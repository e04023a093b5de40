package disk

import (
	"errors"
	"io"
	"os"
	"sync"
	"unsafe"
)

// Block is the alignment, in memory and in a file, that lets bytes go between the
// two with no copy in the page cache. Filling that cache costs more than hashing.
const Block = 4096

// Buffer returns size bytes that begin at a Block.
func Buffer(size int) []byte {
	buf := make([]byte, size+Block)
	skip := int(-uintptr(unsafe.Pointer(&buf[0])) % Block)
	preferHugePages(buf[skip:])
	return buf[skip:][:size:size]
}

// ReadDirect fills buf from a file, around the page cache if it can. Buf and offset
// must be aligned. It returns less only at the end of the file, or with an error.
func ReadDirect(path string, offset int64, buf []byte) (int, error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	if setDirect(f.Fd(), true) {
		if n, err := f.ReadAt(buf, offset); err == nil || errors.Is(err, io.EOF) {
			return n, nil
		}
		setDirect(f.Fd(), false)
	}
	n, err := f.ReadAt(buf, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

const bulkSize = 4 << 20

var bulkBuffers = sync.Pool{New: func() any { return new(Buffer(bulkSize)) }}

// A Bulk writes a long new file around the page cache, while its caller prepares the
// next bytes. It must be closed.
type Bulk struct {
	file *File
	// filling has used bytes, and the other buffer comes back with the result of its write.
	filling, flying *[]byte
	used            int
	result          chan error
}

// NewBulk takes over a file that was just created.
func NewBulk(file *File) *Bulk {
	setDirect(file.descriptor(), true)
	b := &Bulk{file: file, filling: bulkBuffers.Get().(*[]byte), flying: bulkBuffers.Get().(*[]byte), result: make(chan error, 1)}
	b.result <- nil
	return b
}

func (b *Bulk) Write(p []byte) (done int, err error) {
	for done < len(p) {
		n := copy((*b.filling)[b.used:], p[done:])
		if done, b.used = done+n, b.used+n; b.used < bulkSize {
			break
		}
		if err := <-b.result; err != nil {
			b.result <- err
			return done, err
		}
		full := *b.filling
		b.filling, b.flying, b.used = b.flying, b.filling, 0
		go func() { b.result <- b.write(full) }()
	}
	return done, nil
}

// write sends the usual way what the file system refuses, which reports real failures.
func (b *Bulk) write(p []byte) error {
	n, err := b.file.Write(p)
	if err != nil {
		setDirect(b.file.descriptor(), false)
		_, err = b.file.Write(p[n:])
	}
	return err
}

// Close writes the rest, makes the file durable, and closes it.
func (b *Bulk) Close() error {
	err := <-b.result
	if setDirect(b.file.descriptor(), false); err == nil {
		err = b.write((*b.filling)[:b.used])
	}
	if err == nil {
		err = b.file.Sync()
	}
	bulkBuffers.Put(b.filling)
	bulkBuffers.Put(b.flying)
	return errors.Join(err, b.file.Close())
}
