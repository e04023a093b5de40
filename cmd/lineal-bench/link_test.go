package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestLinkCarriesRequestsUnchanged(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(must(io.ReadAll(r.Body)))
	}))
	defer echo.Close()
	far := must(openLink(echo.Listener.Addr().String(), time.Millisecond, 1000*mib))
	defer far.close()
	for _, size := range []int64{0, 1, 3 * mib} {
		sent := must(io.ReadAll(io.LimitReader(newRandom(1), size)))
		reply, err := echo.Client().Post("http://"+far.address(), "", bytes.NewReader(sent))
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(must(io.ReadAll(reply.Body)), sent) {
			t.Errorf("%d bytes came back changed", size)
		}
		reply.Body.Close()
	}
}

func TestPacerKeepsToItsRateAfterIdling(t *testing.T) {
	pace, now := pacer{rate: 1000}, time.Unix(0, 0)
	for range 2 {
		now = now.Add(time.Hour)
		start := now
		for range 30 {
			now = now.Add(pace.wait(now, 100))
		}
		if took := now.Sub(start); took != 3*time.Second-burst {
			t.Errorf("3000 bytes took %v", took)
		}
	}
}
