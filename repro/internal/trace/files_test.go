//go:build linux && (amd64 || arm64)

package trace

import (
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestWhatCommandsDoToFiles(t *testing.T) {
	const setup = `mkdir -p d/sub empty ignored; for f in a b d/f d/sub/g ignored/f; do echo old > $f; done
		ln -s a link; ln -s d/sub short; ln -s new dangling; ln -s loop loop; ln -s ../a ignored/out; mkfifo fifo`
	for _, c := range []struct{ name, script, want string }{
		{"reads", `cat a ./d//f $T/b a`, "read a, read d/f, read b"},
		{"lists", `ls d; ls d; ls short/`, "list d, list short=d/sub"},
		{"misses", `! cat new no/such a/x dangling`, "miss new, miss no/such, miss a/x, miss dangling=new"},
		{"writes", `echo >> a; echo > b; echo >> new; : <> d/f`, "update a appending, replace b, replace new, update d/f"},
		{"names", `mkdir m; mv a m/a; ln b c; ln -s b s; rm b; rmdir empty`,
			"mkdir m, rename a m/a, link b c, replace s, remove b, remove empty"},
		{"bound to fail", `! mkdir d no/such; ! rmdir d a; ! unlink d; ! ln a b; ! (: > no/such); ! cat loop a/ d`, ""},
		{"a pipe with a name", `: <> fifo; rm fifo`, ""},
		{"another working folder", `cd d; cat f ../a; cd sub; (cd /; cat .$T/b); cat g`, "read d/f, read a, read b, read d/sub/g"},
		{"a working folder that moves", `cd d; mv ../d ../e; cat f`, "rename d e, read e/f"},
		{"a working folder that is gone", `cd empty; rmdir ../empty; ! cat f`, "remove empty"},
		{"links", `cat link short/g; echo > dangling; rm link`, "read link=a, read short/g=d/sub/g, replace dangling=new, remove link"},
		{"up from a link", `cat short/../f d/../link`, "read d/f, read link=a"},
		{"descriptors", `exec 7< d 8< a; cat /proc/self/fd/7/f; echo >> /dev/fd/8; echo | cat /dev/stdin`, "read a, read d/f, update a appending"},
		{"ignored", `cat ignored/f; echo > ignored/g; mv ignored/g g`, "rename ignored/g g"},
		{"a link out of what is ignored", `cat ignored/out`, "read ignored/out=a"},
		{"a file read again once replaced", `cat a; mv b a; cat a a`, "read a, rename b a, read a"},
		{"a folder read again once replaced", `cat d/f; mv d e; mv e d; cat d/f`, "read d/f, rename d e, rename e d, read d/f"},
		{"a change repeated after a new read", `echo >> a; echo >> a; cat b; echo >> a; cat b; echo >> a`, "update a appending, read b, update a appending"},
		{"odd bytes", `echo > "$(printf 'x\377y')"`, "replace x\xffy"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(t, setup).sh(c.script + "; true")
			if got := strings.Join(s.only(fileOps...), ", "); got != c.want {
				t.Errorf("got  %q\nwant %q", got, c.want)
			}
		})
	}
}

func TestCallsThatNoShellMakes(t *testing.T) {
	newSite(t, `mkdir d; for f in a b c e f; do echo old > d/$f; done`).play("calls").expect(
		"read d/a", "read d/b", "read d/c", "update d/e", "replace d/f", "mkdir d/m", "replace d/s", "link d/a d/m/a",
		"rename d/a d/b", "rename d/b d/a", "remove d/c", "replace d/named", "list d")
}

func TestStampIsOfTheFileBefore(t *testing.T) {
	s := newSite(t, `echo old > f; chmod 640 f`)
	before, err := os.Stat(s.path("f"))
	must(t, err)
	s.sh(`echo longer > f; echo > g`)
	old, absent := s.events[1].Stamp, s.events[2].Stamp
	if old.Size != 4 || old.Mode != 0o640 || old.Modified != before.ModTime().UnixNano() || old.Inode == 0 || absent != (Stamp{}) {
		t.Errorf("got %+v and %+v", old, absent)
	}
}

// Handle dawdles, so that a process that was not held would get ahead of it.
func TestEachChangeWaitsForHandle(t *testing.T) {
	s := newSite(t, `mkdir empty; for f in a b c d e; do echo old > $f; done`)
	s.also = func(e Event) {
		if !e.Op.Changes() {
			return
		}
		time.Sleep(10 * time.Millisecond)
		for _, p := range []Place{e.Place, e.To} {
			var st unix.Stat_t
			var now Stamp
			if unix.Lstat(p.Real, &st) == nil {
				now = stampOf(&st)
			}
			if now != p.Stamp {
				t.Errorf("%s: was %+v, and is %+v already", s.describe(e), p.Stamp, now)
			}
		}
	}
	s.sh(`echo >> a & echo > b & echo > new & mv c moved & ln d linked & rm e & mkdir made & rmdir empty & ln -s a s & wait`)
	s.expectInAnyOrder("update a appending", "replace b", "replace new", "rename c moved", "link d linked", "remove e", "mkdir made", "remove empty", "replace s")
}

func TestOthersRunWhileOneIsHeld(t *testing.T) {
	s := newSite(t, `echo > a; mkfifo go done`)
	s.also = func(e Event) {
		if e.Op == Replace {
			_ = os.WriteFile(s.path("go"), []byte("\n"), 0)
			_, _ = os.ReadFile(s.path("done"))
		}
	}
	s.sh(`(read x < go; cat a; echo > done) & echo > held; wait`).expect("replace held", "read a")
}

func TestAHeldProcessCanBeKilled(t *testing.T) {
	s := newSite(t, `mkfifo go done`)
	s.also = func(e Event) {
		if e.Path == s.path("held") {
			_ = os.WriteFile(s.path("go"), []byte("\n"), 0)
			_, _ = os.ReadFile(s.path("done"))
		}
	}
	s.sh(`(echo > held) & read x < go; kill -KILL $!; ! wait $!; echo > done; echo > after; test ! -e held`)
	s.expect("replace held", "replace after")
}
