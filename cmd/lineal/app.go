package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/lineage/rows"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// An app is one invocation.
type app struct {
	ctx     context.Context
	out     *term.Writer
	notices *term.Notices
	// json is set by --json, and answered once its one document has begun.
	json, answered bool
	// command is the one being run, args its arguments, and child what follows "--" in a run.
	command     *command
	args, child []string
	// childStarted is set once signals belong to a run's command.
	childStarted atomic.Bool
	closers      []func() error
	// found is the workspace around the current folder, once it was asked for.
	found *snapshot.Workspace
}

func newApp(ctx context.Context) *app {
	return &app{ctx: ctx, out: term.NewWriter(os.Stdout), notices: term.NewNotices(os.Stderr)}
}

func (a *app) main(args []string) int {
	err := a.dispatch(args)
	for _, release := range a.closers {
		_ = release() // all that was written is durable already
	}
	if flushErr := a.out.Flush(); flushErr != nil {
		err = cmp.Or(err, fmt.Errorf("write the result: %w", flushErr))
	}
	return a.report(err)
}

func (a *app) options() snapshot.Options {
	return snapshot.Options{
		Author: sync.OnceValue(author), Warn: a.warn, Progress: a.notices.Progress,
		MatchRows: table.MatchRows, ShowKey: rows.Lineage{Secret: os.Getenv(rowSecret)}.ShowKey,
	}
}

func (a *app) warn(text string) {
	a.notices.Line("%s %s", a.notices.Paint(term.Yellow, "warning:"), text)
}

// hint gives advice after the result.
func (a *app) hint(format string, args ...any) {
	a.out.Flush()
	a.notices.Line("%s", a.notices.Paint(term.Dim, term.Sprintf("hint: "+format, args...)))
}

// author is LINEAL_AUTHOR, or else who git or the system says the user is.
func author() string {
	if name := os.Getenv("LINEAL_AUTHOR"); name != "" {
		return name
	}
	settings := map[string]string{}
	out, _ := exec.Command("git", "config", "--get-regexp", `^user\.(name|email)$`).Output()
	for line := range strings.Lines(string(out)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		settings[key] = value
	}
	if email := settings["user.email"]; email != "" {
		return strings.TrimSpace(settings["user.name"] + " <" + email + ">")
	}
	name := os.Getenv("USER")
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	host, _ := os.Hostname()
	return cmp.Or(settings["user.name"], name+"@"+host)
}

// keep closes a workspace when the command ends.
func (a *app) keep(w *snapshot.Workspace, err error) (*snapshot.Workspace, error) {
	if err != nil {
		return nil, err
	}
	a.closers = append(a.closers, w.Close)
	return w, nil
}

func (a *app) workspace() (_ *snapshot.Workspace, err error) {
	a.found, err = a.keep(snapshot.Find(a.ctx, ".", a.options()))
	return a.found, err
}

// typed is a dataset's name, and what follows it in a ref, as a word of a command to run here.
func (a *app) typed(dataset string, rest ...string) string {
	return term.Quote(a.found.Typed(dataset) + strings.Join(rest, ""))
}

// repository returns the one that --remote names, or else the workspace's, or else
// the one that LINEAL_REMOTE names.
func (a *app) repository(c *cli.Context) (*snapshot.Repository, error) {
	w, err := a.workspace()
	remote := c.String("remote")
	switch {
	case err == nil && remote == "":
		return w.Repository, nil
	case err == nil:
		return w.Remote(a.ctx, remote)
	case remote == "" && errors.Is(err, snapshot.ErrNoWorkspace):
		remote = os.Getenv("LINEAL_REMOTE")
	}
	if remote == "" {
		return nil, err
	}
	repo, err := snapshot.Open(a.ctx, remote, a.options())
	if err == nil {
		a.closers = append(a.closers, repo.Close)
	}
	return repo, err
}
