package env

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"lineal/repro/internal/child"
	"lineal/repro/internal/regular"
)

const (
	maxIndirections = 8 // of env and #! lines
	maxShebang      = 4 << 10
)

// A launch is a program about to start.
type launch struct {
	args []string
	dir  string
	env  []string
}

// resolve follows env and #! lines to the program that will do the work.
func resolve(l launch) launch {
	for range maxIndirections {
		if l.name() == "env" {
			l = l.throughEnv()
			continue
		}
		// A script with an interpreter's name is a version manager's shim.
		if IsPython(l.name()) || versionArgs(l.name()) != nil || isLauncher(l.name()) {
			break
		}
		path, err := l.find()
		if err != nil {
			break
		}
		interpreter := shebang(path)
		if len(interpreter) == 0 {
			break
		}
		l.args = append(interpreter, path)
	}
	return l
}

// name is the program's base name, or "" if there is no program.
func (l launch) name() string {
	if len(l.args) == 0 {
		return ""
	}
	return strings.TrimSuffix(filepath.Base(l.args[0]), ".exe")
}

func (l launch) find() (string, error) {
	if len(l.args) == 0 {
		return "", child.ErrNotFound
	}
	return child.FindOn(l.getenv("PATH"), l.args[0], l.dir)
}

func (l launch) getenv(name string) string {
	for _, entry := range slices.Backward(l.env) {
		if key, value, _ := strings.Cut(entry, "="); sameVariable(key, name) {
			return value
		}
	}
	return ""
}

func sameVariable(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

func without(env []string, drop func(name string) bool) []string {
	return slices.DeleteFunc(append([]string{}, env...), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return drop(name)
	})
}

// abs resolves a path against the launch's folder.
func (l launch) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(realPath(l.dir), path)
}

// throughEnv returns what env(1) would start.
func (l launch) throughEnv() launch {
	args := l.args[1:]
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		var option, value string
		switch option, value, args = cutEnvOption(args); option {
		case "-", "-i", "--ignore-environment":
			l.env = []string{}
		case "-u", "--unset":
			l.env = without(l.env, func(name string) bool { return sameVariable(name, value) })
		case "-C", "--chdir":
			l.dir = l.abs(value)
		case "-S", "--split-string":
			args = append(strings.Fields(value), args...)
		}
	}
	for len(args) > 0 && strings.Contains(args[0], "=") {
		l.env, args = append(slices.Clip(l.env), args[0]), args[1:]
	}
	l.args = args
	return l
}

// cutEnvOption takes one option, and its value if it has one, off args.
func cutEnvOption(args []string) (option, value string, rest []string) {
	option, rest = args[0], args[1:]
	if strings.HasPrefix(option, "--") {
		option, value, _ = strings.Cut(option, "=")
	} else if len(option) > 2 {
		option, value = option[:2], option[2:]
	}
	takesValue := slices.Contains([]string{"-u", "--unset", "-C", "--chdir", "-S", "--split-string"}, option)
	if takesValue && value == "" && len(rest) > 0 {
		value, rest = rest[0], rest[1:]
	}
	return option, value, rest
}

// shebang returns the words of a script's #! line, or nil.
func shebang(path string) []string {
	head, _ := regular.Head(path, maxShebang) // an unreadable program is no script
	text, isScript := strings.CutPrefix(string(head), "#!")
	if !isScript {
		return nil
	}
	line, rest, _ := strings.Cut(text, "\n")
	// Installers write this when Python's path is too long for a #! line.
	if rest, ok := strings.CutPrefix(rest, "'''exec' "); ok {
		if python, _, ok := strings.Cut(rest, ` "$0"`); ok && !strings.Contains(python, "$(") {
			return []string{strings.Trim(python, `"'`)}
		}
	}
	return strings.Fields(line)
}
