package gitinfo

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"lineal/objstore/storetest"
)

func TestTracked(t *testing.T) {
	storetest.Program(t, "git")
	sh, dir := storetest.Program(t, "sh"), t.TempDir()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("GIT_CEILING_DIRECTORIES", dir)
	run := func(script string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), sh, "-ec", script)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	expect := func(folder string, want ...string) {
		t.Helper()
		got := Tracked(t.Context(), filepath.Join(dir, folder))
		if !slices.Equal(slices.Sorted(maps.Keys(got)), want) {
			t.Errorf("Tracked(%s) = %v, want %q", folder, got, want)
		}
	}

	run(`mkdir -p lib top/src; touch lib/lib.py top/a.py top/untracked.py "top/src/é b.py"`)
	expect("top")
	expect("absent")

	run(`git -C top init -q; git -C top add a.py src`)
	expect("top", "a.py", "src/é b.py")
	expect("top/src", "é b.py")

	run(`cd lib; git init -q; git add .; git -c user.name=a -c user.email=a@b.test commit -qm one
		cd ../top; git -c protocol.file.allow=always submodule -q add ../lib vendor; ln -s top/src ../link`)
	expect("top", ".gitmodules", "a.py", "src/é b.py", "vendor/lib.py")
	expect("link", "é b.py")

	run(`echo broken > top/.git/modules/vendor/index`)
	expect("top", ".gitmodules", "a.py", "src/é b.py", "vendor")

	t.Setenv("GIT_DIR", filepath.Join(dir, "lib", ".git")) // as in a hook of another repository
	expect("top/src", "é b.py")

	t.Setenv("PATH", t.TempDir())
	expect("top")
}
