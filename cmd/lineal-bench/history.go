package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lineal/lineage"
	"lineal/repro"
	"lineal/snapshot"
)

func (b *bench) history(ctx context.Context) error {
	command, err := exec.LookPath("true")
	if err != nil {
		return err
	}
	var both [2]session
	length, began := max(20, int(10_000*b.opts.scale)), time.Now()
	for i, length := range []int{length, 10} {
		if both[i], err = b.withHistory(ctx, fmt.Sprint("history", i), length, command); err != nil {
			return err
		}
	}
	log.Printf("history  made in %s s", figure(time.Since(began).Seconds()))
	for _, l := range []lap{{line: "status"}, {line: "commit data", before: touch}, {line: "log data -n 10"}, {line: "run -- " + command}} {
		long, short, err := race(ctx, 10*b.opts.repeats, lap{both[0], "lineal " + l.line, l.before}, lap{both[1], "lineal " + l.line, l.before})
		if err != nil {
			return err
		}
		b.bound("history", strings.Replace(l.line, command, "true", 1), fmt.Sprintf("with %d versions and runs, within 2x of 10", length), long, short, 2, "ms")
	}
	return nil
}

// withHistory returns a workspace with the given number of versions and of runs. It
// is made in memory if the system offers that, to spare the fsyncs, and then copied
// to the disk that is measured.
func (b *bench) withHistory(ctx context.Context, name string, length int, command string) (session, error) {
	s, err := b.workspace(ctx, name)
	if err != nil {
		return s, err
	}
	// Describing a Python would take most of a run's time, and hide any growth.
	draft := s
	draft.env = append(slices.Clip(s.env), "PATH=")
	if draft.dir, err = os.MkdirTemp("/dev/shm", "lineal-bench-"); err != nil {
		draft.dir, err = os.MkdirTemp(b.dir, "draft-")
	}
	if err != nil {
		return s, err
	}
	defer os.RemoveAll(draft.dir)
	if err := errors.Join(os.Mkdir(filepath.Join(draft.dir, "data"), 0o777), touch(draft)); err != nil {
		return s, err
	}
	_, err = draft.measure(ctx, script{"lineal init", "lineal commit data", "lineal run -i data -- " + command})
	if err == nil {
		err = lengthen(ctx, draft, length-1)
	}
	if err == nil {
		err = os.CopyFS(s.dir, os.DirFS(draft.dir))
	}
	if err == nil {
		_, err = s.measure(ctx, flush)
	}
	s.env = draft.env
	return s, err
}

// lengthen adds versions, and after each a run like the workspace's last.
func lengthen(ctx context.Context, s session, count int) error {
	w, err := snapshot.Find(ctx, s.dir, snapshot.Options{})
	if err != nil {
		return err
	}
	defer w.Close()
	model, err := lastRun(ctx, w.Repository)
	for i := 0; i < count && err == nil; i++ {
		var c *snapshot.Commit
		if err = touch(s); err == nil {
			c, err = w.Commit(ctx, "data", snapshot.CommitOptions{})
		}
		if err == nil {
			err = model.repeat(ctx, w.Repository, c.Version.ID)
		}
	}
	return err
}

// A modelRun is a run that the program recorded, whose records others are made from.
type modelRun struct {
	start    lineage.Start
	manifest repro.Manifest
}

func lastRun(ctx context.Context, repo *snapshot.Repository) (*modelRun, error) {
	id, err := lineage.FindRun(ctx, repo, "last")
	if err != nil {
		return nil, err
	}
	run, err := repro.Load(ctx, repo, id)
	if err != nil {
		return nil, err
	}
	return &modelRun{lineage.Start{Job: run.Job, Code: run.Code, Env: run.Env}, run.Manifest}, nil
}

// repeat writes the two entries and two manifests of a run on another input. It starts
// no command and does not describe the machine, which are most of a run's cost.
func (m *modelRun) repeat(ctx context.Context, repo *snapshot.Repository, input snapshot.ID) error {
	add := func(r *snapshot.Record, body func(manifest snapshot.ID) any) error {
		data, err := json.Marshal(m.manifest)
		if err != nil {
			return err
		}
		var keep snapshot.Keep
		return repo.Update(ctx, "run", func(tx *snapshot.Tx) (err error) {
			keep, err = tx.StoreMetadata(ctx, data)
			return err
		}, func(tx *snapshot.Tx) error {
			r.Keeps = append(r.Keeps, keep)
			return tx.Add(ctx, r, body(keep.ID), "")
		})
	}
	m.start.Inputs, m.manifest.Inputs[0].Version = []snapshot.ID{input}, input
	m.manifest.Started, m.manifest.Ended = time.Now(), time.Time{}
	start := &snapshot.Record{Kind: lineage.KindRun, Keeps: []snapshot.Keep{{ID: m.start.Env, Metadata: true}, snapshot.KeepOf(m.start.Code)}}
	if err := add(start, func(manifest snapshot.ID) any { m.start.Manifest = manifest; return m.start }); err != nil {
		return err
	}
	m.manifest.Ended = time.Now()
	return add(&snapshot.Record{Kind: lineage.KindEnd, About: []snapshot.ID{start.ID}}, func(manifest snapshot.ID) any {
		return lineage.End{Run: start.ID, Status: lineage.Succeeded, Manifest: manifest}
	})
}
