package env

import (
	"path/filepath"
	"slices"
	"strings"
)

// IsInstaller reports whether a process with these arguments, its program
// first, manages or inspects environments, and so is not the user's program.
func IsInstaller(args []string) bool {
	l := launch{args: args}
	if !IsPython(l.name()) {
		return isInstallerName(l.name())
	}
	switch _, how, target := parsePython(args[1:]); how {
	case 'm':
		module, _, _ := strings.Cut(target, ".")
		return isInstallerName(module) || slices.Contains([]string{"venv", "ensurepip", "conda_env", "piptools"}, module)
	case 'c':
		return isProbe(target)
	default:
		path := filepath.ToSlash(target)
		return isInstallerName(strings.TrimSuffix(launch{args: []string{target}}.name(), "-script.py")) ||
			containsAny(path, "/__pip-runner__.py", ".whl/pip", "/_in_process.py", "/virtualenv/discovery/", "/pdm/models/in_process/")
	}
}

// isInstallerName does not match a name such as pip.py, which may be the user's.
func isInstallerName(name string) bool {
	switch strings.TrimRight(name, "0123456789.") {
	case "pip", "pipx", "pip-compile", "pip-sync", "uv", "uvx", "poetry", "pdm", "pipenv", "hatch", "rye", "pixi",
		"conda", "conda-env", "conda-lock", "mamba", "micromamba", "virtualenv", "tox", "nox":
		return true
	}
	return false
}

// isProbe knows the code that installers, and this package, hand to python -c.
func isProbe(code string) bool {
	return containsAny(code,
		"lineal-probe",
		"get_interpreter_info",                                                             // uv
		"backend.build_", "backend.get_requires_for_build_", "prepare_metadata_for_build_", // uv's builds
		"<pip-setuptools-caller>", `runpy.run_module("pip"`, // pip and ensurepip
		"def interpreter_version", "print(sys.base_prefix)", "print(json.dumps(sysconfig.get_paths()))", // poetry
	) || slices.Contains([]string{
		"import sys; print(sys.executable)", "import sys; print(sys.prefix)",
		"import sys; print('.'.join([str(s) for s in sys.version_info[:3]]))",
	}, strings.TrimSpace(code))
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
