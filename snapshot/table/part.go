package table

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"time"

	"lineal/snapshot"
)

// A format is one bit, so that a table can have several. A greater one states more types.
type format uint8

const (
	csv format = 1 << iota
	jsonLines
	parquetFile
)

func formatByName(name string) format {
	switch path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")) {
	case ".csv", ".tsv", ".tab":
		return csv
	case ".jsonl", ".ndjson":
		return jsonLines
	case ".parquet", ".pq":
		return parquetFile
	}
	return 0
}

// IsNamed reports whether a slash-separated path is named as a table's file is.
func IsNamed(name string) bool {
	return formatByName(name) != 0 || strings.HasPrefix(path.Base(name), "part-")
}

// A part is one file of a table.
type part struct {
	table *Table
	// path is empty if the table is one file. On disk, node has only a size.
	path     string
	node     snapshot.Node
	modified time.Time

	format format
	// names are the file's columns. Its folders give more, each with one value.
	names, partitionNames, partition []string
	// fields gives, for a column of the table, its index among both.
	fields map[int]int
	// floats says which columns of a Parquet file are FLOAT or DOUBLE.
	floats []bool

	text
	// rows is known for Parquet, and otherwise with marks once the table is indexed.
	rows  int64
	marks []mark
}

func (p *part) String() string { return p.table.source.nameOf(p.path) }

func (p *part) fail(place, next, reason string, args ...any) *Error {
	return &Error{File: p.String(), Place: place, Reason: fmt.Sprintf(reason, args...), Next: next}
}

func (p *part) failAt(line int64, next, reason string, args ...any) *Error {
	return p.fail(fmt.Sprint("line ", line), next, reason, args...)
}

func (p *part) note(topic, text string, args ...any) {
	p.table.note(note{topic, p.path, fmt.Sprintf(text, args...)})
}

// A file is a part's bytes. It keeps the last failure to get them, so that one is
// not blamed on the format that was being decoded.
type file struct {
	at      io.ReaderAt
	in      io.Reader
	failure error
	close   func() error
}

func (f *file) Read(p []byte) (int, error) { return f.watch(f.in.Read(p)) }

func (f *file) ReadAt(p []byte, offset int64) (int, error) { return f.watch(f.at.ReadAt(p, offset)) }

func (f *file) watch(n int, err error) (int, error) {
	if err != nil && err != io.EOF { //nolint:errorlint // never wrapped
		f.failure = err
	}
	return n, err
}

// open is for reading here and there. Closing fails if a file on disk has changed.
func (p *part) open(ctx context.Context) (*file, error) {
	if s := p.table.source; s.repo != nil {
		at, err := s.repo.ReaderAt(ctx, p.node, p.String())
		return &file{at: at, in: io.NewSectionReader(at, 0, p.node.Size), close: func() error { return nil }}, err
	}
	f, err := os.Open(p.table.source.diskPath(p.path))
	if err != nil {
		return nil, err
	}
	return &file{at: f, in: f, close: func() error {
		defer f.Close()
		info, err := f.Stat()
		if err == nil && (info.Size() != p.node.Size || !info.ModTime().Equal(p.modified)) {
			return p.fail("", "try again once nothing writes to it", "it changed while it was read")
		}
		return err
	}}, nil
}

// openWhole is for reading from start to end, which fetches ahead and checks the file's id.
func (p *part) openWhole(ctx context.Context) (*file, error) {
	repo := p.table.source.repo
	if repo == nil {
		return p.open(ctx)
	}
	in, out := io.Pipe()
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		out.CloseWithError(repo.WriteFile(ctx, out, p.node.ID, p.String()))
	}()
	return &file{in: in, close: func() error {
		cancel()
		in.Close()
		<-done
		return nil
	}}, nil
}

// inspect finds the part's format and columns.
func (p *part) inspect(ctx context.Context) (err error) {
	f, err := p.open(ctx)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(f.close(), err) }()
	magic := make([]byte, min(5, p.node.Size))
	if _, err := f.ReadAt(magic, 0); err != nil && len(magic) > 0 {
		return err
	}
	asked := formatByName("." + p.table.opts.Format)
	p.format = cmp.Or(asked, formatByName(p.table.source.fileName(p.path)))
	switch {
	case p.format == parquetFile, asked == 0 && string(magic) == "PAR1\x15":
		p.format = parquetFile
		return p.inspectParquet(f)
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")):
		return p.fail("", "unpack it, or save the sheet as CSV", "it is a zip archive or a spreadsheet, not CSV, JSON Lines or Parquet")
	}
	p.gzipped = bytes.HasPrefix(magic, []byte("\x1f\x8b"))
	head, whole, err := p.readHead(f)
	if err != nil {
		return err
	}
	content := bytes.TrimSpace(head[p.start:])
	switch isJSON := strings.EqualFold(path.Ext(p.table.source.fileName(p.path)), ".json"); {
	case len(content) == 0 && whole:
		p.format, p.start, p.eol = jsonLines, int64(len(head)), '\n'
		p.note("empty", "it is empty")
		return nil
	case p.format == 0 && bytes.IndexByte(head, 0) >= 0:
		return p.fail("", "if it is text after all, pass --format and --encoding", "it is not CSV, JSON Lines or Parquet")
	case p.format == jsonLines, p.format == 0 && (bytes.HasPrefix(content, []byte("{")) || isJSON):
		p.format = jsonLines
		return p.inspectJSON(ctx)
	}
	p.format = csv
	return p.inspectCSV(head, whole)
}

// A reader gives the batches of one part, with the columns that it was made for.
type reader interface {
	// next returns io.EOF after the last batch.
	next(*Batch) error
	// seek gives a batch that has a later row of the part, and returns the number in
	// the part of its first. Both count from 0.
	seek(b *Batch, row int64) (first int64, err error)
	close() error
}

func (p *part) reader(ctx context.Context, columns []int, seeks bool) (reader, error) {
	if p.format == parquetFile {
		return p.parquetReader(ctx, columns)
	}
	return p.textReader(ctx, seeks)
}
