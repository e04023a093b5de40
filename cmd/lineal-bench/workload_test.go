package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// bothVersions returns the files of a workload before and after its edit.
func bothVersions(t *testing.T, w workload, scale float64) (before, after map[string][]byte) {
	t.Helper()
	dir := t.TempDir()
	read := func(change func(string, float64) error) map[string][]byte {
		if err := change(dir, scale); err != nil {
			t.Fatal(err)
		}
		files := map[string][]byte{}
		for _, pattern := range []string{"*.*", "d*/*"} {
			for _, path := range must(filepath.Glob(filepath.Join(dir, pattern))) {
				files[filepath.Base(path)] = must(os.ReadFile(path))
			}
		}
		return files
	}
	return read(w.make), read(w.edit)
}

func TestSmallEditChangesAddsAndRemoves(t *testing.T) {
	before, after := bothVersions(t, workloads[0], 0.012)
	var changed, removed int
	for name, old := range before {
		if len(old) < 2*kib || len(old) > 16*kib {
			t.Errorf("%s has %d bytes", name, len(old))
		}
		if now, ok := after[name]; !ok {
			removed++
		} else if !bytes.Equal(old, now) {
			changed++
		}
	}
	if len(before) != 600 || len(after) != 600 || changed != 2 || removed != 2 {
		t.Errorf("%d files became %d, with %d changed and %d removed", len(before), len(after), changed, removed)
	}
}

func TestLargeEditInserts(t *testing.T) {
	before, after := bothVersions(t, workloads[1], 1.0/512)
	if len(after) != 2 || bytes.Equal(before[checkpoints[0]], before[checkpoints[1]]) {
		t.Fatal("want two files that differ")
	}
	for name, old := range before {
		now := after[name]
		if len(old) != mib || len(now) != mib+5*kib {
			t.Errorf("%s went from %d bytes to %d", name, len(old), len(now))
		}
		if !bytes.HasPrefix(now, old[:16]) || !bytes.HasSuffix(now, old[mib-16:]) {
			t.Errorf("%s lost its start or its end", name)
		}
	}
}

func TestTableEditChangesAndAppendsRows(t *testing.T) {
	before, after := bothVersions(t, workloads[2], 1.0/256)
	old, now := bytes.Split(before[tableFile], []byte("\n")), bytes.Split(after[tableFile], []byte("\n"))
	rows, changed := len(old)-2, 0
	for i, line := range old[:rows+1] {
		if commas := bytes.Count(line, []byte(",")); commas != 10 {
			t.Fatalf("line %q has %d commas", line, commas)
		}
		if !bytes.Equal(line, now[i]) {
			changed++
		}
	}
	if size := len(before[tableFile]); size < mib || size > mib+kib {
		t.Errorf("the table has %d bytes", size)
	}
	if added := len(now) - len(old); changed != 100 || added != rows/100 {
		t.Errorf("of %d rows, %d changed and %d were added", rows, changed, added)
	}
}

func TestWorkloadsRepeatAndDigestsTellVersionsApart(t *testing.T) {
	for _, w := range workloads {
		dirs := []string{t.TempDir(), t.TempDir()}
		var last digest
		for _, change := range []func(string, float64) error{w.make, w.edit} {
			for _, dir := range dirs {
				if err := change(dir, 1e-9); err != nil {
					t.Fatal(err)
				}
			}
			sum := must(digestFolder(dirs[0]))
			if sum != must(digestFolder(dirs[1])) {
				t.Errorf("%s came out two ways", w.name)
			}
			if sum == last {
				t.Errorf("the edit of %s left its digest as it was", w.name)
			}
			last = sum
		}
	}
}
