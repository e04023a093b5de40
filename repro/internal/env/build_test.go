//go:build unix

package env

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestConcurrentBuildsShareOne(t *testing.T) {
	l := newLab(t, "python3", "uv")
	recorded := l.record(l.wheel("alpha", "1.0"))
	var fresh atomic.Int64
	var builds sync.WaitGroup
	for range 4 {
		builds.Go(func() {
			built, err := l.try(recorded)
			if err != nil || len(glob(built.Prefix, "lib/*/site-packages/alpha.py")) == 0 {
				t.Errorf("built %+v: %v", built, err)
			} else if !built.Cached {
				fresh.Add(1)
			}
		})
	}
	if builds.Wait(); fresh.Load() != 1 {
		t.Errorf("%d builds", fresh.Load())
	}
}

func TestOnlyAWholeEnvironmentIsReused(t *testing.T) {
	l := newLab(t, "python3")
	prefix := l.build(l.record()).Prefix
	for name, damage := range map[string]func() error{
		"no marker":     func() error { return os.Remove(prefix + ".json") },
		"half a marker": func() error { return os.Truncate(prefix+".json", 20) },
		"no folder":     func() error { return os.RemoveAll(prefix) },
		"no Python":     func() error { return os.Remove(venvPython(prefix)) },
	} {
		write(t, prefix, map[string]string{"stale": ""})
		if err := damage(); err != nil {
			t.Fatal(err)
		}
		if l.build(l.record()).Cached || exists(filepath.Join(prefix, "stale")) {
			t.Errorf("with %s it was reused", name)
		}
	}
}

// A killed process closes its lock file and does not unlock it.
func TestBuildWaitsForTheInstallerOfAKilledOne(t *testing.T) {
	l := newLab(t, "python3")
	orphan := exec.CommandContext(t.Context(), l.pythonPath, "-c", "import time; time.sleep(60)")
	_, err := Build(t.Context(), l.record(), BuildOptions{Cache: l.cache, Confine: func(cmd *exec.Cmd, _ []string) error {
		orphan.Stdin = cmd.Stdin
		return errors.Join(orphan.Start(), cmd.Stdin.(*os.File).Close(), errors.New("killed"))
	}})
	if err == nil || orphan.Process == nil {
		t.Fatal(err)
	}
	waited := false
	_, err = Build(t.Context(), l.record(), BuildOptions{Cache: l.cache, Log: func(line string) {
		if strings.HasPrefix(line, "waiting") {
			waited = true
			_, _ = orphan.Process.Kill(), orphan.Wait()
		}
	}})
	if err != nil || !waited {
		t.Errorf("waited: %v; %v", waited, err)
	}
}

func TestInterruptedBuildLeavesNothing(t *testing.T) {
	l := newLab(t, "python3", "uv")
	recorded := l.record(l.wheel("alpha", "1.0"))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err := Build(ctx, recorded, BuildOptions{Cache: l.cache, Log: func(line string) {
		if strings.HasPrefix(line, "installing") {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || len(glob(l.cache, "*")) != 1 || l.build(recorded).Cached {
		t.Errorf("%v; left %q", err, glob(l.cache, "*"))
	}
}

func TestConfinedInstallersWriteOnlyWhereTheyMay(t *testing.T) {
	for _, tools := range [][]string{{"python3", "micromamba"}, {"python3", "micromamba", "uv"}} {
		t.Run(fmt.Sprint(len(tools)), func(t *testing.T) {
			l := newLab(t, tools...)
			recorded := l.record(l.wheel("alpha", "1.0"))
			recorded.Conda = []CondaPackage{l.condaPackage("lab", "hello", "1.0", "echo one")}
			started := 0
			built, err := Build(t.Context(), recorded, BuildOptions{Cache: l.cache, Confine: func(cmd *exec.Cmd, writable []string) error {
				if slices.ContainsFunc(writable, func(folder string) bool { return !isFolder(folder) || folder == realPath(l.cache) }) {
					t.Errorf("writable: %q", writable)
				}
				started++
				return cmd.Start()
			}})
			if err != nil || started != 3 || l.shell(built, `python -c 'import alpha'; hello`) != "one" {
				t.Fatalf("%d installers: %v", started, err)
			}
			left := slices.Concat(glob(os.Getenv("HOME"), "*"), glob(os.Getenv("CONDA_PKGS_DIRS"), "*"))
			// micromamba touches this file to learn whether it may write to a cache.
			left = slices.DeleteFunc(left, func(path string) bool { return filepath.Base(path) == "urls.txt" })
			if len(left) > 0 {
				t.Errorf("they wrote %q", left)
			}
		})
	}
}

func TestActivateReplacesAnotherEnvironment(t *testing.T) {
	b := &Built{Prefix: t.TempDir()}
	write(t, b.Prefix, map[string]string{"conda-meta/history": ""})
	got := b.Activate([]string{
		"PATH=/w/bin:/c/envs/x/bin:/c/condabin:/usr/bin", "VIRTUAL_ENV=/w", "CONDA_PREFIX=/c/envs/x", "CONDA_PREFIX_1=/c", "PYTHONHOME=/p",
		"GDAL_DATA=/c/envs/x/share/gdal", "LD_LIBRARY_PATH=/c/lib:/cuda", "CONDA_EXE=/c/bin/conda", "PWD=/w", "DATA=/w/data", "EMPTY=",
	})
	want := []string{
		"LD_LIBRARY_PATH=/cuda", "CONDA_EXE=/c/bin/conda", "PWD=/w", "DATA=/w/data", "EMPTY=", "PYTHONNOUSERSITE=1",
		"CONDA_PREFIX=" + b.Prefix, "CONDA_DEFAULT_ENV=" + b.Prefix, "CONDA_SHLVL=1", "PATH=" + b.Prefix + "/bin:/c/condabin:/usr/bin",
	}
	if !slices.Equal(got, want) {
		t.Errorf("Activate = %q", got)
	}
}

func TestReasonHidesCredentialsAndProgress(t *testing.T) {
	got := reason("Collecting a\r50%\nERROR: no a at https://me:hunter2@index.test/t/tok3n/a\n\n  try again\n")
	if !slices.Equal(got, []string{"ERROR: no a at https://***index.test/t/***/a", "  try again"}) {
		t.Errorf("reason = %q", got)
	}
}
