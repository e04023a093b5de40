package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A pipTool installs into one interpreter.
type pipTool struct {
	name string
	args []string
}

func (b *builder) installPip(ctx context.Context, python string, base installation) error {
	if len(b.pip) == 0 {
		return nil
	}
	wheels := base.bundledWheels()
	tool, err := b.choosePip(python, wheels)
	if err != nil {
		return err
	}
	b.Log(fmt.Sprintf("installing %s with %s", count(len(b.pip), "Python package"), tool.name))
	var bundled, system, rest []Package
	var offline []string
	for _, p := range b.pip {
		i := slices.IndexFunc(wheels, func(wheel string) bool { return strings.HasPrefix(filepath.Base(wheel), p.Name+"-"+p.Version+"-") })
		switch {
		case i >= 0 && p.URL == "":
			bundled, offline = append(bundled, p), []string{"--no-index", "--find-links", filepath.Dir(wheels[i])}
		case p.System:
			system = append(system, p)
		default:
			rest = append(rest, p)
		}
	}
	// The pip and setuptools of a plain virtual environment need no index.
	if err := b.install(ctx, tool, bundled, offline...); err != nil {
		return err
	}
	if err := b.install(ctx, tool, rest); err != nil {
		return advise(ctx, err, "If a package comes from another index, name that in PIP_EXTRA_INDEX_URL or UV_INDEX; "+
			"if it comes from an address, check that this still serves what was recorded.")
	}
	// Many of an operating system's packages are on no index, and few runs import
	// those. So each may fail, and compare names the ones that did.
	if b.install(ctx, tool, system) != nil {
		for _, p := range system {
			_ = b.install(ctx, tool, []Package{p})
		}
	}
	return context.Cause(ctx)
}

func (b *builder) install(ctx context.Context, tool pipTool, packages []Package, options ...string) error {
	if len(packages) == 0 {
		return nil
	}
	file, err := b.input(requirements(packages))
	if err != nil {
		return err
	}
	// A package built from source may need the environment's own compilers.
	path := launch{env: (&Built{Prefix: b.prefix}).Activate([]string{"PATH=" + os.Getenv("PATH")})}.getenv("PATH")
	return b.run(ctx, tool.name, []string{"PATH=" + path}, slices.Concat(tool.args, options, []string{"--no-deps", "-r", file})...)
}

// choosePip prefers uv, unless only pip has been told of an index: uv reads none
// of pip's settings, and would ask the public index for private names. It never
// installs pip to have one, since that would be a package that was not recorded.
func (b *builder) choosePip(python string, wheels []string) (pipTool, error) {
	uv := findTool("uv")
	if uv != "" && (uvHasIndex() || !pipHasIndex()) {
		// A read-only replay cannot save bytecode, and would compile at each start.
		return pipTool{"uv", []string{uv, "pip", "install", "--python", python, "--compile-bytecode"}}, nil
	}
	if slices.ContainsFunc(siteFolders(b.prefix), func(site string) bool { return isFolder(filepath.Join(site, "pip")) }) {
		return pipTool{"pip", []string{python, "-m", "pip", "install"}}, nil
	}
	for _, wheel := range wheels {
		if strings.HasPrefix(filepath.Base(wheel), "pip-") {
			return pipTool{"pip", []string{python, filepath.Join(wheel, "pip"), "install"}}, nil
		}
	}
	if pip := findTool("pip3", "pip"); pip != "" {
		return pipTool{"pip", []string{pip, "--python", python, "install"}}, nil
	}
	if uv != "" {
		return pipTool{}, errors.New("your index is set only for pip, which is not installed; install it, or set UV_DEFAULT_INDEX")
	}
	return pipTool{}, errors.New("it has Python packages, and there is no uv or pip on PATH; install one of them")
}

// bundledWheels lists the wheels that ensurepip installs. Debian and Fedora keep
// them apart from the standard library.
func (i installation) bundledWheels() []string {
	return slices.Concat(glob(i.prefix, "lib*/*/ensurepip/_bundled/*.whl"), glob(i.prefix, "Lib/ensurepip/_bundled/*.whl"),
		glob(i.prefix, "share/python*-wheels/*.whl"))
}

func pipHasIndex() bool {
	config, _ := os.UserConfigDir()
	return hasIndex([]string{"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_NO_INDEX"},
		os.Getenv("PIP_CONFIG_FILE"), "/etc/pip.conf", "/etc/xdg/pip/pip.conf", inHome(".pip/pip.conf"), inHome(".config/pip/pip.conf"),
		filepath.Join(config, "pip", "pip.conf"), filepath.Join(config, "pip", "pip.ini"))
}

func uvHasIndex() bool {
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), os.Getenv("APPDATA"), inHome(".config"))
	return hasIndex([]string{"UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_OFFLINE"},
		os.Getenv("UV_CONFIG_FILE"), "/etc/uv/uv.toml", filepath.Join(config, "uv", "uv.toml"))
}

var indexSetting = pattern(`(?m)^\s*(\[\[index\]\]|(index|(extra[-_])?index[-_]url|find[-_]links|no[-_]index)\s*[=:])`)

func hasIndex(variables []string, files ...string) bool {
	return slices.ContainsFunc(variables, func(name string) bool { return os.Getenv(name) != "" }) ||
		slices.ContainsFunc(files, func(file string) bool { return indexSetting().MatchString(readText(file)) })
}
