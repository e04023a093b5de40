//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"lineal/objstore/storetest"
)

// TestThePage walks the page of serve in Chromium.
func TestThePage(t *testing.T) {
	const web = "internal/web"
	if testing.Short() {
		t.Skip("it starts a browser")
	}
	node := storetest.Program(t, "node")
	storetest.Program(t, "chromium")
	storetest.Program(t, "python3")
	if _, err := os.Stat(filepath.Join(web, "node_modules", "playwright-core")); err != nil {
		storetest.Missing(t, "the packages that npm ci installs in cmd/lineal/"+web)
	}
	if _, err := os.ReadDir(filepath.Join(web, "tests")); err != nil { // which makes go test notice a change there
		t.Fatal(err)
	}
	t.Parallel()
	out, err := exec.CommandContext(t.Context(), node, "--test-reporter=spec", filepath.Join(web, "tests", "page.test.js")).CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fatal(err)
	}
}
