package env

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A toolError is an installer's failure.
type toolError struct {
	tool   string
	output string // its end
	err    error
}

func (e *toolError) Error() string {
	return join(":\n  ", fmt.Sprintf("%s failed (%v)", e.tool, e.err), strings.Join(reason(e.output), "\n  "))
}

func (e *toolError) Unwrap() error { return e.err }

var (
	complaint  = pattern(`(?i)^\W*(\w*error|critical|fatal)\b|×`)
	credential = pattern(`(://)[^/\s]+@|(/t/)[^/\s]+`)
)

// reason picks the lines of an installer's output that say what went wrong:
// the first complaints and the last lines, without the progress before them.
func reason(output string) []string {
	const head, tail = 8, 10
	output = credential().ReplaceAllString(output, "$1$2***")
	lines := slices.DeleteFunc(strings.FieldsFunc(output, func(r rune) bool { return r == '\n' || r == '\r' }),
		func(line string) bool { return strings.TrimSpace(line) == "" })
	first := slices.IndexFunc(lines, complaint().MatchString)
	if first < 0 {
		first = max(0, len(lines)-tail)
	}
	if lines = lines[first:]; len(lines) > head+tail {
		lines = slices.Concat(lines[:head], []string{"..."}, lines[len(lines)-tail:])
	}
	return lines
}

// advise adds the next step to an installer's failure, but not to an interrupt.
func advise(ctx context.Context, err error, step string) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("%w\n%s", err, step)
}

// run starts an installer, with the variables in set besides, and waits for it.
// It works in the scratch folder, where no project's settings or modules are.
func (b *builder) run(ctx context.Context, tool string, set []string, args ...string) error {
	var out tailBuffer
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = b.scratch, override(b.variables(), set...), time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = b.lock, &out, &out // the lock file is empty; see acquire
	err := runConfined(cmd, b.Confine, []string{b.prefix, b.scratch})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil || cmd.ProcessState != nil && cmd.ProcessState.Success(): // a daemon may keep the pipe open
		return nil
	}
	return &toolError{tool, string(out), err}
}

// variables keeps the user's indexes, proxies and credentials, and drops the
// settings that would change what is installed or where.
func (b *builder) variables() []string {
	vars := without(os.Environ(), func(name string) bool {
		return namesEnvironment(name) || matchesAny(name, "PYTHON*", "CONDA_SUBDIR",
			"PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_PYTHON", "PIP_REQUIREMENT", "PIP_CONSTRAINT",
			"UV_SYSTEM_PYTHON", "UV_CONSTRAINT", "UV_OVERRIDE", "UV_REQUIRE_HASHES", "UV_NO_VERIFY_HASHES")
	})
	vars = override(vars, "PYTHONNOUSERSITE=1", "NO_COLOR=1", "GIT_TERMINAL_PROMPT=0", "PIP_NO_INPUT=1", "PIP_USER=0",
		"PIP_REQUIRE_VIRTUALENV=0", "PIP_REQUIRE_HASHES=0", "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_ROOT_USER_ACTION=ignore")
	if b.Confine == nil {
		return vars
	}
	// What a stranger's install script writes must not reach later builds.
	cache := filepath.Join(b.scratch, "cache")
	return override(vars, "TMPDIR="+b.scratch, "XDG_CACHE_HOME="+cache,
		"PIP_CACHE_DIR="+filepath.Join(cache, "pip"), "UV_CACHE_DIR="+filepath.Join(cache, "uv"),
		"CONDA_PKGS_DIRS="+join(",", filepath.Join(cache, "conda"), os.Getenv("CONDA_PKGS_DIRS")))
}

// input writes a file for an installer to read, and returns its path. The name
// is new each time: an earlier installer may have left a link under any other.
func (b *builder) input(text string) (string, error) {
	file, err := os.CreateTemp(b.scratch, "list-*.txt")
	if err != nil {
		return "", err
	}
	if _, err := file.WriteString(text); err != nil {
		_ = file.Close()
		return "", err
	}
	return file.Name(), file.Close()
}

// findTool returns the path of the first of these programs that exists, or "".
func findTool(names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// A tailBuffer keeps the end of what is written to it.
type tailBuffer []byte

func (t *tailBuffer) Write(p []byte) (int, error) {
	const keep = 64 << 10
	if *t = append(*t, p...); len(*t) > 2*keep {
		*t = slices.Clone((*t)[len(*t)-keep:])
	}
	return len(p), nil
}
