package table

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// A dialect is how a CSV file writes its rows. encoding/csv will not do: it changes
// line ends inside quotes, and can be neither cut into blocks nor made fast enough.
type dialect struct {
	separator, eol byte
	quotes         bool
	// spaced is set if each separator is followed by a space that is no part of the value.
	spaced bool
	// width counts the fields of a row. Those beyond the named columns are empty.
	width int
}

// cut returns the length of the whole rows at the start of data.
func (d *dialect) cut(data []byte) (whole int) {
	for at := 0; ; {
		quote := -1
		if d.quotes {
			quote = bytes.IndexByte(data[at:], '"')
		}
		outside := data[at:]
		if quote >= 0 {
			outside = outside[:quote]
		}
		if end := bytes.LastIndexByte(outside, d.eol); end >= 0 {
			whole = at + end + 1
		}
		if quote < 0 {
			return whole
		}
		before := at + quote - 1
		for before >= 0 && data[before] == ' ' {
			before--
		}
		if at += quote + 1; before < 0 || data[before] == d.separator || data[before] == d.eol {
			if at = closingQuote(data, at) + 1; at == 0 {
				return whole
			}
		}
	}
}

// closingQuote returns the index of the first quote that is not doubled, or -1.
func closingQuote(data []byte, at int) int {
	for {
		i := bytes.IndexByte(data[at:], '"')
		if at += i; i < 0 {
			return -1
		}
		if at+1 == len(data) || data[at+1] != '"' {
			return at
		}
		at += 2
	}
}

// A record is one row of a CSV as it was read.
type record struct {
	// next is where the one after begins, and breaks counts the line ends inside quotes.
	next, breaks int
	// blank is set if it has only separators and spaces.
	blank bool
	// fault is what is wrong with it, if anything.
	fault string
}

// record appends the fields of the row at an offset, and undoes doubled quotes in place.
func (d *dialect) record(cells []cell, data []byte, at int) ([]cell, record) {
	end := bytes.IndexByte(data[at:], d.eol)
	r := record{next: at + end + 1}
	if end += at; end < at {
		end, r.next = len(data), len(data)
	}
	if c := data[at]; c <= ' ' || c == d.separator {
		r.blank = len(bytes.TrimLeft(data[at:end], string(d.separator)+" \t\r\x1a")) == 0
	}
	if d.spaced || d.quotes && bytes.IndexByte(data[at:end], '"') >= 0 {
		return d.quoted(cells, data, at, r)
	}
	for end > at && data[end-1] == '\r' {
		end--
	}
	// Eight bytes at a time: found has the top bit of each byte that is a separator.
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	pattern, start := ones*uint64(d.separator), uint32(at)
	for ; at < end && at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at:]) ^ pattern
		found := ^((word&low + low) | word | low)
		if end-at < 8 {
			found &= 1<<(8*uint(end-at)) - 1
		}
		for ; found != 0; found &= found - 1 {
			i := uint32(at + bits.TrailingZeros64(found)>>3)
			cells, start = append(cells, cell{start, i, field}), i+1
		}
	}
	for ; at < end; at++ {
		if data[at] == d.separator {
			cells, start = append(cells, cell{start, uint32(at), field}), uint32(at+1)
		}
	}
	return append(cells, cell{start, uint32(end), field}), r
}

// quoted is record for a row that may have quotes. One inside a bare field is plain text.
func (d *dialect) quoted(cells []cell, data []byte, at int, r record) ([]cell, record) {
	for {
		var end int
		start := at
		for at < len(data) && data[at] == ' ' {
			at++
		}
		if d.quotes && at < len(data) && data[at] == '"' {
			if start, end = at+1, closingQuote(data, at+1); end < 0 {
				r.fault = "a quote is never closed"
				return cells, r
			}
			for at = end + 1; at < len(data) && data[at] != d.eol && (data[at] == ' ' || data[at] == '\r'); {
				at++
			}
			if at < len(data) && data[at] != d.separator && data[at] != d.eol {
				r.fault = "a quoted field goes on after its closing quote"
				return cells, r
			}
			r.breaks += bytes.Count(data[start:end], []byte{d.eol})
			end = start + undouble(data[start:end])
		} else {
			if d.spaced {
				start = at
			}
			for at < len(data) && data[at] != d.separator && data[at] != d.eol {
				at++
			}
			for end = at; end > start && data[end-1] == '\r' && (at == len(data) || data[at] == d.eol); {
				end--
			}
		}
		cells = append(cells, cell{uint32(start), uint32(end), field})
		if at == len(data) || data[at] == d.eol {
			r.next = min(at+1, len(data))
			return cells, r
		}
		at++
	}
}

func undouble(text []byte) (size int) {
	if size = bytes.IndexByte(text, '"'); size < 0 {
		return len(text)
	}
	for i := size; i < len(text); i, size = i+1, size+1 {
		if text[size] = text[i]; text[i] == '"' {
			i++
		}
	}
	return size
}

const mendQuotes = `double each " inside a quoted field, or pass --no-quotes if quotation marks are plain text`

func (b *Batch) decodeCSV() error {
	b.cells, b.lines, b.Len = b.cells[:0], b.lines[:0], 0
	if err := b.toUTF8(); err != nil {
		return err
	}
	p := b.part
	if cap(b.cells) == 0 { // growing step by step would cost a fetch of one row more than decoding does
		rows := bytes.Count(b.data, []byte{p.eol}) + 2
		b.cells, b.lines = make([]cell, 0, min(rows*p.width, blockSize)), make([]lineSpan, 0, min(rows, blockSize))
	}
	for at, line := 0, b.mark.line; at < len(b.data); line++ {
		cells, r := p.record(b.cells, b.data, at)
		row := cells[len(b.cells):]
		switch at = r.next; {
		case r.fault != "":
			return p.failAt(line+int64(r.breaks), mendQuotes, "%s, in field %d", r.fault, len(row)+1)
		case r.blank && len(row) > 1:
			p.note("blank", "line %d has only separators; such lines are not rows", line)
			continue
		case r.blank:
			continue
		case len(row) != p.width:
			return p.failAt(line, "mend the row, or pass --separator or --skip if the header was misread", "the row has %s, and the table has %d", fields(len(row)), p.width)
		}
		for _, extra := range row[len(p.names):] {
			if extra.end > extra.start {
				return p.failAt(line, "name that column in the header", "the row has a value beyond the last column")
			}
		}
		b.cells, b.lines, b.Len = cells, append(b.lines, lineSpan{line, line + int64(r.breaks)}), b.Len+1
		line += int64(r.breaks)
	}
	return nil
}
