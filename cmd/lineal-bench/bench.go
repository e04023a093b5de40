package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A bench is one run of the benchmark.
type bench struct {
	opts *options
	dir  string
	// programs holds the absolute paths of the tools' programs and of minio.
	programs map[string]string
	tools    []*tool
	// cold makes every step read its files from the disk.
	cold    bool
	digests map[version]digest
	report  *report
}

// benchmark returns what was measured, which is only a part if ctx ended.
func benchmark(ctx context.Context, opts *options) (*report, error) {
	parent := opts.dir
	if parent == "" {
		parent = os.TempDir()
	}
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "lineal-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	b := &bench{
		opts: opts, dir: dir, report: newReport(opts),
		programs: map[string]string{}, digests: map[version]digest{},
	}
	if err := b.findTools(ctx); err != nil {
		return nil, err
	}
	if opts.resume {
		if err := b.report.resume(opts.json); err != nil {
			return nil, err
		}
	}
	if opts.checks != nil {
		b.runChecks(ctx)
	} else {
		b.run(ctx)
	}
	if len(b.report.Results)+len(b.report.Checks)+len(b.report.Failures) == 0 && ctx.Err() == nil {
		return nil, errors.New("none of the chosen tools that are installed can do the chosen steps")
	}
	return b.report, nil
}

// run interleaves the tools, and lets a different one go first in each round,
// so that a slow spell of the machine does not fall on one tool alone. Only one
// trial's files exist at a time, which keeps them in the page cache.
func (b *bench) run(ctx context.Context) {
	slow := map[string]bool{}
	for round := range b.opts.repeats {
		for _, w := range workloads {
			for _, r := range routes {
				if !slices.Contains(b.opts.workloads, w.name) || r.remote && b.programs["minio"] == "" {
					continue
				}
				for i := range b.tools {
					t := &trial{bench: b, workload: w, route: r, tool: b.tools[(round+i)%len(b.tools)], round: round}
					name, began := w.name+r.step(r.actions[0])+t.tool.name, time.Now()
					if slow[name] {
						continue
					}
					err := t.run(ctx)
					slow[name] = b.opts.patience > 0 && t.tool.name != lineal && time.Since(began) > b.opts.patience
					if ctx.Err() != nil {
						return
					}
					if err != nil {
						failure := fmt.Sprintf("%s on %s: %v", t.tool.name, w.name, err)
						log.Print(failure)
						b.report.Failures = append(b.report.Failures, failure)
					}
					b.save()
				}
			}
		}
	}
}

// save keeps what has been measured so far, in case the run is cut off.
func (b *bench) save() {
	if b.opts.json == "" {
		return
	}
	if err := b.report.writeJSON(b.opts.json); err != nil {
		log.Print(err)
	}
}

func (b *bench) findTools(ctx context.Context) error {
	if slices.Contains(b.opts.tools, lineal) {
		if err := b.findLineal(ctx); err != nil {
			return err
		}
	}
	for _, t := range tools {
		if !slices.Contains(b.opts.tools, t.name) {
			continue
		}
		if err := b.find(t.programs...); err != nil {
			log.Printf("leaving out %s: %v", t.name, err)
			continue
		}
		b.tools = append(b.tools, t)
		b.report.Versions[t.name] = b.versionOf(ctx, t)
	}
	if err := b.find("minio"); err != nil {
		log.Printf("leaving out uploads and downloads: %v", err)
	}
	return nil
}

func (b *bench) find(programs ...string) error {
	for _, name := range programs {
		if b.programs[name] != "" {
			continue
		}
		path, err := exec.LookPath(name)
		if err != nil {
			return err
		}
		b.programs[name] = path
	}
	return nil
}

func (b *bench) findLineal(ctx context.Context) error {
	path := b.opts.lineal
	if path == "" {
		path = filepath.Join(b.dir, lineal)
		if runtime.GOOS == "windows" {
			path += ".exe"
		}
		build := exec.CommandContext(ctx, "go", "build", "-o", path, "lineal/cmd/lineal")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if output, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("build lineal: %w\n%srun from the module, or pass -lineal PROGRAM", err, output)
		}
	}
	path, err := exec.LookPath(path)
	if err != nil {
		return err
	}
	b.programs[lineal], err = filepath.Abs(path)
	return err
}

func (b *bench) versionOf(ctx context.Context, t *tool) string {
	s := session{programs: b.programs, dir: b.dir, env: environment(t, b.dir, "")}
	output, err := s.command(ctx, t.version).Output()
	if err != nil {
		return "unknown version"
	}
	line, _, _ := strings.Cut(string(output), "\n")
	return strings.TrimSpace(line)
}
