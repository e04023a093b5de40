package redact

import "io"

const (
	stars = "***"

	// pieceSize is how much of a stream is masked at a time.
	pieceSize = 32 << 10
)

// Text replaces each secret in text with "***": the known values, also when
// URL-encoded, JSON-escaped or in base64; tokens and private keys, by their
// shape; all that [URLs] masks; and a value printed beside a secret's name.
func (s *Secrets) Text(text string) string { return s.scanner().starred(text) }

func (sc *scanner) starred(text string) string {
	return string(new(cursor).advance(nil, sc, text, len(text)))
}

// A cursor is how far a text has been masked.
type cursor struct {
	scanned int    // every prefix before this has been looked at
	copied  int    // everything before this is written or hidden
	waiting []span // found, but starting at or after scanned
}

// advance appends to dst the masked form of text, from the cursor up to limit.
func (c *cursor) advance(dst []byte, sc *scanner, text string, limit int) []byte {
	spans := sc.scan(c.waiting, text, c.scanned, limit)
	for ; len(spans) > 0 && spans[0].start < limit; spans = spans[1:] {
		if spans[0].start >= c.copied {
			dst = append(append(dst, text[c.copied:spans[0].start]...), stars...)
		}
		c.copied = max(c.copied, spans[0].end)
	}
	if c.copied < limit {
		dst = append(dst, text[c.copied:limit]...)
		c.copied = limit
	}
	c.scanned, c.waiting = limit, spans
	return dst
}

// forget adjusts the cursor to a text that has lost its first n bytes.
func (c *cursor) forget(n int) {
	c.scanned -= n
	c.copied -= n
	for i := range c.waiting {
		c.waiting[i].start -= n
		c.waiting[i].end -= n
	}
}

// Writer returns a writer that masks as [Secrets.Text] does, however the text
// is split into writes. A secret learned meanwhile is masked from then on.
//
// It holds back up to 48 KiB, or 32 KiB and the longest secret; Close writes
// them and leaves w open. After an error from w, every call returns that error.
// It is not safe for concurrent use.
func (s *Secrets) Writer(w io.Writer) io.WriteCloser { return &writer{secrets: s, dst: w} }

type writer struct {
	secrets *Secrets
	dst     io.Writer
	text    []byte // up to lookBehind bytes that are done, then those held back
	at      cursor
	masked  []byte
	err     error
}

func (w *writer) Write(p []byte) (n int, err error) {
	for n < len(p) && w.err == nil {
		piece := p[n:min(n+pieceSize, len(p))]
		w.text = append(w.text, piece...)
		sc := w.secrets.scanner()
		if limit := len(w.text) - sc.ahead; limit-w.at.scanned >= pieceSize {
			w.flush(sc, limit)
		}
		if w.err == nil {
			n += len(piece)
		}
	}
	return n, w.err
}

func (w *writer) Close() error {
	if w.err == nil {
		w.flush(w.secrets.scanner(), len(w.text))
	}
	return w.err
}

func (w *writer) flush(sc *scanner, limit int) {
	w.masked = w.at.advance(w.masked[:0], sc, string(w.text), limit)
	done := max(0, limit-lookBehind)
	w.text = append(w.text[:0], w.text[done:]...)
	w.at.forget(done)
	if len(w.masked) > 0 {
		_, w.err = w.dst.Write(w.masked)
	}
}
