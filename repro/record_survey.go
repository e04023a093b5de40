package repro

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"lineal/repro/internal/env"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/trace"
)

// A Probe says how a run's environment was found, so that a replay looks the same way.
type Probe string

// The ways of finding an environment.
const (
	// byPath adds to the command's program the Python on PATH and the active conda
	// environment, which it may or may not have used.
	byPath Probe = ""
	// byCommand describes only the command's own program.
	byCommand Probe = "command"
	// byInterpreter describes a Python that the command was seen to start.
	byInterpreter Probe = "interpreter"
)

// survey looks in that way. Python stands for the interpreter that the command starts.
func (p Probe) survey(ctx context.Context, q env.Query, python string) env.Survey {
	q.Exact = p != byPath
	found := env.Capture(ctx, q)
	if q.Args = []string{python}; p == byInterpreter {
		return within(found, env.Capture(ctx, q))
	}
	return found
}

// A surveyor finds the environment that a traced command really ran on.
type surveyor struct {
	query env.Query
	// first is what the command line gave away.
	first env.Survey

	asking sync.WaitGroup
	asked  bool
	inner  *env.Survey
}

// ask describes an interpreter while it runs, since its environment may be one that
// is deleted afterwards.
func (s *surveyor) ask(ctx context.Context, e *trace.Event) {
	program := e.Args[0]
	if env.IsPython(path.Base(e.Path)) {
		program = e.Path
	}
	if s.asked = true; program == s.first.Place.Python {
		return
	}
	s.asking.Go(func() {
		found := env.Capture(ctx, env.Query{Root: s.query.Root, Dir: e.Dir, Args: []string{program}, Env: e.Env, Exact: true})
		s.inner = &found
	})
}

// result returns the environment once the command has ended.
func (s *surveyor) result(ctx context.Context, w *observe.Watcher) (env.Survey, Probe) {
	pythons := w.Pythons()
	if len(pythons) > 0 && !s.asked {
		s.ask(ctx, pythons[0])
	}
	found, probe := s.first, byCommand
	switch s.asking.Wait(); {
	case s.inner != nil && s.inner.Place.Python != found.Place.Python:
		found, probe = within(found, *s.inner), byInterpreter
	case len(pythons) == 0 && w.UsedConda():
		q := s.query
		q.Exact = false
		found, probe = env.Capture(ctx, q), byPath
	}
	var others []string
	for _, e := range pythons {
		if dir := path.Dir(e.Path); env.IsPython(path.Base(e.Path)) && dir != path.Dir(pythons[0].Path) && dir != path.Dir(found.Place.Python) && !slices.Contains(others, e.Path) {
			others = append(others, e.Path)
		}
	}
	if len(others) > 0 {
		found.Gaps = append(found.Gaps, "the code also ran on "+strings.Join(others, ", ")+", whose packages were not recorded")
	}
	return found, probe
}

// within returns the environment of an interpreter that a command starts.
func within(command, interpreter env.Survey) env.Survey {
	interpreter.Program, interpreter.Locks = command.Program, command.Locks
	return interpreter
}
