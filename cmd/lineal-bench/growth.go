package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"lineal/snapshot"
)

// A check sets lineal against itself at another size, or against a peer of its own.
type check struct {
	name string
	run  func(*bench, context.Context) error
}

var checks = []check{
	{"startup", (*bench).startup},
	{"history", (*bench).history},
	{"million", (*bench).million},
	{"cores", (*bench).cores},
	{"gc", (*bench).gc},
	{"tracing", (*bench).tracing},
	{"fsspec", (*bench).fsspec},
	{"tenfold", (*bench).tenfold},
	{"tables", (*bench).tables},
	{"big-tables", (*bench).bigTables},
	{"rows", (*bench).rows},
	{"big-rows", (*bench).bigRows},
	{"sql", (*bench).sql},
	{"graph", (*bench).graph},
	{"events", (*bench).events},
}

func checkNames() (names []string) {
	for _, c := range checks {
		names = append(names, c.name)
	}
	return names
}

func (b *bench) runChecks(ctx context.Context) {
	for _, c := range checks {
		if !slices.Contains(b.opts.checks, c.name) || ctx.Err() != nil {
			continue
		}
		err := c.run(b, ctx)
		if err = errors.Join(err, os.RemoveAll(filepath.Join(b.dir, "check"))); err != nil {
			b.report.Failures = append(b.report.Failures, fmt.Sprintf("%s: %v", c.name, err))
		}
		b.save()
	}
}

// bound notes that a figure must be at most limit times another.
func (b *bench) bound(name, step, text string, ours, other, limit float64, unit string) {
	v := verdict{Workload: name, Step: step, Target: text, Against: figure(other) + " " + unit, Ratio: ours / other, Limit: limit}
	v.decide()
	log.Printf("%-8s %-22s %s against %s", name, step, figure(ours), v.Against)
	b.report.Checks = append(b.report.Checks, v)
	b.save()
}

// workspace returns a session in a new folder, after some untimed commands.
func (b *bench) workspace(ctx context.Context, name string, setup ...string) (session, error) {
	s := session{programs: b.programs, dir: filepath.Join(b.dir, "check", name), env: environment(tools[0], b.dir, "")}
	err := os.MkdirAll(filepath.Join(s.dir, "data"), 0o777)
	if err == nil {
		_, err = s.measure(ctx, setup)
	}
	return s, err
}

// A lap is a command to time, and what to do before each time.
type lap struct {
	session
	line   string
	before func(session) error
}

// race times two laps in turn, and returns their medians in milliseconds.
func race(ctx context.Context, times int, first, second lap) (a, b float64, err error) {
	var found [2]result
	for range times {
		for i, l := range []lap{first, second} {
			if l.before != nil {
				if err := l.before(l.session); err != nil {
					return 0, 0, err
				}
			}
			s, err := l.measure(ctx, script{l.line})
			if found[i].Samples = append(found[i].Samples, s); err != nil {
				return 0, 0, err
			}
		}
	}
	return 1000 * found[0].spread(seconds).median, 1000 * found[1].spread(seconds).median, nil
}

func (b *bench) startup(ctx context.Context) error {
	s, err := b.workspace(ctx, "empty", "lineal init")
	git, gitErr := b.workspace(ctx, "git", "git init -q")
	if err != nil || gitErr != nil {
		return errors.Join(err, gitErr)
	}
	for _, command := range []string{"--version", "status"} {
		ours, theirs, err := race(ctx, 50*b.opts.repeats, lap{s, "lineal " + command, nil}, lap{git, "git status", nil})
		if err != nil {
			return err
		}
		b.bound("empty", command, "within 5x of git status", ours, theirs, 5, "ms")
	}
	return nil
}

func touch(s session) error {
	return os.WriteFile(filepath.Join(s.dir, "data", "0"), fmt.Append(nil, time.Now().UnixNano()), 0o666)
}

func (b *bench) million(ctx context.Context) error {
	s, err := b.workspace(ctx, "million", "lineal init")
	for i := 0; i < int(1e6*b.opts.scale) && err == nil; i++ {
		err = errors.Join(ctx.Err(), os.WriteFile(filepath.Join(s.dir, "data", fmt.Sprint(i)), fmt.Append(nil, "file ", i), 0o666))
	}
	if err != nil {
		return err
	}
	time.Sleep(time.Second) // until the last file is old enough for the stat cache
	first, err := s.measure(ctx, script{"lineal commit data"})
	if err = errors.Join(err, touch(s)); err != nil {
		return err
	}
	before, err := sizeOf(s.dir, tools[0].stores)
	if err != nil {
		return err
	}
	second, err := s.measure(ctx, script{"lineal commit data"})
	after, sizeErr := sizeOf(s.dir, tools[0].stores)
	if err = errors.Join(err, sizeErr, touch(s)); err != nil {
		return err
	}
	read, err := bytesRead(ctx, s)
	changed, statErr := os.Stat(filepath.Join(s.dir, "data", "0"))
	if err != nil || statErr != nil {
		return errors.Join(err, statErr)
	}
	if read < changed.Size() {
		return errors.New("the changed file was not read")
	}
	log.Printf("million  commit %s s, recommit %s s", figure(first.Seconds), figure(second.Seconds))
	b.bound("million", "recommit", fmt.Sprintf("reads one file of %d", int(1e6*b.opts.scale)), float64(read), float64(changed.Size()), 1, "bytes")
	b.bound("million", "recommit", "stores under 100 KiB", float64(after-before)/kib, 100, 1, "KiB")
	b.bound("million", "commit, recommit", "peak memory", peakMiB(first.then(second)), memoryMiB, 1, "MiB")
	return nil
}

// bytesRead commits in this process, to count the bytes that it takes from files.
func bytesRead(ctx context.Context, s session) (int64, error) {
	var read atomic.Int64
	count := func(string, int64) (func(int64), func()) { return func(n int64) { read.Add(n) }, func() {} }
	w, err := snapshot.Find(ctx, s.dir, snapshot.Options{Progress: count})
	if err != nil {
		return 0, err
	}
	defer w.Close()
	_, err = w.Commit(ctx, "data", snapshot.CommitOptions{})
	return read.Load(), err
}

func (b *bench) cores(ctx context.Context) error {
	two, err := b.workspace(ctx, "cores")
	if err == nil {
		err = makeLarge(filepath.Join(two.dir, "data"), b.opts.scale)
	}
	if err != nil {
		return err
	}
	one := two
	one.env, two.env = append(slices.Clone(two.env), "GOMAXPROCS=1"), append(two.env, "GOMAXPROCS=2")
	afresh := func(s session) error {
		err := os.RemoveAll(filepath.Join(s.dir, ".lineal"))
		_, initErr := s.measure(ctx, slices.Concat(script{"lineal init"}, flush))
		return errors.Join(err, initErr)
	}
	for _, path := range []string{"data", "data/ckpt0.bin"} {
		line := "lineal commit " + path
		withTwo, withOne, err := race(ctx, b.opts.repeats, lap{two, line, afresh}, lap{one, line, afresh})
		if err != nil {
			return err
		}
		b.bound("large", "commit "+path, "a tenth faster with two cores than one", withTwo, withOne, 0.9, "ms")
	}
	return nil
}
