package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A component is work of others that is inside the program.
type component struct {
	name     string
	licences []string
	source   string // where to get its source
	files    []file // its licences and notices
}

// A listed package is what go list says of one.
type listed struct {
	ImportPath, Dir string
	EmbedFiles      []string
	Module          *module
}

type module struct {
	Path, Version, Dir string
	Main               bool
	Replace            *module
}

// publicSuffixes is data that a module under another licence embeds, with no word of it.
var publicSuffixes = component{
	name: "The Public Suffix List, in golang.org/x/net/publicsuffix", licences: []string{mozilla}, source: "https://publicsuffix.org/list/",
}

// linkedComponents returns what the program for a target holds. It fails unless each has
// an allowed licence.
func linkedComponents(ctx context.Context, g toolchain, t target) ([]component, error) {
	out, err := g.run(ctx, t, "list", "-deps", "-json=ImportPath,Dir,EmbedFiles,Module", mainPackage)
	if err != nil {
		return nil, err
	}
	var components []component
	var faults []error
	add := func(c component, err error) { components, faults = append(components, c), append(faults, err) }
	add(goComponent(g))
	modules := map[string][]listed{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("read go list's answer: %w", err)
		}
		switch {
		case p.Module == nil: // the standard library
		case p.Module.Main:
			for _, name := range p.EmbedFiles {
				if strings.Contains("/"+name, "/third_party/") && !legalName.MatchString(path.Base(name)) {
					add(embeddedComponent(p, name))
				}
			}
		default:
			modules[p.Module.Path] = append(modules[p.Module.Path], p)
		}
		if p.ImportPath == "golang.org/x/net/publicsuffix" {
			add(publicSuffixes, nil)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		add(moduleComponent(modules[name]))
	}
	if err := errors.Join(faults...); err != nil {
		return nil, fmt.Errorf("%w\ndo without it, or see the list in cmd/lineal-dist/licence.go", err)
	}
	return components, nil
}

func goComponent(g toolchain) (component, error) {
	dir := g.goroot
	if filepath.Base(dir) == "libexec" { // Homebrew keeps the licence one folder up
		dir = filepath.Dir(dir)
	}
	return readComponent("Go's runtime and standard library, "+g.goVersion, "", dir, []string{"."})
}

// embeddedComponent describes third_party/NAME.EXT by the NAME.LICENSE.txt beside it.
func embeddedComponent(p listed, name string) (component, error) {
	c := component{name: path.Base(name) + ", embedded in " + p.ImportPath, source: "lineal's source, as " + name + " in that package"}
	stem, _, _ := strings.Cut(path.Base(name), ".")
	var err error
	if c.files, err = readFiles(filepath.Join(p.Dir, path.Dir(name)), stem+".LICENSE*", stem+".NOTICE*"); err != nil {
		return c, err
	}
	return c.identified()
}

// moduleComponent describes a module by the files at its top, and in or above each package
// that is linked. Those of its other packages cover nothing that lineal has.
func moduleComponent(packages []listed) (component, error) {
	m := packages[0].Module
	folders := map[string]bool{".": true}
	for _, p := range packages {
		for _, name := range append(p.EmbedFiles, "any.go") {
			inside := path.Join(".", strings.TrimPrefix(p.ImportPath, m.Path), name)
			for folder := path.Dir(inside); !folders[folder]; folder = path.Dir(folder) {
				folders[folder] = true
			}
		}
	}
	if m.Replace != nil && m.Replace.Version != "" {
		m = m.Replace
	}
	source := fmt.Sprintf("https://%s, and \"go mod download %[1]s@%s\" fetches the version used here", m.Path, m.Version)
	return readComponent(m.Path+" "+m.Version, source, m.Dir, slices.Sorted(maps.Keys(folders)))
}

var (
	licenceName = regexp.MustCompile(`(?i)(^|[._-])(licen[cs]es?|copying)($|[._-])`)
	legalName   = regexp.MustCompile(licenceName.String() + `|(^|[._-])(notices?|patents|copyright)($|[._-])`)
	codeName    = regexp.MustCompile(`\.(go|s|c|h|sh|py|js|ya?ml|toml|json)$`)
)

func readComponent(name, source, top string, folders []string) (component, error) {
	c := component{name: name, source: source}
	for _, folder := range folders {
		entries, err := os.ReadDir(filepath.Join(top, folder))
		if err != nil {
			return c, err
		}
		for _, e := range entries {
			if e.IsDir() || !legalName.MatchString(e.Name()) || codeName.MatchString(e.Name()) {
				continue
			}
			data, err := os.ReadFile(filepath.Join(top, folder, e.Name()))
			if err != nil {
				return c, err
			}
			c.files = append(c.files, file{name: path.Join(folder, e.Name()), data: data})
		}
	}
	return c.identified()
}

// identified fills in the licences. One in a folder of its own does not cover the whole.
func (c component) identified() (component, error) {
	covered := false
	for _, f := range c.files {
		if !licenceName.MatchString(path.Base(f.name)) {
			continue
		}
		names, err := identify(f.data)
		if err != nil {
			return c, fmt.Errorf("%s: %s: %w", c.name, f.name, err)
		}
		c.licences, covered = append(c.licences, names...), covered || path.Dir(f.name) == "."
	}
	if !covered {
		return c, fmt.Errorf("%s has no licence file", c.name)
	}
	slices.Sort(c.licences)
	c.licences = slices.Compact(c.licences)
	return c, nil
}
