package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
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
	// command is the one being run, and child what follows "--" in a run.
	command *command
	child   []string
	// childStarted is set once signals belong to a run's command.
	childStarted atomic.Bool
	closers      []func() error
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
	return snapshot.Options{Author: sync.OnceValue(author), Warn: a.warn, Progress: a.notices.Progress, MatchRows: table.MatchRows}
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

func (a *app) workspace() (*snapshot.Workspace, error) {
	return a.keep(snapshot.Find(a.ctx, ".", a.options()))
}

func remoteFlag() cli.Flag {
	return &cli.StringFlag{Name: "remote", Usage: "work on the remote at `URL`, or of that name, and need no workspace"}
}

// repository returns the one that --remote names, or else the workspace's, or else
// the one that LINEAL_REMOTE names.
func (a *app) repository(c *cli.Context) (*snapshot.Repository, error) {
	w, err := a.workspace()
	remote := c.String("remote")
	switch {
	case c.IsSet("remote") && remote == "":
		return nil, usageError("--remote is empty")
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

// An object is a JSON object.
type object = map[string]any

// answer prints the result: doc under --json, and otherwise what text writes.
func (a *app) answer(doc any, text func()) error {
	if !a.json {
		text()
		return nil
	}
	a.answered = true
	encoder := json.NewEncoder(a.out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(doc)
}

// openAnswer begins a document with the fields of head, up to the value of key.
func (a *app) openAnswer(head object, key string) error {
	data, err := json.Marshal(head)
	if a.answered = true; len(head) > 0 && err == nil {
		fmt.Fprintf(a.out, "%s,%q:", data[:len(data)-1], key)
	} else {
		fmt.Fprintf(a.out, "{%q:", key)
	}
	return err
}

// answerList prints a list that may be too long for memory: under --json as the
// value of key, and otherwise through text.
func answerList[T any](a *app, head object, key string, items iter.Seq2[T, error], text func(T)) (err error) {
	separator := ""
	if a.json {
		err = a.openAnswer(head, key)
		fmt.Fprint(a.out, "[")
		defer func() {
			if err == nil {
				fmt.Fprintln(a.out, "\n]}")
			} else {
				reason, _ := json.Marshal(err.Error())
				fmt.Fprintf(a.out, "\n],\"error\":%s}\n", reason)
			}
		}()
	}
	for item, itemErr := range items {
		if err = cmp.Or(err, itemErr); err != nil {
			break
		}
		if !a.json {
			text(item)
			continue
		}
		data, _ := json.Marshal(item)
		_, err = fmt.Fprintf(a.out, "%s\n%s", separator, data)
		separator = ","
	}
	return err
}

func planFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "yes", Aliases: []string{"y"}, Usage: "carry out the plan without asking"},
		&cli.BoolFlag{Name: "dry-run", Usage: "show the plan, and change nothing"},
	}
}

var (
	errNeedsYes = errors.New("nothing was changed, since there is no terminal to ask on")
	errDeclined = errors.New("nothing was changed")
)

// confirm returns nil if the user agrees, by --yes or at the terminal.
func (a *app) confirm(c *cli.Context, question string) error {
	if a.out.Flush(); c.Bool("yes") {
		return nil
	}
	if !atTerminal() {
		return errNeedsYes
	}
	fmt.Fprintf(os.Stderr, "%s [y/N] ", term.Escape(question))
	reply, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	if reply = strings.ToLower(strings.TrimSpace(reply)); reply != "y" && reply != "yes" {
		return errDeclined
	}
	return nil
}

func atTerminal() bool { return term.IsTerminal(os.Stdin) && term.IsTerminal(os.Stderr) }

// plan prints a plan for a person. Under --json it is a notice, since the result
// follows.
func (a *app) plan(format string, args ...any) {
	if a.json {
		a.notices.Line(format, args...)
	} else {
		a.out.Line(format, args...)
	}
}
