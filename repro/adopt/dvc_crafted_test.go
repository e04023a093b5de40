package adopt_test

import (
	"context"
	"crypto/md5"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lineal/objstore/storetest"
	"lineal/repro/adopt"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

func git(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.Command(storetest.Program(t, "git"), append([]string{"-C", dir, "-c", "user.name=author-a", "-c", "user.email=author-a@example.com"}, args...)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func commit(t *testing.T, dir, message string, flags ...string) {
	t.Helper()
	git(t, dir, "add", "--all")
	git(t, dir, append([]string{"commit", "--quiet", "--message", message}, flags...)...)
}

// cache puts an object where DVC 3 would, and returns its name.
func cache(t *testing.T, dir, text, suffix string) string {
	sum := fmt.Sprintf("%x%s", md5.Sum([]byte(text)), suffix)
	write(t, filepath.Join(dir, ".dvc", "cache", "files", "md5", sum[:2], sum[2:]), text)
	return sum
}

func track(t *testing.T, dir, name, path, sum string) {
	write(t, filepath.Join(dir, name+".dvc"), fmt.Sprintf("outs:\n- md5: %s\n  hash: md5\n  path: %q\n", sum, path))
}

// crafted returns an empty project, in a folder of a git repository.
func crafted(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "ml")
	write(t, filepath.Join(dir, ".dvc", ".gitignore"), "/cache\n")
	git(t, filepath.Dir(dir), "init", "--quiet", "--initial-branch", "main")
	return dir
}

func TestDVCRefusesWhatIsUnsafeByName(t *testing.T) {
	dir, d := crafted(t), newDesk(t)
	good := cache(t, dir, "good\n", "")
	folder := func(paths ...string) string {
		var entries []string
		for _, path := range paths {
			entries = append(entries, fmt.Sprintf(`{"md5": %q, "relpath": %q}`, good, path))
		}
		return cache(t, dir, "["+strings.Join(entries, ", ")+"]", ".dir")
	}
	wanted := []string{"cut.dvc in commit", "bomb.dvc in commit", "excessive aliasing", `its schema is "9.0"`, "cache: false and is not in git"}
	for name, c := range map[string]struct{ path, sum, reason string }{
		"up":       {"../../up", good, `its output "../../up" is outside the project`},
		"absolute": {"/abs", good, `its output "/abs" is outside the project`},
		"own":      {".lineal/store/format", good, "cannot name a dataset"},
		"sum":      {"sum", "../../../config", `it has "../../../config" for its md5`},
		"none":     {"none", "", "DVC has no md5 for it"},
		"climbs":   {"climbs", folder("a", "../b"), `"../b" is not a safe path`},
		"rooted":   {"rooted", folder("/b"), `"/b" is not a safe path`},
		"nameless": {"nameless", folder(""), "a file with no name"},
		"twice":    {"twice", folder("a", "a"), `it lists "a" twice`},
		"clash":    {"clash", folder("a", "a/b"), `"a" as both a file and a folder`},
		"list":     {"list", cache(t, dir, "{", ".dir"), "is no list of files"},
	} {
		track(t, dir, name, c.path, c.sum)
		wanted = append(wanted, c.reason)
	}
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	write(t, filepath.Join(dir, "bomb.dvc"), bomb+"params: {p: *a11}\n")
	write(t, filepath.Join(dir, "cut.dvc"), "outs:\n- md5: [\n")
	write(t, filepath.Join(dir, "dvc.yaml"), "stages: {}\n")
	write(t, filepath.Join(dir, "dvc.lock"), "schema: '9.0'\n")
	write(t, filepath.Join(dir, "loose.dvc"), "outs:\n- {md5: "+good+", path: loose, cache: false}\n")
	// As an editor on Windows saves it.
	write(t, filepath.Join(dir, "good.dvc"), "\uFEFFouts:\r\n- md5: "+good+"\r\n  hash: md5\r\n  path: good\r\n")
	commit(t, dir, "all, with the token ghp_"+strings.Repeat("a1B2", 9))

	has(t, "the report", d.dvc(dir).Missing, wanted...)
	equal(t, "datasets", must(d.Datasets(t.Context()))(t), []string{"good"})
	equal(t, "the message", d.note("good").Message, "all, with the token ***")
}

func TestDVCFillsAGapInItsPlace(t *testing.T) {
	dir, d := crafted(t), newDesk(t)
	for day, text := range []string{"one", "two", "three"} {
		track(t, dir, "a", "a", cache(t, dir, text, ""))
		commit(t, dir, text, "--date", fmt.Sprintf("2020-01-0%dT12:00:00Z", day+1))
	}
	two := cache(t, dir, "two", "")
	check(t, os.Remove(filepath.Join(dir, ".dvc", "cache", "files", "md5", two[:2], two[2:])))
	equal(t, "missing", len(d.dvc(dir).Missing), 1)
	three := d.version("a")
	equal(t, "the parent", d.note("a@main~1").Message, "one")
	equal(t, "before the gap", d.note("a@2020-01-01").Message, "one")
	_, err := d.Resolve(t.Context(), "a@2020-01-02")
	has(t, "in the gap", err, "could not be imported from DVC")

	cache(t, dir, "two", "")
	whole(t, d.dvc(dir))
	equal(t, "the last version", d.version("a").ID, three.ID)
	equal(t, "the line", []string{d.note("a@main~1").Message, d.note("a@main~2").Message, d.note("a@2020-01-02").Message}, []string{"two", "one", "two"})
}

func TestDVCLinksAStaleStageToWhatItRead(t *testing.T) {
	dir, d := crafted(t), newDesk(t)
	old := cache(t, dir, "old", "")
	track(t, dir, "in", "in", old)
	commit(t, dir, "old")
	track(t, dir, "in", "in", cache(t, dir, "new", ""))
	write(t, filepath.Join(dir, "params.yaml"), "depth: 4\n")
	write(t, filepath.Join(dir, "keys.yaml"), "api_key: Hb4hunter2Lw9pRt\n")
	write(t, filepath.Join(dir, "dvc.yaml"), "stages:\n  copy:\n    matrix: {size: [s, s-m], n: [1]}\n    wdir: ${item.size}\n    outs: ['out${item.n}']\n")
	write(t, filepath.Join(dir, "dvc.lock"), fmt.Sprintf("schema: '2.0'\nstages:\n  copy@s-m-1:\n    cmd: cp ../in out1 --password Zq7swordfish99Xk\n    params: {../params.yaml: {depth: 3}, ../keys.yaml: {api_key: Hb4hunter2Lw9pRt}}\n"+
		"    deps: [{path: ../in, hash: md5, md5: %s}]\n    outs: [{path: out1, hash: md5, md5: %[1]s}]\n  removed: {cmd: x, outs: [{path: x, md5: %[1]s}]}\n", old))
	commit(t, dir, "new")
	r := whole(t, must(adopt.DVC(t.Context(), d.Workspace, dir, adopt.DVCOptions{Prefix: "old"}))(t))
	equal(t, "datasets", r.Datasets, []string{"old/in", "old/s-m/out1"})
	run := d.maker("old/s-m/out1")
	equal(t, "the input", run.Inputs[0].Version, d.version("old/in@main~1").ID)
	has(t, "obstacles", run.Reported.Obstacles, "has other values than it ran with, for depth", "it read keys.yaml, which was left out")
	has(t, "the command", run.Command, "--password {secret:")
	d.holdsNo("swordfish99", "hunter2")
}

// A long import saves what it has read from time to time, so a kill wastes little.
func TestDVCResumesInsideAFolder(t *testing.T) {
	dir, d := crafted(t), &desk{t: t}
	var entries []string
	for i := range 20 {
		entries = append(entries, fmt.Sprintf(`{"md5": %q, "relpath": "%d"}`, cache(t, dir, fmt.Sprint(i), ""), i))
	}
	track(t, dir, "a", "a", cache(t, dir, "["+strings.Join(entries, ", ")+"]", ".dir"))
	commit(t, dir, "many")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var clock, rounds atomic.Int64
	opts := d.options()
	opts.Now = func() time.Time { return time.Unix(1e9+clock.Add(10), 0) }
	opts.Progress = func(string, int64) (func(int64), func()) {
		if rounds.Add(1) == 3 {
			stop()
		}
		return func(int64) {}, func() {}
	}
	d.Workspace = must(snapshot.Init(t.Context(), t.TempDir(), opts))(t)
	defer d.Close()
	_, err := adopt.DVC(ctx, d.Workspace, dir, adopt.DVCOptions{})
	has(t, "the error", err, "canceled")
	d.lacks("a")
	if r := whole(t, d.dvc(dir)); r.Objects >= 20 || len(d.files("a")) != 20 {
		t.Errorf("the second try read %d objects, and gave %v", r.Objects, d.files("a"))
	}
}

func TestDVCSaysWhatIsNoProject(t *testing.T) {
	dir, d := crafted(t), newDesk(t)
	commit(t, dir, "one")
	commit(t, dir, "two", "--allow-empty")
	shallow, plain := filepath.Join(t.TempDir(), "shallow"), t.TempDir()
	git(t, dir, "clone", "--quiet", "--depth", "1", "file://"+filepath.Dir(dir), shallow)
	write(t, filepath.Join(plain, ".dvc", "config"), "")
	for place, want := range map[string]string{t.TempDir(): "has no .dvc folder", filepath.Join(shallow, "ml"): "git fetch --unshallow", plain: "not a git repository"} {
		_, err := adopt.DVC(t.Context(), d.Workspace, place, adopt.DVCOptions{})
		has(t, place, err, want)
	}
}

func TestDVCTakesTheFirstSoundCopyOfALargeFile(t *testing.T) {
	dir, shelf, d := crafted(t), t.TempDir(), newDesk(t)
	text := strings.Repeat("0123456789", 100_000)
	sum := cache(t, shelf, text, "")
	write(t, filepath.Join(dir, ".dvc", "cache", "files", "md5", sum[:2], sum[2:]), text[:600_000])
	track(t, dir, "large", "large", sum)
	track(t, dir, "small", "small", cache(t, dir, "small", ""))
	commit(t, dir, "both")
	r := d.dvc(dir)
	has(t, "the report", r.Missing, "large in commit", "wrong checksum")
	equal(t, "datasets", r.Datasets, []string{"small"})

	files := http.FileServer(http.Dir(filepath.Join(shelf, ".dvc", "cache")))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "opensesame" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		files.ServeHTTP(w, r)
	}))
	defer server.Close()
	write(t, filepath.Join(dir, ".dvc", "config.local"), "[remote \"web\"]\nurl = "+server.URL+"\nauth = custom\ncustom_auth_header = X-Key\npassword = opensesame\n")
	whole(t, d.dvc(dir))
	equal(t, "the file", d.files("large"), filesAt(t, filepath.Join(shelf, ".dvc", "cache", "files", "md5", sum[:2], sum[2:])))
}

func TestDVCStartsNoProcessForEachFile(t *testing.T) {
	dir, trace := crafted(t), filepath.Join(t.TempDir(), "trace")
	for i := range 30 {
		track(t, dir, fmt.Sprint(i), fmt.Sprint(i), cache(t, dir, fmt.Sprint(i), ""))
		if i%10 == 9 {
			commit(t, dir, "ten more")
		}
	}
	t.Setenv("GIT_TRACE", trace)
	equal(t, "versions", whole(t, newDesk(t).dvc(dir)).Versions, 30)
	equal(t, "git's processes", strings.Count(string(must(os.ReadFile(trace))(t)), "built-in: git"), 5)
}

func uncache(t *testing.T, dir, sum string) {
	check(t, os.Remove(filepath.Join(dir, ".dvc", "cache", "files", "md5", sum[:2], sum[2:])))
}

func TestBlameDoubtsAChangeAfterAGap(t *testing.T) {
	dir, d := crafted(t), newDesk(t)
	texts := []string{"id,x\n1,old\n", "id,x\n1,new\n", "id,x\n1,new\n2,other\n"}
	for i, text := range texts {
		track(t, dir, "a.csv", "a.csv", cache(t, dir, text, ""))
		commit(t, dir, fmt.Sprint(i))
	}
	blame := func() []table.Edit {
		d.dvc(dir)
		return must(table.Blame(t.Context(), d.Repository, snapshot.Whole(d.version("a.csv")), []string{"id"}, []string{"1"}, table.Options{}))(t)
	}
	uncache(t, dir, cache(t, dir, texts[1], ""))
	edits := blame()
	has(t, "the doubt", edits[0].Doubt, "could not be imported")
	equal(t, "the doubt of the first version", edits[1].Doubt, "")
	cache(t, dir, texts[1], "")
	edits = blame()
	equal(t, "the change", []any{edits[0].Version, edits[0].Doubt}, []any{d.version("a.csv@main~1"), ""})
}

func TestDVCGivesNoOtherVersionForOneThatIsAbsent(t *testing.T) {
	dir, d := crafted(t), newDesk(t)
	next := func(day int) (sum string) {
		sum = cache(t, dir, fmt.Sprint(day), "")
		track(t, dir, "a", "a", sum)
		commit(t, dir, fmt.Sprint(day), "--date", fmt.Sprintf("2020-01-0%dT12:00:00Z", day))
		git(t, dir, "tag", "--force", "best")
		return sum
	}
	uncache(t, dir, next(1))
	next(2)
	d.dvc(dir)
	equal(t, "the tag", d.note("a@best").Message, "2")
	uncache(t, dir, next(3))
	d.dvc(dir)
	d.addsNothing(func() *adopt.Result { return d.dvc(dir) })
	d.lacks("a@best")
	equal(t, "between the gaps", d.note("a@2020-01-02").Message, "2")
	for _, ref := range []string{"a@2020-01-01", "a@2020-01-03"} {
		_, err := d.Resolve(t.Context(), ref)
		has(t, ref, err, "could not be imported from DVC")
	}
	cache(t, dir, "3", "")
	d.dvc(dir)
	equal(t, "once it is there", []string{d.note("a@best").Message, d.note("a@2020-01-03").Message}, []string{"3", "3"})
}

func TestDVCFindsAnUncachedOutputInALaterCommit(t *testing.T) {
	dir, d := crafted(t), newDesk(t)
	write(t, filepath.Join(dir, "dvc.yaml"), "stages: {score: {metrics: [{metrics.json: {cache: false}}]}}\n")
	for _, text := range []string{`{"acc": 12}`, `{"acc": 30}`} {
		write(t, filepath.Join(dir, "dvc.lock"), fmt.Sprintf("schema: '2.0'\nstages: {score: {cmd: score, outs: [{path: metrics.json, hash: md5, md5: %x}]}}\n", md5.Sum([]byte(text))))
		commit(t, dir, "the lock alone")
		write(t, filepath.Join(dir, "metrics.json"), text)
		commit(t, dir, "what was forgotten")
	}
	whole(t, d.dvc(dir))
	equal(t, "the metrics", []any{d.maker("metrics.json@main~1").Metrics["acc"], d.maker("metrics.json").Metrics["acc"]}, []any{12, 30})
}

func TestDVC2ProjectsKeepTheirOwnLineEnds(t *testing.T) {
	d, sum := newDesk(t), fmt.Sprintf("%x", md5.Sum([]byte("a\n")))
	for name, text := range map[string]string{"unix": "a\n", "windows": "a\r\n"} {
		dir := crafted(t)
		object := filepath.Join(dir, ".dvc", "cache", sum[:2], sum[2:])
		write(t, object, text)
		write(t, filepath.Join(dir, name+".dvc"), "outs: [{path: "+name+", md5: "+sum+"}]\n")
		commit(t, dir, name)
		whole(t, d.dvc(dir))
		equal(t, name, d.files(name), filesAt(t, object))
	}
}
