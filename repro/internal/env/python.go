package env

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

//go:embed probe.py
var probe string

// A pythonAnswer is what the probe prints.
type pythonAnswer struct {
	Interpreter
	Executable string   `json:"executable"`
	Path       []string `json:"path"` // nil from Python 2
	Prefix     string   `json:"prefix"`
	Base       string   `json:"base"` // differs from Prefix in a virtual environment
}

// IsPython matches base names such as python, python3.13t and pypy3.exe.
func IsPython(name string) bool {
	name = strings.TrimSuffix(name, ".exe")
	for _, stem := range [...]string{"python", "pypy", "graalpy"} {
		if rest, ok := strings.CutPrefix(name, stem); ok {
			return strings.Trim(strings.TrimLeft(rest, "0123456789."), "dmtw") == ""
		}
	}
	return false
}

// askPython probes the command's Python, or else the one on PATH. A command
// that is not Python, with none on PATH, leaves nothing to capture.
func (c *capture) askPython(ctx context.Context, l launch) pythonAnswer {
	if !IsPython(l.name()) {
		if c.exact {
			return pythonAnswer{}
		}
		l.args = []string{"python3"}
		if runtime.GOOS == "windows" {
			l.args = []string{"python"}
		}
		if _, err := l.find(); err != nil {
			return pythonAnswer{}
		}
	}
	answer, err := c.runProbe(ctx, l)
	if err != nil {
		c.gaps.add("The version and packages of "+l.name(), err)
	} else if answer.Path == nil {
		c.gaps.add("The packages of "+l.name(), errors.New("it is older than Python 3"))
	}
	return answer
}

// runProbe keeps the workspace off the probe's import path. It does run in the
// command's folder, because version managers choose a Python by the folder.
func (c *capture) runProbe(ctx context.Context, l launch) (pythonAnswer, error) {
	path, err := c.findInterpreter(l)
	if err != nil {
		return pythonAnswer{}, err
	}
	flags, _, _ := parsePython(l.args[1:])
	readsVariables := !strings.ContainsAny(flags, "EI")
	env := without(l.env, func(name string) bool {
		locatesPackages := slices.Contains([]string{"PYTHONHOME", "PYTHONNOUSERSITE", "PYTHONPLATLIBDIR"}, name)
		return strings.HasPrefix(name, "PYTHON") && name != "PYTHONUSERBASE" && (!locatesPackages || !readsVariables)
	})
	args := []string{"-S", "-B", "-c", probe}
	if strings.ContainsAny(flags, "sI") {
		args = slices.Insert(args, 0, "-s")
	}
	if strings.Contains(flags, "S") {
		args = append(args, "no-site")
	}
	out, err := c.ask(ctx, l.dir, append(env, "PYTHONSAFEPATH=1"), path, args...)
	if err != nil {
		return pythonAnswer{}, err
	}
	_, out, _ = strings.Cut(out, "\nlineal-probe ")
	var answer pythonAnswer
	if json.NewDecoder(strings.NewReader(out)).Decode(&answer) != nil || answer.Version == "" {
		return pythonAnswer{}, errors.New("it did not answer as Python does")
	}
	if readsVariables && answer.Path != nil {
		var first []string
		for _, entry := range filepath.SplitList(l.getenv("PYTHONPATH")) {
			first = append(first, l.abs(entry))
		}
		answer.Path = append(first, answer.Path...)
	}
	return answer, nil
}

// parsePython splits Python's arguments into its one-letter options and what it
// runs. how is 'm' for a module, 'c' for code, and otherwise 0, for a script.
func parsePython(args []string) (flags string, how byte, target string) {
	next := func() (arg string) {
		if len(args) > 0 {
			arg, args = args[0], args[1:]
		}
		return arg
	}
	for {
		arg := next()
		switch {
		case arg == "--":
			return flags, 0, next()
		case len(arg) < 2 || arg[0] != '-':
			return flags, 0, arg
		case arg == "--check-hash-based-pycs":
			next()
			continue
		case arg[1] == '-':
			continue
		}
		end := strings.IndexAny(arg, "cmWX") // these take a value
		if end < 0 {
			flags += arg[1:]
			continue
		}
		flags += arg[1:end]
		value := arg[end+1:]
		if value == "" {
			value = next()
		}
		if arg[end] == 'c' || arg[end] == 'm' {
			return flags, arg[end], value
		}
	}
}
