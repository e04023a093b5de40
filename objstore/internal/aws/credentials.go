package aws

import (
	"context"
	"net/http"
	"time"

	"lineal/objstore/internal/transfer"
)

const (
	// renewEarly is how long before they expire keys are replaced.
	renewEarly = 5 * time.Minute
	// rememberFailure keeps every request from waiting on a source that is down.
	rememberFailure = 30 * time.Second
)

// Keys sign requests. The JSON form is that of credential_process.
type Keys struct {
	ID     string `json:"AccessKeyId" xml:"AccessKeyId"`
	Secret string `json:"SecretAccessKey" xml:"SecretAccessKey"`
	Token  string `json:"SessionToken" xml:"SessionToken"`
	// Expires is zero for keys that last.
	Expires time.Time `json:"Expiration" xml:"Expiration"`
}

// Credentials finds keys when they are first needed and renews them before they
// expire. It is safe for concurrent use.
type Credentials struct {
	// turn is a lock that a caller can stop waiting for. It guards the rest.
	turn  chan struct{}
	chain chain
	keys  Keys
	err   error
	// renew is when to look again. Zero means never.
	renew time.Time
}

// Credentials returns the source of this configuration's keys. The region
// chooses the STS endpoint when the configuration names none.
func (c *Config) Credentials(policy transfer.Policy, region string) *Credentials {
	policy.Attempts = min(policy.Attempts, 5)
	return &Credentials{
		turn:  make(chan struct{}, 1),
		chain: chain{Config: *c, policy: policy, region: region},
		renew: time.Unix(0, 0),
	}
}

// Get returns keys, or says why there are none.
func (c *Credentials) Get(ctx context.Context) (Keys, error) {
	return c.get(ctx, Keys{})
}

// Replace looks for newer keys than those that a server called expired. It
// returns the same keys when their source has no others.
func (c *Credentials) Replace(ctx context.Context, expired Keys) (Keys, error) {
	return c.get(ctx, expired)
}

func (c *Credentials) get(ctx context.Context, expired Keys) (Keys, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return Keys{}, ctx.Err()
	}
	if !c.renew.IsZero() && time.Now().After(c.renew) || c.err == nil && c.keys == expired {
		keys, err := c.chain.find(ctx)
		if ctx.Err() != nil {
			return Keys{}, ctx.Err()
		}
		c.remember(keys, err)
	}
	// A renewal that failed matters only once the old keys run out.
	if c.err != nil && !time.Now().Before(c.keys.Expires) {
		return Keys{}, c.err
	}
	return c.keys, nil
}

func (c *Credentials) remember(keys Keys, err error) {
	c.err = err
	switch {
	case err != nil:
		c.renew = time.Now().Add(rememberFailure)
	case keys.Expires.IsZero():
		c.keys, c.renew = keys, time.Time{}
	default:
		c.keys, c.renew = keys, keys.Expires.Add(-min(renewEarly, time.Until(keys.Expires)/2))
	}
}

// newClient returns a client that follows no redirects, which would carry
// tokens to another host.
func newClient(transport http.RoundTripper) *http.Client {
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}
