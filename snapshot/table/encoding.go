package table

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// text is how a CSV or JSON Lines file is written.
type text struct {
	// marked is set if it begins with a byte order mark.
	gzipped, marked bool
	// encoding is empty if each line is UTF-8 or else Windows-1252.
	encoding string
	// start is the offset of the first row, after skipped lines.
	start, skipped int64
	dialect
	// evidence is what the first rows of each column say of its numbers.
	evidence []evidence
	// members gives the index of each name in a JSON object.
	members map[string]int
}

const byteOrderMark = "\xef\xbb\xbf"

func (p *part) isUTF16() bool { return p.encoding == "utf-16le" || p.encoding == "utf-16be" }

// unzip returns the bytes of the text itself.
func (p *part) unzip(f *file) (io.Reader, error) {
	if !p.gzipped {
		return f, nil
	}
	in, err := gzip.NewReader(bufio.NewReaderSize(f, blockSize))
	return unzipped{in, p, f}, p.zipError(f, err)
}

type unzipped struct {
	in   io.Reader
	part *part
	file *file
}

func (u unzipped) Read(p []byte) (int, error) {
	n, err := u.in.Read(p)
	return n, u.part.zipError(u.file, err)
}

func (p *part) zipError(f *file, err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // never wrapped
		return err
	}
	return cmp.Or[error](f.failure, p.fail("", "get the whole file again", "its gzip stream is cut or damaged: %v", err))
}

// narrow turns UTF-16 into UTF-8, with any byte order mark.
func (p *part) narrow(in io.Reader) io.Reader {
	if !p.isUTF16() {
		return in
	}
	return unicode.UTF16(p.encoding == "utf-16le", unicode.IgnoreBOM).NewDecoder().Reader(bufio.NewReaderSize(in, blockSize))
}

// fill reads until data has the given size, and reports whether the text ended first.
func fill(in io.Reader, data []byte, size int) (_ []byte, ended bool, err error) {
	for data = slices.Grow(data, max(0, size-len(data))); len(data) < size && err == nil; {
		var n int
		n, err = in.Read(data[len(data):size])
		data = data[:len(data)+n]
	}
	if err == io.EOF {
		return data, true, nil
	}
	return data, false, err
}

// readHead finds the encoding and the line ends, and returns enough lines to tell the rest.
func (p *part) readHead(f *file) (head []byte, whole bool, err error) {
	enoughLines := 50
	if skip := p.table.opts.Skip; skip != nil {
		enoughLines += min(*skip, maxRowSize)
	}
	raw, err := p.unzip(f)
	if err != nil {
		return nil, false, err
	}
	start, _, err := fill(raw, nil, 64)
	p.encoding = cmp.Or(p.table.opts.Encoding, encodingOf(start))
	in := p.narrow(io.MultiReader(bytes.NewReader(start), raw))
	var feeds, returns int
	for size := 64 << 10; err == nil && !whole && max(feeds, returns) < enoughLines && size <= maxRowSize; size *= 8 {
		head, whole, err = fill(in, head, size)
		feeds, returns = bytes.Count(head, []byte("\n")), bytes.Count(head, []byte("\r"))-bytes.Count(head, []byte("\r\n"))-bytes.Count(head, []byte("\r\r\n"))
	}
	first, _, _ := bytes.Cut(head, []byte("\n"))
	if p.eol = '\n'; returns > feeds && bytes.ContainsRune(bytes.TrimRight(first, "\r"), '\r') || feeds == 0 && returns > 0 {
		p.eol = '\r'
	}
	if bytes.HasPrefix(head, []byte(byteOrderMark)) {
		p.start, p.marked = int64(len(byteOrderMark)), true
	}
	return head, whole, err
}

// encodingOf goes by a byte order mark, or the zeros that ASCII has in UTF-16.
func encodingOf(start []byte) string {
	var zeros [2]int
	for i, b := range start {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch many := len(start) / 4; {
	case bytes.HasPrefix(start, []byte(byteOrderMark)):
		return "utf-8"
	case bytes.HasPrefix(start, []byte("\xff\xfe")), zeros[1] > many && zeros[0] == 0:
		return "utf-16le"
	case bytes.HasPrefix(start, []byte("\xfe\xff")), zeros[0] > many && zeros[1] == 0:
		return "utf-16be"
	}
	return ""
}

// appendUTF8 appends lines, of which the first has the given number, as UTF-8.
func (p *part) appendUTF8(dst, lines []byte, number int64) ([]byte, error) {
	for line := range bytes.SplitAfterSeq(lines, []byte{p.eol}) {
		switch {
		case p.encoding != "windows-1252" && utf8.Valid(line):
			dst, line = append(dst, line...), nil
		case p.encoding == "":
			p.note("encoding", "line %d is not UTF-8, so such lines were read as Windows-1252; --encoding settles it", number)
		case p.encoding != "windows-1252":
			return dst, p.failAt(number, "mend the line, or pass --encoding windows-1252", "it is not UTF-8")
		}
		for _, b := range line {
			r := charmap.Windows1252.DecodeByte(b)
			if r == utf8.RuneError {
				r = rune(b) // five bytes have no letter, and must still differ
			}
			dst = utf8.AppendRune(dst, r)
		}
		number++
	}
	return dst, nil
}

func (b *Batch) toUTF8() (err error) {
	if b.part.encoding == "windows-1252" || !utf8.Valid(b.data) {
		b.spare, err = b.part.appendUTF8(b.spare[:0], b.data, b.mark.line)
		b.data, b.spare = b.spare, b.data
	}
	return err
}
