// Command lineal-bench times lineal against a plain copy and against whichever
// of restic, DVC, git-lfs and rclone are on PATH, and judges the targets.
//
// Run it from the module:
//
//	go run ./cmd/lineal-bench -scale 0.02 -repeats 1
//	go run ./cmd/lineal-bench -workloads small -steps commit -tools lineal,floor
//	go run ./cmd/lineal-bench -checks startup,history
//
// Start at [bench.run] for the order of work, tools.go for the commands that
// are timed, and targets.go for what counts as fast enough.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

func main() {
	log.SetFlags(0)
	opts, err := parseOptions(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		log.Print("lineal-bench: ", err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, opts)
	stop()
	if err != nil {
		log.Fatal("lineal-bench: ", err)
	}
}

// run fails when a step failed or restored wrong bytes. A missed target is
// only reported.
func run(ctx context.Context, opts *options) error {
	var r *report
	var err error
	if opts.from != "" {
		r, err = readReports(strings.Split(opts.from, ","))
	} else {
		r, err = benchmark(ctx, opts)
	}
	if err != nil {
		return err
	}
	r.Verdicts = append(judge(r.Results), r.Checks...)
	fmt.Print(r.markdown())
	errs := []error{ctx.Err()}
	if opts.json != "" {
		errs = append(errs, r.writeJSON(opts.json))
	}
	if opts.svg != "" {
		errs = append(errs, os.WriteFile(opts.svg, []byte(r.chart()), 0o666))
	}
	if len(r.Failures) > 0 {
		errs = append(errs, fmt.Errorf("%d of the trials failed", len(r.Failures)))
	}
	return errors.Join(errs...)
}
