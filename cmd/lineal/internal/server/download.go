package server

import (
	"context"
	"io"
	"net/http"
	"time"
)

// A download is an answer that is sent as it is read. It has no type that a browser would
// show, whatever its bytes are.
type download struct {
	size  int64
	write func(context.Context, io.Writer) error
}

// send reports whether the reply has begun, after which an error can no longer be told.
func (d download) send(ctx context.Context, w http.ResponseWriter) (begun bool, err error) {
	begin := func() {
		if !begun {
			setHeaders(w, "application/octet-stream", d.size, "").Set("Content-Disposition", "attachment")
		}
		begun = true
	}
	err = d.write(ctx, writerFunc(func(p []byte) (int, error) {
		begin()
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(requestTime)) // a large file may take any time, while it moves
		return w.Write(p)
	}))
	if err == nil {
		begin()
	}
	return begun, err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
