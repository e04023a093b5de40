package transfer

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// A Reply is a successful answer to a GET.
type Reply struct {
	Header http.Header
	Body   io.ReadCloser
}

// Extent returns where in the object the body starts, and the size of the whole
// object, or -1 if the server does not say.
func (r Reply) Extent() (start, size int64, err error) {
	text := r.Header.Get("Content-Range")
	if text == "" {
		if size, err = strconv.ParseInt(r.Header.Get("Content-Length"), 10, 64); err != nil {
			size = -1
		}
		return 0, size, nil
	}
	var last int64
	var total string
	if _, err = fmt.Sscanf(text, "bytes %d-%d/%s", &start, &last, &total); err == nil && total == "*" {
		return start, -1, nil
	}
	if size, err = strconv.ParseInt(total, 10, 64); err != nil || start < 0 || start > size {
		return 0, 0, fmt.Errorf("the server sent the invalid range %q", text)
	}
	return start, size, nil
}

// State names the state of the object that the body comes from. It is empty if
// the server gives nothing that would show a change.
func (r Reply) State() string {
	tag, modified := r.Header.Get("ETag"), r.Header.Get("Last-Modified")
	// A weak ETag may stay the same when the bytes change.
	if tag != "" && !strings.HasPrefix(tag, "W/") {
		return "etag:" + strings.Trim(tag, `"`)
	}
	if modified == "" {
		return ""
	}
	_, size, _ := r.Extent()
	return strings.TrimSpace(fmt.Sprintf("modified:%s length:%d %s", modified, size, tag))
}
