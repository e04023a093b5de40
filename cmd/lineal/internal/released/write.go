package released

import (
	"crypto/rand"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"lineal/objstore/storetest"
)

// Write follows testdata/released/recipe.txtar in the module at root, records the
// answers to its questions, and returns all that as a tar.zst file. It needs Linux with
// user namespaces, in which the recipe sees neither this host's name nor its paths.
func Write(t *testing.T, root string) []byte {
	f, secret := emptyFixture(t), rand.Text()
	recipe, err := txtar.ParseFile(filepath.Join(root, "testdata/released/recipe.txtar"))
	f.must(err)
	for _, file := range recipe.Files {
		f.write(file.Name, file.Data)
	}
	f.must(os.CopyFS(f.path("scratch/python/lineal"), os.DirFS(filepath.Join(root, "repro/python/lineal"))))
	f.follow(recipe.Comment, secret)
	f.must(os.RemoveAll(f.path("scratch")))

	// Asking brings the indexes up to date, so it is done in a copy.
	answers, err := json.Marshal(unpack(t, f.pack()).record())
	f.must(err)
	f.write("answers.json", answers)
	f.checkPrivacy(secret, root, filepath.Dir(f.dir))
	return f.pack()
}

func (f fixture) follow(script []byte, secret string) {
	// The folders of PATH are recorded, so it has none of this machine's own.
	f.write("scratch/recipe.sh", script)
	f.must(os.MkdirAll(f.path("scratch/tmp"), 0o777))
	for _, name := range []string{"hostname", "git", "python3", "ssh-keygen"} {
		if _, err := os.Stat("/usr/bin/" + name); err != nil {
			storetest.Missing(f, "/usr/bin/"+name)
		}
	}
	program, err := os.ReadFile(storetest.Program(f, "lineal"))
	f.must(err)
	f.write("scratch/bin/lineal", program)
	f.must(os.Chmod(f.path("scratch/bin/lineal"), 0o777))

	const enter = `mount --bind "$1" "$2" && hostname example && cd "$TOP" && exec sh -eux scratch/recipe.sh`
	c := exec.CommandContext(f.Context(), "unshare", "--user", "--map-root-user", "--mount", "--uts", "sh", "-c", enter, "sh", filepath.Dir(f.dir), path.Dir(top))
	c.Dir, c.Env = "/", []string{
		"TOP=" + top, "PATH=" + top + "/scratch/bin:/usr/bin:/bin", "HOME=" + top + "/scratch/home", "TMPDIR=" + top + "/scratch/tmp",
		"SECRET=" + secret, "LINEAL_AUTHOR=author", "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_DATE=2021-03-01T12:00:00Z",
		"GIT_AUTHOR_NAME=author", "GIT_COMMITTER_NAME=author", "EMAIL=author@example.com",
	}
	if out, err := c.CombinedOutput(); err != nil {
		f.Fatalf("the recipe stopped: %v\n%s", err, out[max(0, len(out)-3000):])
	}
}

// checkPrivacy looks in every file and blob for the given texts, for a private key, and
// for this machine's names.
func (f fixture) checkPrivacy(private ...string) {
	private = append(private, "PRIVATE KEY")
	if host, err := os.Hostname(); err == nil && host != "example" {
		private = append(private, `"`+host+`"`, "@"+host+`"`)
	}
	if u, err := user.Current(); err == nil {
		private = append(private, `"`+u.Username+"@", `"`+u.HomeDir+`"`, u.HomeDir+"/")
	}
	look := func(where string, data []byte) {
		for _, text := range private {
			if len(text) > 3 && strings.Contains(string(data), text) {
				f.Errorf("%s holds %q", where, text)
			}
		}
	}
	f.walk(f.dir, func(name string, _ fs.FileMode, data []byte) {
		look(name, data)
		f.eachPack(name, data, func(b blob) { look("a blob in "+name, b.data) })
	})
}
