package declared

import (
	"bufio"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func isYAML(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".yaml" || extension == ".yml"
}

// Find sorts out of some files and folders the declarations, and returns the rest. In a
// folder those are the YAML files that have the key assets, and the folder is among the rest
// if it may have other lineage; if not, skip is given its other files. With the [Format], every
// file that is named is one.
func Find(paths []string, format string, skip func(path string)) (found, rest []string, err error) {
	if format != "" && format != Format {
		return nil, paths, nil
	}
	for _, path := range paths {
		switch info, err := os.Stat(path); {
		case err == nil && info.IsDir():
			inside, others, err := walk(path)
			if err != nil {
				return nil, nil, err
			}
			if found = append(found, inside...); format == "" && (inside == nil || slices.ContainsFunc(others, mayBeLineage)) {
				rest, others = append(rest, path), nil
			}
			for _, other := range others {
				if format == "" {
					skip(other)
				}
			}
		case format == Format || isYAML(path):
			found = append(found, path)
		default:
			rest = append(rest, path)
		}
	}
	met := map[string]bool{}
	return slices.DeleteFunc(found, func(path string) bool {
		whole, _ := filepath.Abs(path)
		again := met[whole]
		met[whole] = true
		return again
	}), rest, nil
}

func walk(root string) (found, others []string, err error) {
	top := root + string(filepath.Separator)
	err = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := path != top && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case isYAML(path) && hasAssets(path):
			found = append(found, path)
		default:
			others = append(others, path)
		}
		return nil
	})
	return found, others, err
}

// mayBeLineage goes by the names that events, SQL and logs have, rotated and gzipped ones too.
func mayBeLineage(name string) bool {
	name = strings.TrimRight(strings.TrimSuffix(strings.ToLower(name), ".gz"), "0123456789.-_")
	return slices.Contains([]string{".json", ".jsonl", ".ndjson", ".log", ".sql", ".ddl", ".hql", ".psql", ".pgsql"}, filepath.Ext(name))
}

// hasAssets leaves errors to whoever names the file.
func hasAssets(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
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
