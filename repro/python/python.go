// Package python holds the Python client, whose source is beside it. A replay uses
// [Install] to lend it to a command.
package python

import (
	"embed"
	"os"
	"path/filepath"
)

//go:embed lineal/*.py
var source embed.FS

// Install writes the client into a folder, which is then to be put on PYTHONPATH.
func Install(dir string) error {
	if err := os.CopyFS(dir, source); err != nil {
		return err
	}
	// This is how fsspec finds the file system, as pyproject.toml has it.
	info := filepath.Join(dir, "lineal-0.dist-info")
	if err := os.Mkdir(info, 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(info, "METADATA"), []byte("Metadata-Version: 2.1\nName: lineal\nVersion: 0\n"), 0o666); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(info, "entry_points.txt"), []byte("[fsspec.specs]\nlineal = lineal.fs:LinealFileSystem\n"), 0o666)
}
