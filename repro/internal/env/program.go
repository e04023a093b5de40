package env

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// readProgram names a program other than Python.
func (c *capture) readProgram(ctx context.Context, l launch) Program {
	program := Program{Name: l.name()}
	if isLauncher(program.Name) {
		c.gaps.add("The environment that "+program.Name+" sets up",
			errors.New("any Python and packages recorded are those on PATH outside it"))
	}
	args := versionArgs(program.Name)
	if args == nil {
		return program
	}
	var out string
	path, err := c.findInterpreter(l)
	if err == nil {
		out, err = c.ask(ctx, l.dir, l.env, path, args...)
	}
	if err == nil {
		if program.Version = firstVersion(out); program.Version == "" {
			err = errors.New("it printed none")
		}
	}
	if err != nil {
		c.gaps.add("The version of "+program.Name, err)
	}
	if program.Name != "bash" && program.Name != "zsh" {
		c.gaps.add("The packages of "+program.Name, errors.New("only Python and conda packages and lock files are read"))
	}
	return program
}

// findInterpreter refuses a script in the workspace that only bears an
// interpreter's name, since asking it anything would run the user's code.
func (c *capture) findInterpreter(l launch) (string, error) {
	path, err := l.find()
	if err != nil {
		return "", fmt.Errorf("%s was not found, or is not executable", l.name())
	}
	target := realPath(path)
	isShim := filepath.Base(filepath.Dir(target)) == "shims" // the workspace may be a home folder
	if inside(c.root, target) && !isShim && shebang(target) != nil {
		return "", fmt.Errorf("%s is a script in the workspace", l.name())
	}
	return path, nil
}

// versionArgs returns the arguments that make a known interpreter print its
// version and nothing else, or nil.
func versionArgs(name string) []string {
	switch name {
	case "R", "Rscript", "node", "nodejs", "deno", "bun", "julia", "ruby", "perl", "php", "octave", "bash", "zsh":
		return []string{"--version"}
	case "java":
		return []string{"-version"}
	case "lua", "luajit":
		return []string{"-v"}
	}
	return nil
}

// isLauncher reports whether name runs commands in an environment of its own.
func isLauncher(name string) bool {
	switch name {
	case "uv", "uvx", "poetry", "pipenv", "pdm", "hatch", "pipx", "tox", "nox", "py",
		"conda", "mamba", "micromamba", "pixi", "docker", "podman", "apptainer", "singularity":
		return true
	}
	return false
}

// firstVersion returns the first word like 4.3.1 or v20.1.0, from its first digit.
func firstVersion(text string) string {
	isBreak := func(r rune) bool { return r <= ' ' || strings.ContainsRune(`(),"`, r) }
	for word := range strings.FieldsFuncSeq(text, isBreak) {
		word = strings.TrimPrefix(word, "v")
		if rest := strings.TrimLeft(word, "0123456789"); rest != word && strings.HasPrefix(rest, ".") && len(word) < maxField {
			return word
		}
	}
	return ""
}
