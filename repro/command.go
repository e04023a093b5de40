package repro

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"slices"

	"lineal/lineage"
	"lineal/repro/internal/child"
	"lineal/repro/internal/redact"
	"lineal/snapshot"
)

// The two ways that a command can fail to start.
var (
	ErrNotFound      = child.ErrNotFound
	ErrNotExecutable = child.ErrNotExecutable
)

// A Console connects a command to its user. Any field may be nil. A stream that
// is a terminal stays one.
type Console struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Starting is called just before the command starts. From then on, signals
	// are the command's, and the context no longer counts.
	Starting func(*Run)
}

// files returns the plain files that the command's output goes to.
func (c Console) files() (files []fs.FileInfo) {
	for _, stream := range []any{c.Stdout, c.Stderr} {
		if file, ok := stream.(*os.File); ok {
			if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
				files = append(files, info)
			}
		}
	}
	return files
}

// An execution is a run whose command is about to start, or has ended.
type execution struct {
	*Run
	repo    *snapshot.Repository
	secrets *redact.Secrets
	// log holds what the command printed, until that is stored.
	log *os.File
}

func newExecution(repo *snapshot.Repository, r *Run, secrets *redact.Secrets) (*execution, error) {
	r.Author, r.Status, r.Started = repo.Options().Author(), lineage.Unfinished, repo.Options().Now().UTC()
	r.Host, _ = os.Hostname()
	log, err := repo.Scratch()
	return &execution{Run: r, repo: repo, secrets: secrets, log: log}, err
}

func (e *execution) close() {
	e.log.Close()
	os.Remove(e.log.Name())
}

// warn tells the user, and keeps the warning in the manifest.
func (e *execution) warn(format string, args ...any) {
	for i, arg := range args {
		switch arg.(type) {
		case string, error:
			args[i] = e.secrets.Text(fmt.Sprint(arg))
		}
	}
	if text := fmt.Sprintf(format, args...); !slices.Contains(e.Warnings, text) {
		e.Warnings = append(e.Warnings, text)
		e.repo.Options().Warn(text)
	}
}

// execute runs the command and notes how it ended. The context that it returns is
// for recording that: it outlasts an interrupt of the command, but not a new one.
func (e *execution) execute(ctx context.Context, c child.Command, console Console) (context.Context, context.CancelFunc) {
	if console.Starting != nil {
		console.Starting(e.Run)
	}
	masked := e.secrets.Writer(e.log)
	c.Stdin, c.Stdout, c.Stderr, c.Log = console.Stdin, console.Stdout, console.Stderr, masked
	e.Started = e.repo.Options().Now().UTC()
	result, err := child.Run(c)
	if e.Ended = e.repo.Options().Now().UTC(); err != nil {
		result.ExitCode = 126
		e.warn("the command did not run: %v", err)
	}
	if err := errors.Join(result.LogErr, masked.Close()); err != nil {
		e.warn("the log is cut short: %v", err)
	}
	if result.OutputErr != nil {
		e.warn("some of the command's output could not be passed on: %v", result.OutputErr)
	}
	if result.LeftRunning {
		e.warnLeftRunning()
	}
	switch e.ExitCode, e.Signal = &result.ExitCode, result.Signal; {
	case result.Interrupted:
		e.Status = lineage.Interrupted
	case result.ExitCode != 0:
		e.Status = lineage.Failed
	default:
		e.Status = lineage.Succeeded
	}
	if ctx = context.WithoutCancel(ctx); signal.Ignored(os.Interrupt) {
		return ctx, func() {}
	}
	return signal.NotifyContext(ctx, os.Interrupt)
}

func (e *execution) warnLeftRunning() {
	e.warn("the command left a process running; what that writes from now on is not recorded")
}

func (e *execution) storeLog(ctx context.Context, tx *snapshot.Tx) error {
	n, err := tx.Store(ctx, io.NewSectionReader(e.log, 0, 1<<62))
	e.Log = n.ID
	return err
}
