// Package sqltest runs a real PostgreSQL for tests and benchmarks. Start at [StartPostgres].
package sqltest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// ErrNoPostgres reports that its programs were not found.
var ErrNoPostgres = errors.New("PostgreSQL is not installed")

// A Postgres is a new server that listens only on a socket in its own folder. Its one role is etl.
type Postgres struct {
	// Dir is where its clients run. Its files are under data.
	Dir string

	bin    string
	server *exec.Cmd
	exited chan struct{}
}

// StartPostgres returns once the server is ready. Each setting is NAME=VALUE.
func StartPostgres(ctx context.Context, settings ...string) (_ *Postgres, err error) {
	// Debian keeps the programs apart, and its psql on PATH is a slow wrapper.
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if found == nil {
		path, err := exec.LookPath("initdb")
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if found = []string{path}; err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoPostgres, err)
		}
	}
	p := &Postgres{bin: filepath.Dir(found[len(found)-1])}
	if p.Dir, err = os.MkdirTemp("", "lineal-postgres-"); err != nil {
		return nil, err
	} else if err = p.start(ctx, settings); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Postgres) start(ctx context.Context, settings []string) error {
	owner, err := ownerOf(p.Dir)
	if err != nil {
		return err
	}
	initdb := p.Command(ctx, "initdb", "-D", "data", "-U", "etl", "-A", "trust", "--no-locale", "--no-sync")
	initdb.SysProcAttr = owner
	if out, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}
	args := []string{"-D", "data", "-k", p.Dir, "--listen_addresses="}
	for _, setting := range settings {
		args = append(args, "--"+setting)
	}
	var said bytes.Buffer
	server := p.Command(context.WithoutCancel(ctx), "postgres", args...)
	server.SysProcAttr, server.Stderr, server.WaitDelay = owner, &said, time.Second
	if err := server.Start(); err != nil {
		return err
	}
	p.server, p.exited = server, make(chan struct{})
	go func() {
		_ = server.Wait()
		close(p.exited)
	}()
	for p.Command(ctx, "pg_isready").Run() != nil {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-p.exited:
			return fmt.Errorf("PostgreSQL did not start:\n%s", &said)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

// Command returns one of PostgreSQL's programs, set to connect to the server.
func (p *Postgres) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(p.bin, program), args...)
	cmd.Dir, cmd.Env = p.Dir, []string{"PGHOST=" + p.Dir, "PGUSER=etl", "PGDATABASE=postgres"}
	return cmd
}

// Stop shuts the server down, and keeps its files.
func (p *Postgres) Stop() {
	if p.server == nil {
		return
	}
	if p.server.Process.Signal(os.Interrupt) != nil {
		_ = p.server.Process.Kill()
	}
	<-p.exited
}

// Close stops the server, and removes its files.
func (p *Postgres) Close() {
	p.Stop()
	_ = os.RemoveAll(p.Dir)
}
