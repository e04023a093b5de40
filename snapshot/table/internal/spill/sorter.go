// Package spill sorts more records than fit in memory. Start at [Sorter].
package spill

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
)

// A Sorter puts records in the order of their bytes. Records go in through Writers,
// and come out of Sorted. Each Writer and each Sorted under way takes about Memory
// bytes; the rest waits in one scratch file. A Sorter must be closed.
type Sorter struct {
	// Memory defaults to 16 MiB.
	Memory int
	// Scratch makes the file. It defaults to one in the system's temporary folder.
	Scratch func() (*os.File, error)

	mu      sync.Mutex
	writers []*Writer
	runs    []*run
	file    *os.File
	// named is set if the file is yet to be removed.
	named bool
	size  int64
	// failed is why the last runs could not be written.
	failed error
}

// A run is sorted records, each after its length.
type run struct {
	data io.ReaderAt
	// starts says where the records with each first byte begin, and then where all end.
	starts [257]int64
}

// A Writer adds records to a Sorter, from one goroutine at a time.
type Writer struct {
	sorter *Sorter
	limit  int
	data   []byte
	items  []item
	spare  []item
	// touched keeps the compiler from dropping loads that only warm the cache.
	touched byte
	// No two in use by different cores share a cache line.
	_ [64]byte
}

func (s *Sorter) memory() int {
	if s.Memory <= 0 {
		return 16 << 20
	}
	return min(s.Memory, 1<<30)
}

// Writer returns a new writer, which may be used until the first call of Sorted.
func (s *Sorter) Writer() *Writer {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := &Writer{sorter: s, limit: s.memory()}
	s.writers = append(s.writers, w)
	return w
}

// Add copies in a record, which must be shorter than 1 GiB.
func (w *Writer) Add(record []byte) error {
	start := len(w.data)
	// Doubling copies less than append's own growth does.
	if len(w.items) == cap(w.items) {
		more := min(len(w.items), (w.limit-start-2*itemSize*len(w.items))/(2*itemSize+len(record)))
		w.items, w.data = slices.Grow(w.items, more+1), slices.Grow(w.data, more*(start/max(1, len(w.items))))
	}
	w.data = append(binary.AppendUvarint(w.data, uint64(len(record))), record...)
	w.items = append(w.items, item{prefixOf(record), uint32(start), uint32(len(w.data))})
	if len(w.data)+2*itemSize*len(w.items) < w.limit {
		return nil
	}
	w.sorter.mu.Lock()
	to, err := w.sorter.reserve(len(w.data))
	w.sorter.mu.Unlock()
	if err != nil {
		return err
	}
	return w.spill(to)
}

// reserve adds a run of the given size at the end of the file.
func (s *Sorter) reserve(size int) (r *run, err error) {
	if s.file == nil {
		if s.Scratch == nil {
			s.file, err = os.CreateTemp("", "lineal-sort-")
		} else {
			s.file, err = s.Scratch()
		}
		if err != nil {
			return nil, fmt.Errorf("make a file to sort in: %w", err)
		}
		// Where an open file can lose its name, even a kill leaves nothing behind.
		s.named = os.Remove(s.file.Name()) != nil
	}
	r = &run{data: s.file}
	r.starts[0] = s.size
	s.runs, s.size = append(s.runs, r), s.size+int64(size)
	return r, nil
}

func (w *Writer) spill(r *run) error {
	out := bufio.NewWriterSize(io.NewOffsetWriter(w.sorter.file, r.starts[0]), min(w.limit, 256<<10))
	w.write(r, out)
	if err := out.Flush(); err != nil {
		return fmt.Errorf("sort on disk: %w", err)
	}
	return nil
}

// write sorts the records into a run, and empties the writer. Out keeps its own error.
func (w *Writer) write(r *run, out io.Writer) {
	if len(w.spare) < len(w.items) {
		w.spare = make([]item, len(w.items))
	}
	w.sort(w.items, w.spare[:len(w.items)], 0)
	for items := range slices.Chunk(w.items, 64) {
		// The records lie far apart. A first look at each lets their cache misses overlap.
		for _, it := range items {
			w.touched += w.data[it.start] + w.data[it.end-1]
		}
		for _, it := range items {
			_, _ = out.Write(w.data[it.start:it.end])
			r.starts[it.prefix>>56+1] += int64(it.end - it.start)
		}
	}
	for i := range 256 {
		r.starts[i+1] += r.starts[i]
	}
	w.data, w.items = w.data[:0], w.items[:0]
}

// finish makes a run of what each writer still holds, in memory if none has spilled.
func (s *Sorter) finish() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; len(s.writers) > 0 && s.failed == nil; s.writers = s.writers[1:] {
		w := s.writers[0]
		if s.file != nil {
			r, _ := s.reserve(len(w.data)) // only making the file can fail
			s.failed = w.spill(r)
		} else {
			r, out := &run{}, bytes.NewBuffer(make([]byte, 0, len(w.data)))
			w.write(r, out)
			r.data, s.runs = bytes.NewReader(out.Bytes()), append(s.runs, r)
		}
		*w = Writer{}
	}
	return s.failed
}

// Close frees the memory and the file.
func (s *Sorter) Close() (err error) {
	if s.file != nil {
		if err = s.file.Close(); s.named {
			err = errors.Join(err, os.Remove(s.file.Name()))
		}
	}
	s.writers, s.runs, s.file = nil, nil, nil
	return err
}
