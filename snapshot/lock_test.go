package snapshot_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"lineal/snapshot"
)

func (d *desk) pins() string {
	d.t.Helper()
	targets, err := d.Locked(d.ctx)
	noError(d.t, err)
	return fmt.Sprint(targets)
}

func TestLockIsSortedAndFollowsTheFiles(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	_, err := d.Locked(d.ctx)
	failsWith(t, err, fs.ErrNotExist, "lineal.lock")
	first := d.save("z", layout{"f": "1"})
	d.save("z", layout{"f": "2"})
	odd := d.save(`"a" #b `, layout{"f": "1"})
	d.restore(first.String())
	d.write(layout{"failed": "half"})
	d.produce("failed", snapshot.Failed)
	want := fmt.Sprintf(`# The data that goes with this code. To get it: lineal restore

dataset ""a" #b "
version %s

dataset "z"
version %s

# Written by lineal. Keep this file in git.
`, odd.ID, first.ID)
	if got := d.text("lineal.lock"); got != want || d.pins() != fmt.Sprint([]any{odd, first}) {
		t.Fatalf("the lock pins %s, and is\n%s", d.pins(), got)
	}
}

func TestLockAsEditorsSaveIt(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.save("a", layout{"f": "1"})
	d.save("b c", layout{"f": "2"})
	lock, want := d.text("lineal.lock"), d.pins()
	for _, saved := range []string{
		"\uFEFF" + strings.ReplaceAll(lock, "\n", "\r\n"),
		strings.ReplaceAll(lock, "\n", "\r"),
		strings.ReplaceAll(lock, "\n", " \n\t"),
		strings.ReplaceAll(lock, "version ", "version\t"),
		strings.ReplaceAll(lock, `"`, ""),
	} {
		d.write(layout{"lineal.lock": saved})
		if got := d.pins(); got != want {
			t.Errorf("%q pins %s, want %s", saved, got, want)
		}
		d.changesNothing(func() { d.commit("a") })
	}
}

func TestSpoiltLockIsExplainedAndKept(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	v := d.save("a", layout{"f": "1"})
	stanza := fmt.Sprintf("dataset a\nversion %s\n", v.ID)
	for text, says := range map[string]string{
		"":                                    "pins no dataset",
		"dataset a\n":                         "cut short",
		stanza[:len(stanza)-9]:                "line 2",
		stanza + stanza:                       "line 3: a is pinned twice",
		"<<<<<<< HEAD\n" + stanza:             "line 1: git left a conflict",
		"version 1\n":                         "line 1: expected",
		"dataset ../x\n":                      "cannot name a dataset",
		"\xff\xfed\x00a\x00":                  "UTF-8",
		"dataset b\nversion " + v.ID.String(): "may not have pushed",
	} {
		d.write(layout{"lineal.lock": text})
		_, err := d.Locked(d.ctx)
		failsWith(t, err, nil, "lineal.lock", says)
	}
	d.write(layout{"lineal.lock": "<<<<<<< HEAD\n"})
	d.means("a", d.save("a", layout{"f": "2"}))
	if !d.warned("conflict") || d.text("lineal.lock") != "<<<<<<< HEAD\n" {
		t.Fatalf("warned %q, and left %q", d.warnings, d.text("lineal.lock"))
	}
}

func TestLockKeepsARelativeRemote(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.save("a", layout{"f": "1"})
	_, err := d.AddRemote(d.ctx, "origin", "backup")
	noError(t, err)
	d.write(layout{"lineal.lock": strings.Replace(d.text("lineal.lock"), d.path("backup"), "./backup", 1)})
	if d.save("a", layout{"f": "2"}); !strings.Contains(d.text("lineal.lock"), "\nremote ./backup\n") {
		t.Fatalf("the lock is\n%s", d.text("lineal.lock"))
	}
}

func TestGitignoreKeepsWhatTheUserWrote(t *testing.T) {
	t.Parallel()
	for before, want := range map[string]string{
		"":                      "/a\n/b\n",
		"*.log":                 "*.log\n/a\n/b\n",
		"\uFEFF/b\r\n*.log\r\n": "\uFEFF/a\r\n/b\r\n*.log\r\n",
		"#!mode\n/a":            "#!mode\n/a\n/b\n",
		"#!mode\n":              "#!mode\n/a\n/b\n",
	} {
		d := newDesk(t)
		d.write(layout{".gitignore": before, "a": "1", "b": "2"})
		for _, dataset := range []string{"b", "a", "b"} {
			d.commit(dataset)
		}
		if got := layoutOf(t, d.Root())[".gitignore"]; got != want {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
}

func TestGitignoreThatIsALinkIsNotFollowed(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.write(layout{".gitignore": "->notes", "notes": "mine"})
	if d.save("data", layout{"a": "1"}); d.text("notes") != "mine" || !d.warned(".gitignore") {
		t.Fatalf("the notes are %q, and the warnings %q", d.text("notes"), d.warnings)
	}
}
