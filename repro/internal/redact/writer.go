package redact

import "io"

// pieceSize is how much of one Write is masked at a time.
const pieceSize = 64 << 10

// NewWriter returns a writer that masks as [URLs] does, however the text is
// split into writes, in a few hundred KiB of memory. It holds back the bytes
// it cannot judge yet; Close writes them and leaves w open. After an error
// from w, every call returns that error. It is not safe for concurrent use.
func NewWriter(w io.Writer) io.WriteCloser { return &writer{dst: w} }

type writer struct {
	dst     io.Writer
	pending []byte
	masked  []byte
	err     error
}

func (w *writer) Write(p []byte) (n int, err error) {
	for n < len(p) && w.err == nil {
		piece := p[n:min(n+pieceSize, len(p))]
		w.pending = append(w.pending, piece...)
		if w.flush(false); w.err == nil {
			n += len(piece)
		}
	}
	return n, w.err
}

func (w *writer) Close() error {
	if w.err == nil {
		w.flush(true)
	}
	return w.err
}

func (w *writer) flush(atEOF bool) {
	var rest []byte
	w.masked, rest = appendMasked(w.masked[:0], w.pending, atEOF)
	w.pending = append(w.pending[:0], rest...)
	if len(w.masked) > 0 {
		_, w.err = w.dst.Write(w.masked)
	}
}
