package declared

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// IsYAML goes by a file's name.
func IsYAML(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".yaml" || extension == ".yml"
}

// HasAssets tells declarations from other YAML in a regular file. It leaves errors to whoever names the file.
func HasAssets(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	for lines := bufio.NewScanner(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSize)); lines.Scan(); {
		if key, _, ok := strings.Cut(lines.Text(), ":"); ok && strings.TrimLeft(strings.TrimRight(key, `"' `), `"'`) == "assets" {
			return true
		}
	}
	return false
}
