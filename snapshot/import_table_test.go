package snapshot_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"lineal/objstore"
	"lineal/snapshot"
)

func deltaCommit(version int) string { return fmt.Sprintf("_delta_log/%020d.json", version) }

const deltaStart = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"t","format":{"provider":"parquet"},"schemaString":"{}"}}
{"add":{"path":"a","size":1}}
`

func TestImportATableReadsEachLiveFileOnce(t *testing.T) {
	d, bucket := newDesk(t), newOutsideBucket(t, layout{deltaCommit(0): deltaStart, "a": "1", "dead": "2"})
	d.imports(bucket.URL("raw"), "t", snapshot.ImportOptions{})
	bucket.wasRead(deltaCommit(0), "a")
	d.holds("t", layout{deltaCommit(0): deltaStart, "a": "1"})
	d.changesNothing(func() { d.imports(bucket.URL("raw"), "t", snapshot.ImportOptions{}) })
	bucket.wasRead()

	bucket.put(layout{deltaCommit(1): `{"add":{"path":"b","size":2}}`, "b": "3"})
	d.changesNothing(func() {
		_, err := d.Import(d.ctx, bucket.URL("raw"), "t", snapshot.ImportOptions{})
		failsWith(t, err, snapshot.ErrIncompleteTable, `"b"`)
	})
	bucket.wasRead(deltaCommit(1))
	bucket.put(layout{"b": "33"})
	if v := d.imports(bucket.URL("raw"), "t", snapshot.ImportOptions{}).Version; v.Origin.Format != "delta" || v.Origin.Version != "1" {
		t.Fatalf("the origin is %s", v.Origin)
	}
	bucket.wasRead(deltaCommit(1), "b")

	// The same version with other bytes is another table.
	bucket.put(layout{"a": "9"})
	if !d.imports(bucket.URL("raw"), "t", snapshot.ImportOptions{}).Changed || d.text("t/a") != "9" {
		t.Fatal("a replaced file was missed")
	}
	d.verifies()
}

func TestImportFollowsNoLinkOutOfAFolder(t *testing.T) {
	t.Parallel()
	d, source, other := newDesk(t), t.TempDir(), filepath.Join(t.TempDir(), "other")
	noError(t, os.Mkdir(filepath.Join(source, "_delta_log"), 0o777))
	noError(t, os.WriteFile(filepath.Join(source, deltaCommit(0)), []byte(deltaStart), 0o666))
	noError(t, os.WriteFile(other, []byte("1"), 0o666))
	if err := os.Symlink(other, filepath.Join(source, "a")); err != nil {
		t.Skip(err)
	}
	d.changesNothing(func() {
		_, err := d.Import(d.ctx, source, "t", snapshot.ImportOptions{})
		failsWith(t, err, nil, "escapes")
	})
}

func TestImportWritesThroughNoLinkIntoItsSource(t *testing.T) {
	t.Parallel()
	d, source := newDesk(t), t.TempDir()
	layout{"inner/": "", "a": "1"}.writeTo(t, source)
	if err := os.Symlink(filepath.Join(source, "inner"), d.path("t")); err != nil {
		t.Skip(err)
	}
	_, err := d.Import(d.ctx, source, "t", snapshot.ImportOptions{})
	failsWith(t, err, nil, "overlap")

	noError(t, os.Symlink("nowhere", filepath.Join(source, "dangling")))
	_, err = d.Import(d.ctx, source, "u", snapshot.ImportOptions{})
	failsWith(t, err, nil, "dangling")
}

func TestImportNamesAMissingFolder(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	_, err := d.Import(d.ctx, filepath.Join(t.TempDir(), "absent"), "t", snapshot.ImportOptions{})
	failsWith(t, err, objstore.ErrNotFound, "absent")
}
