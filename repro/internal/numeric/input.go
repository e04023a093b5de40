package numeric

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// bufferSize is also how much of a table is looked at to find its separator.
const bufferSize = 64 << 10

var (
	errBinary  = errors.New("it is not text")
	errTooLong = fmt.Errorf("a line, row or string is above the limit of %d MiB", maxPiece>>20)
)

// A watched reader remembers its failure, to tell that from a fault in the content.
type watched struct {
	io.Reader
	err error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && err != io.EOF {
		w.err = err
	}
	return n, err
}

func unzipped(compare format) format {
	return func(c *comparison, recorded, replayed io.Reader) error {
		a, errA := gzip.NewReader(recorded)
		b, errB := gzip.NewReader(replayed)
		if errA != nil || errB != nil {
			return errors.New("it is not gzipped")
		}
		return compare(c, a, b)
	}
}

func asText(compare func(c *comparison, recorded, replayed *bufio.Reader) error) format {
	return func(c *comparison, recorded, replayed io.Reader) error {
		return compare(c, decode(recorded), decode(replayed))
	}
}

// decode drops a byte order mark and ends each line with \n. UTF-16 becomes UTF-8,
// and any other encoding is left as it is, so that no two texts become one.
func decode(r io.Reader) *bufio.Reader {
	raw := bufio.NewReader(transform.NewReader(r, transform.Nop)) // which repeats an error that Peek takes
	steps := []transform.Transformer{&plainText{}}
	start, _ := raw.Peek(3)
	if mark := string(start[:min(2, len(start))]); mark == "\xff\xfe" || mark == "\xfe\xff" {
		steps = []transform.Transformer{unicode.BOMOverride(transform.Nop), runes.Map(damageToNUL), steps[0]}
	} else if string(start) == "\xef\xbb\xbf" {
		_, _ = raw.Discard(len(start))
	}
	return bufio.NewReaderSize(transform.NewReader(raw, transform.Chain(steps...)), bufferSize)
}

// damageToNUL makes broken UTF-16 count as binary.
func damageToNUL(r rune) rune {
	if r == utf8.RuneError {
		return 0
	}
	return r
}

// plainText turns \r\n and \r into \n, and fails at a NUL.
type plainText struct{ afterCR bool }

func (p *plainText) Reset() { p.afterCR = false }

func (p *plainText) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	for ; read < len(src); read++ {
		b := src[read]
		if b == 0 {
			return written, read, errBinary
		} else if written == len(dst) {
			return written, read, transform.ErrShortDst
		}
		ended := p.afterCR && b == '\n'
		if p.afterCR = b == '\r'; p.afterCR {
			b = '\n'
		}
		if !ended {
			dst[written] = b
			written++
		}
	}
	return written, read, nil
}
