package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"lineal/objstore/storetest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"lineal": main}) }

const scripts = "../../testdata/script"

// TestScripts runs each user story. A line "# needs: A B" names the programs that
// it runs, "shared" the public test files, "linux" tracing and namespaces, and "conda"
// a package cache with scikit-learn. With a line "# remotes: both" it runs
// with $REMOTE in a folder and again on MinIO, and with "# remotes: minio" only so.
func TestScripts(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(scripts, "*.txtar"))
	if len(files) == 0 {
		t.Fatal("no scripts")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		header := func(key string) string {
			_, rest, _ := strings.Cut(string(text), "# "+key+": ")
			return firstLine(rest)
		}
		for _, remote := range map[string][]string{"": {"folder"}, "both": {"folder", "minio"}, "minio": {"minio"}}[header("remotes")] {
			t.Run(remote, func(t *testing.T) {
				t.Parallel()
				runScript(t, file, strings.Fields(header("needs")), remote)
			})
		}
	}
}

func runScript(t *testing.T, file string, needs []string, remote string) {
	if runtime.GOOS == "windows" {
		storetest.Missing(t, "a POSIX shell")
	}
	project, _ := filepath.Abs("internal/demo/project")
	vars := []string{"AWS_EC2_METADATA_DISABLED=true", "LINEAL_AUTHOR=tester", "GIT_CONFIG_NOSYSTEM=1", "PROJECT=" + project}
	for _, need := range needs {
		switch need {
		case "shared":
			vars = append(vars, "SHARED="+storetest.Shared(t, "data"))
		case "linux":
			needLinux(t)
		case "conda":
			vars = append(vars, offlineConda(t)...)
		default:
			storetest.Program(t, need)
		}
	}
	if remote == "minio" {
		server := storetest.MinIO(t)
		vars = append(append(vars, server.Env()...), "REMOTE="+server.URL("project"))
	}
	testscript.Run(t, testscript.Params{
		Files: []string{file},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, "REMOTE="+filepath.Join(env.WorkDir, "bucket"), "XDG_CACHE_HOME="+filepath.Join(env.WorkDir, "cache")), vars...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "is": is, "get": get, "nowhere": nowhere},
	})
}

func needLinux(t *testing.T) {
	if runtime.GOOS != "linux" || exec.Command("unshare", "--user", "--map-root-user", "--mount", "true").Run() != nil {
		storetest.Missing(t, "Linux with user namespaces")
	}
}

func offlineConda(t *testing.T) []string {
	if storetest.Program(t, "micromamba"); os.Getenv("LINEAL_TEST_CONDA") == "" {
		storetest.Missing(t, "a conda environment with scikit-learn, named by LINEAL_TEST_CONDA")
	} else if testing.Short() {
		t.Skip("it builds environments")
	}
	return []string{"CONDA=" + os.Getenv("LINEAL_TEST_CONDA"), "CONDA_PKGS_DIRS=" + os.Getenv("LINEAL_TEST_CONDA_PKGS"), "MAMBA_OFFLINE=true"}
}

// exits CODE PROGRAM ARGS runs a program that must end with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit status %d, want %s", code, args[0])
	}
}

// is PATH VALUE checks a part of the one JSON document on stdout.
func is(ts *testscript.TestScript, negated bool, args []string) {
	if got := part(ts, args[0]); (got == args[1]) == negated {
		ts.Fatalf("%s is %s", args[0], got)
	}
}

// get NAME PATH sets a variable to a part of that document.
func get(ts *testscript.TestScript, _ bool, args []string) { ts.Setenv(args[0], part(ts, args[1])) }

func part(ts *testscript.TestScript, path string) string {
	var doc any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &doc))
	text, err := pick(doc, strings.Split(path, "."))
	ts.Check(err)
	return text
}

// pick follows keys and indexes. "count" counts a list, and "*" joins what the rest
// of the path gives for each item.
func pick(doc any, path []string) (string, error) {
	if len(path) == 0 {
		if text, ok := doc.(string); ok {
			return text, nil
		}
		data, err := json.Marshal(doc)
		return string(data), err
	}
	items, isList := doc.([]any)
	fields, _ := doc.(map[string]any)
	i, notIndex := strconv.Atoi(path[0])
	switch field, ok := fields[path[0]]; {
	case ok:
		return pick(field, path[1:])
	case isList && path[0] == "count":
		return strconv.Itoa(len(items)), nil
	case isList && path[0] == "*":
		var all []string
		for _, item := range items {
			text, err := pick(item, path[1:])
			if all = append(all, text); err != nil {
				return "", err
			}
		}
		return strings.Join(all, ","), nil
	case notIndex == nil && i < len(items):
		return pick(items[i], path[1:])
	}
	return "", fmt.Errorf("no %s in %v", path[0], doc)
}

func TestEveryCommandIsInAScriptWithJSON(t *testing.T) {
	var all []byte
	files, _ := filepath.Glob(filepath.Join(scripts, "*.txtar"))
	for _, file := range files {
		text, _ := os.ReadFile(file)
		all = append(all, text...)
	}
	for _, g := range commands() {
		for _, c := range g.commands {
			if !regexp.MustCompile(`lineal ` + c.name + `\b.* --json`).Match(all) {
				t.Errorf("no script runs %s with --json", c.name)
			}
		}
	}
}
