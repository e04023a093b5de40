package main

import (
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/urfave/cli/v2"

	"lineal/lineage/openlineage"
	"lineal/repro"
	"lineal/snapshot"
)

func pipeCommand() *command {
	return &command{
		name: "pipe", plumbing: true, summary: "answer the Python client on standard input and output",
		details: `The client starts this by itself, to read versions and record runs. Each message is
a line of JSON, maybe with bytes after it. It ends when its input does.`,
		example: "lineal pipe",
		run:     (*app).pipe,
	}
}

func (a *app) pipe(*cli.Context) error {
	// Open runs must still be recorded after a signal, or once the client is gone.
	a.childStarted.Store(true)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	a.answered = true

	var mu sync.Mutex
	var events *openlineage.Sender
	defer func() { events.Close() }()
	opts := repro.ServeOptions{Options: a.options(), Remote: os.Getenv("LINEAL_REMOTE"), Advise: a.advise}
	opts.Progress = nil
	opts.Changed = func(w *snapshot.Workspace, r *repro.Run) {
		mu.Lock()
		defer mu.Unlock()
		if events == nil {
			events = openlineage.NewSender(w)
		}
		if events != nil && w.Refresh(a.ctx) == nil {
			events.Tell(a.ctx, r.ID)
		}
	}
	return repro.Serve(a.ctx, os.Stdin, os.Stdout, opts)
}
