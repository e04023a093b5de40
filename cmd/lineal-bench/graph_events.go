package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// A served is a lineal serve on loopback.
type served struct {
	URL    string
	client *http.Client
	stop   func()
}

func serve(ctx context.Context, s session, flags string) (*served, error) {
	ctx, cancel := context.WithCancel(ctx)
	cmd := s.command(ctx, "lineal serve --json --addr 127.0.0.1:0 "+flags)
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	server := &served{client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}, stop: func() { cancel(); _ = cmd.Wait() }}
	if err := json.NewDecoder(stdout).Decode(server); err != nil {
		server.stop()
		return nil, fmt.Errorf("lineal serve did not start: %w", err)
	}
	return server, nil
}

func (s *served) call(ctx context.Context, method, route string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, method, s.URL+route, bytes.NewReader(body))
	if err != nil {
		return err
	}
	reply, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if _, err = io.Copy(io.Discard, reply.Body); reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", route, reply.Status)
	}
	return err
}

// events posts to a server on MinIO from one client and from many, and then finds every
// acknowledged event in the bucket.
func (b *bench) events(ctx context.Context) error {
	const remote, clients = "s3://" + bucket + "/events", 64
	if err := b.find("minio"); err != nil {
		return err
	}
	store, err := startServer(ctx, b.programs["minio"], filepath.Join(b.dir, "check", "minio"))
	if err != nil {
		return err
	}
	defer store.stop()
	s, err := b.workspace(ctx, "events", "lineal init")
	if s.env = environment(tools[0], b.dir, "http://"+store.address); err == nil {
		_, err = s.measure(ctx, script{"lineal commit data --remote " + remote})
	}
	if err != nil {
		return err
	}
	server, err := serve(ctx, s, "--remote "+remote)
	if err != nil {
		return err
	}
	var sent atomic.Int64
	var took [2][]float64
	for range b.opts.repeats {
		for i, count := range []int{clients, 1} {
			each, postErr := server.post(ctx, count, &sent)
			took[i], err = append(took[i], each), errors.Join(err, postErr)
		}
	}
	if server.stop(); err != nil {
		return err
	}
	if found, err := outputOf(s.command(ctx, "lineal impact t0 --depth 1 --kind job --count --remote "+remote)); found != fmt.Sprintf("%-12s %d", "job", sent.Load()) {
		return errors.Join(err, fmt.Errorf("%d events were acknowledged, and the bucket has %q", sent.Load(), found))
	}
	b.bound("graph", "events by HTTP", "64 clients reach 20x the rate of one", quantile(took[0], 0.5), quantile(took[1], 0.5), 1.0/20, "ms an event")
	return nil
}

// post sends for a few seconds, and returns the milliseconds for each event.
func (s *served) post(ctx context.Context, clients int, sent *atomic.Int64) (float64, error) {
	began, before := time.Now(), sent.Load()
	var group errgroup.Group
	for range clients {
		group.Go(func() (err error) {
			for err == nil && time.Since(began) < 4*time.Second {
				err = s.call(ctx, http.MethodPost, "/api/v1/lineage", oneMore(graphSources+int(sent.Add(1))))
			}
			return err
		})
	}
	err := group.Wait()
	return since(began) / float64(sent.Load()-before), err
}
