package transfer

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync/atomic"
	"time"
)

// errCut stands in for io.ErrUnexpectedEOF, which a caller could take to mean
// that the object itself is short.
var errCut = errors.New("the connection closed early")

// A Transport is an http.RoundTripper that ends stalled requests and marks the
// failures worth retrying as [Transient]. It does not retry.
type Transport struct {
	base  *http.Transport
	stall time.Duration
	// contacted is set by the first reply. Until then an address that cannot be
	// reached is more likely a mistake than an outage.
	contacted atomic.Bool
}

// NewTransport returns a transport that trusts the system's certificate
// authorities and, if caBundle is not empty, those in that PEM file.
func NewTransport(policy Policy, caBundle string) (*Transport, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caBundle != "" {
		pem, err := os.ReadFile(caBundle)
		if err != nil {
			return nil, fmt.Errorf("read the CA bundle: %w", err)
		}
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the CA bundle %s holds no PEM certificate", caBundle)
		}
	}
	// HTTP/2 stays off: it would put every transfer on one connection, and send
	// the retry of a stalled request down that same connection.
	return &Transport{stall: policy.Stall, base: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: policy.Stall,
		MaxIdleConnsPerHost: 128,
		IdleConnTimeout:     15 * time.Second,
		// An object stored with Content-Encoding: gzip must arrive as stored.
		DisableCompression: true,
	}}, nil
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	dog := newWatchdog(req.Context(), t.stall)
	req = req.WithContext(dog.ctx)
	if req.Body != nil && req.Body != http.NoBody {
		req.Body = &watchedUpload{req.Body, dog}
	}
	resp, err := t.base.RoundTrip(req)
	if err != nil {
		defer dog.close()
		return nil, t.classify(dog.ctx, err)
	}
	dog.answered()
	t.contacted.Store(true)
	resp.Body = &watchedDownload{resp.Body, dog, t}
	// Without the header, a part would be taken for the whole object.
	if resp.StatusCode == http.StatusPartialContent && resp.Header.Get("Content-Range") == "" {
		_ = resp.Body.Close()
		return nil, errors.New("the server sent part of an object without saying which")
	}
	return resp, nil
}

func (t *Transport) classify(ctx context.Context, err error) error {
	var (
		op      *net.OpError
		dns     *net.DNSError
		timeout net.Error
	)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, new(*tls.CertificateVerificationError)), errors.As(err, new(tls.RecordHeaderError)):
		return err
	case errors.As(err, &timeout) && timeout.Timeout():
		return transientError{err, true}
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return Transient(errCut)
	case t.contacted.Load():
		return Transient(err)
	case errors.As(err, &dns) && dns.IsTemporary:
		return transientError{err, true}
	case errors.As(err, &op) && (op.Op == "dial" || op.Op == "proxyconnect" || op.Op == "remote error"):
		return err
	}
	return Transient(err)
}

// WithoutURL drops the URL that net/http adds to an error; it may hold a token.
func WithoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}

// TransientStatus reports whether a request that got this status may succeed later.
func TransientStatus(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, 499:
		return true
	case http.StatusNotImplemented, http.StatusInsufficientStorage:
		return false
	}
	return status >= 500
}
