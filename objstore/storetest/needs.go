package storetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing skips a test that needs something this machine lacks. With
// LINEAL_TEST_ALL=1 it fails the test instead, so that CI skips nothing.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("LINEAL_TEST_ALL") == "1" {
		t.Fatalf("missing %s, and LINEAL_TEST_ALL=1 forbids skipping", what)
	}
	t.Skipf("missing %s", what)
}

// Program returns the path of a program on PATH, or calls [Missing].
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "the program "+name)
	}
	return path
}

// startDir is where the test binary began, before any test changed folder.
var startDir, _ = os.Getwd()

// Shared returns the absolute path of rel in the folder "shared" beside the
// module's root, or calls [Missing].
func Shared(t testing.TB, rel string) string {
	t.Helper()
	root := startDir
	for !exists(filepath.Join(root, "go.mod")) && root != filepath.Dir(root) {
		root = filepath.Dir(root)
	}
	path := filepath.Join(root, "..", "shared", filepath.FromSlash(rel))
	if !exists(path) {
		Missing(t, "../shared/"+rel)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
