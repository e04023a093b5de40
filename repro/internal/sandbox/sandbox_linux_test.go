package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"lineal/repro/internal/child"
)

func TestOnlyWritableMountsChange(t *testing.T) {
	atEachLevel(t, func(t *testing.T, b *box) {
		b.outside(`mkdir stage input other; echo old > other/f; echo in > input/f`)
		b.mount("stage", "stage", Writable)
		b.mount("input", "input", ReadOnly)
		b.dir = b.path("stage")
		b.inside(`holds $T/other/f old; holds $T/input/f in
			for d in other input; do
				no "echo new > $T/$d/f"; no "echo new > $T/$d/g"; no "rm $T/$d/f"
				no "mkdir $T/$d/d"; no "mv $T/$d/f ."; no "ln $T/$d/f linked"
			done
			mkdir a b; echo out > a/f`)
		if b.Level == Namespaces || landlockABI() >= abiTruncate {
			b.python(`import os
os.rename("a/f", "b/f")
os.rename("b/f", "a/f")
try: os.truncate("../other/f", 0)
except OSError: pass`)
		}
		b.outside(`holds stage/a/f out; holds other/f old; holds input/f in`)
	})
}

func TestHiddenFilesCannotBeRead(t *testing.T) {
	atEachLevel(t, func(t *testing.T, b *box) {
		b.outside(`mkdir -p today/data; echo new > today/code; echo in > today/data/f; echo near > near; echo s > single; ln -s today link`)
		b.Hide = []string{b.path("link"), b.path("single"), b.path("absent")}
		b.mount("today/data", "today/data", ReadOnly)
		b.inside(`no "cat $T/today/code"; no "cat $T/link/code"; no "ls $T/today | grep code"; no "grep s $T/single"
			no "cat /proc/$PPID/root$T/today/code"; no "touch $T/today/new"
			holds $T/today/data/f in; holds $T/near near`)
	})
}

func TestTheCommandIsAnOrdinaryChild(t *testing.T) {
	atEachLevel(t, func(t *testing.T, b *box) {
		b.inside(fmt.Sprintf(`is $PPID %d; is $(id -u) %d; is $(id -g) %d
			echo > /dev/null; echo > /dev/stdout; echo > /dev/stderr; ls /sys/devices; printf name > /proc/self/comm`,
			os.Getpid(), os.Geteuid(), os.Getegid()))
		b.python(`import multiprocessing, os, pty
with multiprocessing.get_context("fork").Pool(2) as pool: assert pool.map(abs, [-1, -2]) == [1, 2]
ours, theirs = pty.openpty()
with open(os.ttyname(theirs), "w") as f: f.write("x")
assert os.read(ours, 1) == b"x"`)
		for script, want := range map[string]int{"exit 7": 7, "kill -TERM $$": 143} {
			if result, err := child.Run(b.command("sh", "-c", script)); err != nil || result.ExitCode != want {
				t.Errorf("%s: got %+v, %v", script, result, err)
			}
		}
		if _, err := child.Run(b.command("lineal-no-such-program")); !errors.Is(err, child.ErrNotFound) {
			t.Errorf("a missing program gave %v", err)
		}
	})
}

func TestNetworkIsOffUnlessAllowed(t *testing.T) {
	atEachLevel(t, func(t *testing.T, b *box) {
		if b.Level == Landlock && landlockABI() < abiTCP {
			t.Skip("this kernel's Landlock cannot refuse TCP")
		}
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		connect := fmt.Sprintf(`import socket; failed = socket.socket().connect_ex(("127.0.0.1", %d)); `, listener.Addr().(*net.TCPAddr).Port)
		b.python(connect + "assert failed")
		if b.Level == Namespaces {
			b.python(`import socket; s = socket.create_server(("127.0.0.1", 0)); socket.create_connection(s.getsockname())`)
		}
		b.Network = true
		b.python(connect + "assert not failed")
	})
}

func TestDatagramsStayInUnlessAllowed(t *testing.T) {
	atEachLevel(t, func(t *testing.T, b *box) {
		if b.Level == Landlock && landlockABI() < abiUDP {
			t.Skip("this kernel's Landlock cannot refuse UDP")
		}
		listener, err := net.ListenPacket("udp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		for _, b.Network = range []bool{false, true} {
			b.python(fmt.Sprintf(`import contextlib, socket
with contextlib.suppress(PermissionError): socket.socket(type=socket.SOCK_DGRAM).sendto(b"%v", ("127.0.0.1", %d))`,
				b.Network, listener.LocalAddr().(*net.UDPAddr).Port))
		}
		first := make([]byte, 8)
		must(t, listener.SetReadDeadline(time.Now().Add(time.Minute)))
		if n, _, err := listener.ReadFrom(first); string(first[:n]) != "true" {
			t.Errorf("got %q, %v", first[:n], err)
		}
	})
}

// Landlock refuses every mount, as a hardened system does.
func TestBestFallsBackWhereMountsAreRefused(t *testing.T) {
	if os.Getenv("NO_MOUNTS") != "" {
		if level, why := Best(""); level != Landlock || !strings.Contains(why, "cannot mount") {
			t.Errorf("got %s, %q", level, why)
		}
		return
	}
	b := newBox(t, Landlock)
	b.outside(`mkdir tmp`)
	b.mount("tmp", "tmp", Writable)
	c := b.command()
	c.Through = func(cmd *exec.Cmd) error {
		cmd.Args = []string{"/proc/self/exe", "-test.run", "^" + t.Name() + "$"}
		cmd.Env = append(cmd.Env, "NO_MOUNTS=1", "TMPDIR="+b.path("tmp"), "GOCOVERDIR=")
		return b.Through(cmd)
	}
	b.script(c, "")
}

func TestBadSpecsAreRefused(t *testing.T) {
	b := newBox(t, Namespaces)
	b.outside(`ln -s loop loop; mkdir stage; touch stage/file`)
	for want, m := range map[string]Mount{
		"not absolute":   {From: b.root, To: "relative"},
		"no such file":   {From: b.path("absent"), To: b.root},
		"symbolic links": {From: b.root, To: b.path("loop/x")},
		"file exists":    {From: b.root, To: b.path("stage/file")},
	} {
		b.Mounts = []Mount{m, {b.path("stage"), b.path("stage"), Writable}}
		if _, err := child.Run(b.command("true")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBestGoesNoHigherThanAsked(t *testing.T) {
	if level, why := Best(None); level != None || why != "" {
		t.Errorf("got %s, %q", level, why)
	}
	if level, _ := Best(Landlock); level == Namespaces {
		t.Errorf("got %s", level)
	}
}

func TestRemoveOpensShutFolders(t *testing.T) {
	b := &box{t: t, root: t.TempDir()}
	b.outside(`mkdir -p d/shut/in kept; touch d/shut/in/f; ln -s ../kept d/link; chmod 500 kept d/shut/in d; chmod 0 d/shut`)
	must(t, Remove(b.path("d")))
	b.outside(`is "$(ls)" kept; is $(stat -c %a kept) 500`)
}
