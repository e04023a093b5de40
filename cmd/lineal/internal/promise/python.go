package promise

import (
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed names.py
var pythonLister string

// PythonNames lists what the Python client exports. It reads the source, and imports none of it.
func PythonNames(python, root string) ([]string, error) {
	out, err := exec.Command(python, "-I", "-c", pythonLister, filepath.Join(root, "repro/python/lineal")).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, out)
	}
	return lines(string(out)), nil
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })
}
