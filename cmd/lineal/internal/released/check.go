package released

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"lineal/objstore/storetest"
)

// places are where the questions are asked: in the release's own workspace, and in a
// clone of its remote.
var places = []string{"work", "clone"}

// An Answer is what one command gave.
type Answer struct {
	Command string `json:"command"`
	Exit    int    `json:"exit"`
	JSON    any    `json:"json"`
	// Files is what a restore wrote: for each path its type, and the SHA-256 of its bytes.
	Files map[string]string `json:"files,omitempty"`

	stderr string
}

// Check fails unless a fixture is sound, gives the answers that its release did, takes
// new work, and replays its runs.
func Check(t *testing.T, packed []byte) {
	for _, place := range places {
		t.Run(place, func(t *testing.T) {
			t.Parallel()
			f := unpack(t, packed)
			f.enter(place)
			for _, command := range []string{"verify", "verify --remote origin"} {
				f.compare(Answer{Command: command, JSON: map[string]any{"sound": true}}, f.ask(place, command))
			}
			for _, want := range f.answers()[place] {
				f.compare(want, f.ask(place, want.Command))
			}
			if place == "work" {
				f.perform(place, "sequel")
			}
		})
	}
	t.Run("replays", func(t *testing.T) {
		t.Parallel()
		storetest.Program(t, "sh")
		f := unpack(t, packed)
		f.enter("clone")
		f.perform("clone", "replays")
	})
}

// Answers returns what a fixture's release said in its workspace.
func Answers(t *testing.T, packed []byte) []Answer { return unpack(t, packed).answers()["work"] }

func (f fixture) answers() (all map[string][]Answer) {
	f.must(json.Unmarshal(f.read("answers.json"), &all))
	for _, place := range places {
		if len(all[place]) == 0 {
			f.Fatalf("the fixture has no answers from %s", place)
		}
	}
	return all
}

// record asks the recipe's questions, and those about each version and run.
func (f fixture) record() map[string][]Answer {
	questions := f.lines("questions")
	for _, r := range f.records() {
		switch version := r.Body.Dataset + "@" + r.id; r.Kind {
		case "version":
			questions = append(questions, "show "+version, "restore "+version+" --to "+restored)
		case "run":
			questions = append(questions, "show "+r.id)
		}
	}
	all := map[string][]Answer{}
	for _, place := range places {
		f.enter(place)
		for _, question := range questions {
			question, refused := strings.CutPrefix(question, "! ")
			a := f.ask(place, question)
			// Some versions are expired or erased, and those refusals are answers too.
			if excused := strings.HasSuffix(question, restored) && givenUp(a.stderr); (a.Exit != 0) != refused && !excused {
				f.Errorf("in %s, lineal %s exits with %d:\n%s", place, question, a.Exit, a.stderr)
			}
			all[place] = append(all[place], a)
		}
	}
	return all
}

func givenUp(message string) bool {
	return strings.Contains(message, "expired") || strings.Contains(message, "erased")
}

func (f fixture) enter(place string) {
	if place == "clone" {
		if a := f.ask(".", "clone bucket clone"); a.Exit != 0 {
			f.Fatalf("it cannot be cloned:\n%s", a.stderr)
		}
	}
}

func (f fixture) lines(name string) (all []string) {
	for line := range strings.Lines(string(f.read(name))) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			all = append(all, line)
		}
	}
	return all
}

// perform runs a list of lines such as: commit new.txt => {"changed": true}
func (f fixture) perform(place, list string) {
	for _, line := range f.lines(list) {
		command, doc, _ := strings.Cut(line, " => ")
		want := Answer{Command: command}
		f.must(json.Unmarshal([]byte(doc), &want.JSON))
		f.compare(want, f.ask(place, command))
	}
}

// restored is where a question restores to.
const restored = "../restored"

func (f fixture) ask(place, command string) Answer {
	var stderr strings.Builder
	c := exec.CommandContext(f.Context(), "lineal", append(strings.Fields(command), "--json")...)
	c.Dir, c.Stderr = f.path(place), &stderr
	c.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.path("home"), "TMPDIR=" + os.TempDir(), "LINEAL_AUTHOR=tester"}
	out, err := c.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		f.must(err)
	}
	a := Answer{Command: command, Exit: c.ProcessState.ExitCode(), stderr: stderr.String()}
	if err := json.Unmarshal(bytes.ReplaceAll(out, []byte(f.dir), []byte(top)), &a.JSON); err != nil {
		f.Fatalf("lineal %s gives no JSON: %v\n%s", command, err, a.stderr)
	}
	to := f.path(place + "/" + restored)
	if _, err := os.Lstat(to); err == nil {
		a.Files = map[string]string{}
		f.walk(to, func(name string, mode fs.FileMode, data []byte) {
			a.Files[name] = fmt.Sprintf("%v %x", mode&(fs.ModeType|0o100), sha256.Sum256(data))
		})
		f.must(os.RemoveAll(to))
	}
	return a
}
