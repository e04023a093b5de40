package snapshot_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"lineal/objstore/storetest"
	"lineal/snapshot"
)

func runGit(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), storetest.Program(t, "git"), append([]string{"-c", "user.name=A", "-c", "user.email=a@example.com"}, args...)...)
	// Inside a hook, git's own variables would lead to the project's repository.
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func deskInGit(t *testing.T) (d *desk, commitCode func()) {
	t.Helper()
	d = newDesk(t)
	runGit(t, d.Root(), "init", "-b", "main")
	return d, func() {
		runGit(t, d.Root(), "add", "-A")
		runGit(t, d.Root(), "commit", "-m", "work")
	}
}

func TestGitSeesNoData(t *testing.T) {
	t.Parallel()
	d, commitCode := deskInGit(t)
	for _, name := range []string{"data/raw", "run [1]", "#hash", "!bang", "star*", "space "} {
		d.save(name, layout{"f": "1"})
	}
	d.write(layout{"data/README": "", "start.py": ""})
	commitCode()
	if got := runGit(t, d.Root(), "ls-files"); got != ".gitignore\ndata/README\nlineal.lock\nstart.py\n" {
		t.Fatalf("git has\n%s", got)
	}
}

func TestGitMergesWorkOnDifferentDatasets(t *testing.T) {
	t.Parallel()
	for _, sides := range [][2]string{{"b", "d"}, {"d", "e"}, {"b", "c"}, {"d", "c"}, {"a", "c"}, {"c", "e"}} {
		d, commitCode := deskInGit(t)
		d.save("b", layout{"f": "0"})
		d.save("d", layout{"f": "0"})
		commitCode()
		runGit(t, d.Root(), "switch", "-c", "dev")
		d.save(sides[0], layout{"f": "1"})
		commitCode()
		d.remove(sides[0])
		runGit(t, d.Root(), "switch", "main")
		d.restoreLocked()
		d.save(sides[1], layout{"f": "2"})
		commitCode()

		runGit(t, d.Root(), "merge", "dev")
		d.restoreLocked()
		d.holds(sides[0], layout{"f": "1"})
		d.holds(sides[1], layout{"f": "2"})
		if changed := runGit(t, d.Root(), "status", "--short"); changed != "" {
			t.Fatalf("after merging %q, git sees\n%s", sides, changed)
		}
	}
}

func TestGitCloneThenRestore(t *testing.T) {
	t.Parallel()
	a, commitCode := deskInGit(t)
	a.write(layout{"src/train.py": "pass"})
	a.save("data", layout{"f": "1"})
	a.share(t)
	commitCode()
	a.save("data", layout{"f": "1", "unseen": "2"})
	a.push()

	dir := t.TempDir()
	runGit(t, dir, "clone", "-c", "core.autocrlf=true", a.Root(), ".")
	b := deskAt(t, filepath.Join(dir, "src"), snapshot.Options{}, snapshot.CloneLocked)
	b.restoreLocked()
	b.holds("data", layout{"f": "1"})
	if changed := runGit(t, dir, "status", "--short"); changed != "" {
		t.Fatalf("git sees\n%s", changed)
	}

	// Work on the pinned version must not undo the one that followed it.
	b.write(layout{"data/mine": "3"})
	b.commit("../data")
	b.merge("data@main", snapshot.Neither)
	b.holds("data", layout{"f": "1", "unseen": "2", "mine": "3"})
}

func TestLockedPullsWhatItLacks(t *testing.T) {
	t.Parallel()
	a, b := twoClones(t)
	v := a.save("data", layout{"f": "2"})
	fresh := newDesk(t)
	for _, d := range []*desk{b, fresh} {
		d.write(layout{"lineal.lock": a.text("lineal.lock")})
	}
	_, err := b.Locked(b.ctx)
	failsWith(t, err, snapshot.ErrUnknown, v.String(), "pushed")
	a.push()
	for _, d := range []*desk{b, fresh} {
		d.restoreLocked()
		d.holds("data", layout{"f": "2"})
		d.is("data", snapshot.Clean)
	}
}

func TestLockSwitchesToTheBranchThatItPins(t *testing.T) {
	t.Parallel()
	d, _, onDev := forked(t, layout{"f": "0"}, layout{"f": "1"}, layout{"f": "2"})
	d.write(layout{"lineal.lock": fmt.Sprintf("dataset data\nversion %s\n", onDev.ID)})
	d.restoreLocked()
	d.means("data@dev", d.save("data", layout{"f": "3"}))
}

func TestCloneLockedNeedsARemote(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for text, class := range map[string]error{"": snapshot.ErrNoRemote, "remote gone": snapshot.ErrNoRepository} {
		files := layout{"lineal.lock": text}
		files.writeTo(t, dir)
		_, err := snapshot.CloneLocked(t.Context(), dir, snapshot.Options{})
		failsWith(t, err, class)
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Fatalf("a failed clone left %v", entries)
		}
	}
}
