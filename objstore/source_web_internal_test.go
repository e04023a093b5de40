package objstore

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestRetryAfterIsClamped(t *testing.T) {
	for header, want := range map[string]time.Duration{"": 0, "2": 2 * time.Second, "86400": maxRetryAfter} {
		resp := &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {header}}}
		if got := retryAfter(resp); got != want {
			t.Errorf("Retry-After %q gives %s, want %s", header, got, want)
		}
	}
}

func TestRedirectKeepsEncryption(t *testing.T) {
	secure := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "https://127.0.0.1/a", nil)
	plain := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://127.0.0.1/a", nil)
	if checkRedirect(plain, []*http.Request{secure}) == nil || checkRedirect(secure, []*http.Request{plain}) != nil {
		t.Error("a redirect may add encryption, and may not drop it")
	}
}
