package child

import (
	"errors"
	"io"
	"os"
	"reflect"
	"sync"
	"time"
)

const (
	// linger is how long output may stay open once the command has exited. It
	// lets a filter, as in "exec > >(tee log)", pass on the last lines.
	linger = 500 * time.Millisecond

	// maxBuffered is more than a pipe or a pty holds. Reading that much gets all
	// that the command wrote, even while a background process keeps writing.
	maxBuffered = 2 << 20

	bufferSize = 64 << 10
)

// An output carries what a command writes to where it should go.
type output struct {
	streams []*stream // stdout, then stderr unless the two share a stream
	log     sharedLog
	copying sync.WaitGroup
}

// A stream is one pipe or pty between the command and a destination.
type stream struct {
	theirs   *os.File
	ours     *source
	dst      io.Writer
	terminal *os.File // dst, if the stream is a pty

	writeErr error
	leftOpen bool
}

func openOutput(stdout, stderr, log io.Writer) (*output, error) {
	out := &output{log: sharedLog{w: log}}
	destinations := []io.Writer{stdout, stderr}
	if sameDestination(stdout, stderr) {
		destinations = destinations[:1]
	}
	for _, dst := range destinations {
		if dst == nil {
			dst = io.Discard
		}
		s, err := openStream(dst)
		if err != nil {
			out.close()
			return nil, err
		}
		out.streams = append(out.streams, s)
	}
	return out, nil
}

func sameDestination(a, b io.Writer) bool {
	fileA, isFileA := a.(*os.File)
	fileB, isFileB := b.(*os.File)
	if !isFileA || !isFileB {
		return (a == nil || reflect.ValueOf(a).Comparable()) && a == b
	}
	infoA, errA := fileA.Stat()
	infoB, errB := fileB.Stat()
	return errA == nil && errB == nil && sameFile(infoA, infoB)
}

func openPipe(dst io.Writer) (*stream, error) {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	return &stream{theirs: theirs, ours: newSource(ours), dst: dst}, nil
}

func (o *output) stdout() *os.File { return o.streams[0].theirs }
func (o *output) stderr() *os.File { return o.streams[len(o.streams)-1].theirs }

// start begins copying. The command must hold its own ends by now.
func (o *output) start() {
	for _, s := range o.streams {
		_ = s.theirs.Close()
		o.copying.Go(func() { s.copy(&o.log) })
	}
}

// finish waits for the last output of a command that has exited.
func (o *output) finish() Result {
	for _, s := range o.streams {
		s.ours.expireIn(linger)
	}
	o.copying.Wait()
	result := Result{LogErr: o.log.err}
	for _, s := range o.streams {
		result.LeftRunning = result.LeftRunning || s.leftOpen
		if !isReaderGone(s.writeErr) {
			result.OutputErr = errors.Join(result.OutputErr, s.writeErr)
		}
	}
	return result
}

func (o *output) close() {
	for _, s := range o.streams {
		_ = s.theirs.Close()
		s.ours.close()
	}
}

// copy runs until every writer is gone, the source expires or the destination
// fails. It then closes the source, which gives any writer left a SIGPIPE.
func (s *stream) copy(log *sharedLog) {
	defer s.ours.close()
	buf := make([]byte, bufferSize)
	deliver := func(p []byte) {
		if len(p) == 0 {
			return
		}
		if s.writeErr == nil {
			_, s.writeErr = s.dst.Write(p)
		}
		log.write(p)
	}
	for s.writeErr == nil {
		n, err := s.ours.read(buf)
		deliver(buf[:n])
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		if err != nil { // io.EOF from a pipe, EIO from a pty
			return
		}
	}
	// A slow destination can use up the time with output still unread, so what
	// is buffered is taken without regard to the clock.
	for left := maxBuffered; left > 0; {
		n, open := s.ours.readBuffered(buf)
		if !open {
			return
		}
		if n == 0 {
			break
		}
		deliver(buf[:n])
		left -= n
	}
	s.leftOpen = s.writeErr == nil
}

// A sharedLog lets streams take turns at a writer, and drops it once it fails.
type sharedLog struct {
	mu  sync.Mutex
	w   io.Writer
	err error
}

func (l *sharedLog) write(p []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.w != nil && l.err == nil {
		_, l.err = l.w.Write(p)
	}
}
