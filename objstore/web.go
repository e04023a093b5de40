package objstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"lineal/objstore/internal/transfer"
)

// A Web reads from under one URL, with the retries and the checks of a [Source]. It is
// safe for concurrent use.
type Web struct{ base webSource }

// WebOptions say how a [Web] talks to its server. The zero value suits a public one.
type WebOptions struct {
	// Header goes with each request to the server, and never to one that it redirects to.
	Header http.Header
	// CABundle may name a PEM file with more authorities to trust.
	CABundle string
}

// OpenWeb returns a reader of what lies under an https:// or http:// URL.
func OpenWeb(url string, opts WebOptions) (*Web, error) {
	if scheme := schemeOf(url); scheme != "https" && scheme != "http" {
		return nil, errors.New("a web source has the form https://host/path")
	}
	s, err := newWebSource(url, opts.CABundle)
	if err != nil {
		return nil, err
	}
	s.header = opts.Header
	s.client.CheckRedirect = func(req *http.Request, via []*http.Request) error {
		// net/http would pass them on to another port or a subdomain.
		if req.URL.Scheme != via[0].URL.Scheme || req.URL.Host != via[0].URL.Host {
			for name := range opts.Header {
				req.Header.Del(name)
			}
		}
		return checkRedirect(req, via)
	}
	return &Web{*s}, nil
}

// String returns the URL with no password or query.
func (w *Web) String() string { return w.base.String() }

func (w *Web) at(path, query string) *webSource {
	s, u := w.base, *w.base.url
	u.Path, u.RawPath = strings.TrimSuffix(u.Path, "/")+"/"+path, ""
	u.RawQuery, s.url = strings.Trim(u.RawQuery+"&"+query, "&"), &u
	return &s
}

// Open reads the file at a path, which is not escaped, and a query, which is. It fails with
// ErrNotFound if there is none. The bytes are whole only once Read gives io.EOF.
func (w *Web) Open(ctx context.Context, path, query string) (io.ReadCloser, error) {
	return w.at(path, query).Open(ctx, SourceFile{Size: -1})
}

// Ask returns a whole reply of at most limit bytes. With a JSON body the request is a POST,
// which must be safe to repeat.
func (w *Web) Ask(ctx context.Context, path, query string, body []byte, limit int64) (data []byte, err error) {
	s := w.at(path, query)
	s.body = body
	err = (&transfer.Backoff{Policy: s.policy}).Do(ctx, func() error {
		reply, err := s.fetch(ctx, "")
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if data, err = io.ReadAll(io.LimitReader(reply.Body, limit+1)); int64(len(data)) > limit {
			return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)
		}
		return err
	})
	if err != nil {
		return nil, s.failure(err)
	}
	return data, nil
}
