package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A trial takes one tool through one route, on a fresh copy of a workload and
// with a fresh server.
type trial struct {
	bench    *bench
	workload workload
	route    route
	tool     *tool
	// round counts from zero. A step that has this round's sample is not recorded again.
	round int

	dir      string
	edited   bool
	server   *server
	endpoint string
}

// A version is a workload before or after its edit.
type version struct {
	workload string
	edited   bool
}

func (t *trial) run(ctx context.Context) (err error) {
	recorded, all := t.route.plan(t.tool, slices.DeleteFunc(slices.Clone(t.bench.opts.steps), func(step string) bool {
		r := t.bench.report.Results.find(t.workload.name, step, t.tool.name)
		return r != nil && len(r.Samples) > t.round
	}))
	if len(recorded) == 0 {
		return nil
	}
	if t.dir, err = os.MkdirTemp(t.bench.dir, "trial-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(t.dir)) }()
	if t.route.remote {
		if t.server, err = startServer(ctx, t.bench.programs["minio"], filepath.Join(t.dir, "minio")); err != nil {
			return err
		}
		defer t.server.stop()
		t.endpoint = "http://" + t.server.address
	}
	if t.route.far {
		far, err := openLink(t.server.address, t.bench.opts.delay, t.bench.opts.rate*mib)
		if err != nil {
			return err
		}
		defer far.close()
		t.endpoint = "http://" + far.address()
	}
	if err := t.setUp(ctx, slices.Contains(all, commit)); err != nil {
		return fmt.Errorf("set up: %w", err)
	}

	var committed sample
	for _, a := range all {
		step := t.route.step(a)
		s, err := t.perform(ctx, a)
		if err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
		if a == commit {
			committed = s
		}
		if !slices.Contains(recorded, a) {
			continue
		}
		log.Printf("%-6s %-13s %-8s %8.3f s", t.workload.name, step, t.tool.name, s.Seconds)
		t.bench.report.Results.add(t.workload.name, step, t.tool.name, s)
		if a == upload {
			t.bench.report.Results.add(t.workload.name, fromFiles(step), t.tool.name, committed.then(s))
		}
	}
	return nil
}

// session gives each side a home folder of its own, so that a download finds
// no cache left by the upload.
func (t *trial) session(side string) (session, error) {
	dir, home := filepath.Join(t.dir, side), filepath.Join(t.dir, side+"-home")
	s := session{programs: t.bench.programs, dir: dir, env: environment(t.tool, home, t.endpoint)}
	return s, errors.Join(os.MkdirAll(dir, 0o777), os.MkdirAll(home, 0o777))
}

func (t *trial) data() string { return filepath.Join(t.dir, "work", "data") }

func (t *trial) setUp(ctx context.Context, commits bool) error {
	s, err := t.session("work")
	if err != nil {
		return err
	}
	var setup script
	if commits {
		setup = t.tool.setup
	}
	if t.route.remote {
		setup = slices.Concat(setup, t.tool.remoteSetup)
	}
	if _, err := s.measure(ctx, setup); err != nil {
		return err
	}
	if err := os.Mkdir(t.data(), 0o777); err != nil {
		return err
	}
	return t.write(t.workload.make)
}

// write changes the data, and notes what a restore of it must give.
func (t *trial) write(change func(dir string, scale float64) error) error {
	if err := change(t.data(), t.bench.opts.scale); err != nil {
		return err
	}
	// git reads again any file that was written in the same second as its
	// index. Real data is older than that by the time it is committed.
	const margin = 50 * time.Millisecond
	settled := time.Now().Add(margin).Truncate(time.Second).Add(time.Second + margin)

	v := version{t.workload.name, t.edited}
	if _, known := t.bench.digests[v]; !known {
		sum, err := digestFolder(t.data())
		if err != nil {
			return err
		}
		t.bench.digests[v] = sum
	}
	time.Sleep(time.Until(settled))
	return nil
}

// perform times one action, and checks the files that it gives back.
func (t *trial) perform(ctx context.Context, a action) (sample, error) {
	side, restored := "work", ""
	var err error
	switch a {
	case recommit:
		t.edited = true
		err = t.write(t.workload.edit)
	case restore:
		restored = t.data()
		err = os.RemoveAll(restored)
	case download:
		side = "fresh"
		restored = filepath.Join(t.dir, side, "copy", "data")
	}
	if err != nil {
		return sample{}, err
	}
	s, err := t.time(ctx, side, a)
	if err != nil || restored == "" {
		return s, err
	}
	sum, err := digestFolder(restored)
	if err == nil && sum != t.bench.digests[version{t.workload.name, t.edited}] {
		err = errors.New("the restored files differ from those that were stored")
	}
	return s, err
}

func (t *trial) time(ctx context.Context, side string, a action) (sample, error) {
	s, err := t.session(side)
	if err != nil {
		return sample{}, err
	}
	storedBefore, err := t.stored(ctx, a)
	if err != nil {
		return sample{}, err
	}
	// Earlier writes must not be charged to this step.
	if _, err := s.measure(ctx, flush); err != nil {
		return sample{}, err
	}
	if t.bench.cold {
		if err := evictFolder(t.dir); err != nil {
			return sample{}, err
		}
	}
	requestsBefore, err := t.requests(ctx)
	if err != nil {
		return sample{}, err
	}
	timed := t.tool.scripts[a]
	if a != status {
		timed = slices.Concat(timed, flush)
	}
	cost, err := s.measure(ctx, timed)
	if err != nil {
		return sample{}, err
	}
	requests, err := t.requests(ctx)
	if err != nil {
		return sample{}, err
	}
	stored, err := t.stored(ctx, a)
	cost.StoredBytes, cost.Requests = stored-storedBefore, requests-requestsBefore
	return cost, err
}

// stored returns the size of the store that an action adds to, if any.
func (t *trial) stored(ctx context.Context, a action) (int64, error) {
	switch a {
	case commit, recommit:
		return sizeOf(filepath.Join(t.dir, "work"), t.tool.stores)
	case upload:
		return t.server.stored(ctx)
	}
	return 0, nil
}

func (t *trial) requests(ctx context.Context) (int64, error) {
	if t.server == nil {
		return 0, nil
	}
	return t.server.requests(ctx)
}
