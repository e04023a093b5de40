//go:build unix

package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
)

// A folder is where a test runs programs. Lineal is on PATH.
type folder struct {
	*testing.T
	dir string
}

func (f folder) command(args ...string) *exec.Cmd {
	c := exec.CommandContext(f.Context(), args[0], args[1:]...)
	c.Dir, c.Env = f.dir, append(os.Environ(), "LINEAL_AUTHOR=tester", "XDG_CACHE_HOME="+f.dir+"-cache")
	return c
}

func (f folder) must(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

func (f folder) run(args ...string) []byte {
	f.Helper()
	var stderr strings.Builder
	c := f.command(args...)
	c.Stderr = &stderr
	out, err := c.Output()
	if err != nil {
		f.Fatalf("%q: %v\n%s%s", args, err, out, &stderr)
	}
	return out
}

// serve returns the URL of a server that lasts as long as the test.
func (f folder) serve() string {
	c := f.command("lineal", "serve", "--json", "--addr", "127.0.0.1:0")
	stdout, err := c.StdoutPipe()
	f.must(err)
	f.must(c.Start())
	f.Cleanup(func() { _ = c.Wait() }) // the test's context has killed it
	var server struct{ URL string }
	f.must(json.NewDecoder(stdout).Decode(&server))
	return server.URL
}

func (f folder) get(url string) (status int, body []byte) {
	reply, err := http.Get(url)
	f.must(err)
	defer reply.Body.Close()
	body, err = io.ReadAll(reply.Body)
	f.must(err)
	return reply.StatusCode, body
}

func TestRoutesGiveTheJSONOfTheirCommands(t *testing.T) {
	t.Parallel()
	f := folder{t, t.TempDir()}
	f.run("sh", "-ec", `lineal init; mkdir -p d/sub; echo x > d/sub/x
		for n in 1 2; do
			printf 'id,v\n1,%s\n2,5\n' $n > d/t.csv; echo $n > d/new$n; lineal commit d --tag v$n -m "take $n"
			lineal run --no-trace -i d -o out.csv --metrics m.json -p n=$n -- sh -c 'cp d/t.csv out.csv; echo {\"n\":$0} | tee m.json' {n}
		done`)
	url := f.serve()
	var last struct{ Run string }
	f.must(json.Unmarshal(f.run("lineal", "show", "last", "--json"), &last))
	for route, command := range map[string]string{
		"datasets":                 "ls",
		"log?node=d":               "log d",
		"version?node=d@v1:t.csv":  "show d@v1:t.csv",
		"version?node=out.csv":     "show out.csv",
		"ls?node=d@v2":             "ls d@v2 --shallow",
		"diff?from=d@v1&to=d@v2":   "diff d@v1 d@v2",
		"profile?node=out.csv":     "profile out.csv",
		"runs":                     "runs",
		"runs?sort=n&reverse":      "runs --sort n --reverse",
		"runs?where=n>1":           "runs --where n>1",
		"run?node=" + last.Run:     "show last",
		"run/log?node=" + last.Run: "show last --log",
		"diff/rows?from=d@v1:t.csv&to=d@v2:t.csv&no-key&samples=0": "diff d@v1:t.csv d@v2:t.csv --rows --no-key --samples 0",
		"why?from=out.csv@latest~1&to=out.csv@latest":              "why out.csv@latest~1 out.csv@latest",
		"diff/rows?from=out.csv@latest~1&to=out.csv&key=id":        "diff out.csv@latest~1 out.csv --rows --key id",
	} {
		_, body := f.get(url + "/api/v1/" + route)
		var got, want map[string]any
		f.must(json.Unmarshal(body, &got))
		f.must(json.Unmarshal(f.run(strings.Fields("lineal --json "+command)...), &want))
		for _, paging := range []string{"more", "totals", "folder", "skipped"} {
			delete(got, paging)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives\n%v\nand lineal %s\n%v", route, got, command, want)
		}
	}

	// What a command removes is gone from a running server, caches and all.
	f.run("sh", "-ec", "lineal expire d@v1 --yes; lineal erase out.csv --yes")
	for _, route := range []string{"cat?node=d@v1:new1", "preview?node=d@v1:t.csv", "cat?node=out.csv", "preview?node=out.csv", "profile?node=out.csv"} {
		if status, body := f.get(url + "/api/v1/" + route); status != http.StatusGone {
			t.Errorf("%s gives %d: %s", route, status, body)
		}
	}
}
