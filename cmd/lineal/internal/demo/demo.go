// Package demo tells lineal's story on a small project, by typing its commands.
package demo

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"lineal/cmd/lineal/internal/term"
)

//go:embed project/*.py warehouse scoring/*.py scoring/*.csv
var project embed.FS

// A Result says where the demo is, and how the replay of its first model ended.
type Result struct {
	Workspace string `json:"workspace"`
	Remote    string `json:"remote"`
	Run       string `json:"run"`
	Verdict   string `json:"verdict"`
}

// A story does nothing once a step has failed.
type story struct {
	ctx      context.Context
	programs map[string]string
	top, dir string
	screen   *os.File
	out      *term.Writer
	err      error
}

// Run tells the story in dir, which must be new or empty, or else in a temporary
// folder. Program is the path of lineal.
func Run(ctx context.Context, program, dir string, screen *os.File) (*Result, error) {
	python, err := exec.LookPath("python3")
	if err != nil {
		return nil, errors.New("the demo trains its model with python3, which is not on PATH; install it and try again")
	}
	if dir == "" {
		dir, err = os.MkdirTemp("", "lineal-demo-")
	} else if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		err = fmt.Errorf("%s has files in it; name a new folder", dir)
	}
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, err
	}
	s := &story{ctx: ctx, programs: map[string]string{"lineal": program, "python3": python}, top: dir, screen: screen, out: term.NewWriter(screen)}
	result := &Result{Workspace: filepath.Join(dir, "project"), Remote: filepath.Join(dir, "bucket")}
	s.dir = result.Workspace
	s.unpack("project", ".")
	s.tell(result)
	return result, s.err
}

func (s *story) tell(result *Result) {
	clean := []string{"lineal", "run", "-n", "clean", "-i", "data/raw", "-o", "data/clean.csv", "--", "python3", "clean.py"}
	train := []string{"lineal", "run", "-n", "train", "-i", "data/clean.csv", "--model", "model.json", "--metrics", "metrics.json",
		"-p", "depth=3", "--", "python3", "train.py", "{depth}"}
	if runtime.GOOS == "linux" { // where a run sees all that for itself
		clean, train = []string{"lineal", "run", "--", "python3", "clean.py"}, []string{"lineal", "run", "-p", "depth=3", "--", "python3", "train.py", "{depth}"}
	}
	colleague := filepath.Join(s.top, "colleague")

	s.say("Version a season of made-up penguin measurements.")
	s.do("python3", "make_data.py", "2009")
	s.do("lineal", "init")
	s.do("lineal", "commit", "data/raw", "-m", "2009 season", "--tag", "v1")

	s.say("Clean them and train a model. Each run records its data, code and environment.")
	s.do(clean...)
	s.do(train...)
	s.ask(result, "show", "last")
	s.copy("model.json", filepath.Join(colleague, "renamed.json"), "", "")

	s.say("Time passes: a new season arrives, train.py is edited, and the model is replaced.")
	s.do("python3", "make_data.py", "2010")
	s.copy("train.py", filepath.Join(s.dir, "train.py"), "HOLD_OUT = 4  # every fourth", "HOLD_OUT = 3  # every third")
	s.do("lineal", "commit", "data/raw", "-m", "2010 season", "--tag", "v2")
	s.do("lineal", "status")
	s.do("lineal", "update")
	s.do("lineal", "runs", "--job", "train")

	s.say("Share it. A folder stands in for s3://bucket/project.")
	s.do("lineal", "remote", "add", "origin", "../bucket")
	s.do("lineal", "push")

	s.say("A colleague has only the old model, under another name. Can it be made again?")
	s.dir = colleague
	s.do("lineal", "repro", "renamed.json", "--remote", "../bucket")
	var runs struct{ Runs []struct{ Verdict string } }
	if s.ask(&runs, "runs", "--limit", "1", "--remote", "../bucket"); len(runs.Runs) > 0 {
		result.Verdict = runs.Runs[0].Verdict
	}

	s.say("And where did it come from?")
	s.do("lineal", "audit", "renamed.json", "--remote", "../bucket")

	s.say("Back in the project, fetch the record of that replay, and confirm today's model too.")
	s.dir = result.Workspace
	s.do("lineal", "pull")
	s.do("lineal", "repro", "model.json", "--deep")

	s.tellOfWarehouse()
	s.tellOfPrediction()
}

func (s *story) tellOfWarehouse() {
	s.unpack("warehouse", "warehouse")
	s.say("The measurements come from a warehouse. Read its SQL, and a YAML file of what nothing reports.")
	s.do("lineal", "ingest", "warehouse", "--dialect", "postgres", "--namespace", "postgres://lab:5432")

	s.say("What breaks if a column changes there, and who needs to know?")
	s.do("lineal", "impact", "field.visits", "--column", "mass_g", "--assets")
}

func (s *story) tellOfPrediction() {
	s.unpack("scoring", ".")
	s.say("The model names three new birds. Which row, model and data are behind one of its answers?")
	s.do("lineal", "run", "-n", "predict", "-i", "birds.csv", "-i", "model.json", "--predictions", "predictions.csv", "--key", "bird", "--", "python3", "predict.py")
	s.do("lineal", "rows", "predictions.csv", "--match", "bird", "--from", "birds.csv")
	s.do("lineal", "audit", "--prediction", "B2")
}

// unpack writes one of the embedded folders into the project.
func (s *story) unpack(folder, to string) {
	if files, _ := fs.Sub(project, folder); s.err == nil {
		s.err = os.CopyFS(filepath.Join(s.dir, to), files)
	}
}

func (s *story) say(text string) {
	if s.err == nil {
		s.out.Line("\n%s", s.out.Paint(term.Cyan, "# "+text))
	}
}

func (s *story) command(args []string) *exec.Cmd {
	c := exec.CommandContext(s.ctx, s.programs[args[0]], args[1:]...)
	c.Dir, c.Stderr = s.dir, s.screen
	c.Env = append(c.Environ(), "XDG_CACHE_HOME="+filepath.Join(s.top, "cache"))
	return c
}

// do shows a command and runs it.
func (s *story) do(args ...string) {
	if s.err != nil {
		return
	}
	s.out.Line("%s", s.out.Paint(term.Bold, "$ "+term.Quote(args...)))
	s.out.Flush()
	c := s.command(args)
	c.Stdout = s.screen
	if err := c.Run(); err != nil {
		s.err = fmt.Errorf("the demo stopped at %s, in %s: %v", term.Quote(args...), s.dir, err)
	}
}

// ask runs lineal unseen, and reads its answer.
func (s *story) ask(answer any, args ...string) {
	if s.err != nil {
		return
	}
	var out []byte
	if out, s.err = s.command(slices.Concat([]string{"lineal", "--json"}, args)).Output(); s.err == nil {
		s.err = json.Unmarshal(out, answer)
	}
}

// copy writes a file of the project elsewhere, with one piece of it replaced.
func (s *story) copy(name, to, old, replacement string) {
	if s.err != nil {
		return
	}
	var data []byte
	if data, s.err = os.ReadFile(filepath.Join(s.dir, name)); s.err == nil {
		data = bytes.Replace(data, []byte(old), []byte(replacement), 1)
		s.err = errors.Join(os.MkdirAll(filepath.Dir(to), 0o777), os.WriteFile(to, data, 0o666))
	}
}
