//go:build unix

package main

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lineal/cmd/lineal/internal/promise"
	"lineal/cmd/lineal/internal/released"
)

var newRelease = flag.String("release", "", "write the fixture of this `version` to testdata/released")

const fixtureSuffix = ".tar.zst"

// releases returns the names of the releases, oldest first.
func releases(t *testing.T) (names []string) {
	files, _ := filepath.Glob(filepath.Join(releasedDir, "*"+fixtureSuffix))
	for _, file := range files {
		names = append(names, strings.TrimSuffix(filepath.Base(file), fixtureSuffix))
	}
	if len(names) == 0 {
		t.Fatalf("%s has no fixture", releasedDir)
	}
	padded := func(name string) string {
		return regexp.MustCompile(`\d+`).ReplaceAllStringFunc(name, func(n string) string { return strings.Repeat("0", 9-len(n)) + n })
	}
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(padded(a), padded(b)) })
	return names
}

func readFixture(t *testing.T, name string) []byte {
	packed, err := os.ReadFile(filepath.Join(releasedDir, name+fixtureSuffix))
	if err != nil {
		t.Fatal(err)
	}
	return packed
}

func TestReleasedRepositoriesOpen(t *testing.T) {
	t.Parallel()
	for _, name := range releases(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			released.Check(t, readFixture(t, name))
		})
	}
}

func TestReleasedLastHasEveryKind(t *testing.T) {
	t.Parallel()
	names := releases(t)
	released.CheckComplete(t, readFixture(t, names[len(names)-1]), moduleSource(t).RecordKinds())
}

func TestWhatALaterReleaseStores(t *testing.T) {
	t.Parallel()
	released.CheckLater(t)
}

// The keys of the listing are worked out from the source. This holds them to real answers.
func TestReleasedAnswersHaveOnlyListedKeys(t *testing.T) {
	t.Parallel()
	names := releases(t)
	listed := promise.NewKeys(moduleSource(t).CommandKeys())
	for _, a := range released.Answers(t, readFixture(t, names[len(names)-1])) {
		for _, key := range listed.Unlisted(strings.Fields(a.Command)[0], a.JSON) {
			t.Errorf("lineal %s gave %s, which the listing lacks", a.Command, key)
		}
	}
}

// TestWriteRelease keeps the recipe working. With -release it saves what that writes,
// once a copy has passed the tests that later releases must.
func TestWriteRelease(t *testing.T) {
	t.Parallel()
	file := filepath.Join(releasedDir, *newRelease+fixtureSuffix)
	if *newRelease != "" {
		t.Cleanup(func() {
			if t.Skipped() {
				t.Error("nothing was written")
			}
		})
		if !regexp.MustCompile(`^\d{1,9}\.\d{1,9}\.\d{1,9}$`).MatchString(*newRelease) {
			t.Fatal("-release takes a version such as 0.1.0")
		} else if _, err := os.Stat(file); err == nil {
			t.Fatalf("%s exists, and a release's fixture is never written again", file)
		}
	}
	needLinux(t)
	root, _ := filepath.Abs(moduleRoot)
	packed := released.Write(t, root)
	released.CheckComplete(t, packed, moduleSource(t).RecordKinds())
	if *newRelease == "" || !t.Run("copy", func(t *testing.T) { released.Check(t, packed) }) || t.Failed() {
		return
	}
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		_, err = out.Write(packed)
		err = errors.Join(err, out.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
}
