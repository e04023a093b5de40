package objstore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"lineal/objstore/internal/transfer"
)

// maxRetryAfter is the longest pause that a server can ask for.
const maxRetryAfter = 30 * time.Second

var errPastEnd = errors.New("the range is past the end of the file")

// A webSource is one file. Its URL may hold secrets, so errors use its name.
type webSource struct {
	url    *url.URL
	policy transfer.Policy
	client *http.Client
	// header goes with each request, and a body makes it a POST.
	header http.Header
	body   []byte
}

func openWebSource(location string) (Source, error) {
	s, err := newWebSource(location, "")
	if err != nil {
		return nil, err
	}
	return s, nil
}

func newWebSource(location, caBundle string) (*webSource, error) {
	u, err := url.Parse(location)
	if err != nil || u.Host == "" {
		return nil, errors.New("a web source has the form https://host/path")
	}
	policy, err := transfer.PolicyFromEnv()
	if err != nil {
		return nil, err
	}
	transport, err := transfer.NewTransport(policy, caBundle)
	if err != nil {
		return nil, err
	}
	return &webSource{url: u, policy: policy, client: &http.Client{Transport: transport, CheckRedirect: checkRedirect}}, nil
}

func checkRedirect(req *http.Request, via []*http.Request) error {
	// The referrer would hand the query's token to the next host.
	req.Header.Del("Referer")
	switch {
	case len(via) >= 10:
		return errors.New("too many redirects")
	case req.URL.Scheme != "https" && via[len(via)-1].URL.Scheme == "https":
		return errors.New("refused a redirect from https to an unencrypted address")
	case req.URL.Scheme != "https" && req.URL.Scheme != "http":
		return errors.New("refused a redirect to an address that is not on the web")
	}
	return nil
}

func (s *webSource) String() string {
	host := strings.TrimSuffix(strings.ToLower(s.url.Host), map[string]string{"http": ":80", "https": ":443"}[s.url.Scheme])
	return s.url.Scheme + "://" + host + strings.TrimSuffix(s.url.EscapedPath(), "/")
}

func (s *webSource) failure(err error) error { return fmt.Errorf("get %s: %w", s, err) }

func (s *webSource) Files(ctx context.Context) iter.Seq2[SourceFile, error] {
	return func(yield func(SourceFile, error) bool) {
		file, err := s.stat(ctx)
		if err != nil {
			err = s.failure(err)
		}
		yield(file, err)
	}
}

// stat asks for one byte, because a signed URL is good for GET and not for HEAD.
func (s *webSource) stat(ctx context.Context) (SourceFile, error) {
	reply, err := s.fetch(ctx, "bytes=0-0")
	if errors.Is(err, errPastEnd) {
		reply, err = s.fetch(ctx, "")
	}
	if err != nil {
		return SourceFile{}, err
	}
	defer reply.Body.Close()
	_, size, err := reply.Extent()
	if err != nil {
		return SourceFile{}, err
	}
	// A file written in this very second can change again and keep its date.
	modified, _ := http.ParseTime(reply.Header.Get("Last-Modified"))
	now, errNow := http.ParseTime(reply.Header.Get("Date"))
	if strings.HasPrefix(reply.State(), "modified:") && errNow == nil && !now.After(modified) {
		return SourceFile{Size: size}, nil
	}
	return SourceFile{Size: size, Pin: s.pin(reply.Header)}, nil
}

// pin includes a hash of the query, which can choose a different file under the same name.
func (s *webSource) pin(header http.Header) string {
	state := transfer.Reply{Header: header}.State()
	if state == "" || s.url.RawQuery == "" {
		return state
	}
	sum := sha256.Sum256([]byte(s.url.RawQuery))
	return fmt.Sprintf("%s query:%x", state, sum[:6])
}

func (s *webSource) Open(ctx context.Context, file SourceFile) (io.ReadCloser, error) {
	download, err := transfer.Start(ctx, s.policy, 0, 0, func(byteRange string) (transfer.Reply, error) {
		reply, err := s.fetch(ctx, byteRange)
		if errors.Is(err, errPastEnd) {
			err = ErrChanged
		}
		return reply, err
	})
	if err != nil {
		return nil, s.failure(err)
	}
	if file.Pin != "" && s.pin(download.Header) != file.Pin {
		_ = download.Close()
		return nil, s.failure(ErrChanged)
	}
	return describedBody{transfer.Verify(download, file.Size), s.failure}, nil
}

func (s *webSource) fetch(ctx context.Context, byteRange string) (transfer.Reply, error) {
	method, body := http.MethodGet, any(nil)
	if s.body != nil {
		method, body = http.MethodPost, s.body
	}
	req, err := retryablehttp.NewRequestWithContext(ctx, method, s.url.String(), body)
	if err != nil {
		return transfer.Reply{}, transfer.WithoutURL(err)
	}
	if maps.Copy(req.Header, s.header); s.body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	req.Header.Set("User-Agent", "lineal")
	req.Header.Set("Accept-Encoding", "identity")
	if byteRange != "" {
		req.Header.Set("Range", byteRange)
	}
	backoff, pause := transfer.Backoff{Policy: s.policy}, time.Duration(0)
	client := retryablehttp.Client{
		HTTPClient:   s.client,
		RetryMax:     s.policy.Attempts,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		CheckRetry: func(ctx context.Context, resp *http.Response, err error) (bool, error) {
			if err = cmp.Or(ctx.Err(), webError(resp, err)); err == nil {
				return false, nil
			}
			pause, err = backoff.Next(err)
			return err == nil, err
		},
		Backoff: func(_, _ time.Duration, _ int, resp *http.Response) time.Duration {
			return max(pause, retryAfter(resp))
		},
	}
	resp, err := client.Do(req)
	if err != nil {
		if resp != nil {
			_ = resp.Body.Close()
		}
		return transfer.Reply{}, err
	}
	return transfer.Reply{Header: resp.Header, Body: resp.Body}, nil
}

// retryAfter returns the pause that the server asked for, if any, within a limit.
func retryAfter(resp *http.Response) time.Duration {
	return min(retryablehttp.DefaultBackoff(0, 0, 0, resp), maxRetryAfter)
}

func webError(resp *http.Response, err error) error {
	if err != nil {
		if err = transfer.WithoutURL(err); strings.Contains(err.Error(), "Location header") {
			return errors.New("the server redirects to an invalid address")
		}
		return err
	}
	err = fmt.Errorf("HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	switch resp.StatusCode {
	case http.StatusOK, http.StatusPartialContent:
		return nil
	case http.StatusRequestedRangeNotSatisfiable:
		return errPastEnd
	case http.StatusNotFound, http.StatusGone:
		return fmt.Errorf("%w (%w)", ErrNotFound, err)
	case http.StatusUnauthorized:
		return fmt.Errorf("%w (%w)", ErrCredentials, err)
	case http.StatusForbidden:
		return fmt.Errorf("%w (%w)", ErrDenied, err)
	}
	if transfer.TransientStatus(resp.StatusCode) {
		return transfer.Transient(err)
	}
	return err
}
