package endurance

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"syscall"
	"testing"
)

// killEverywhere runs a command in a copy of the user's folder once for each change
// that it makes to the disk, in steps of stride, and kills it just before that change.
// Each time, check looks at what is left and names the state. The result is how often
// each was seen.
func killEverywhere(t *testing.T, origin *user, args []string, check func(*user) string) map[string]int {
	t.Helper()
	seen := map[string]int{}
	for n, finished := 1, false; !finished; n += stride {
		// -run may leave out the subtest, and then it must not be waited for.
		finished = true
		if !t.Run(fmt.Sprint(n), func(t *testing.T) {
			u := origin.twin(t)
			if r := u.signalAt(nthChange(n), syscall.SIGKILL, args...); r.status != 0 {
				r.want(killed)
				finished = false
				seen[check(u)]++
			}
		}) {
			t.FailNow()
		}
	}
	return seen
}

// needTracing ends a test, and not only its subtests, where tracing is refused.
func needTracing(t *testing.T) {
	t.Helper()
	newUser(t, nil).signalAt(nthChange(1), syscall.SIGKILL, "init").want(killed)
}

func TestKillCommitAtAnyChange(t *testing.T) {
	t.Parallel()
	needTracing(t)
	for name, earlier := range map[string]int{"First": 0, "Second": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin, content := newWorkspace(t, nil, ""), sample("new")
			if earlier > 0 {
				origin.commit("data", sample("old"))
			}
			origin.write("data", content)
			args := []string{"commit", "data", "-m", "a message"}
			unbroken := origin.twin(t).ask(args...)

			seen := killEverywhere(t, origin, args, func(u *user) string {
				stored := u.objects("packs") > origin.objects("packs")
				wantFiles(u.t, u.path("data"), content)
				u.verify()
				again := u.ask(args...)
				if again.Snapshot != unbroken.Snapshot {
					u.t.Errorf("the snapshot is %s, and an unbroken commit gives %s", again.Snapshot, unbroken.Snapshot)
				}
				if got := u.versions("data"); got != earlier+1 {
					u.t.Errorf("%d versions, want %d", got, earlier+1)
				}
				u.ok("status", "--exit-code")
				u.verify()
				u.wantRestores("data", content)
				switch {
				case !again.Changed:
					return "committed"
				case stored:
					return "packs and no version"
				}
				return "nothing stored"
			})
			wantSeen(t, seen, "nothing stored", "packs and no version", "committed")
		})
	}
}

func TestKillRestoreAtAnyChange(t *testing.T) {
	t.Parallel()
	needTracing(t)
	origin, wanted, present := newWorkspace(t, nil, ""), sample("old"), sample("new")
	ref := origin.commit("data", wanted)
	origin.commit("data", present)

	seen := killEverywhere(t, origin, []string{"restore", ref}, func(u *user) string {
		left := read(u.t, u.path("data"))
		all := len(left)
		maps.DeleteFunc(left, func(name, _ string) bool { return strings.Contains(name, ".lineal-tmp-") })
		for name, data := range left {
			if data == "" || data != wanted[name] && data != present[name] {
				u.t.Errorf("%s holds the bytes of neither version", name)
			}
		}
		u.ok("restore", ref)
		wantFiles(u.t, u.path("data"), wanted)
		if _, err := os.Stat(u.path("data/only-new")); err == nil {
			u.t.Error("a folder of the other version remains")
		}
		u.verify()
		switch {
		case maps.Equal(left, wanted):
			return "restored"
		case !maps.Equal(left, present):
			return "mixed"
		case len(left) < all:
			return "staged"
		}
		return "untouched"
	})
	wantSeen(t, seen, "untouched", "staged", "mixed", "restored")
}

func TestKillGCAtAnyChange(t *testing.T) {
	t.Parallel()
	needTracing(t)
	origin, kept := newWorkspace(t, nil, ""), sample("kept")
	expired := origin.commit("data", sample("expired"))
	ref := origin.commit("data", kept)
	origin.ok("expire", expired, "--yes")
	unbroken := origin.twin(t)
	unbroken.ok(collect()...)

	seen := killEverywhere(t, origin, collect(), func(u *user) string {
		state := "untouched"
		switch retired := u.objects("journal") > origin.objects("journal"); {
		case retired && u.objects("packs") > unbroken.objects("packs"):
			state = "retired and not deleted"
		case retired:
			state = "deleted"
		case u.objects("packs") > origin.objects("packs"):
			state = "copied and not retired"
		}
		u.wantRestores(ref, kept)
		// These are the bytes that the dead gc was about to free.
		again := u.commit("data", sample("expired"))
		u.ok(collect()...)
		u.verify()
		u.wantRestores(again, sample("expired"))
		return state
	})
	wantSeen(t, seen, "untouched", "copied and not retired", "retired and not deleted")
}

func TestKillCloneAtAnyChange(t *testing.T) {
	t.Parallel()
	needTracing(t)
	remote, content := t.TempDir(), sample("remote")
	author := newWorkspace(t, nil, remote)
	author.commit("data", content)
	author.ok("push")

	seen := killEverywhere(t, newUser(t, nil), []string{"clone", remote, "work"}, func(u *user) string {
		state := "nothing"
		if entries, _ := os.ReadDir(u.path("work")); len(entries) > 0 {
			state = "begun"
		}
		u.ok("clone", remote, "work")
		u.ok("-C", "work", "restore", "data")
		wantFiles(u.t, u.path("work/data"), content)
		u.verify("-C", "work")
		return state
	})
	wantSeen(t, seen, "nothing", "begun")
}
