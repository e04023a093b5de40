package repro

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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

const paramPrefix = "LINEAL_PARAM_"

// withParams replaces each {K} in the arguments, once.
func withParams(args []string, params map[string]string) []string {
	var pairs []string
	for key, value := range params {
		pairs = append(pairs, "{"+key+"}", value)
	}
	replacer, filled := strings.NewReplacer(pairs...), make([]string, len(args))
	for i, arg := range args {
		filled[i] = replacer.Replace(arg)
	}
	return filled
}

func checkParams(params map[string]string) error {
	for key, value := range params {
		if key == "" || strings.ContainsAny(key, "{}= ") || !isPlain(key) || !utf8.ValidString(value) || strings.Contains(value, "\x00") {
			return fmt.Errorf("the parameter %q needs a name with no space or brace, and a value that is UTF-8 text", key)
		}
	}
	return nil
}

func isPlain(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}

// variables returns this process's variables, with the given parameters and no
// others. Each is there as it was typed, and in a form that a shell can name.
func variables(dir string, params map[string]string) []string {
	all := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, paramPrefix) })
	forShell := func(r rune) rune {
		if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return unicode.ToUpper(r)
		}
		return '_'
	}
	keys := slices.Sorted(maps.Keys(params))
	for _, key := range keys {
		all = append(all, paramPrefix+strings.Map(forShell, key)+"="+params[key])
	}
	for _, key := range keys { // of two with one name, the later counts
		all = append(all, paramPrefix+key+"="+params[key])
	}
	return append(all, "PWD="+dir)
}

// setCommand notes the command and parameters, less their passwords.
func (m *Manifest) setCommand(args []string, params map[string]string) {
	mask := func(s string) string {
		masked := redact.URLs(s)
		m.Masked = m.Masked || masked != s
		return masked
	}
	m.Params = map[string]string{}
	for key, value := range params {
		m.Params[key] = mask(value)
	}
	for _, arg := range args {
		m.Command = append(m.Command, mask(arg))
	}
	if !utf8.ValidString(strings.Join(m.Command, " ")) {
		for _, arg := range m.Command {
			m.Exact = append(m.Exact, []byte(arg))
		}
	}
}

const maxJobName = 200

// defaultJob names a job after the script that the command runs, or its program.
func defaultJob(args []string) string {
	name := args[0]
	isScript := func(arg string) bool {
		return slices.Contains([]string{".py", ".sh", ".r", ".jl", ".js", ".ipynb", ".go"}, strings.ToLower(path.Ext(arg))) && !strings.ContainsAny(arg, " =:")
	}
	if i := slices.IndexFunc(args, isScript); i >= 0 {
		name = strings.TrimSuffix(args[i], path.Ext(args[i]))
	} else if len(args) > 2 && args[1] == "-m" {
		name = args[2]
	}
	if name = filepath.Base(name); !isPlain(name) || len(name) > maxJobName {
		return "job"
	}
	return name
}

// An execution is a run whose command is about to start, or has ended.
type execution struct {
	*Run
	repo *snapshot.Repository
	// log holds what the command printed, until that is stored.
	log *os.File
}

func newExecution(repo *snapshot.Repository, r *Run) (*execution, error) {
	r.Author, r.Status, r.Started = repo.Options().Author(), lineage.Unfinished, repo.Options().Now().UTC()
	r.Host, _ = os.Hostname()
	log, err := repo.Scratch()
	return &execution{Run: r, repo: repo, log: log}, err
}

func (e *execution) close() {
	e.log.Close()
	os.Remove(e.log.Name())
}

// warn tells the user, and keeps the warning in the manifest.
func (e *execution) warn(format string, args ...any) {
	if text := redact.URLs(fmt.Sprintf(format, args...)); !slices.Contains(e.Warnings, text) {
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
	masked := redact.NewWriter(e.log)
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
		e.warn("the command left a process running; what that writes from now on is not recorded")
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

func (e *execution) storeLog(ctx context.Context, tx *snapshot.Tx) error {
	n, err := tx.Store(ctx, io.NewSectionReader(e.log, 0, 1<<62))
	e.Log = n.ID
	return err
}
