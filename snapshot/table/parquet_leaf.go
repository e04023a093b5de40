package table

import (
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
)

// A leaf reads the values of one column of a row group. After a failure it gives nulls.
type leaf struct {
	index    int
	repeated bool
	write    writer

	source *checkedPages
	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	// values are those in buffer that are yet to be taken.
	buffer, values []parquet.Value
	err            error
}

func (l *leaf) start(source *checkedPages) {
	if l.release(); l.pages != nil {
		_ = l.pages.Close() // it only returns buffers
	}
	l.source, l.pages, l.values = source, nil, nil
}

func (l *leaf) release() {
	if l.page != nil {
		parquet.Release(l.page)
	}
	l.page, l.reader = nil, nil
}

func (l *leaf) nextPage() bool {
	if l.release(); l.pages == nil {
		l.pages = l.source.chunk.PagesFrom(l.source)
	}
	page, err := l.pages.ReadPage()
	if err == nil {
		l.page, l.reader = page, page.Values()
	} else if err != io.EOF { //nolint:errorlint // a wrapped one is a page that is cut short
		l.err = err
	}
	return err == nil
}

// more reports whether a value is left. It may free the bytes of those that were taken.
func (l *leaf) more() bool {
	for len(l.values) == 0 && l.err == nil && (l.reader != nil || l.nextPage()) {
		if l.buffer == nil {
			l.buffer = make([]parquet.Value, 128)
		}
		n, err := l.reader.ReadValues(l.buffer)
		if l.values = l.buffer[:n]; errors.Is(err, io.EOF) {
			l.reader = nil
		} else if l.err = err; n == 0 && err == nil {
			l.err = io.ErrNoProgress
		}
	}
	return len(l.values) > 0
}

func (l *leaf) peek() parquet.Value {
	if len(l.values) > 0 || l.more() {
		return l.values[0]
	}
	if l.err == nil {
		l.err = errors.New("it has fewer values than rows")
	}
	return parquet.Value{}
}

func (l *leaf) take() parquet.Value {
	v := l.peek()
	if len(l.values) > 0 {
		l.values = l.values[1:]
	}
	return v
}

// repeats reports whether the next value goes on with a list at the given level, or below it.
func (l *leaf) repeats(level int) bool { return l.more() && l.values[0].RepetitionLevel() >= level }

func (l *leaf) skipRows(n int64) {
	for n > 0 && l.err == nil {
		if !l.repeated && len(l.values) == 0 && l.reader == nil && l.nextPage() && l.page.NumRows() <= n {
			n -= l.page.NumRows()
			l.release()
			continue
		}
		l.take()
		for n--; l.repeated && l.repeats(1); {
			l.take()
		}
	}
}
