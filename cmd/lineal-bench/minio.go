package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	accessKey = "lineal-bench"
	secretKey = "lineal-bench-secret"
	region    = "us-east-1"
	bucket    = "bench"
)

// A server is a MinIO on loopback with one bucket.
type server struct {
	address string
	client  *minio.Client
	// stop returns once the process is gone.
	stop func()
}

func startServer(ctx context.Context, program, dir string) (*server, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	client, err := minio.New(address, &minio.Options{
		Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: region, MaxRetries: 1,
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, program, "server", "--quiet", "--address", address,
		"--certs-dir", filepath.Join(dir, "certs"), filepath.Join(dir, "data"))
	// MINIO_CI_CD lets it use the disk that holds the system.
	cmd.Env = append(inherited(), "HOME="+dir, "MINIO_ROOT_USER="+accessKey, "MINIO_ROOT_PASSWORD="+secretKey,
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CI_CD=1", "MINIO_PROMETHEUS_AUTH_TYPE=public")
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		cancel()
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		cancel()
		close(exited)
	}()
	s := &server{address: address, client: client, stop: func() { cancel(); <-exited }}
	if err := s.makeBucket(ctx); err != nil {
		s.stop()
		return nil, fmt.Errorf("start MinIO: %w\n%s", err, tail(output.Bytes()))
	}
	return s, nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// makeBucket tries until the server is ready.
func (s *server) makeBucket(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		err := s.client.MakeBucket(ctx, bucket, minio.MakeBucketOptions{})
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// stored returns the size of the bucket's objects.
func (s *server) stored(ctx context.Context) (total int64, err error) {
	for object := range s.client.ListObjectsIter(ctx, bucket, minio.ListObjectsOptions{Recursive: true}) {
		if object.Err != nil {
			return 0, fmt.Errorf("list the bucket: %w", object.Err)
		}
		total += object.Size
	}
	return total, nil
}

// requests returns how many S3 requests the server has answered. MinIO counts
// them in any case, so no proxy has to stand in the way of a timed step.
func (s *server) requests(ctx context.Context) (int64, error) {
	url := "http://" + s.address + "/minio/metrics/v3/api/requests"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("read MinIO's metrics: %s", reply.Status)
	}
	return sumMetric(reply.Body, "minio_api_requests_total")
}

// sumMetric adds up a labelled counter in Prometheus's text format.
func sumMetric(metrics io.Reader, name string) (total int64, err error) {
	lines := bufio.NewScanner(metrics)
	for lines.Scan() {
		line := lines.Text()
		if !strings.HasPrefix(line, name+"{") {
			continue
		}
		value, err := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64)
		if err != nil {
			return 0, fmt.Errorf("read metric %s: %w", name, err)
		}
		total += int64(value)
	}
	return total, lines.Err()
}
