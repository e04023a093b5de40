package env

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// findConda returns the prefix of the command's conda environment, or "". A
// program other than Python belongs to the one that it is installed in, else
// the active one, else that of the Python on PATH.
func (c *capture) findConda(l launch, python pythonAnswer) string {
	prefixes := []string{python.Prefix, python.Base}
	if !IsPython(l.name()) {
		if !c.exact {
			prefixes = append([]string{l.getenv("CONDA_PREFIX")}, prefixes...)
		}
		if path, err := l.find(); err == nil && !isLauncher(l.name()) {
			prefixes = append([]string{filepath.Dir(filepath.Dir(path))}, prefixes...)
		}
	}
	for _, prefix := range prefixes {
		if _, err := os.Stat(filepath.Join(prefix, "conda-meta")); prefix != "" && err == nil {
			return realPath(prefix)
		}
	}
	return ""
}

func (c *capture) readConda(prefix string) (packages []CondaPackage) {
	if prefix == "" {
		return nil
	}
	folder := filepath.Join(prefix, "conda-meta")
	entries, err := os.ReadDir(folder)
	if err != nil {
		c.gaps.add("The conda packages", err)
	}
	for _, entry := range entries {
		name, isRecord := strings.CutSuffix(entry.Name(), ".json")
		if !isRecord {
			continue
		}
		if len(packages) == maxPackages {
			c.gaps.add("Some conda packages", fmt.Errorf("there are over %d", maxPackages))
			break
		}
		p, err := c.readCondaRecord(filepath.Join(folder, entry.Name()))
		if err != nil {
			c.gaps.add("The conda package "+name, err)
			continue
		}
		packages = append(packages, p)
	}
	return packages
}

// readCondaRecord relies on CondaPackage's JSON names being conda's own.
func (c *capture) readCondaRecord(path string) (p CondaPackage, err error) {
	data, err := readFile(path, maxCondaRecord)
	if err != nil {
		return p, err
	}
	record := struct {
		*CondaPackage
		Files []string `json:"files"`
	}{CondaPackage: &p}
	if json.Unmarshal(data, &record) != nil || p.Name == "" || p.Version == "" {
		return p, errors.New("its record is malformed")
	}
	for _, file := range record.Files {
		_, file, _ = strings.Cut(file, "site-packages/")
		top, _, _ := strings.Cut(file, "/")
		if strings.HasSuffix(top, "-info") && !slices.Contains(c.fromConda, top) {
			c.fromConda = append(c.fromConda, top)
		}
	}
	p.URL = publicURL(p.URL)
	return p, checkLength(p.Name, p.Version, p.Build, p.URL, p.SHA256)
}
