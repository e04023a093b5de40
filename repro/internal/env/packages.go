package env

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lineal/repro/internal/regular"
)

// readPackages lists the distributions on a search path. Of two with one name
// it keeps the first, which is the one that Python imports.
func (c *capture) readPackages(searchPath []string, condaPrefix string) []Package {
	var packages []Package
	foundIn := map[string]string{}
	visited := map[string]bool{}
	for _, folder := range searchPath {
		if folder = realPath(folder); visited[folder] {
			continue
		}
		visited[folder] = true
		for _, info := range c.infoPaths(folder) {
			p, err := readPackage(info)
			if err != nil {
				c.gaps.add("The Python package "+filepath.Base(info), err)
				continue
			}
			if earlier, shadowed := foundIn[p.Name]; shadowed {
				if n := len(packages); n > 0 && earlier == folder && packages[n-1].Name == p.Name && packages[n-1].Version != p.Version {
					c.gaps.add("The version of "+p.Name, fmt.Errorf("both %s and %s are installed", packages[n-1].Version, p.Version))
				}
				continue
			}
			foundIn[p.Name] = folder
			by := installer(info)
			// Not every conda package says who installed it, and some still name the
			// folder that they were built in.
			listed := slices.Contains(c.fromConda, filepath.Base(info))
			if inside(condaPrefix, folder) && (by == "conda" || listed && (by == "" || p.Local)) {
				continue
			}
			p.System = folder == "/usr/lib/python3/dist-packages" || by == "rpm" || by == "debian"
			// This is what "setup.py develop" leaves in a source folder. A package of
			// that name on an index would be someone else's.
			if strings.HasSuffix(info, ".egg-info") && !isSiteFolder(folder) && !exists(filepath.Join(info, "installed-files.txt")) {
				p.Local, p.Editable = true, true
			}
			if len(packages) == maxPackages {
				c.gaps.add("Some Python packages", fmt.Errorf("there are over %d", maxPackages))
				return packages
			}
			packages = append(packages, p)
		}
	}
	return packages
}

// infoPaths lists the package metadata in one entry of the search path.
func (c *capture) infoPaths(folder string) []string {
	isEgg := strings.HasSuffix(folder, ".egg")
	if info, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		if err == nil && (isEgg || strings.HasSuffix(folder, ".whl")) {
			c.gaps.add("The Python package "+filepath.Base(folder), errors.New("it is an archive"))
		}
		return nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		c.gaps.add("The Python packages in "+filepath.Base(folder), err)
	}
	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		isInfo := strings.HasSuffix(name, ".dist-info") || strings.HasSuffix(name, ".egg-info") || isEgg && name == "EGG-INFO"
		if isInfo && name[0] != '~' { // "~" marks what an interrupted pip left behind
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

func readPackage(info string) (Package, error) {
	if stat, err := os.Stat(info); err == nil && !stat.IsDir() {
		return readHeaders(info)
	}
	if !strings.HasSuffix(info, ".dist-info") {
		return readHeaders(filepath.Join(info, "PKG-INFO"))
	}
	p, err := readHeaders(filepath.Join(info, "METADATA"))
	if err != nil {
		return p, err
	}
	origin, err := readFile(filepath.Join(info, "direct_url.json"), maxMetadata)
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	}
	if err != nil {
		return p, err
	}
	return p, p.setOrigin(origin)
}

// readHeaders stops at the name and version, which come long before the README.
func readHeaders(path string) (p Package, err error) {
	file, err := regular.Open(path)
	if err != nil {
		return p, err
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewScanner(io.LimitReader(file, maxMetadata))
	lines.Buffer(nil, maxMetadata)
	for (p.Name == "" || p.Version == "") && lines.Scan() && lines.Text() != "" {
		switch key, value, _ := strings.Cut(lines.Text(), ":"); strings.ToLower(key) {
		case "name":
			isSeparator := func(r rune) bool { return r <= ' ' || r == '-' || r == '_' || r == '.' }
			p.Name = strings.Join(strings.FieldsFunc(strings.ToLower(value), isSeparator), "-")
		case "version":
			p.Version = strings.TrimSpace(value)
		}
	}
	if p.Name == "" || p.Version == "" {
		return p, cmp.Or(lines.Err(), errors.New("its metadata has no name or no version"))
	}
	return p, checkLength(p.Name, p.Version)
}

// setOrigin fills p in from its direct_url.json.
func (p *Package) setOrigin(data []byte) error {
	var origin struct {
		URL          string `json:"url"`
		Subdirectory string `json:"subdirectory"`
		VCS          struct {
			Name   string `json:"vcs"`
			Commit string `json:"commit_id"`
		} `json:"vcs_info"`
		Archive struct {
			Hash   string            `json:"hash"`
			Hashes map[string]string `json:"hashes"`
		} `json:"archive_info"`
		Dir struct {
			Editable bool `json:"editable"`
		} `json:"dir_info"`
	}
	if err := json.Unmarshal(data, &origin); err != nil {
		return errors.New("its direct_url.json is malformed")
	}
	p.URL, p.Local = publicURL(origin.URL), strings.HasPrefix(origin.URL, "file:")
	p.VCS, p.Commit, p.Subdirectory = origin.VCS.Name, origin.VCS.Commit, origin.Subdirectory
	p.SHA256, p.Editable = origin.Archive.Hashes["sha256"], origin.Dir.Editable
	_, fragment, _ := strings.Cut(origin.URL, "#")
	for _, claim := range append(strings.Split(fragment, "&"), origin.Archive.Hash) {
		if hash, ok := strings.CutPrefix(claim, "sha256="); ok {
			p.SHA256 = hash
		}
	}
	return checkLength(p.Name, p.Version, p.URL, p.VCS, p.Commit, p.Subdirectory, p.SHA256)
}

func installer(info string) string {
	data, _ := regular.Head(filepath.Join(info, "INSTALLER"), maxField) // often absent
	return strings.TrimSpace(string(data))
}

// checkLength, with maxPackages, keeps an encoding under MaxSize.
func checkLength(fields ...string) error {
	if data, err := json.Marshal(fields); err != nil || len(data) > maxField {
		return fmt.Errorf("its description is longer than %d bytes", maxField)
	}
	return nil
}

// publicURL strips from a URL all that may be a credential: the user part, the
// query, and conda's /t/TOKEN. It returns "" for a local or malformed URL.
func publicURL(raw string) string {
	u, err := url.Parse(raw)
	if err != nil || u.Host == "" || u.Scheme == "file" || strings.Contains(u.Fragment, "@") {
		return ""
	}
	public := url.URL{Scheme: u.Scheme, Host: u.Host}
	if u.User.Username() == "git" && u.Scheme == "ssh" {
		public.User = url.User("git")
	}
	names := strings.Split(u.EscapedPath(), "/")
	if i := slices.Index(names, "t"); i >= 0 && i+2 < len(names) {
		names = slices.Delete(names, i, i+2)
	}
	return public.String() + strings.Join(names, "/")
}
