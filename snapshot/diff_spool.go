package snapshot

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"slices"
)

// A spool keeps the paths that a diff added and removed, to be read several times. After a
// failure it does nothing, and err says why.
type spool struct {
	counts [pathAdded + 1]int
	// file has the earlier paths, once there are many, and tail the rest.
	file *os.File
	tail []byte
	err  error
}

type spooled struct {
	place int
	edit  edit
	// id is zero for what is empty, which is never taken for renamed.
	id ID
	// path lasts until the next is read.
	path []byte
}

const (
	spoolTail = 1 << 20
	// spoolHead is the size of the id, the edit and the length that come before a path.
	spoolHead = len(ID{}) + 1 + 4
)

func (s *spool) add(e edit, path string, n *Node) {
	if s.err != nil {
		return
	}
	var id ID
	if s.counts[e]++; n.Size > 0 {
		id = n.ID
	}
	s.tail = append(append(s.tail, id[:]...), byte(e))
	if s.tail = append(binary.LittleEndian.AppendUint32(s.tail, uint32(len(path))), path...); len(s.tail) < spoolTail {
		return
	}
	var err error
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "lineal-diff-"); err == nil {
			_ = os.Remove(s.file.Name()) // at once where the system allows, so that a kill leaves nothing
		}
	}
	if err == nil {
		_, err = s.file.Write(s.tail)
	}
	s.tail = s.tail[:0]
	s.fail(err)
}

func (s *spool) fail(err error) {
	if err != nil {
		s.err = fmt.Errorf("keep a large diff in a temporary file: %w; TMPDIR names another folder", err)
	}
}

// all yields the paths in order. It ends early if ctx does.
func (s *spool) all(ctx context.Context) iter.Seq[*spooled] {
	return func(yield func(*spooled) bool) {
		var source io.Reader = bytes.NewReader(s.tail)
		if s.file != nil {
			source = io.MultiReader(io.NewSectionReader(s.file, 0, math.MaxInt64), source)
		}
		in, head := bufio.NewReaderSize(source, 64<<10), make([]byte, spoolHead)
		for p := new(spooled); p.place < s.counts[pathAdded]+s.counts[pathRemoved] && s.err == nil; p.place++ {
			_, err := io.ReadFull(in, head)
			if err == nil {
				size := int(binary.LittleEndian.Uint32(head[spoolHead-4:]))
				p.id, p.edit, p.path = ID(head), edit(head[len(p.id)]), slices.Grow(p.path[:0], size)[:size]
				_, err = io.ReadFull(in, p.path)
			}
			if s.fail(err); err != nil || p.place%4096 == 0 && ctx.Err() != nil || !yield(p) {
				return
			}
		}
	}
}

func (s *spool) close() {
	if s.file != nil {
		_, _ = s.file.Close(), os.Remove(s.file.Name())
	}
}
