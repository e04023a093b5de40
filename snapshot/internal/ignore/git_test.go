//go:build linux

package ignore

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"lineal/objstore/storetest"
)

// TestAgreesWithGit needs a file system that keeps case and raw bytes.
func TestAgreesWithGit(t *testing.T) {
	git, root := storetest.Program(t, "git"), t.TempDir()
	run := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), git, args...)
		cmd.Dir = root
		cmd.Env = []string{"HOME=" + root, "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("git %v: %v", args, err)
		}
		return string(out)
	}
	run("init")
	g := generator{t: t, rand: rand.New(rand.NewPCG(1, 2)), root: root, kept: map[string]bool{}, texts: map[string]string{}}
	for i := range 300 {
		g.folder(fmt.Sprint("tree", i), nil, false, 3)
	}
	listed := map[string]bool{}
	for name := range strings.SplitSeq(run("ls-files", "-z", "-o", "--exclude-standard"), "\x00") {
		listed[name] = true
	}
	for name, kept := range g.kept {
		if kept != listed[name] {
			for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
				t.Logf("rules in %q: %q", dir, g.texts[dir])
			}
			t.Fatalf("%q: kept is %v, but for git it is %v", name, kept, listed[name])
		}
	}
	if all := len(g.kept); len(listed) < all/5 || len(listed) > all*4/5 {
		t.Errorf("git kept %d files of %d, which is too one-sided to show much", len(listed), all)
	}
}

// A generator writes random trees and notes which files Rules keeps.
type generator struct {
	t     *testing.T
	rand  *rand.Rand
	root  string
	kept  map[string]bool
	texts map[string]string
}

func (g *generator) folder(dir string, rules *Rules, ignored bool, depth int) {
	if err := os.Mkdir(filepath.Join(g.root, dir), 0o700); err != nil {
		g.t.Fatal(err)
	}
	if depth == 3 || g.rand.IntN(3) == 0 {
		g.texts[dir] = g.text()
		rules = with(g.t, rules, dir, g.texts[dir])
		g.write(dir+"/.gitignore", g.texts[dir])
	}
	names := []string{"a", "b", "ab", "a.c", "A", "1", "a ", "#a", "!a", "*", "]", "-", `a\`, "é", "\xff"}
	for _, i := range g.rand.Perm(len(names))[:5] {
		name := dir + "/" + names[i]
		if depth > 0 && i < 4 {
			g.folder(name, rules, ignored || rules.Ignores(name, true), depth-1)
			continue
		}
		g.write(name, "")
		g.kept[name] = !ignored && !rules.Ignores(name, false)
	}
}

func (g *generator) text() string {
	var text strings.Builder
	text.WriteString(g.pick("", "", "\xef\xbb\xbf"))
	for range 1 + g.rand.IntN(8) {
		segments := make([]string, 1+g.rand.IntN(3))
		for i := range segments {
			segments[i] = g.segment()
		}
		text.WriteString(g.pick("", "", "", "!", "/", "!/") + strings.Join(segments, g.pick("/", "/", "/", `\/`)))
		text.WriteString(g.pick("", "", "", "/", " ", `\ `, "/ ") + g.pick("\n", "\n", "\r\n"))
	}
	return strings.TrimSuffix(text.String(), g.pick("", "\n"))
}

// segment never puts ** straight after a literal: versions of git disagree on it.
func (g *generator) segment() string {
	switch g.rand.IntN(6) {
	case 0:
		return g.pick("**", "**", "***", "**a", "?**")
	case 1:
		class := "["
		for range 1 + g.rand.IntN(4) {
			class += g.pick("a", "b", "-", "-", "]", "!", "^", `\`, "/", "A", "\xff", "[:", "[:alpha:]", "[:punct:]", "[:no:]")
		}
		return class + "]"
	case 2:
		return g.pick("#a", `\#a`, `\!a`, `\*`, `a\\`, `a\`, "é", "\xff", "??", "[", "")
	}
	return g.pick("a", "b", "ab", "a.c", "*", "?", "a*", "*b", "*.c", "a?", "[ab]", "[!a]*")
}

func (g *generator) pick(choices ...string) string { return choices[g.rand.IntN(len(choices))] }

func (g *generator) write(name, text string) {
	if err := os.WriteFile(filepath.Join(g.root, name), []byte(text), 0o600); err != nil {
		g.t.Fatal(err)
	}
}
