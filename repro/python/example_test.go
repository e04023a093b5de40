package python_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"lineal/repro/python"
)

// With PYTHONPATH set to the folder, a program can import lineal with nothing installed.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := python.Install(dir); err != nil {
		log.Fatal(err)
	}
	entry, err := os.ReadFile(filepath.Join(dir, "lineal-0.dist-info", "entry_points.txt"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(entry))
	// Output:
	// [fsspec.specs]
	// lineal = lineal.fs:LinealFileSystem
}
