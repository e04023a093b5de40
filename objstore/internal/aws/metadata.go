package aws

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"lineal/objstore/internal/transfer"
)

// fromContainer asks the agent of an ECS task or of EKS Pod Identity.
func (c *chain) fromContainer(ctx context.Context) (Keys, error) {
	address := os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")
	if path := os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"); path != "" {
		address = "http://169.254.170.2" + path
	}
	if address == "" {
		return Keys{}, fmt.Errorf("%w from a container agent", errNoKeys)
	}
	if !isAgent(address) {
		return Keys{}, errors.New("AWS_CONTAINER_CREDENTIALS_FULL_URI must be https, or name loopback or the ECS or EKS agent")
	}
	token := os.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN")
	if file := os.Getenv("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"); file != "" {
		data, err := os.ReadFile(file)
		if err != nil {
			return Keys{}, fmt.Errorf("read the container's token: %w", err)
		}
		token = strings.TrimSpace(string(data))
	}
	r := request{method: http.MethodGet, url: address, header: map[string]string{"Authorization": token}}
	reply, err := c.callNearby(ctx, r, 5*time.Second)
	if err != nil {
		return Keys{}, fmt.Errorf("ask the container agent for keys: %w", err)
	}
	return decodeRole(reply)
}

// isAgent reports whether the container's token may be sent to address.
func isAgent(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	known := []string{"localhost", "169.254.170.2", "169.254.170.23", "fd00:ec2::23"}
	return u.Scheme == "https" || slices.Contains(known, u.Hostname()) || net.ParseIP(u.Hostname()).IsLoopback()
}

// fromInstance asks the EC2 metadata service. Off EC2 nothing answers, so the
// time-out is short.
func (c *chain) fromInstance(ctx context.Context) (Keys, error) {
	if strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		return Keys{}, errors.New("AWS_EC2_METADATA_DISABLED is set")
	}
	seconds, _ := strconv.Atoi(os.Getenv("AWS_METADATA_SERVICE_TIMEOUT"))
	timeout := time.Duration(max(seconds, 1)) * time.Second
	base := strings.TrimSuffix(cmp.Or(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "http://169.254.169.254"), "/")

	// With no token the older protocol may still work, as it does in a container
	// that is one hop too far for the token's reply.
	token, err := c.callNearby(ctx, request{
		method: http.MethodPut, url: base + "/latest/api/token",
		header: map[string]string{"X-Aws-Ec2-Metadata-Token-Ttl-Seconds": "300"},
	}, timeout)
	if err != nil && strings.EqualFold(os.Getenv("AWS_EC2_METADATA_V1_DISABLED"), "true") {
		return Keys{}, err
	}
	r := request{
		method: http.MethodGet, url: base + "/latest/meta-data/iam/security-credentials/",
		header: map[string]string{"X-Aws-Ec2-Metadata-Token": string(token)},
	}
	roles, err := c.callNearby(ctx, r, timeout)
	if err != nil {
		return Keys{}, err
	}
	role, _, _ := strings.Cut(strings.TrimSpace(string(roles)), "\n")
	r.url += url.PathEscape(role)
	reply, err := c.callNearby(ctx, r, timeout)
	if err != nil {
		return Keys{}, err
	}
	return decodeRole(reply)
}

// callNearby sends r to a service of this host, and so never through a proxy. It
// retries a busy service, but not a silent one.
func (c *chain) callNearby(ctx context.Context, r request, timeout time.Duration) (reply []byte, err error) {
	backoff := transfer.Backoff{Policy: c.policy}
	err = backoff.Do(ctx, func() error {
		ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer in %s", timeout))
		defer cancel()
		reply, err = r.send(ctx, &http.Transport{})
		return err
	})
	return reply, err
}

func decodeRole(data []byte) (Keys, error) {
	var reply struct {
		AccessKeyID, SecretAccessKey, Token string
		Expiration                          time.Time
	}
	if err := json.Unmarshal(data, &reply); err != nil {
		return Keys{}, fmt.Errorf("decode the role's keys: %w", err)
	}
	return complete(Keys{reply.AccessKeyID, reply.SecretAccessKey, reply.Token, reply.Expiration})
}
