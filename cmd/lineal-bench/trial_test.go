package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"lineal/objstore/storetest"
)

func TestAStepAloneFollowsTheSameWrites(t *testing.T) {
	named := map[string]*tool{}
	for _, tool := range tools {
		named[tool.name] = tool
	}
	for choice, want := range map[string]string{
		"lineal restore":      "[commit recommit restore]",
		"floor restore":       "[commit restore]",
		"lineal far-download": "[commit upload download]",
		"restic download":     "[upload download]",
		"rclone commit":       "[]",
	} {
		name, step, _ := strings.Cut(choice, " ")
		var got []action
		for _, r := range routes {
			_, all := r.plan(named[name], []string{step})
			got = append(got, all...)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s does %v, want %s", choice, got, want)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, args := range []string{"-scale 0", "-scale NaN", "-repeats 0", "-rate 0", "-delay -1s", "-steps push", "-resume", "small"} {
		if _, err := parseOptions(strings.Fields(args), io.Discard); err == nil {
			t.Errorf("%s was accepted", args)
		}
	}
}

func TestWrongRestoreFailsTheTrial(t *testing.T) {
	storetest.Program(t, "tar")
	oneFileBack := &tool{name: "lossy", scripts: map[action]script{
		commit:  {"tar cf data.tar data"},
		restore: {"tar xf data.tar data/" + checkpoints[0]},
	}}
	// Flushing would wait for the writes of every other test on this disk.
	defer func(saved script) { flush = saved }(flush)
	flush = nil
	opts := &options{scale: 1e-9, steps: []string{"restore"}}
	b := &bench{opts: opts, dir: t.TempDir(), digests: map[version]digest{}, report: newReport(opts)}
	err := (&trial{bench: b, workload: workloads[1], route: routes[0], tool: oneFileBack}).run(t.Context())
	if err == nil || !strings.Contains(err.Error(), "differ") || len(b.report.Results) > 0 {
		t.Errorf("got %v, with %d results", err, len(b.report.Results))
	}
}

func TestServerCountsRequestsAndBytes(t *testing.T) {
	ctx := t.Context()
	s := must(startServer(ctx, storetest.Program(t, "minio"), t.TempDir()))
	defer s.stop()
	before := must(s.requests(ctx))
	for i := range 7 {
		must(s.client.PutObject(ctx, bucket, fmt.Sprint("a/", i), strings.NewReader("abc"), 3, minio.PutObjectOptions{}))
	}
	// MinIO counts a request just after it answers, so the last may be missing.
	if got := must(s.requests(ctx)) - before; got < 6 || got > 8 {
		t.Errorf("counted %d requests, want about 7", got)
	}
	if got := must(s.stored(ctx)); got != 21 {
		t.Errorf("counted %d bytes, want 21", got)
	}
}

func TestResumedRunTimesOnlyWhatIsLacking(t *testing.T) {
	storetest.Program(t, "tar")
	defer func(saved script) { flush = saved }(flush)
	flush = nil
	opts := &options{workloads: []string{"large"}, steps: []string{"commit"}, scale: 1e-9, repeats: 2, json: filepath.Join(t.TempDir(), "run.json")}
	cut := newReport(opts)
	cut.Results.add("large", "commit", floor, sample{Seconds: -1})
	b := &bench{opts: opts, dir: t.TempDir(), tools: tools[1:2], digests: map[version]digest{}, report: newReport(opts)}
	if err := errors.Join(cut.writeJSON(opts.json), b.report.resume(opts.json)); err != nil {
		t.Fatal(err)
	}
	b.run(t.Context())
	if saved := must(readReport(opts.json)).Results[0].Samples; len(saved) != 2 || saved[0].Seconds != -1 {
		t.Errorf("saved %+v", saved)
	}
	if opts.scale = 1; newReport(opts).resume(opts.json) == nil {
		t.Error("resumed a run of another scale")
	}
}
