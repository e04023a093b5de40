package sandbox

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"lineal/repro/internal/child"
)

func TestMountsNestInAnyOrder(t *testing.T) {
	b := newBox(t, Namespaces)
	// Today's "data" is a link to a shallower place, which must not draw the mount there.
	b.outside(`mkdir -p deep/work/real stage elsewhere; echo today > deep/work/code; echo in > deep/work/real/f
		ln -s $T/elsewhere deep/work/data; echo recorded > stage/code; echo one > single`)
	b.mount("single", "deep/work/data/more/one", ReadOnly)
	b.mount("deep/work/real", "deep/work/data", ReadOnly)
	b.mount("stage", "deep/work", Writable)
	b.dir, b.Hide = b.path("deep/work"), []string{b.path("deep/work"), b.path("deep/work/code")}
	for range 2 {
		b.inside(`holds code recorded; holds data/f in; holds data/more/one one; is "$(ls $T/elsewhere)" ""
			no "touch data/g"; no "echo > data/f"; no "touch data/more/g"; echo out > result`)
		slices.Reverse(b.Mounts)
	}
	b.outside(`holds stage/result out; is "$(ls deep/work/real)" f; no "ls deep/work/result"`)
}

func TestPlacesThatDoNotExist(t *testing.T) {
	b := newBox(t, Namespaces)
	b.outside(`mkdir stage dir dir/folder; echo in > f; echo old > dir/old; touch dir/file; ln -s old dir/link; ln -s ../gone/far dir/dangling`)
	b.mount("stage", "/lineal-test/ann/project", Writable)
	places := []string{"dir/a/b/c", "dir/dangling/f", "dir/file/f", "dir/folder", "/usr/lineal-test/f", "/dev/shm/lineal-test/f"}
	for _, to := range places {
		b.mount("f", to, ReadOnly)
	}
	b.dir = "/lineal-test/ann/project"
	b.inside(`echo out > result; cd $T; for f in gone/far/f ` + strings.Join(places, " ") + `; do holds $f in; done
		holds dir/link old; no "echo > dir/old"; no "touch dir/new"; no "touch /lineal-test/new"; echo > /dev/shm/lineal-test/g`)
	b.outside(`holds stage/result out; for f in dir/a gone /lineal-test /usr/lineal-test /dev/shm/lineal-test; do no "ls $f"; done`)
}

func TestPlacesInOtherUsersFolders(t *testing.T) {
	if os.Getenv("OTHERS") == "" {
		return // TestAsAnOrdinaryUser makes the folders and runs this
	}
	b := newBox(t, Namespaces)
	t.Setenv("MINE", os.ExpandEnv("$OTHERS/unlisted/mine"))
	b.outside(`mkdir stage; echo in > stage/f`)
	b.mount("stage", os.ExpandEnv("$OTHERS/shut/project"), Writable)
	b.mount("stage", os.ExpandEnv("$OTHERS/unlisted/ann/project"), Writable)
	b.inside(`holds $OTHERS/shut/project/f in; holds $OTHERS/unlisted/ann/project/f in; holds $MINE/f mine`)
}

func TestOverlaysKeepWritesFromTheHost(t *testing.T) {
	b := newBox(t, Namespaces)
	b.outside(`mkdir -p 'ho,m:e/.cache' 'ho,m:e/work' stage up-home up-all up-new up-work; echo old > 'ho,m:e/.cache/f'; echo today > 'ho,m:e/work/code'`)
	b.mount("stage", "ho,m:e/work", Writable)
	b.mount("up-work", "ho,m:e/work/tmp", Overlay)
	b.mount("up-home", "ho,m:e", Overlay)
	b.mount("up-all", ".", Overlay) // as with /tmp, it holds Scratch and every From
	b.mount("up-new", "/lineal-test", Overlay)
	b.inside(`cd $T; echo a > new; echo b > /lineal-test/new; cd ho,m:e; holds .cache/f old; echo c > new
		no "cat work/code"; echo d > work/tmp/new`)
	b.outside(`holds up-all/new a; holds up-new/new b; holds up-home/new c; holds stage/tmp/new d; no "ls new"; no "ls ho,m:e/new"`)
}

func TestOverlayDoesNotRevealWhatIsHidden(t *testing.T) {
	b := newBox(t, Namespaces)
	b.outside(`mkdir home up; echo today > home/code`)
	b.Hide = []string{b.path("home")}
	b.mount("up", "home", Overlay)
	b.inside(`is "$(ls $T/home)" ""; echo new > $T/home/f`)
	b.outside(`holds up/f new`)
}

func TestSubmounts(t *testing.T) {
	b := newBox(t, Namespaces)
	if os.Getenv("MAY_MOUNT") == "" {
		var cmd exec.Cmd
		askForNamespaces(&cmd, Spec{Network: true})
		rerun(t, "^TestSubmounts$", cmd.SysProcAttr, "MAY_MOUNT=1")
		return
	}
	b.outside(`mkdir -p 'home/a disk' home/.cache up; echo old > home/f; echo old > home/.cache/f; ln -s f home/link`)
	must(t, syscall.Mount("tmpfs", b.path("home/a disk"), "tmpfs", unix.MS_NOSUID|unix.MS_NOEXEC, ""))
	defer func() { must(t, syscall.Unmount(b.path("home/a disk"), 0)) }()
	b.outside(`echo disk > 'home/a disk/f'`)
	const readOnly = `holds 'a disk/f' disk; no "echo > 'a disk/f'"; no "touch new"`
	b.mount("home", "copy", ReadOnly)
	b.inside(`for d in home copy; do cd $T/$d; ` + readOnly + `; done`)

	c := b.command()
	c.Through = func(cmd *exec.Cmd) error {
		askForNamespaces(cmd, b.Spec)
		return oldKernel.Start(cmd, b.Spec)
	}
	b.script(c, `cd $T/home; `+readOnly)

	b.mount("up", "home", Overlay)
	b.inside(`cd $T/home; holds link old; holds 'a disk/f' disk; echo new > new; no "echo > f"
		if grep -q "home/.cache .* overlay " /proc/self/mountinfo; then echo new > .cache/f; fi`)
	b.outside(`holds up/new new; holds home/.cache/f old; no "ls home/new"`)
}

// oldKernel makes the host read-only as it is done where mount_setattr is missing.
var oldKernel = child.NewShim("old-kernel", func(s Spec) error {
	for _, step := range []func() error{
		func() error { return enterWorkshop(s.Scratch) },
		func() error { return bind(host, guest) },
		func() error { return remountReadOnly(guest) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return pivot(guest, ".")
})

func TestMountsCannotBeUndone(t *testing.T) {
	b := newBox(t, Namespaces)
	b.outside(`mkdir today; echo today > today/code`)
	b.Hide = []string{b.path("today")}
	b.inside(`no "umount $T/today"; no "mount -t tmpfs none $T/today"; is "$(ls $T/today)" ""`)
	if os.Geteuid() != 0 {
		b.inside(`is $(grep -c '^Cap.*0000000000000000' /proc/self/status) 5`)
		return
	}
	b.outside(`echo theirs > f; chown 54321:54321 f; chmod 600 f`)
	b.inside(`holds $T/f theirs; no "echo > $T/f"`)
}

func TestAReplayWithOverlaidHomeAndTmp(t *testing.T) {
	b := newBox(t, Namespaces)
	b.outside(`mkdir home today stage up-home up-tmp; echo today > today/code; echo recorded > stage/code`)
	b.mount("up-home", "home", Overlay)
	b.mount("up-tmp", os.TempDir(), Overlay) // it holds all of $T
	b.mount("stage", "today", Writable)
	b.dir = b.path("today")
	b.inside(`holds code recorded; echo new > $T/home/new; echo new > $T/new`)
	b.python(`import tempfile; tempfile.TemporaryDirectory().cleanup()`)
	b.outside(`holds up-home/new new; no "ls home/new"; no "ls new"`)
}
