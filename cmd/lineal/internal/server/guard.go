package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// A right is what a request may do.
type right int

const (
	anyone right = iota
	// A reader sees the graph, but no SQL, commands, logs or messages, and nothing of what files hold.
	reader
	writer
)

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// named reports whether the server was told to answer to a host.
func (s *Server) named(host string) bool {
	return slices.ContainsFunc(s.config.Hosts, func(name string) bool { return strings.EqualFold(withoutPort(name), withoutPort(host)) })
}

func withoutPort(host string) string {
	if name, _, err := net.SplitHostPort(host); err == nil {
		return name
	}
	return host
}

// admit keeps web pages from using a browser to reach the server: one of another origin
// directly, or one whose name has been pointed at loopback.
func (s *Server) admit(r *http.Request, needs right) (right, error) {
	if !isLoopback(withoutPort(r.Host)) && !s.named(r.Host) && (!s.open || len(s.config.Hosts) > 0 && needs != anyone) {
		return anyone, refusal(http.StatusForbidden, "this server does not answer to that host name; start it with --host NAME")
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		if u, err := url.Parse(origin); err != nil || u.Host == "" || !strings.EqualFold(u.Host, r.Host) && !s.named(u.Host) {
			return anyone, refusal(http.StatusForbidden, "pages of another origin may not use this server")
		}
	}
	switch has := s.rightOf(r); {
	case has >= needs:
		return has, nil
	case has == reader && r.Method != http.MethodPost:
		return has, withheld("contents, commands or logs")
	case has == reader:
		return has, refusal(http.StatusForbidden, "this token may only read; send the server's LINEAL_TOKEN")
	}
	return anyone, refusal(http.StatusUnauthorized, "the token is missing or wrong; send Authorization: Bearer TOKEN")
}

// access tells a client what its token allows.
func (s *Server) access(r *request) (any, error) {
	doc := struct {
		Withheld bool   `json:"withheld"`
		Remote   string `json:"remote,omitempty"`
	}{Withheld: r.right != writer}
	if !doc.Withheld && s.asker.Repo.Workspace() == nil {
		doc.Remote = s.asker.Repo.String()
	}
	return doc, nil
}

func (s *Server) rightOf(r *http.Request) right {
	if s.config.Token == "" && s.config.ReadToken == "" {
		return writer
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given := sha256.Sum256([]byte(strings.TrimSpace(token)))
	is := func(token string) bool {
		wanted := sha256.Sum256([]byte(token))
		return subtle.ConstantTimeCompare(given[:], wanted[:]) == 1 && token != "" && strings.EqualFold(scheme, "Bearer")
	}
	if is(s.config.Token) {
		return writer
	} else if is(s.config.ReadToken) {
		return reader
	}
	return anyone
}
