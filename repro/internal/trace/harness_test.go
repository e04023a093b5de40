//go:build linux && (amd64 || arm64)

package trace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lineal/objstore/storetest"
	"lineal/repro/internal/child"
)

var opNames = map[Op]string{
	Read: "read", List: "list", Miss: "miss", Exec: "exec", Connect: "connect", Blind: "blind",
	Update: "update", Replace: "replace", MakeFolder: "mkdir", Remove: "remove", Rename: "rename", Link: "link",
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A site is a folder of the test's own, the only one that is watched. Scripts know it
// as $T, and the test binary as $SELF.
type site struct {
	t    testing.TB
	root string
	// also, if set, is called by Handle on each event.
	also func(Event)

	// What the latest run gave.
	events      []Event
	output      string
	result      child.Result
	leftRunning bool
}

// newSite runs the script setup in the folder, untraced.
func newSite(t testing.TB, setup string) *site {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	s := &site{t: t, root: root}
	s.bare("sh", "-ec", setup)
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.root, name) }

func (s *site) self() string {
	self, err := os.Executable()
	must(s.t, err)
	return self
}

func (s *site) command(args ...string) child.Command {
	return child.Command{Args: args, Dir: s.root, Env: append(os.Environ(), "T="+s.root, "SELF="+s.self(), "LC_ALL=C")}
}

// bare runs a command untraced, and returns its output.
func (s *site) bare(args ...string) string {
	s.t.Helper()
	var log strings.Builder
	c := s.command(args...)
	c.Log = &log
	if result, err := child.Run(c); err != nil || result.ExitCode != 0 {
		s.t.Fatalf("untraced: exit code %d, error %v:\n%s", result.ExitCode, err, &log)
	}
	return log.String()
}

func (s *site) start() *Tracer {
	s.t.Helper()
	s.events = nil
	tracer, err := Start(Options{Ignore: []string{"/", s.path("ignored")}, Except: []string{s.root}, Handle: s.handle})
	if err != nil {
		storetest.Missing(s.t, "a tracer: "+err.Error())
	}
	return tracer
}

func (s *site) handle(events []Event) {
	s.events = append(s.events, events...)
	for _, e := range events {
		if s.also != nil {
			s.also(e)
		}
	}
}

// try traces a command that may fail.
func (s *site) try(c child.Command) error {
	s.t.Helper()
	var log strings.Builder
	var runErr, stopErr error
	tracer := s.start()
	c.Through, c.Log = tracer.Through, &log
	s.result, runErr = child.Run(c)
	s.leftRunning, stopErr = tracer.Stop()
	must(s.t, stopErr)
	s.output = log.String()
	return runErr
}

func (s *site) run(args ...string) *site {
	s.t.Helper()
	if err := s.try(s.command(args...)); err != nil || s.result.ExitCode != 0 {
		s.t.Fatalf("exit code %d, error %v:\n%s", s.result.ExitCode, err, s.output)
	}
	return s
}

func (s *site) sh(script string) *site {
	s.t.Helper()
	return s.run("sh", "-ec", script)
}

// play runs one of the test binary's parts.
func (s *site) play(part ...string) *site {
	s.t.Helper()
	return s.run(append([]string{s.self(), "play"}, part...)...)
}

// python runs a program that lies outside the site.
func (s *site) python(program string, args ...string) *site {
	s.t.Helper()
	file := filepath.Join(s.t.TempDir(), "program.py")
	must(s.t, os.WriteFile(file, []byte(program), 0o600))
	return s.run(append([]string{storetest.Program(s.t, "python3"), file}, args...)...)
}

// describe gives an event as "rename a b". A place whose real path is another is "path=real".
func (s *site) describe(e Event) string {
	words := []string{opNames[e.Op]}
	for _, p := range []Place{e.Place, e.To} {
		if p.Real != p.Path {
			p.Path += "=" + p.Real
		}
		words = append(words, p.Path)
	}
	text := strings.Join(strings.Fields(strings.Join(append(words, e.Note), " ")), " ")
	return strings.NewReplacer(s.root+"/", "", s.root, ".").Replace(text)
}

// only describes the events of some kinds, in order.
func (s *site) only(ops ...Op) (lines []string) {
	for _, e := range s.events {
		if slices.Contains(ops, e.Op) {
			lines = append(lines, s.describe(e))
		}
	}
	return lines
}

// fileOps leaves out Connect too, since libc may ask a local daemon about users.
var fileOps = []Op{Read, List, Miss, Blind, Update, Replace, MakeFolder, Remove, Rename, Link}

// expect checks all the events about files.
func (s *site) expect(want ...string) {
	s.t.Helper()
	same(s.t, s.only(fileOps...), want)
}

func (s *site) expectInAnyOrder(want ...string) {
	s.t.Helper()
	same(s.t, slices.Sorted(slices.Values(s.only(fileOps...))), slices.Sorted(slices.Values(want)))
}

func same(t testing.TB, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got:\n\t%s\nwant:\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

// numbered returns format with each number below n.
func numbered(format string, n int) (lines []string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf(format, i))
	}
	return lines
}
