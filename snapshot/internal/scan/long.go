package scan

import (
	"context"
	"io"
	"sync"

	"github.com/zeebo/blake3"
	"golang.org/x/sync/errgroup"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/chunk"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/pack"
)

// longFiles is what the readers of files of several chunks share.
type longFiles struct {
	// segments bounds their memory.
	segments chan *segment
	// huge is held while storing a huge file, so that its chunks lie together.
	huge sync.Mutex
}

const (
	segmentSize = 1 << 20
	hugeSize    = 64 << 20
)

func (l *longFiles) init(segments int) {
	l.segments = make(chan *segment, segments)
	for range segments {
		l.segments <- &segment{}
	}
}

// A segment is a run of whole chunks of one file.
type segment struct {
	data   []byte
	chunks []chunk.Ref
	blobs  content.Batch
	done   chan error
}

func (s *scanner) readLong(ctx context.Context, f io.Reader, size int64) (blob.ID, int64, error) {
	if size >= hugeSize && s.Writer != nil {
		s.long.huge.Lock()
		defer s.long.huge.Unlock()
	}
	// A file that grows as fast as it is read must not be followed for ever.
	return s.stream(ctx, io.LimitReader(f, size+1), pack.Data)
}

// Stream stores all that r gives as one file, and returns its id and size.
func Stream(ctx context.Context, r io.Reader, class pack.Class, opts Options) (blob.ID, int64, error) {
	return newScanner(opts).stream(ctx, r, class)
}

// stream runs three stages at once: one goroutine reads and cuts, one per
// segment hashes and compresses chunks, and this one hashes the whole in order.
func (s *scanner) stream(ctx context.Context, r io.Reader, class pack.Class) (id blob.ID, size int64, err error) {
	group, ctx := errgroup.WithContext(ctx)
	ordered := make(chan *segment, cap(s.long.segments))
	group.Go(func() error {
		defer close(ordered)
		return s.cut(ctx, r, class, ordered)
	})
	whole, chunks := blake3.New(), 0
	list := chunk.ListBuilder{Put: s.Writer.PutMetadata}
	group.Go(func() error {
		for seg := range ordered {
			_, _ = whole.Write(seg.data)
			size, chunks = size+int64(len(seg.data)), chunks+len(seg.chunks)
			s.Progress(int64(len(seg.data)))
			if err := s.collect(seg, &list); err != nil {
				return err
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		for seg := range ordered {
			<-seg.done
			s.long.segments <- &segment{}
		}
		return id, 0, err
	}
	whole.Sum(id[:0])
	switch {
	case s.Writer == nil || chunks == 1: // the one chunk has the file's id
	case chunks == 0:
		err = s.Writer.Put(class, blob.Key{ID: id}, nil)
	default:
		err = list.Finish(id)
	}
	return id, size, err
}

func (s *scanner) collect(seg *segment, list *chunk.ListBuilder) (err error) {
	defer func() {
		if err != nil {
			seg = &segment{} // its batch may be half full
		}
		s.long.segments <- seg
	}()
	if err := <-seg.done; err != nil || s.Writer == nil {
		return err
	}
	for _, c := range seg.chunks {
		if err := list.Add(c); err != nil {
			return err
		}
	}
	return seg.blobs.Flush()
}

func (s *scanner) cut(ctx context.Context, r io.Reader, class pack.Class, ordered chan<- *segment) error {
	var tail []byte
	for atEnd := false; !atEnd; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		var seg *segment
		select {
		case seg = <-s.long.segments:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if seg.data == nil {
			seg.data, seg.done = make([]byte, max(segmentSize, 2*s.Sizes.Max)), make(chan error, 1)
		}
		data := append(seg.data[:0], tail...)
		var err error
		for len(data) < cap(data) && err == nil {
			var n int
			n, err = r.Read(data[len(data):cap(data)])
			data = data[:len(data)+n]
		}
		if atEnd = err == io.EOF; err != nil && !atEnd { // a wrapped EOF is a cut connection
			s.long.segments <- seg
			return err
		}
		seg.data, seg.chunks = data, seg.chunks[:0]
		if s.Writer == nil {
			seg.done <- nil
		} else {
			tail = append(tail[:0], seg.split(s.Sizes, atEnd)...)
			seg.blobs.Writer, seg.blobs.Class = s.Writer, class
			go func() { seg.done <- seg.prepare() }()
		}
		ordered <- seg
	}
	return nil
}

// split cuts the segment into chunks, and takes off the start of one that goes
// on in the next segment.
func (seg *segment) split(sizes chunk.Sizes, atEnd bool) (tail []byte) {
	for tail = seg.data; len(tail) > 0; {
		n := sizes.Cut(tail)
		if n == len(tail) && n < sizes.Max && !atEnd {
			break
		}
		seg.chunks, tail = append(seg.chunks, chunk.Ref{Size: int64(n)}), tail[n:]
	}
	seg.data = seg.data[:len(seg.data)-len(tail)]
	return tail
}

func (seg *segment) prepare() error {
	data := seg.data
	for i := range seg.chunks {
		c := &seg.chunks[i]
		c.ID = blake3.Sum256(data[:c.Size])
		if err := seg.blobs.Add(blob.Key{ID: c.ID}, data[:c.Size]); err != nil {
			return err
		}
		data = data[c.Size:]
	}
	return nil
}
