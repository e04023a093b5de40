// Command lineal-dist builds the files of a release: for each target an archive and
// a wheel, for Linux a .deb, and their checksums. It needs only a Go toolchain.
//
// Run it from the module:
//
//	go run ./cmd/lineal-dist
//	go run ./cmd/lineal-dist -targets linux/amd64 -version 0.1.0-rc.1 -out /tmp/dist
//
// The bytes depend on the commit and its tags, the maintainer and the version of Go.
// Start at [run] for the order of work.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const sumsName = "SHA256SUMS"

type options struct {
	version, maintainer, out, targets string
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("lineal-dist: ")
	var opts options
	flag.StringVar(&opts.version, "version", "", "such as 0.1.0 or 0.1.0-rc.1 (default: the commit's tag, or else a development version)")
	flag.StringVar(&opts.maintainer, "maintainer", "", "the `NAME <ADDRESS>` that a .deb needs (default: git's user.name and user.email)")
	flag.StringVar(&opts.out, "out", "dist", "the `folder` to write to")
	flag.StringVar(&opts.targets, "targets", allTargets, "what to build for, with commas between")
	if flag.Parse(); flag.NArg() > 0 {
		log.Printf("%q is no flag, and there are no arguments; see -help", flag.Arg(0))
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, ".", opts, os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// run packages the module that holds dir, and names each file as it is written.
// All that can be refused is checked before the first build, which takes minutes.
func run(ctx context.Context, dir string, opts options, progress io.Writer) error {
	targets, err := parseTargets(opts.targets)
	if err != nil {
		return err
	}
	tools, err := findToolchain(ctx, dir)
	if err != nil {
		return err
	}
	r, err := readRelease(ctx, tools.root, opts, targets)
	if err != nil {
		return err
	}
	if err := refuseOtherVersions(opts.out, r.version); err != nil {
		return err
	}
	credits := map[target][]component{}
	for _, t := range targets {
		if credits[t], err = linkedComponents(ctx, tools, t); err != nil {
			return fmt.Errorf("%s: %w", t, err)
		}
	}
	// The checksums come last, so a folder that has them holds all that they list.
	if err := os.MkdirAll(opts.out, 0o777); err != nil {
		return err
	}
	sumsPath := filepath.Join(opts.out, sumsName)
	if err := os.Remove(sumsPath); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	scratch, err := os.MkdirTemp("", "lineal-dist-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b := &builder{toolchain: tools, version: r.version, stamp: r.stampable, scratch: scratch}
	if r.manPage, r.completions, err = b.generate(ctx); err != nil {
		return err
	}
	// A package that is written into the checkout would make later builds say "modified".
	for _, t := range targets {
		if _, err := b.build(ctx, t); err != nil {
			return err
		}
	}
	var sums strings.Builder
	for _, t := range targets {
		program, err := b.program(ctx, t)
		if err != nil {
			return err
		}
		packages, err := (&port{release: r, target: t, program: program, components: credits[t]}).packages()
		if err != nil {
			return fmt.Errorf("%s: %w", t, err)
		}
		for _, p := range packages {
			path := filepath.Join(opts.out, p.name)
			if err := os.WriteFile(path, p.data, 0o666); err != nil {
				return err
			}
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(p.data), p.name)
			fmt.Fprintln(progress, path)
		}
	}
	if err := os.WriteFile(sumsPath, []byte(sums.String()), 0o666); err != nil {
		return err
	}
	_, err = fmt.Fprintln(progress, sumsPath)
	return err
}

// refuseOtherVersions keeps an earlier build from being uploaded with this one.
func refuseOtherVersions(out string, v version) error {
	entries, err := os.ReadDir(out)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	own := []string{"lineal_" + v.String() + "_", "lineal_" + v.debian() + "_", "lineal-" + v.python() + "-"}
	for _, entry := range entries {
		name := entry.Name()
		isPackage := strings.HasPrefix(name, "lineal") && slices.Contains([]string{".gz", ".zip", ".deb", ".whl"}, filepath.Ext(name))
		if isPackage && !slices.ContainsFunc(own, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			return fmt.Errorf("%s has %s, which is not of version %s; remove the earlier build, or choose another -out", out, name, v)
		}
	}
	return err
}

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64"

// A target is a GOOS and a GOARCH.
type target struct{ os, arch string }

func (t target) String() string { return t.os + "/" + t.arch }

func (t target) programName() string {
	if t.os == "windows" {
		return "lineal.exe"
	}
	return "lineal"
}

func parseTargets(list string) ([]target, error) {
	var targets []target
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); !slices.Contains(strings.Split(allTargets, ","), name) {
			return nil, fmt.Errorf("%q is no target; choose among %s", name, allTargets)
		}
		system, arch, _ := strings.Cut(name, "/")
		if t := (target{system, arch}); !slices.Contains(targets, t) {
			targets = append(targets, t)
		}
	}
	return targets, nil
}
