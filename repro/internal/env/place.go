package env

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Place is where an environment lies on one machine.
type Place struct {
	// Prefix is the virtual or conda environment, or "" for a system Python.
	Prefix string `json:"prefix,omitempty"`
	// Python is the interpreter's path.
	Python string `json:"python,omitempty"`
	// Imports are the folders from which editable installs are imported. On
	// PYTHONPATH they stand in for those installs.
	Imports []string `json:"imports,omitempty"`
}

func locate(python pythonAnswer, condaPrefix string) Place {
	place := Place{Prefix: condaPrefix, Python: python.Executable}
	if python.Prefix != python.Base {
		place.Prefix = realPath(python.Prefix)
	}
	for _, site := range python.Path {
		if !isSiteFolder(site) {
			continue
		}
		for _, folder := range editableFolders(site) {
			folder = realPath(folder)
			isInstalled := inside(realPath(site), folder) || isSiteFolder(folder)
			if !isInstalled && isFolder(folder) && !slices.Contains(place.Imports, folder) {
				place.Imports = append(place.Imports, folder)
			}
		}
	}
	return place
}

// hides reports whether this is a virtual environment that was made from the
// conda one's Python, and leaves out its packages.
func (a pythonAnswer) hides(condaPrefix string) bool {
	if a.Prefix == a.Base || realPath(a.Base) != condaPrefix {
		return false
	}
	return !slices.ContainsFunc(siteFolders(condaPrefix), func(site string) bool {
		return slices.ContainsFunc(a.Path, func(entry string) bool { return realPath(entry) == realPath(site) })
	})
}

// editableFolders reads the files by which a site folder points elsewhere.
func editableFolders(site string) (folders []string) {
	entries, _ := os.ReadDir(site) // readPackages reports the failure
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(site, entry.Name())
		isFinder := strings.HasPrefix(name, "__editable__") || strings.HasPrefix(name, "_editable_impl_")
		switch {
		case strings.HasSuffix(name, ".pth"):
			for line := range strings.Lines(readText(path)) {
				words := strings.Fields(line)
				if len(words) > 0 && words[0] != "import" && line[0] != '#' {
					folders = append(folders, launch{dir: site}.abs(strings.TrimSpace(line)))
				}
			}
		case isFinder && strings.HasSuffix(name, ".py"):
			folders = append(folders, mappedFolders(readText(path))...)
		}
	}
	return folders
}

// mapping matches a module and its path, in the MAPPING of a setuptools finder
// or a map_module call of a hatch one.
var mapping = pattern(`'([\pL\pN_.]+)'[:,] (?:'([^']+)'|"([^"]+)")`)

// mappedFolders leaves out a module that is mapped to a path of another name,
// since no entry of PYTHONPATH can stand in for that.
func mappedFolders(finder string) (folders []string) {
	for line := range strings.Lines(finder) {
		if !strings.HasPrefix(line, "MAPPING") && !strings.Contains(line, ".map_module(") {
			continue
		}
		for _, match := range mapping().FindAllStringSubmatch(line, -1) {
			path := filepath.ToSlash(strings.ReplaceAll(match[2]+match[3], `\\`, `\`))
			path = strings.TrimSuffix(strings.TrimSuffix(path, ".py"), "/__init__")
			if folder, ok := strings.CutSuffix(path, "/"+strings.ReplaceAll(match[1], ".", "/")); ok && filepath.IsAbs(folder) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

func isSiteFolder(path string) bool {
	return filepath.Base(path) == "site-packages" || filepath.Base(path) == "dist-packages"
}

// siteFolders returns where an environment's own packages are, without running it.
func siteFolders(prefix string) []string {
	return slices.Concat(glob(prefix, "lib/*/site-packages"), glob(prefix, "Lib/site-packages"))
}
