// Package server is lineal's HTTP interface. It holds nothing but caches, so any number
// can serve one store. Start at [Listen]; [Routes] lists what it answers, and openapi.yaml describes that.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"lineal/cmd/lineal/internal/question"
	"lineal/lineage"
	"lineal/lineage/predictions"
	"lineal/snapshot"
)

// A Config says where and for whom to serve.
type Config struct {
	Addr string
	// Hosts are names that the server answers to, besides those of loopback.
	Hosts []string
	// Cert and Key are files, for TLS.
	Cert, Key string
	// Token may write, and ReadToken only read. With neither, anyone may do both.
	Token, ReadToken string
	// RowSecret makes pseudonyms of keys.
	RowSecret string
	// Queue bounds the bytes of the events that are not stored yet.
	Queue int64
	Log   *slog.Logger
}

const (
	// maxBody bounds a request's body, before and after gzip.
	maxBody = 32 << 20
	// requestTime bounds reading a request, and workTime a query or a write to the store.
	requestTime, workTime = 2 * time.Minute, time.Minute
	// stopTime is how long requests have to finish once the server is told to stop.
	stopTime = 25 * time.Second
	// pollTime is how often the index takes in what has been stored, unasked.
	pollTime = 2 * time.Second
)

// Check reports a configuration that is wrong or unsafe.
func (c Config) Check() error {
	host, _, err := net.SplitHostPort(c.Addr)
	switch {
	case err != nil:
		return fmt.Errorf("the address %q is not HOST:PORT", c.Addr)
	case !isLoopback(host) && c.Token == "" && c.ReadToken == "":
		return fmt.Errorf("other machines could reach %s, so it needs a token; set LINEAL_TOKEN, or LINEAL_READ_TOKEN to only answer", c.Addr)
	case (c.Cert == "") != (c.Key == ""):
		return errors.New("TLS needs both a certificate and its key")
	case c.Token != "" && c.Token == c.ReadToken:
		return errors.New("LINEAL_TOKEN and LINEAL_READ_TOKEN are the same, so readers could write")
	}
	return nil
}

// A Server serves one repository.
type Server struct {
	// URL is where it listens.
	URL string

	config   Config
	listener net.Listener
	// open is set if other machines can reach it.
	open    bool
	asker   question.Asker
	release func()
	queue   *queue
	ahead   runsAhead
	// queries has a place for each one that may run at once.
	queries chan struct{}
	// indexed is closed once the index has caught up, and unwell set while it cannot.
	indexed chan struct{}
	unwell  atomic.Bool
	metrics metrics
}

// Listen opens the address. Serve must follow.
func Listen(ctx context.Context, repo *snapshot.Repository, c Config) (*Server, error) {
	if err := errors.Join(c.Check(), repo.Refresh(ctx)); err != nil {
		return nil, err
	}
	var secure *tls.Config
	if c.Cert != "" {
		pair, err := tls.LoadX509KeyPair(c.Cert, c.Key)
		if err != nil {
			return nil, fmt.Errorf("read the TLS certificate and key: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	}
	listener, err := net.Listen("tcp", c.Addr)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --addr", err)
	}
	s := &Server{URL: "http://" + listener.Addr().String(), config: c, listener: listener, queries: make(chan struct{}, 4*runtime.GOMAXPROCS(0))}
	if s.open = !listener.Addr().(*net.TCPAddr).IP.IsLoopback(); secure != nil {
		s.URL, s.listener = "https://"+listener.Addr().String(), tls.NewListener(listener, secure)
	} else if s.open {
		c.Log.Warn("tokens cross the network in the clear; use --tls-cert, or a proxy that has TLS")
	}
	resident, release, err := lineage.OpenResident(repo)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s.asker, s.release, s.queue = question.Asker{Repo: repo, Graph: resident, RowSecret: c.RowSecret}, release, newQueue(predictions.Log{Repo: repo, Graph: resident}, c.Queue)
	s.indexed, s.ahead.wanted, s.ahead.read = make(chan struct{}), make(chan struct{}, 1), make(chan struct{})
	return s, nil
}

// Serve answers until ctx ends, and then lets the requests under way finish.
func (s *Server) Serve(ctx context.Context) error {
	defer s.release()
	work, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stopWork()
	workers.Go(func() { s.queue.run(work) })
	workers.Go(func() { s.follow(work) })
	workers.Go(func() { s.ahead.run(work, s.asker.Repo) })
	web := &http.Server{
		Handler: s.handler(), BaseContext: func(net.Listener) context.Context { return work }, ErrorLog: slog.NewLogLogger(s.config.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: requestTime, WriteTimeout: requestTime + 2*workTime, IdleTimeout: requestTime, MaxHeaderBytes: 64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(s.listener) }()
	s.config.Log.Info("serving", "url", s.URL, "store", s.asker.Repo.String())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.config.Log.Info("stopping")
	last, cancel := context.WithTimeout(work, stopTime)
	defer cancel()
	if web.Shutdown(last) != nil {
		s.config.Log.Warn("some requests did not finish, and were not acknowledged")
		_ = web.Close()
	}
	return nil
}
