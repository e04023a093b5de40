package main

import (
	"os"
	"path/filepath"
	"testing"

	"lineal/objstore/storetest"
)

// TestLakehouse runs the stories of Delta and Iceberg tables. $PY has deltalake, and
// $ICEBERG is a Python with pyiceberg.
func TestLakehouse(t *testing.T) {
	t.Parallel()
	python, iceberg := os.Getenv("LINEAL_TEST_PYTHON"), os.Getenv("LINEAL_TEST_ICEBERG")
	if needLinux(t); python == "" || iceberg == "" {
		storetest.Missing(t, "a Python with deltalake and an environment with pyiceberg, named by LINEAL_TEST_PYTHON and LINEAL_TEST_ICEBERG")
	}
	stories, _ := filepath.Abs("../../testdata/lake")
	vars := []string{
		"PY=" + python, "ICEBERG=" + filepath.Join(iceberg, "bin", "python"), "STORIES=" + stories,
		"LINEAL_AUTHOR=tester", "GIT_CONFIG_NOSYSTEM=1", "AWS_EC2_METADATA_DISABLED=true",
	}
	t.Run("folder", func(t *testing.T) {
		t.Parallel()
		runPython(t, []string{filepath.Join(stories, "delta.txtar"), filepath.Join(stories, "iceberg.txtar")}, vars)
	})
	t.Run("minio", func(t *testing.T) {
		t.Parallel()
		server := storetest.MinIO(t)
		runPython(t, []string{filepath.Join(stories, "minio.txtar")}, append(append(server.Env(), "AWS_ALLOW_HTTP=true", "LAKE="+server.URL("lake")), vars...))
	})
}
