package storetest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// MinIO starts the program minio from PATH, or calls [Missing].
func MinIO(t testing.TB) *Server {
	t.Helper()
	program, dir := Program(t, "minio"), t.TempDir()
	address := "127.0.0.1:" + freePorts(t, 1)[0]
	cmd := exec.CommandContext(context.Background(), program, "server", "--quiet", "--address", address,
		"--certs-dir", filepath.Join(dir, "certs"), filepath.Join(dir, "data"))
	cmd.Env = append(os.Environ(), "MINIO_ROOT_USER="+accessKey, "MINIO_ROOT_PASSWORD="+secretKey,
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CI_CD=1")
	return start(t, cmd, dir, address)
}

// SeaweedFS starts the program weed from PATH, or calls [Missing]. It takes
// several seconds to become ready.
func SeaweedFS(t testing.TB) *Server {
	t.Helper()
	program, dir := Program(t, "weed"), t.TempDir()
	args := []string{
		"server", "-s3", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=0", "-s3.port.iceberg=0",
	}
	ports := freePorts(t, 8)
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, "-"+part+".port="+ports[2*i], "-"+part+".port.grpc="+ports[2*i+1])
	}
	// weed leaves sockets outside its folder, named after its ports.
	t.Cleanup(func() {
		for _, port := range ports {
			sockets, _ := filepath.Glob("/tmp/seaweedfs-*-" + port + ".sock")
			for _, socket := range sockets {
				_ = os.Remove(socket)
			}
		}
	})
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Env = append(os.Environ(), "AWS_ACCESS_KEY_ID="+accessKey, "AWS_SECRET_ACCESS_KEY="+secretKey)
	return start(t, cmd, dir, "127.0.0.1:"+ports[0])
}

func freePorts(t testing.TB, count int) (ports []string) {
	t.Helper()
	for range count {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports
}

// start runs a server until the test ends, and returns once it has the bucket.
func start(t testing.TB, cmd *exec.Cmd, dir, address string) *Server {
	t.Helper()
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		cancel()
		close(exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-exited
	})
	if err := makeBucket(ctx, address); err != nil {
		output, _ := os.ReadFile(log.Name())
		t.Fatalf("%s did not become ready: %v\n%s", cmd.Path, err, strings.TrimSpace(string(output)))
	}
	return &Server{Endpoint: "http://" + address, Bucket: bucket}
}

func makeBucket(ctx context.Context, address string) error {
	client, err := minio.New(address, &minio.Options{
		Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: region, MaxRetries: 1,
	})
	if err != nil {
		return err
	}
	for {
		err := client.MakeBucket(ctx, bucket, minio.MakeBucketOptions{})
		if err == nil || minio.ToErrorResponse(err).Code == minio.BucketAlreadyOwnedByYou {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("make a bucket: %w", err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}
