//go:build linux || darwin

package endurance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"lineal/objstore/storetest"
)

// A user runs the program in one folder, with a home and a cache of their own.
type user struct {
	t         *testing.T
	home, dir string
	settings  []string
}

// newUser returns a user in an empty folder. The server may be nil.
func newUser(t *testing.T, server *storetest.Server) *user {
	t.Helper()
	must(t, dependOnSources())
	u := &user{t: t, home: t.TempDir(), dir: t.TempDir()}
	if server != nil {
		u.settings = server.Env()
	}
	return u
}

// newWorkspace returns a user in a new workspace, whose remote is origin if one is given.
func newWorkspace(t *testing.T, server *storetest.Server, origin string) *user {
	t.Helper()
	u := newUser(t, server)
	u.ok("init")
	if origin != "" {
		u.ok("remote", "add", "origin", origin)
	}
	return u
}

func newClone(t *testing.T, server *storetest.Server, url string) *user {
	t.Helper()
	u := newUser(t, server)
	u.ok("clone", url, ".")
	return u
}

// with returns the same user with more variables, as NAME=value.
func (u *user) with(settings ...string) *user {
	changed := *u
	changed.settings = slices.Concat(u.settings, settings)
	return &changed
}

// twin returns a new user with a copy of this one's folder.
func (u *user) twin(t *testing.T) *user {
	t.Helper()
	twin := newUser(t, nil).with(u.settings...)
	must(t, os.CopyFS(twin.dir, os.DirFS(u.dir)))
	return twin
}

func (u *user) path(name string) string { return filepath.Join(u.dir, name) }

func (u *user) environment() []string {
	return append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + u.home, "TMPDIR=" + u.home,
		"XDG_CACHE_HOME=" + filepath.Join(u.home, "cache"), "AWS_EC2_METADATA_DISABLED=true",
		// A held request or a busy machine must not pass for a stall.
		"LINEAL_STALL_TIMEOUT=" + (2 * hangGuard).String(),
	}, u.settings...)
}

func (u *user) run(args ...string) result {
	u.t.Helper()
	return u.start(args...).wait()
}

func (u *user) ok(args ...string) result {
	u.t.Helper()
	return u.run(args...).want(0)
}

// An answer holds the JSON keys that these tests read, of any command.
type answer struct {
	Version, Snapshot, Run, Verdict string
	Changed, Sound, Applied         bool
	Orphans                         int
	Versions                        []answer
}

func (u *user) ask(args ...string) answer {
	u.t.Helper()
	return u.ok(append([]string{"--json"}, args...)...).answer()
}

func (r result) answer() (a answer) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.stdout), &a); err != nil {
		r.t.Fatalf("%v: %s", err, r)
	}
	return a
}

// commit makes the dataset hold exactly these files, and returns the version's ref.
func (u *user) commit(dataset string, content files) string {
	u.t.Helper()
	u.write(dataset, content)
	return dataset + "@" + u.ask("commit", dataset).Version
}

func (u *user) verify(flags ...string) {
	u.t.Helper()
	if !u.ask(append([]string{"verify"}, flags...)...).Sound {
		u.t.Fatalf("verify %v exits 0, and does not say that the store is sound", flags)
	}
}

// versions counts those of a dataset that has at least one.
func (u *user) versions(dataset string, flags ...string) int {
	u.t.Helper()
	return len(u.ask(append([]string{"log", dataset}, flags...)...).Versions)
}

// wantRestores checks that ref comes back, into a new folder, as exactly these files.
func (u *user) wantRestores(ref string, content files, flags ...string) {
	u.t.Helper()
	to := filepath.Join(u.t.TempDir(), "restored")
	u.ok(append([]string{"restore", ref, "--to", to}, flags...)...)
	wantFiles(u.t, to, content)
}
