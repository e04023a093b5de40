package adopt_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/objstore/storetest"
	"lineal/repro"
	"lineal/repro/adopt"
	"lineal/repro/audit"
	"lineal/snapshot"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "adopt-")
	if err != nil {
		panic(err)
	}
	for name, value := range map[string]string{
		"XDG_CONFIG_HOME": home, "XDG_CACHE_HOME": home, "DVC_SITE_CACHE_DIR": home, "DVC_NO_ANALYTICS": "1", "DVC_TEST": "true",
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "LINEAL_MAX_ATTEMPTS": "1", "AWS_EC2_METADATA_DISABLED": "true",
		"MLFLOW_TRACKING_TOKEN": "", "MLFLOW_TRACKING_USERNAME": "", "MLFLOW_S3_ENDPOINT_URL": "",
	} {
		os.Setenv(name, value)
	}
	code := m.Run()
	os.RemoveAll(home)
	os.Exit(code)
}

// python returns a command that runs a script of testdata in the environment that a variable names.
func python(t *testing.T, variable, script string, args ...string) *exec.Cmd {
	t.Helper()
	if testing.Short() {
		t.Skip("it starts DVC or MLflow")
	}
	prefix := os.Getenv(variable)
	if prefix == "" {
		storetest.Missing(t, "a Python environment named by "+variable)
	}
	return exec.Command(filepath.Join(prefix, "bin", "python"), append([]string{filepath.Join("testdata", script)}, args...)...)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func has(t *testing.T, what string, got any, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%s lacks %q: %v", what, want, got)
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	os.Remove(path) // DVC's objects are read-only
	check(t, os.WriteFile(path, []byte(text), 0o666))
}

func copyOf(t *testing.T, dir string) string {
	t.Helper()
	to := filepath.Join(t.TempDir(), filepath.Base(dir))
	check(t, os.CopyFS(to, os.DirFS(dir)))
	return to
}

// filesAt returns the SHA-256 of each file at or under a path.
func filesAt(t *testing.T, top string) map[string]string {
	t.Helper()
	files := map[string]string{}
	check(t, filepath.WalkDir(top, func(path string, e fs.DirEntry, err error) error {
		if err != nil || !e.Type().IsRegular() {
			return err
		}
		name := filepath.ToSlash(must(filepath.Rel(top, path))(t))
		if files[name] = fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(path))(t))); must(e.Info())(t).Mode()&0o100 != 0 {
			files[name] += " executable"
		}
		return nil
	}))
	return files
}

// A desk is a workspace, and the warnings that it gave.
type desk struct {
	*snapshot.Workspace
	t        *testing.T
	mu       sync.Mutex
	warnings []string
}

func (d *desk) options() snapshot.Options {
	return snapshot.Options{Author: func() string { return "importer" }, Cache: d.t.TempDir(), Warn: func(text string) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.warnings = append(d.warnings, text)
	}}
}

func newDesk(t *testing.T) *desk {
	d := &desk{t: t}
	d.Workspace = must(snapshot.Init(t.Context(), t.TempDir(), d.options()))(t)
	t.Cleanup(func() { d.Close() })
	return d
}

// clone pushes to a new remote, and returns a clone of that.
func (d *desk) clone() *desk {
	t, remote, other := d.t, filepath.Join(d.t.TempDir(), "remote"), &desk{t: d.t}
	check(t, must(d.Push(t.Context(), snapshot.SyncOptions{Remote: remote}))(t).Err())
	other.Workspace = must(snapshot.Clone(t.Context(), remote, filepath.Join(t.TempDir(), "clone"), other.options()))(t)
	t.Cleanup(func() { other.Close() })
	return other
}

func (d *desk) dvc(dir string, from ...string) *adopt.Result {
	d.t.Helper()
	return must(adopt.DVC(d.t.Context(), d.Workspace, dir, adopt.DVCOptions{From: from}))(d.t)
}

func (d *desk) mlflow(location string) *adopt.Result {
	d.t.Helper()
	return must(adopt.MLflow(d.t.Context(), d.Workspace, location, adopt.MLflowOptions{}))(d.t)
}

func whole(t *testing.T, r *adopt.Result) *adopt.Result {
	t.Helper()
	if len(r.Missing) > 0 {
		t.Fatalf("missing: %v", r.Missing)
	}
	return r
}

func (d *desk) version(ref string) *snapshot.Version {
	d.t.Helper()
	return must(d.Resolve(d.t.Context(), ref))(d.t).Version
}

func (d *desk) lacks(ref string) {
	d.t.Helper()
	if t, err := d.Resolve(d.t.Context(), ref); err == nil {
		d.t.Errorf("%s is %s", ref, t)
	}
}

func (d *desk) maker(ref string) *repro.Run {
	d.t.Helper()
	return must(repro.Load(d.t.Context(), d.Repository, d.version(ref).Run))(d.t)
}

func (d *desk) note(ref string) snapshot.Note {
	d.t.Helper()
	return must(d.Note(d.t.Context(), d.version(ref).Note))(d.t)
}

// files restores a version, and returns what came out.
func (d *desk) files(ref string) map[string]string {
	d.t.Helper()
	to := filepath.Join(d.t.TempDir(), "out")
	must(d.Restore(d.t.Context(), []*snapshot.Target{snapshot.Whole(d.version(ref))}, snapshot.RestoreOptions{To: to}))(d.t)
	return filesAt(d.t, to)
}

// audit checks that every edge behind a file is reported, there and in a trace.
func (d *desk) audit(name string) (report *audit.Report, names []string) {
	d.t.Helper()
	ctx, graph := d.t.Context(), lineage.Open(d.Repository)
	report = must(audit.OfName(ctx, rows.Lineage{Repo: d.Repository, Graph: lineage.Open(d.Repository)}, name))(d.t)
	traced := must(graph.Explore(ctx, must(graph.Find(ctx, name, lineage.Upstream))(d.t), lineage.Query{}))(d.t)
	for _, result := range []*lineage.Result{report.Result, traced} {
		for _, e := range result.Edges {
			equal(d.t, "evidence", e.Evidence, lineage.Reported)
		}
	}
	equal(d.t, "edges of the trace", len(traced.Edges), len(report.Edges))
	for _, n := range report.Nodes {
		names = append(names, n.Namespace+n.Name)
	}
	return report, slices.Compact(slices.Sorted(slices.Values(names)))
}

// state is all that a user can see of the history.
func (d *desk) state() string {
	ctx, lines := d.t.Context(), []string{}
	for _, dataset := range must(d.Datasets(ctx))(d.t) {
		for v, err := range d.Versions(ctx, dataset) {
			check(d.t, err)
			lines = append(lines, fmt.Sprintln(v, v.Parents))
		}
		for _, ref := range must(d.Refs(ctx, dataset))(d.t) {
			lines = append(lines, fmt.Sprintln(dataset, ref.Name, ref.Tag, ref.Version, ref.Diverged))
		}
	}
	for r, err := range repro.All(ctx, d.Repository) {
		check(d.t, err)
		lines = append(lines, fmt.Sprintln(r, r.Status, r.Inputs, r.Outputs, r.Params, r.Metrics, r.Log, r.Warnings, *r.Reported))
	}
	return strings.Join(lines, "")
}

// addsNothing checks that an import reads no file and writes no entry.
func (d *desk) addsNothing(again func() *adopt.Result) {
	d.t.Helper()
	journal := filepath.Join(d.Root(), ".lineal", "store")
	before := slices.Sorted(maps.Keys(filesAt(d.t, journal)))
	r := again()
	equal(d.t, "a second import", []int64{int64(r.Versions + r.Runs + r.Amended + r.Refs), r.Objects}, []int64{0, 0})
	equal(d.t, "the store's objects", slices.Sorted(maps.Keys(filesAt(d.t, journal))), before)
}

// holdsNo checks every record, and all that each keeps apart from data.
func (d *desk) holdsNo(secrets ...string) {
	d.t.Helper()
	ctx, seen := d.t.Context(), 0
	for r, err := range d.Records(ctx, "") {
		check(d.t, err)
		text := string(r.Body)
		for _, keep := range r.Keeps {
			if keep.Metadata {
				text += string(must(d.ReadFile(ctx, keep.ID, 1<<20))(d.t))
			}
		}
		if start, ok := lineage.StartOf(r); ok {
			for item, err := range d.Walk(ctx, start.Code) {
				if check(d.t, err); item.Type.IsFile() {
					text += string(must(d.ReadFile(ctx, item.ID, 1<<20))(d.t))
				}
			}
		}
		for _, secret := range secrets {
			if seen++; strings.Contains(text, secret) {
				d.t.Errorf("%s holds %s", r, secret)
			}
		}
	}
	if seen == 0 {
		d.t.Error("there are no records")
	}
}

func (d *desk) gaps(name string) []string {
	d.t.Helper()
	report, _ := d.audit(name)
	return report.Gaps
}
