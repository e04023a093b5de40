package released

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/zeebo/blake3"
)

// CheckLater adds to a store what a later release might. What is unknown must travel
// unharmed, and what is required must be refused.
func CheckLater(t *testing.T) {
	f := emptyFixture(t)
	do := func(place string, commands ...string) {
		for _, command := range commands {
			f.compare(Answer{Command: command, JSON: map[string]any{}}, f.ask(place, command))
		}
	}
	refused := func(place, command, why string) {
		if a := f.ask(place, command); a.Exit != 1 || !strings.Contains(a.stderr, "needs a newer lineal") || !strings.Contains(a.stderr, why) {
			t.Errorf("lineal %s exits with %d, and should be refused for %s:\n%s", command, a.Exit, why, a.stderr)
		}
	}
	kept, freed := []byte("kept by what is unknown"), []byte("kept by nothing")
	commit := func(text []byte) { f.write("work/a", text); do("work", "commit a") }
	f.write("work/a", kept)
	do("work", "init", "remote add origin ../bucket", "commit a")
	commit(freed)
	commit(nil)
	do("work", "push")

	id := blake3.Sum256(kept)
	records := []string{
		fmt.Sprintf(`{"kind":"later","time":"2030-01-01T00:00:00Z","keeps":[{"id":"%x","later":1}],"later":[ 1.0 ],"body":{"z":"\u00e9","a":1}}`, id),
		fmt.Sprintf(`{"kind":"version","time":"2020-01-01T00:00:00Z","keeps":[{"id":"%x"}],"body":{"later":true,"dataset":"b","kind":"dataset","root":{"type":"file","id":"%[1]x","size":0,"files":1}}}`, blake3.Sum256(nil)),
	}
	f.addEntry(`"later":true`, records...)
	f.write("bucket/later/object", nil)
	do("work", "pull", "expire a@main~1 a@main~2 --yes", "push", "gc --yes --grace 0s", "gc --yes --grace 0s --remote origin")
	f.read("bucket/later/object")
	f.enter("clone")
	do("clone", "show b", "trace b", "journal", "remote add copy ../copy", "push copy", "verify --remote copy")
	for _, store := range []string{"bucket", "copy"} {
		var journal, blobs []byte
		f.walk(f.path(store), func(name string, _ fs.FileMode, data []byte) {
			journal = append(journal, data...)
			f.eachPack(name, data, func(b blob) { blobs = append(blobs, b.data...) })
		})
		for _, r := range records {
			if !bytes.Contains(journal, []byte("\n"+r+"\n")) {
				t.Errorf("%s lacks the record %s", store, r)
			}
		}
		if !bytes.Contains(blobs, kept) || bytes.Contains(blobs, freed) {
			t.Errorf("%s should hold what the unknown record keeps, and no other expired file", store)
		}
	}

	f.addEntry(`"needs_to_write":["wings"]`)
	commit([]byte("more"))
	do("work", "log a --remote origin")
	refused("work", "push", "wings")
	refused("work", "tag a v1 --remote origin", "wings")
	do(".", "clone bucket marked")
	refused("marked", "tag a v1", "wings")
	f.addEntry(`"needs_to_read":["gills"]`)
	refused("work", "pull", "gills")
	refused("work", "log a --remote origin", "gills")
	refused("work", "verify --remote origin --repair", "gills")
	refused(".", "clone bucket another", "gills")
	f.write("copy/format", []byte(`{"format":1000}`))
	refused(".", "clone copy another", "its format is 1000")
}

// addEntry adds an entry to the bucket's journal, with one more field in its header.
func (f fixture) addEntry(field string, records ...string) {
	entries, err := os.ReadDir(f.path("bucket/journal"))
	f.must(err)
	last := f.read(fmt.Sprintf("bucket/journal/%012d", len(entries)))
	header := fmt.Sprintf(`{"number":%d,"prev":"%s","token":"LATER","time":"2030-01-01T00:00:00Z","op":"later",%s}`, len(entries)+1, last[:64], field)
	body := strings.Join(append([]string{header}, records...), "\n") + "\n"
	var hash [32]byte
	blake3.DeriveKey("lineal 1 journal entry", []byte(body), hash[:])
	f.write(fmt.Sprintf("bucket/journal/%012d", len(entries)+1), fmt.Appendf(nil, "%x\n%s", hash, body))
}
