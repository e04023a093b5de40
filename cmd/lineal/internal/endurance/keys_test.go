//go:build linux || darwin

package endurance

import (
	"io"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"lineal/objstore/storetest"
)

func setting(server *storetest.Server, name string) string {
	for _, s := range server.Env() {
		if value, ok := strings.CutPrefix(s, name+"="); ok {
			return value
		}
	}
	return ""
}

func admin(t *testing.T, server *storetest.Server) *minio.Client {
	t.Helper()
	client, err := minio.New(strings.TrimPrefix(server.Endpoint, "http://"), &minio.Options{
		Creds:  credentials.NewStaticV4(setting(server, "AWS_ACCESS_KEY_ID"), setting(server, "AWS_SECRET_ACCESS_KEY"), ""),
		Region: setting(server, "AWS_REGION"), MaxRetries: 1,
	})
	must(t, err)
	return client
}

// download returns every object of every bucket.
func download(t *testing.T, server *storetest.Server) files {
	t.Helper()
	client, content := admin(t, server), files{}
	buckets, err := client.ListBuckets(t.Context())
	must(t, err)
	for _, bucket := range buckets {
		content[bucket.Name] = ""
		for info := range client.ListObjectsIter(t.Context(), bucket.Name, minio.ListObjectsOptions{Recursive: true}) {
			must(t, info.Err)
			object, err := client.GetObject(t.Context(), bucket.Name, info.Key, minio.GetObjectOptions{})
			must(t, err)
			data, err := io.ReadAll(object)
			must(t, err)
			must(t, object.Close())
			content[bucket.Name+"/"+info.Key] = string(data)
		}
	}
	return content
}

func readOnlyKeys(t *testing.T, server *storetest.Server) credentials.Value {
	t.Helper()
	role, err := credentials.NewSTSAssumeRole(server.Endpoint, credentials.STSAssumeRoleOptions{
		AccessKey: setting(server, "AWS_ACCESS_KEY_ID"), SecretKey: setting(server, "AWS_SECRET_ACCESS_KEY"),
		Policy: `{"Version": "2012-10-17", "Statement": [
			{"Effect": "Allow", "Action": ["s3:GetObject", "s3:ListBucket"], "Resource": "arn:aws:s3:::*"}]}`,
	})
	must(t, err)
	keys, err := role.GetWithContext(nil)
	must(t, err)
	return keys
}

func TestRefusedByMinIO(t *testing.T) {
	t.Parallel()
	server := storetest.MinIO(t)
	url, keys := server.URL("team"), readOnlyKeys(t, server)
	readOnly := []string{"AWS_ACCESS_KEY_ID=" + keys.AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + keys.SecretAccessKey, "AWS_SESSION_TOKEN=" + keys.SessionToken}
	const wrong = "not-the-right-key"
	secrets := []string{setting(server, "AWS_SECRET_ACCESS_KEY"), keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken, wrong}

	author := newWorkspace(t, server, url)
	garbage := author.commit("data", sample("garbage"))
	old := author.commit("data", sample("old"))
	author.commit("data", sample("new"))
	run := author.ask("run", "-i", "data", "-o", "copy.txt", "--", "cp", "data/deep/name.txt", "copy.txt").Run
	author.ok("push")
	author.ok("expire", garbage, "--remote", url, "--yes")
	author.commit("unpushed", sample("unpushed"))
	author.write("fresh", sample("fresh"))
	before := download(t, server)

	writes := []string{"push URL", "commit fresh --remote URL", "gc --remote URL --grace 0s --yes", "expire " + old + " --remote URL --yes"}
	all := append([]string{"pull URL", "clone URL ~/second", "verify --remote URL", "restore data --remote URL --to copy", "import URL/packs copy"}, writes...)
	for _, c := range []struct {
		name, url string
		settings  []string
		commands  []string
		words     []string
	}{
		{"WrongSecret", url, []string{"AWS_SECRET_ACCESS_KEY=" + wrong}, all, []string{url, "check AWS_ACCESS_KEY_ID"}},
		{"WrongID", url, []string{"AWS_ACCESS_KEY_ID=" + wrong}, all, []string{url, "check AWS_ACCESS_KEY_ID"}},
		{"NoBucket", "s3://absent/team", nil, all, []string{"absent", "does not create buckets"}},
		{"ReadOnly", url, readOnly, writes, []string{url, "denied"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			u := author.twin(t).with(c.settings...)
			local := lasting(u)
			for _, command := range c.commands {
				r := u.run(strings.Fields(strings.NewReplacer("URL", c.url, "~", u.home).Replace(command))...)
				r.wantError(c.words...)
				wantNoSecret(t, files{command: r.stdout + r.stderr}, secrets)
				if names := differences(local, lasting(u)); names != nil {
					t.Fatalf("%s changed %q", command, names)
				}
			}
			wantNoSecret(t, read(t, u.dir), secrets)
			wantNoSecret(t, read(t, u.home), secrets)
		})
	}
	t.Run("ReplayWithReadOnlyKeys", func(t *testing.T) {
		u := newUser(t, server).with(readOnly...)
		r := u.ok("repro", run, "--remote", url, "--json")
		if r.answer().Verdict != "identical" || !strings.Contains(r.stderr, "warning:") || !strings.Contains(r.stderr, "not recorded, since you may only read") {
			t.Errorf("want the verdict identical, and a warning that it was not recorded: %s", r)
		}
		wantFiles(t, u.dir, nil)
		u.ok("clone", url, ".")
		u.ok("restore", "data")
		wantFiles(t, u.path("data"), sample("new"))
		wantNoSecret(t, read(t, u.dir), secrets)
		wantNoSecret(t, read(t, u.home), secrets)
	})
	if names := differences(before, download(t, server)); names != nil {
		t.Errorf("refused commands changed %q on the server", names)
	}
	wantNoSecret(t, before, secrets)
	wantNoSecret(t, read(t, author.dir), secrets)
	// Packs are compressed, so the record is also searched as it is shown.
	wantNoSecret(t, files{"the run": author.ok("show", run, "--json").stdout}, secrets)
}

// lasting returns the user's files and the workspace's store, without its caches.
func lasting(u *user) files {
	content := read(u.t, u.dir)
	for name := range content {
		if strings.HasPrefix(name, ".lineal/") && !strings.HasPrefix(name, ".lineal/store/") {
			delete(content, name)
		}
	}
	return content
}

func wantNoSecret(t *testing.T, content files, secrets []string) {
	t.Helper()
	for name, data := range content {
		for _, secret := range secrets {
			if strings.Contains(name+data, secret) {
				t.Errorf("%s holds the key %.20q", name, secret)
			}
		}
	}
}
