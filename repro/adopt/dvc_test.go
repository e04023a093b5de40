package adopt_test

import (
	"bytes"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lineal/objstore"
	"lineal/objstore/storetest"
	"lineal/repro"
	"lineal/repro/adopt"
	"lineal/snapshot"
)

// A project was begun by DVC 2 and continued by DVC 3.
type project struct {
	top, dir string
	// commits has what dvc checkout gave at each, by its subject.
	commits map[string]struct {
		Commit  string
		Outputs map[string]map[string]string
	}
	// state is that of a workspace after one import with no fault.
	state string
}

func TestDVC(t *testing.T) {
	storetest.Program(t, "git")
	p := &project{top: t.TempDir()}
	p.dir = filepath.Join(p.top, "project")
	for _, step := range [][2]string{{"LINEAL_TEST_DVC2", "begin"}, {"LINEAL_TEST_DVC", "continue"}} {
		if out, err := python(t, step[0], "dvc_project.py", p.top, step[1]).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		check(t, json.Unmarshal(must(os.ReadFile(filepath.Join(p.top, step[1]+".json")))(t), &p.commits))
	}
	before, d := filesAt(t, p.top), newDesk(t)
	whole(t, d.dvc(p.dir))
	p.state = d.state()

	t.Run("it only reads", func(t *testing.T) {
		equal(t, "the source", filesAt(t, p.top), before)
		equal(t, "entries in the workspace", len(must(os.ReadDir(d.Root()))(t)), 1)
		equal(t, "status", must(d.Status(t.Context(), "data/raw"))(t).State, snapshot.Absent)
	})
	t.Run("versions equal dvc checkout", p.testCheckout)
	t.Run("history", func(t *testing.T) { d.t = t; p.testHistory(t, d) })
	t.Run("runs", func(t *testing.T) { d.t = t; p.testRuns(t, d) })
	t.Run("again", func(t *testing.T) { d.t = t; p.testAgain(t, d) })
	t.Run("replays", func(t *testing.T) { d.t = t; p.testReplays(t, d) })
	t.Run("damage", p.testDamage)
	t.Run("a server that stops", p.testServer)
	t.Run("S3", p.testS3)
	t.Run("the user's branch", p.testUsersBranch)
}

func (p *project) testCheckout(t *testing.T) {
	dir, d, compared := copyOf(t, p.dir), newDesk(t), 0
	for _, c := range p.commits {
		git(t, dir, "tag", "at-"+c.Commit, c.Commit)
	}
	whole(t, d.dvc(dir))
	for subject, c := range p.commits {
		for name, want := range c.Outputs {
			dataset := strings.Replace(name, "parts/", "dvc-nested/parts%2F", 1)
			equal(t, name+" in "+subject, d.files(dataset+"@at-"+c.Commit), want)
			compared++
		}
	}
	if compared < 60 {
		t.Errorf("only %d outputs were compared", compared)
	}
	has(t, "the tool", d.files("data/tool.sh"), "executable")
	has(t, "warnings", d.warnings, "the versions of parts/one.txt are in dvc-nested/parts%2Fone.txt")
}

func (p *project) testHistory(t *testing.T, d *desk) {
	equal(t, "note", d.note("data/raw@v1"), snapshot.Note{Author: "author-a <author-a@example.com>", Message: "first data\n\nFrom the first survey."})
	equal(t, "time", d.version("data/raw@v1").Time, time.Date(2021, 3, 1, 10, 0, 0, 0, time.UTC))
	equal(t, "a tag on a later commit", d.version("data/raw@m1").ID, d.version("data/raw@v1").ID)
	equal(t, "as of a day", d.note("data/raw@2021-03-05").Message, "more data, with no new model")
	equal(t, "main", d.version("data/raw@main").ID, d.version("data/raw@master").ID)
	equal(t, "the merge", d.version("data/raw").Parents, []snapshot.ID{d.version("data/raw@main~1").ID, d.version("data/raw@topic/labels").ID})
	equal(t, "its first parent", d.note("data/raw@main~1").Message, "fix")
	equal(t, "kinds", []string{d.version("model.bin").Kind, d.version("metrics.json").Kind}, []string{"model", "metric"})
	has(t, "dvc import", d.version("words.txt").Origin.Name, "registry/words.txt@")
	has(t, "dvc import-url", d.version("far.csv").Origin.Name, "file://", "outside.csv")
	d.audit("words.txt@main")
	d.lacks("model.bin@v1")
	equal(t, "sound", must(d.Verify(t.Context()))(t).Sound(), true)
}

func (p *project) testRuns(t *testing.T, d *desk) {
	train := d.maker("model.bin@m1")
	equal(t, "run", []any{train.Job, train.Author, train.Reported.Tool, train.Git.Commit}, []any{"train", "author-b <author-b@example.com>", "DVC", p.commits["first model"].Commit})
	equal(t, "params", train.Params, map[string]string{"train.depth": "3"})
	equal(t, "metrics", train.Metrics, map[string]repro.Metric{"rows": "2", "test.loss": "0.25"})
	has(t, "warnings", train.Warnings, "deploy.pem")

	report, names := d.audit(filepath.Join(p.top, "first-model.bin"))
	equal(t, "upstream", names, []string{"clean", "clean.txt", "code", "data/raw", "model.bin", "train"})
	equal(t, "the maker", report.Subjects[0].Run, train.ID)
	if has(t, "gaps", report.Gaps, "was imported from DVC"); report.Version(d.version("data/raw@v1").ID) == nil || len(report.Versions) != 3 {
		t.Errorf("the audit has other versions: %v", report.Versions)
	}

	// This stage read a folder that holds two outputs and some files of git's.
	loop := d.maker("reports/n/north.txt")
	equal(t, "a loop's stage", []string{loop.Job, loop.Dir}, []string{"report@north", "reports/n"})
	equal(t, "its inputs", loop.Inputs, []repro.Input{{Dataset: "data/raw", Version: d.version("data/raw").ID}, {Dataset: "data/tool.sh", Version: d.version("data/tool.sh").ID}})

	sloppy := d.maker("clean.txt@sloppy")
	equal(t, "inputs that no commit has", len(sloppy.Inputs), 0)
	has(t, "gaps", d.gaps("clean.txt@sloppy"), "it read data/raw with the md5", "it read clean.sh with the md5")
	d.holdsNo("not for the store")
}

func (p *project) testReplays(t *testing.T, d *desk) {
	storetest.Program(t, "bash")
	opts := repro.ReplayOptions{Sandbox: repro.NoSandbox, Deep: true}
	for _, name := range []string{filepath.Join(p.top, "first-model.bin"), filepath.Join(p.top, "second-model.bin"), "reports/n/north.txt@main"} {
		o := must(repro.Replay(t.Context(), d.Repository, must(repro.ToReplay(t.Context(), d.Repository, name))(t), opts))(t)
		equal(t, fmt.Sprint(name, o.Reasons), []any{o.Verdict, o.Departs.IsZero()}, []any{repro.Identical, true})
	}
	_, err := repro.Replay(t.Context(), d.Repository, d.maker("clean.txt@sloppy"), opts)
	has(t, "the refusal", err, "cannot be replayed", "it read data/raw with the md5", "clean.sh")
}

func (p *project) testAgain(t *testing.T, d *desk) {
	d.addsNothing(func() *adopt.Result { return whole(t, d.dvc(p.dir)) })

	// Another clone of both, with no object within reach.
	dir, other := filepath.Join(t.TempDir(), "clone"), d.clone()
	git(t, p.top, "clone", "--quiet", p.dir, dir)
	other.addsNothing(func() *adopt.Result { return whole(t, other.dvc(dir)) })

	// One new file in a folder costs one read, though no other is there to be read.
	old := must(os.ReadFile(filepath.Join(dir, "data", "raw.dvc")))(t)
	_, sum, _ := strings.Cut(string(old), "md5: ")
	listing := must(os.ReadFile(filepath.Join(p.dir, ".dvc", "cache", "files", "md5", sum[:2], sum[2:36])))(t)
	longer := fmt.Sprintf(`%s, {"md5": "%s", "relpath": "z.csv"}]`, listing[:len(listing)-1], cache(t, dir, "new\n", ""))
	write(t, filepath.Join(dir, "data", "raw.dvc"), strings.Replace(string(old), sum[:36], cache(t, dir, longer, ".dir"), 1))
	commit(t, dir, "one more")
	r := whole(t, other.dvc(dir))
	equal(t, "versions and objects", []int64{int64(r.Versions), r.Objects}, []int64{1, 1})
	equal(t, "the parent", other.version("data/raw@main~1").ID, d.version("data/raw").ID)
	equal(t, "files", len(other.files("data/raw")), len(d.files("data/raw"))+1)
}

func (p *project) testDamage(t *testing.T) {
	dir, d := copyOf(t, p.dir), newDesk(t)
	gone, bad := fmt.Sprintf("%x", md5.Sum([]byte("9,10\n"))), fmt.Sprintf("%x", md5.Sum([]byte("id,x\n1,2\n")))
	check(t, os.Remove(filepath.Join(dir, ".dvc", "cache", "files", "md5", gone[:2], gone[2:])))
	write(t, filepath.Join(dir, ".dvc", "cache", bad[:2], bad[2:]), "id,x\r\n1,3\r\n")

	r := d.dvc(dir)
	has(t, "the report", r.Missing,
		"data/raw in commit "+p.commits["fix"].Commit[:10]+" f.csv "+gone+" is not in the cache",
		"data/raw in commit "+p.commits["first data"].Commit[:10]+" a.csv wrong checksum: the copy of "+bad+" in the cache")
	d.lacks("data/raw@v1")
	equal(t, "the rest", d.files("data/raw@topic/labels"), p.commits["labels"].Outputs["data/raw"])
	equal(t, "the model", d.files("model.bin@m1"), p.commits["first model"].Outputs["model.bin"])
	has(t, "gaps", d.gaps("model.bin@m1"), "its input data/raw in commit "+p.commits["first data"].Commit[:10]+" could not be imported")
	has(t, "warnings", d.warnings, "data/raw@main is behind DVC")
	d.addsNothing(func() *adopt.Result { return d.dvc(dir) })

	// The remote has good copies, and only those two are read.
	r = whole(t, d.dvc(dir, filepath.Join(p.top, "shelf")))
	equal(t, "objects", r.Objects, 2)
	equal(t, "the history", d.state(), p.state)
	_, names := d.audit(filepath.Join(p.top, "first-model.bin"))
	has(t, "upstream", names, "data/raw")
}

// bare returns a clone with no cache. Its remote lacks only what dvc import brought.
func (p *project) bare(t *testing.T) (dir string) {
	dir = filepath.Join(t.TempDir(), "clone")
	git(t, p.top, "clone", "--quiet", p.dir, dir)
	cache(t, dir, "alpha\n", "")
	return dir
}

func (p *project) testServer(t *testing.T) {
	var left, refused atomic.Int64
	files := http.FileServer(http.Dir(filepath.Join(p.top, "shelf")))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "reader" || password != "opensesame" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if left.Add(-1) >= 0 {
			files.ServeHTTP(w, r)
		} else {
			refused.Add(1)
			stopHalfWay(w)
		}
	}))
	defer server.Close()
	dir, d := p.bare(t), newDesk(t)
	write(t, filepath.Join(dir, ".dvc", "config.local"), fmt.Sprintf("['remote \"shelf\"']\n    url = %s\n    auth = basic\n    user = reader\n    password = opensesame\n", server.URL))
	left.Store(20)
	first := d.dvc(dir)
	if has(t, "the report", first.Missing, "from the remote shelf", "closed early"); first.Versions == 0 || refused.Load() == 0 {
		t.Errorf("%d versions came before %d refusals", first.Versions, refused.Load())
	}
	left.Store(1 << 30)
	second := whole(t, d.dvc(dir))
	equal(t, "the history", d.state(), p.state)
	equal(t, "objects read in all", first.Objects+second.Objects, newDesk(t).dvc(dir).Objects)
}

func stopHalfWay(w http.ResponseWriter) {
	w.Header().Set("Content-Length", "100")
	_, _ = w.Write([]byte("{"))
	w.(http.Flusher).Flush()
	panic(http.ErrAbortHandler)
}

func upload(t *testing.T, dir, location string) {
	store := must(objstore.Open(t.Context(), location))(t)
	for name := range maps.Keys(filesAt(t, dir)) {
		check(t, store.Put(t.Context(), name, bytes.NewReader(must(os.ReadFile(filepath.Join(dir, name)))(t)), objstore.Always))
	}
}

func (p *project) testS3(t *testing.T) {
	server := storetest.MinIO(t)
	server.Setenv(t)
	upload(t, filepath.Join(p.top, "shelf"), server.URL("shelf"))
	var asked atomic.Int64
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { asked.Add(1); w.WriteHeader(http.StatusNotFound) }))
	defer elsewhere.Close()
	t.Setenv("AWS_ENDPOINT_URL", elsewhere.URL)

	// Keys go to a server that only git's file names once the user names that remote.
	dir, d := p.bare(t), newDesk(t)
	write(t, filepath.Join(dir, ".dvc", "config"), fmt.Sprintf(
		"['remote \"shelf\"']\nurl = %s\nendpointurl = %s\n['remote \"odd\"']\nurl = s3://lineal/shelf?endpoint=%[2]s\n['remote \"cloud\"']\nurl = gs://shelf\n", server.URL("shelf"), server.Endpoint))
	has(t, "the report", d.dvc(dir).Missing, "pass --from shelf", "its URL has options", "does not read gs://")
	d.lacks("big.txt")
	whole(t, d.dvc(dir, "shelf"))
	equal(t, "the history", d.state(), p.state)
	equal(t, "requests to the default server", asked.Load(), 0)
}

func (p *project) testUsersBranch(t *testing.T) {
	dir, d := copyOf(t, p.dir), newDesk(t)
	git(t, dir, "update-ref", "--no-deref", "HEAD", "m1")
	git(t, dir, "update-ref", "refs/heads/master", "m1")
	git(t, dir, "branch", "--delete", "--force", "sloppy", "topic/labels")
	whole(t, d.dvc(dir))
	for _, dataset := range []string{"data/raw", "clean.txt"} {
		must(d.Restore(t.Context(), []*snapshot.Target{must(d.Head(t.Context(), dataset))(t)}, snapshot.RestoreOptions{}))(t)
	}
	write(t, filepath.Join(d.Root(), "data", "raw", "mine.csv"), "mine\n")
	mine := must(d.Commit(t.Context(), "data/raw", snapshot.CommitOptions{}))(t).Version
	equal(t, "its parent", mine.Parents, []snapshot.ID{d.version("data/raw@v1").ID})
	before := filesAt(t, filepath.Join(d.Root(), "data"))

	whole(t, d.dvc(p.dir))
	equal(t, "the user's branch", d.version("data/raw@main").ID, mine.ID)
	equal(t, "another", d.note("model.bin@main").Message, "second model")
	equal(t, "the user's files", filesAt(t, filepath.Join(d.Root(), "data")), before)
	equal(t, "files that are now behind", must(d.Status(t.Context(), "clean.txt"))(t).State, snapshot.Other)
	has(t, "warnings", d.warnings, "data/raw@main was set here")

	// A clone that imported on its own, and further, adds no second copy and no divergence.
	other, remote := newDesk(t), snapshot.SyncOptions{Remote: filepath.Join(t.TempDir(), "remote")}
	third := other.clone()
	whole(t, other.dvc(dir))
	whole(t, third.dvc(p.dir))
	for _, each := range []*desk{other, third} {
		check(t, must(each.Push(t.Context(), remote))(t).Err())
	}
	check(t, must(other.Pull(t.Context(), remote))(t).Err())
	other.addsNothing(func() *adopt.Result { return other.dvc(p.dir) })
	has(t, "the joined history", other.state(), p.state[strings.Index(p.state, "run "):])
	equal(t, "main", other.version("data/raw").ID, third.version("data/raw").ID)
}
