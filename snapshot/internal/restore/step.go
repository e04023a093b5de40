package restore

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"math"
	"os"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/tree"
)

// A step is what a restore does at one path under the base folder.
type step struct {
	path string
	// old is what is there now; oldID names it if it is a file or a link.
	old   disk.Stat
	oldID blob.ID
	// new is what must be there, if put is set.
	new tree.Node
	put bool
	// keep marks a file that is right already, listed for the stat cache.
	keep bool
}

// displaces reports whether the step destroys a file or a link.
func (s *step) displaces() bool {
	return !s.keep && (s.old.Kind == disk.Regular || s.old.Kind == disk.Link)
}

// steps is a list of steps in walk order, in a file once it is long.
type steps struct {
	dir    string
	buf    []byte
	file   *os.File
	remove func()
}

const stepsInMemory = 16 << 20

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

func (l *steps) add(s step) (err error) {
	start := len(l.buf)
	b := blob.AppendText(append(l.buf, 0, 0, 0, 0), s.path)
	b = append(b, byte(s.old.Kind), bit(s.keep), bit(s.put))
	if s.old.Kind != disk.Absent {
		b = append(blob.AppendNumber(append(b, bit(s.old.Executable)), s.old.Size), s.oldID[:]...)
		for _, v := range [...]uint64{uint64(s.old.Mtime), uint64(s.old.Ctime), s.old.Inode} {
			b = binary.LittleEndian.AppendUint64(b, v)
		}
	}
	if s.put {
		b = s.new.Append(b)
	}
	binary.LittleEndian.PutUint32(b[start:], uint32(len(b)-start-4))
	if l.buf = b; len(b) < stepsInMemory {
		return nil
	}
	if l.file == nil {
		if l.file, l.remove, err = disk.Scratch(l.dir); err != nil {
			return err
		}
	}
	_, err = l.file.Write(b)
	l.buf = b[:0]
	return err
}

func decodeStep(data []byte) (s step) {
	d := blob.NewDecoder(data)
	s.path = string(d.Text(len(data)))
	s.old.Kind, s.keep, s.put = disk.Kind(d.Number(int64(disk.Other))), d.Number(1) == 1, d.Number(1) == 1
	if s.old.Kind != disk.Absent {
		s.old.Executable, s.old.Size, s.oldID = d.Number(1) == 1, d.Size(), d.ID()
		s.old.Mtime, s.old.Ctime, s.old.Inode = int64(d.Fixed()), int64(d.Fixed()), d.Fixed()
	}
	if s.put {
		s.new = tree.DecodeNode(&d)
	}
	return s
}

// all yields the steps. Each is valid until the next.
func (l *steps) all() iter.Seq2[*step, error] {
	return func(yield func(*step, error) bool) {
		var s step
		if l.file != nil {
			in := bufio.NewReaderSize(io.NewSectionReader(l.file, 0, math.MaxInt64), 1<<20)
			for {
				data, err := in.Peek(4)
				if len(data) == 0 && errors.Is(err, io.EOF) {
					break
				}
				if err == nil {
					data, err = in.Peek(4 + int(binary.LittleEndian.Uint32(data)))
				}
				if err != nil {
					yield(nil, err)
					return
				}
				if s = decodeStep(data[4:]); !yield(&s, nil) {
					return
				}
				_, _ = in.Discard(len(data))
			}
		}
		for b := l.buf; len(b) > 0; {
			end := 4 + binary.LittleEndian.Uint32(b)
			if s, b = decodeStep(b[4:end]), b[end:]; !yield(&s, nil) {
				return
			}
		}
	}
}

func (l *steps) close() {
	if l.remove != nil {
		l.remove()
	}
}
