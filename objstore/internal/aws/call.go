package aws

import (
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"strings"

	"lineal/objstore/internal/transfer"
)

// A request to a credential service can be sent more than once.
type request struct {
	method, url, body string
	header            map[string]string
	// sign may be nil.
	sign func(*http.Request) *http.Request
}

// call sends r to a service on the network, with retries.
func (c *chain) call(ctx context.Context, r request) (reply []byte, err error) {
	transport, err := transfer.NewTransport(c.policy, c.CABundle())
	if err != nil {
		return nil, err
	}
	backoff := transfer.Backoff{Policy: c.policy}
	err = backoff.Do(ctx, func() error {
		reply, err = r.send(ctx, transport)
		return err
	})
	return reply, err
}

func (r request) send(ctx context.Context, transport http.RoundTripper) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, r.method, r.url, strings.NewReader(r.body))
	if err != nil {
		return nil, transfer.WithoutURL(err)
	}
	req.Close = true
	for name, value := range r.header {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	if r.sign != nil {
		req = r.sign(req)
	}
	resp, err := newClient(transport).Do(req)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", req.URL.Host, transfer.WithoutURL(err))
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	if err != nil || resp.StatusCode == http.StatusOK {
		return reply, err
	}
	err = fmt.Errorf("%s answered %d %s", req.URL.Host, resp.StatusCode, http.StatusText(resp.StatusCode))
	var sts struct {
		Error struct{ Code, Message string }
	}
	if xml.Unmarshal(reply, &sts) == nil && sts.Error.Code != "" {
		err = fmt.Errorf("%w: %.300q", err, sts.Error.Code+": "+sts.Error.Message)
	}
	if transfer.TransientStatus(resp.StatusCode) || sts.Error.Code == "Throttling" || sts.Error.Code == "IDPCommunicationError" {
		err = transfer.Transient(err)
	}
	return nil, err
}

// serviceURL returns the address of an AWS service such as "sts".
func serviceURL(service, region string) string {
	if strings.HasPrefix(region, "cn-") {
		return "https://" + service + "." + region + ".amazonaws.com.cn"
	}
	return "https://" + service + "." + region + ".amazonaws.com"
}
