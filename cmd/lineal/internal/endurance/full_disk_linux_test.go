//go:build slow

package endurance

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

const noSpace = "no space left on device"

// onSmallDisk returns a workspace that is alone on a file system of 32 MiB.
func onSmallDisk(t *testing.T) *user {
	t.Helper()
	u := newUser(t, nil)
	must(t, unix.Mount("tmpfs", u.dir, "tmpfs", 0, "size=32m"))
	t.Cleanup(func() { must(t, unix.Unmount(u.dir, unix.MNT_DETACH)) })
	u.ok("init")
	return u
}

// leaveRoom shrinks the disk to what is in use and so many bytes more, and returns a
// function that makes it large again.
func (u *user) leaveRoom(bytes int) (free func()) {
	u.t.Helper()
	resize := func(size int) { must(u.t, unix.Mount("", u.dir, "", unix.MS_REMOUNT, fmt.Sprint("size=", size))) }
	var disk unix.Statfs_t
	must(u.t, unix.Statfs(u.dir, &disk))
	resize(int(disk.Blocks-disk.Bfree)*os.Getpagesize() + bytes)
	return func() { resize(32 << 20) }
}

// The disk has a page more each time, until the commit fits.
func TestCommitOnFullDisk(t *testing.T) {
	inNamespaces(t, func() {
		content := files{"a": noise("a", 30_000), "b/c": noise("c", 10_000)}
		seen := map[string]int{}
		for room := 0; seen["fitted"] == 0 && !t.Failed(); room += os.Getpagesize() {
			t.Run(fmt.Sprint(room), func(t *testing.T) {
				u := onSmallDisk(t)
				u.commit("data", sample("old"))
				u.write("data", content)
				free := u.leaveRoom(room)
				r := u.run("commit", "data", "--json")
				wantFiles(t, u.path("data"), content)
				free()
				u.verify()
				switch versions := u.versions("data"); {
				case r.status == 0:
					seen["fitted"]++
				case versions == 1:
					r.wantError(noSpace, "free some space")
					seen["no version"]++
				default:
					// The entry fitted and a cache did not. The version stands, and must be reported.
					if r.wantError(noSpace); !strings.Contains(r.stdout, `"version"`) {
						t.Errorf("a version was made in silence: %s", r)
					}
					seen["version, then an error"]++
				}
				u.ok("commit", "data")
				if got := u.versions("data"); got != 2 {
					t.Errorf("%d versions after the retry, want 2", got)
				}
				u.verify()
				u.wantRestores("data", content)
			})
		}
		wantSeen(t, seen, "no version", "fitted")
	})
}

func TestRunOnFullDisk(t *testing.T) {
	inNamespaces(t, func() {
		u, content := onSmallDisk(t), bulk("in", 4)
		u.commit("data", content)
		args := []string{"run", "-i", "data", "-o", "out", "--", "sh", "-c", "mkdir -p out && cat data/* | tr a-y b-z >out/model"}
		// The output fits once, and not a second time in the store.
		free := u.leaveRoom(6 << 20)
		u.run(args...).wantError(noSpace, "free some space")
		made := read(t, u.path("out"))
		if got := len(made["model"]); got != 4<<20 {
			t.Fatalf("the command's output has %d bytes, want all %d", got, 4<<20)
		}
		wantFiles(t, u.path("data"), content)
		u.run("log", "out").want(1)
		u.verify()

		free()
		u.ok(args...)
		u.verify()
		u.wantRestores("out", made)
	})
}

func TestRestoreOnFullDisk(t *testing.T) {
	inNamespaces(t, func() {
		u, wanted, present := onSmallDisk(t), bulk("old", 4), bulk("new", 4)
		ref := u.commit("data", wanted)
		u.commit("data", present)
		free := u.leaveRoom(2 << 20)
		u.run("restore", ref).wantError(noSpace, "free some space")
		wantFiles(t, u.path("data"), present)

		free()
		u.ok("restore", ref)
		wantFiles(t, u.path("data"), wanted)
	})
}
