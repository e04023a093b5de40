package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"lineal/objstore/storetest"
	"lineal/repro/internal/child"
)

// A box is a sandbox over a folder of the test's own, which scripts know as $T.
type box struct {
	Spec
	t    *testing.T
	root string
	dir  string
}

func newBox(t *testing.T, level Level) *box {
	t.Helper()
	if level == Landlock && landlockABI() == 0 {
		t.Skip("this kernel has no Landlock")
	}
	if got, why := Best(level); got != level {
		storetest.Missing(t, "a sandbox: "+why)
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, Remove(root)) })
	return &box{Spec: Spec{Level: level}, t: t, root: root, dir: "/"}
}

func atEachLevel(t *testing.T, test func(*testing.T, *box)) {
	for _, level := range []Level{Namespaces, Landlock} {
		t.Run(string(level), func(t *testing.T) { test(t, newBox(t, level)) })
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *box) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(b.root, name)
}

func (b *box) mount(from, to string, mode Mode) {
	b.Mounts = append(b.Mounts, Mount{b.path(from), b.path(to), mode})
}

// prelude stops a script at its first surprise. "no" expects a command to fail.
const prelude = `set -eu
no() { if (eval "$1") >/dev/null 2>&1; then echo "allowed: $1"; exit 1; fi; }
is() { if [ "$1" != "$2" ]; then echo "got '$1', want '$2'"; exit 1; fi; }
holds() { is "$(cat "$1")" "$2"; }
`

// outside runs a script on the host, in $T.
func (b *box) outside(script string) {
	b.t.Helper()
	b.script(child.Command{Dir: b.root}, script)
}

func (b *box) inside(script string) {
	b.t.Helper()
	b.script(b.command(), script)
}

func (b *box) command(args ...string) child.Command {
	b.t.Helper()
	var err error
	b.Scratch, err = os.MkdirTemp(b.root, "scratch")
	must(b.t, err)
	return child.Command{Args: args, Dir: b.dir, Through: b.Through}
}

func (b *box) script(c child.Command, script string) {
	b.t.Helper()
	var log strings.Builder
	c.Args = []string{storetest.Program(b.t, "sh"), "-c", prelude + script}
	c.Env, c.Log = append(os.Environ(), "T="+b.root, "LC_ALL=C"), &log
	if result, err := child.Run(c); err != nil || result.ExitCode != 0 {
		b.t.Fatalf("exit code %d, error %v:\n%s", result.ExitCode, err, &log)
	}
}

func (b *box) python(program string) {
	b.t.Helper()
	b.t.Setenv("PROGRAM", program)
	b.inside(`"` + storetest.Program(b.t, "python3") + `" -c "$PROGRAM"`)
}

// rerun runs the tests that match pattern in a process with other rights.
func rerun(t *testing.T, pattern string, attr *syscall.SysProcAttr, env ...string) {
	t.Helper()
	cmd := exec.Command("/proc/self/exe", "-test.v", "-test.run", pattern)
	cmd.Dir, cmd.SysProcAttr, cmd.Env = "/", attr, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState == nil {
		t.Skipf("cannot start a process with those rights: %v", err)
	} else if t.Logf("%s", out); err != nil {
		t.Fatal(err)
	}
}

func TestAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		return // the other tests have just done that
	}
	b := newBox(t, Namespaces)
	must(t, os.Chmod(filepath.Dir(b.root), 0o755))
	b.outside(`chmod 755 .; mkdir -p others/shut/project others/unlisted/mine; echo mine > others/unlisted/mine/f
		chmod -R a+rX others; chmod 700 others/shut; chmod 711 others/unlisted`)
	// A system may deny ordinary users what it grants root, so they may skip.
	rerun(t, ".", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 54321, Gid: 54321}},
		"OTHERS="+b.path("others"), "HOME=/", "TMPDIR=/tmp", "LINEAL_TEST_ALL=", "GOCOVERDIR=")
}
