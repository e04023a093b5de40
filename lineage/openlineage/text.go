package openlineage

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A damagedError is a fault of the file, and not of reading it.
type damagedError struct{ error }

// unzipper tells damaged gzip from a failure of the stream under it.
type unzipper struct {
	*gzip.Reader
	under *watched
}

type watched struct {
	io.Reader
	err error
}

func (w *watched) Read(p []byte) (n int, err error) {
	if n, err = w.Reader.Read(p); err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

func (u unzipper) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	return n, u.explain(err)
}

func (u unzipper) explain(err error) error {
	if err == nil || errors.Is(err, io.EOF) || u.under.err != nil {
		return err
	}
	return damagedError{fmt.Errorf("its gzip is damaged or cut short (%v), so the rest was not read", err)}
}

// Unpack undoes gzip, if a stream has it.
func Unpack(in io.Reader) io.Reader {
	under := &watched{Reader: in}
	buffered := bufio.NewReaderSize(under, 4096)
	if start, _ := buffered.Peek(2); under.err != nil {
		return failing{under.err}
	} else if string(start) != "\x1f\x8b" {
		return buffered
	}
	z, err := gzip.NewReader(buffered)
	u := unzipper{z, under}
	if err != nil {
		return failing{u.explain(err)}
	}
	return u
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// asText returns a stream as UTF-8. JSON begins with ASCII, so UTF-16 shows even
// without its mark.
func asText(in io.Reader) (*bufio.Reader, error) {
	text := bufio.NewReaderSize(in, 32<<10)
	start, err := text.Peek(2)
	order := unicode.LittleEndian
	switch {
	case errors.Is(err, io.EOF):
		return text, nil
	case err != nil:
		return nil, err
	case string(start) == "\x1f\x8b":
		return nil, damagedError{errors.New("it is gzipped more than once; unpack it first")}
	case string(start) == "\xfe\xff" || start[0] == 0 && start[1] != 0:
		order = unicode.BigEndian
	case string(start) != "\xff\xfe" && (start[0] == 0 || start[1] != 0):
		return text, nil
	}
	return bufio.NewReader(transform.NewReader(text, unicode.UTF16(order, unicode.UseBOM).NewDecoder())), nil
}
