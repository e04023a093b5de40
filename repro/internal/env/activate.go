package env

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Activate is [Enter], and also hides the packages that pip --user installed.
func (b *Built) Activate(vars []string) []string {
	return Enter(b.Prefix, override(vars, "PYTHONNOUSERSITE=1"))
}

// Enter returns vars as they are once an environment is active in place of any other.
// The activation scripts of conda packages are not run.
func Enter(top string, vars []string) []string {
	vars = deactivate(vars)
	var set, path []string
	if exists(filepath.Join(top, "pyvenv.cfg")) {
		path = append(path, filepath.Dir(venvPython(top)))
		// The last two make "uv run" use this environment, and leave it as it is.
		set = append(set, "VIRTUAL_ENV="+top, "UV_PROJECT_ENVIRONMENT="+top, "UV_NO_SYNC=1")
	}
	for _, prefix := range []string{top, filepath.Join(top, condaUnderVenv)} {
		if exists(filepath.Join(prefix, "conda-meta")) {
			path = append(path, condaPath(prefix)...)
			set = append(set, "CONDA_PREFIX="+prefix, "CONDA_DEFAULT_ENV="+prefix, "CONDA_SHLVL=1")
		}
	}
	if len(path) == 0 && exists(filepath.Join(top, "bin")) { // a plain installation, such as /usr
		path = append(path, filepath.Join(top, "bin"))
	}
	rest := launch{env: vars}.getenv("PATH")
	if rest == "" && runtime.GOOS != "windows" {
		rest = "/usr/bin:/bin"
	}
	return override(vars, append(set, "PATH="+join(listSeparator, append(path, rest)...))...)
}

const listSeparator = string(filepath.ListSeparator)

// override returns vars with each NAME=VALUE of set in place of its old value.
func override(vars []string, set ...string) []string {
	return append(without(vars, func(name string) bool {
		return slices.ContainsFunc(set, func(entry string) bool {
			key, _, _ := strings.Cut(entry, "=")
			return sameVariable(key, name)
		})
	}), set...)
}

// deactivate drops the variables that name active environments, and from the
// others each path into one, as in PATH, LD_LIBRARY_PATH or GDAL_DATA.
func deactivate(vars []string) (kept []string) {
	var prefixes []string
	for _, entry := range vars {
		name, value, _ := strings.Cut(entry, "=")
		if (name == "VIRTUAL_ENV" || strings.HasPrefix(name, "CONDA_PREFIX")) && filepath.IsAbs(value) {
			prefixes = append(prefixes, value)
		}
	}
	belongs := func(path string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return isPartOf(prefix, path) })
	}
	for _, entry := range without(vars, namesEnvironment) {
		name, value, _ := strings.Cut(entry, "=")
		paths := strings.Split(value, listSeparator)
		left := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			// On Windows, conda puts an environment's top folder on PATH.
			return belongs(path) || sameVariable(name, "PATH") && slices.Contains(prefixes, path)
		})
		switch {
		case len(left) == len(paths) || strings.HasSuffix(name, "_EXE"): // conda's own program stays
			kept = append(kept, entry)
		case strings.Join(left, "") != "":
			kept = append(kept, name+"="+strings.Join(left, listSeparator))
		}
	}
	return kept
}

func namesEnvironment(name string) bool {
	return strings.HasPrefix(name, "CONDA_PREFIX") || strings.HasPrefix(name, "CONDA_STACKED_") || slices.Contains([]string{
		"VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT", "CONDA_DEFAULT_ENV", "CONDA_SHLVL", "CONDA_PROMPT_MODIFIER",
		"PYTHONHOME", "__PYVENV_LAUNCHER__", "UV_PROJECT_ENVIRONMENT", "UV_PYTHON", "PIPENV_ACTIVE", "POETRY_ACTIVE",
	}, name)
}

// isPartOf goes by an environment's usual folders, since a project may keep its
// own files beside them.
func isPartOf(prefix, path string) bool {
	return slices.ContainsFunc([]string{"bin", "lib", "lib64", "include", "share", "etc", "ssl", "Scripts", "Lib", "Library"},
		func(folder string) bool { return inside(filepath.Join(prefix, folder), path) })
}

func venvPython(prefix string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(prefix, "Scripts", "python.exe")
	}
	return filepath.Join(prefix, "bin", "python")
}

// basePython is the interpreter of a conda environment or a whole installation.
func basePython(prefix string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(prefix, "python.exe")
	}
	return filepath.Join(prefix, "bin", "python")
}

// condaPath returns what a conda environment adds to PATH.
func condaPath(prefix string) (path []string) {
	folders := []string{"bin"}
	if runtime.GOOS == "windows" {
		folders = []string{".", "Library/mingw-w64/bin", "Library/usr/bin", "Library/bin", "Scripts", "bin"}
	}
	for _, folder := range folders {
		path = append(path, filepath.Join(prefix, folder))
	}
	return path
}
