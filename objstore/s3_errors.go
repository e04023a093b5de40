package objstore

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode"

	"github.com/minio/minio-go/v7"

	"lineal/objstore/internal/transfer"
)

// An s3Error is a server's refusal. It matches the sentinel for its class.
type s3Error struct{ reply minio.ErrorResponse }

func (e s3Error) Error() string {
	text := fmt.Sprintf("HTTP %d %s", e.reply.StatusCode, http.StatusText(e.reply.StatusCode))
	if e.explained() {
		text = printable(fmt.Sprintf("%.60s: %.300s", e.reply.Code, strings.TrimSuffix(e.reply.Message, ".")))
	}
	if class := e.Unwrap(); class != nil {
		return fmt.Sprintf("%v (%s)", class, text)
	}
	return text
}

func (e s3Error) Unwrap() error {
	switch e.reply.Code {
	case "NoSuchBucket":
		return ErrNoBucket
	case "NoSuchKey", "NoSuchVersion":
		return ErrNotFound
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "InvalidSecurity", "InvalidClientTokenId":
		return ErrCredentials
	case "RequestTimeTooSkewed", "InvalidObjectState":
		// These come as 403, but a wrong clock or an archived object is no matter of rights.
		return nil
	}
	switch {
	case e.expired(), e.reply.StatusCode == http.StatusUnauthorized:
		return ErrCredentials
	case e.reply.StatusCode == http.StatusForbidden:
		return ErrDenied
	}
	return nil
}

// explained reports whether the server sent an S3 error document. Without one,
// minio-go guesses the code from the status.
func (e s3Error) explained() bool { return e.reply.XMLName.Local == "Error" }

func (e s3Error) expired() bool {
	return e.reply.Code == "ExpiredToken" || e.reply.Code == "TokenRefreshRequired" || e.reply.Code == "InvalidTokenId"
}

func (e s3Error) wantsRegion() bool {
	return e.reply.StatusCode > 300 && e.reply.StatusCode <= 400 && validRegion(e.reply.Region)
}

func (e s3Error) transient() bool {
	switch e.reply.Code {
	case "RequestTimeout", "SlowDown", "BadDigest", "IncompleteBody":
		return true
	}
	// A 409 means that writes raced, and says nothing of which one won.
	return e.reply.StatusCode == http.StatusConflict || transfer.TransientStatus(e.reply.StatusCode)
}

// statusOf returns the HTTP status of a refusal, or zero for any other error.
func statusOf(err error) int {
	refusal, _ := errors.AsType[s3Error](err)
	return refusal.reply.StatusCode
}

func networkError(err error) error {
	err = transfer.WithoutURL(err)
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fmt.Errorf("%w; for a private certificate authority set AWS_CA_BUNDLE", err)
	case errors.As(err, new(*xml.SyntaxError)):
		return transfer.Transient(fmt.Errorf("the reply is cut short or malformed: %w", err))
	}
	return err
}

// printable keeps a server's words from driving the user's terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

var errNotS3 = errors.New("the reply does not come from an S3 server; check the endpoint and any proxy")

// An s3Transport covers for minio-go, which takes any web page for an empty
// listing or a finished write, and refuses objects whose Expires is not a date.
type s3Transport struct{ http.RoundTripper }

func (t s3Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.RoundTripper.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	resp.Header.Del("Expires")
	switch {
	case resp.StatusCode != http.StatusOK:
	case req.Method == http.MethodPut && resp.Header.Get("ETag") == "":
		err = errNotS3
	case req.Method == http.MethodDelete && resp.ContentLength == 0:
		resp.StatusCode = http.StatusNoContent
	case req.Method == http.MethodDelete:
		err = errNotS3
	case req.URL.Query().Has("prefix"):
		err = checkListing(resp)
	}
	if err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

func checkListing(resp *http.Response) error {
	buffered := bufio.NewReader(resp.Body)
	resp.Body = readCloser{buffered, resp.Body}
	head, err := buffered.Peek(buffered.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !bytes.Contains(head, []byte("<List")) {
		return errNotS3
	}
	return nil
}
