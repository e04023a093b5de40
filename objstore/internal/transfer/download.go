package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
)

// ErrChanged reports an object that was replaced while it was being read.
var ErrChanged = errors.New("the content changed at its source")

const (
	toEnd = math.MaxInt64
	// progress is how much a connection must deliver for its failure to count as
	// the first. Any less, and one that is always cut could retry for hours.
	progress = 1 << 20
)

// A Fetch makes one GET, with byteRange as its Range header unless that is empty.
type Fetch func(byteRange string) (Reply, error)

// A Download reads a range of one state of an object. When the connection is
// cut it fetches the rest, so io.EOF means that all of the range was read.
type Download struct {
	// Header is that of the first reply.
	Header http.Header

	ctx     context.Context
	fetch   Fetch
	backoff Backoff
	body    io.ReadCloser
	err     error
	state   string
	size    int64
	// The bytes from next to end are still to be read; body began at resumed.
	resumed, next, end int64
}

// Start begins to read length bytes from offset. A length of zero runs to the end.
func Start(ctx context.Context, policy Policy, offset, length int64, fetch Fetch) (*Download, error) {
	d := &Download{ctx: ctx, fetch: fetch, backoff: Backoff{Policy: policy}, size: -1, next: offset, end: toEnd}
	if length > 0 && length < toEnd-offset {
		d.end = offset + length
	}
	if err := d.backoff.Do(ctx, d.connect); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *Download) connect() error {
	var byteRange string
	switch {
	case d.end != toEnd:
		byteRange = fmt.Sprintf("bytes=%d-%d", d.next, d.end-1)
	case d.next > 0:
		byteRange = fmt.Sprintf("bytes=%d-", d.next)
	}
	reply, err := d.fetch(byteRange)
	if err != nil {
		return err
	}
	if err := d.align(reply); err != nil {
		_ = reply.Body.Close()
		return err
	}
	d.body, d.resumed = reply.Body, d.next
	return nil
}

// align checks that reply continues the same object, and skips to the next byte
// if the server ignored the range.
func (d *Download) align(reply Reply) error {
	start, size, err := reply.Extent()
	switch {
	case err != nil:
		return err
	case d.Header == nil:
		d.Header, d.state = reply.Header, reply.State()
	case reply.State() != d.state, size >= 0 && d.size >= 0 && size != d.size:
		return ErrChanged
	}
	if start > d.next {
		return fmt.Errorf("asked for bytes from %d, but the server sent them from %d", d.next, start)
	}
	if size >= 0 {
		d.size, d.end = size, min(d.end, size)
	}
	if d.next >= d.end {
		return nil
	}
	_, err = io.CopyN(io.Discard, reply.Body, d.next-start)
	if errors.Is(err, io.EOF) {
		if d.size >= 0 {
			return Transient(errCut)
		}
		d.end = d.next
		return nil
	}
	return err
}

func (d *Download) Read(p []byte) (n int, err error) {
	for n == 0 && d.err == nil && len(p) > 0 {
		if d.next >= d.end {
			d.err = io.EOF
			break
		}
		n, err = d.body.Read(p[:min(int64(len(p)), d.end-d.next)])
		d.next += int64(n)
		switch {
		case err == nil, d.next == d.end:
		case err != io.EOF:
			d.err = d.resume(err)
		case d.size >= 0:
			d.err = d.resume(Transient(errCut))
		default:
			d.err = io.EOF
		}
	}
	if n > 0 {
		return n, nil
	}
	return 0, d.err
}

func (d *Download) resume(failure error) error {
	_ = d.body.Close()
	if d.next-d.resumed >= progress {
		d.backoff.Reset()
	}
	if d.state == "" && d.next > 0 {
		return fmt.Errorf("%w, and the server gives no ETag or Last-Modified to resume by", failure)
	}
	if err := d.backoff.wait(d.ctx, failure); err != nil {
		return err
	}
	return d.backoff.Do(d.ctx, d.connect)
}

// Close ends the download. To interrupt a Read, cancel the context instead.
func (d *Download) Close() error {
	d.err = fs.ErrClosed
	return d.body.Close()
}
