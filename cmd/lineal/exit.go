package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"lineal/cmd/lineal/internal/term"
	"lineal/repro"
)

const (
	exitFailure     = 1
	exitUsage       = 2
	exitNo          = 3
	exitCannotRun   = 126
	exitNotFound    = 127
	exitInterrupted = 130
)

// An exitStatus ends a command that has said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

type wrongUsage struct{ error }

func usageError(format string, args ...any) error { return wrongUsage{fmt.Errorf(format, args...)} }

// report prints an error, and returns the exit status.
func (a *app) report(err error) int {
	status, isStatus := errors.AsType[exitStatus](err)
	if err == nil || err == error(status) { //nolint:errorlint // a status with more to it is printed
		return int(status)
	}
	code, hint := a.diagnose(err)
	text := err.Error()
	if isStatus {
		code, text = int(status), strings.TrimSuffix(text, "\n"+status.Error())
	} else if code == exitInterrupted && !a.childStarted.Load() {
		text = "interrupted"
	}
	lines := []string{text}
	if _, joined := err.(interface{ Unwrap() []error }); joined {
		lines = strings.Split(text, "\n")
	}
	for _, line := range lines {
		a.notices.Line("%s %s", a.notices.Paint(term.Red, "error:"), line)
	}
	if hint != "" {
		a.hint("%s", hint)
	}
	if a.json && !a.answered {
		_ = a.answer(object{"error": text, "hint": hint}, nil)
		a.out.Flush()
	}
	return code
}

// diagnose returns the exit status for an error, and what to try next.
func (a *app) diagnose(err error) (code int, hint string) {
	_, isUsage := errors.AsType[wrongUsage](err)
	switch {
	case isUsage && a.command != nil:
		return exitUsage, fmt.Sprintf("usage: %s; for more: lineal %s --help", a.command.usage(), a.command.name)
	case isUsage:
		return exitUsage, "to list the commands: lineal --help"
	case errors.Is(err, context.Canceled) || a.ctx.Err() != nil && !a.childStarted.Load():
		return exitInterrupted, ""
	case errors.Is(err, repro.ErrNotFound) && a.command.name == "run":
		return exitNotFound, "check the name after --, and PATH"
	case errors.Is(err, repro.ErrNotExecutable) && a.command.name == "run":
		return exitCannotRun, "use chmod +x, or name its interpreter first"
	}
	return exitFailure, a.advise(err)
}

// noUnless ends a command whose answer may be no.
func noUnless(yes bool, err error) error {
	if err == nil && !yes {
		return exitStatus(exitNo)
	}
	return err
}
