package env

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// findCondaTool also looks where a shell set up for conda says that it is,
// since "conda" there is a function.
func findCondaTool() string {
	return findTool("micromamba", os.Getenv("MAMBA_EXE"), "mamba", "conda", os.Getenv("CONDA_EXE"))
}

func (b *builder) installConda(ctx context.Context, prefix string) error {
	if len(b.conda) == 0 {
		return nil
	}
	tool := findCondaTool()
	if tool == "" {
		return errors.New("it has conda packages, and there is no micromamba, mamba or conda on PATH; install one of them")
	}
	b.Log(fmt.Sprintf("installing %s with %s", count(len(b.conda), "conda package"), filepath.Base(tool)))
	for {
		err := b.createConda(ctx, tool, prefix, b.condaList(), b.channelOptions()...)
		if err == nil || !b.foreign || !b.dropUnavailable(err) {
			return advise(ctx, err, "Check that the recorded channels can be reached and still hold these packages; "+
				"logins, mirrors and proxies come from your conda settings.")
		}
	}
}

// unavailable matches a package that micromamba, or conda, finds in no channel.
var unavailable = pattern(`(?m)^ *[├└]─ ([\w.+-]+) .*does not exist|^  - ([\w.+-]+)==\S+\s*$`)

// dropUnavailable leaves out the packages that the solver says this platform
// does not have, and reports whether to try again.
func (b *builder) dropUnavailable(err error) bool {
	failure, ok := errors.AsType[*toolError](err)
	if !ok {
		return false
	}
	var names []string
	for _, match := range unavailable().FindAllStringSubmatch(failure.output, -1) {
		names = append(names, match[1]+match[2])
	}
	var dropped []string
	kept := slices.DeleteFunc(slices.Clone(b.conda), func(p CondaPackage) bool {
		// What runs anywhere is missing for some other reason, such as a lost channel.
		_, platform := p.channel()
		drop := slices.Contains(names, p.Name) && p.Name != "python" && platform != "noarch"
		if drop {
			dropped = append(dropped, p.Name+" "+p.Version)
		}
		return drop
	})
	if len(dropped) == 0 || len(kept) == 0 {
		return false
	}
	b.conda = kept
	b.note("These conda packages do not exist for this platform, and are left out: %s.", list(dropped))
	return true
}

func (b *builder) createConda(ctx context.Context, tool, prefix, specs string, options ...string) error {
	if exists(prefix) {
		if err := emptyFolder(prefix); err != nil { // of a failed attempt
			return err
		}
	}
	file, err := b.input(specs)
	if err != nil {
		return err
	}
	name := launch{args: []string{tool}}.name()
	args := append([]string{tool, "create", "--yes", "--prefix", prefix, "--file", file}, options...)
	if name == "conda" {
		args = append(args, "--no-default-packages")
	}
	set := []string{"CONDA_REGISTER_ENVS=false", "CONDA_NOTIFY_OUTDATED_CONDA=false"}
	if b.Confine != nil {
		home, err := b.standInHome()
		if err != nil {
			return err
		}
		set = append(set, "HOME="+home)
	}
	return b.run(ctx, name, set, args...)
}

// standInHome makes a home folder that has the user's conda settings, because
// micromamba fails unless it can list the new environment in ~/.conda.
func (b *builder) standInHome() (string, error) {
	home, err := os.MkdirTemp(b.scratch, "home")
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(filepath.Join(home, ".conda"), 0o700); err != nil {
		return "", err
	}
	for _, name := range []string{".condarc", ".mambarc", ".netrc", ".config", ".continuum", ".mamba", ".conda/.condarc", ".conda/condarc"} {
		if theirs := inHome(name); exists(theirs) {
			if err := os.Symlink(theirs, filepath.Join(home, name)); err != nil {
				return "", err
			}
		}
	}
	return home, nil
}
