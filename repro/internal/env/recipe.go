package env

import (
	"fmt"
	"slices"
	"strings"
)

// A recipe is the part of an environment that can be built for one platform.
// Its packages have passed the checks in spec.go.
type recipe struct {
	python   Interpreter
	isolated bool
	pip      []Package
	conda    []CondaPackage
	// foreign is set when the platform is not the recorded one, so that conda
	// packages go by name and version.
	foreign bool
	// These are sentences on what is left out.
	pipNotes, condaNotes []string
}

func (e Environment) recipe(system, architecture string) recipe {
	e = e.sorted()
	r := recipe{python: e.Python, isolated: e.Isolated, foreign: e.System != system || e.Architecture != architecture}
	var pipBound, condaBound []string
	for _, p := range e.Packages {
		switch _, err := p.requirement(); {
		case err != nil:
			r.pipNotes = append(r.pipNotes, fmt.Sprintf("The package %q is left out: %v.", p.Name, err))
		case r.foreign && !p.runsOn(system):
			pipBound = append(pipBound, p.Name)
		default:
			r.pip = append(r.pip, p)
		}
	}
	for _, p := range e.Conda {
		switch err := p.check(); {
		case err != nil:
			r.condaNotes = append(r.condaNotes, fmt.Sprintf("The conda package %q is left out: %v.", p.Name, err))
		case r.foreign && p.isPlatformLibrary():
			condaBound = append(condaBound, p.Name)
		default:
			r.conda = append(r.conda, p)
		}
	}
	if len(pipBound) > 0 {
		r.pipNotes = append(r.pipNotes, "These packages are for another system, and are left out: "+list(pipBound)+".")
	}
	if r.foreign && len(r.conda) > 0 {
		r.condaNotes = append(r.condaNotes, fmt.Sprintf(
			"The record is of %q, so the conda packages go by name and version, and are other builds.", e.System+"/"+e.Architecture))
	}
	if len(condaBound) > 0 {
		r.condaNotes = append(r.condaNotes, "Conda chooses this platform's libraries in place of "+list(condaBound)+".")
	}
	return r
}

// runsOn knows the common packages that exist for one system only.
func (p Package) runsOn(system string) bool {
	switch {
	case matchesAny(p.Name, "nvidia-*-cu1*", "triton", "pytorch-triton*", "jax-cuda*"):
		return system == "linux"
	case matchesAny(p.Name, "pywin32", "pywinpty", "tensorflow-intel"):
		return system == "windows"
	case matchesAny(p.Name, "appnope", "pyobjc*", "tensorflow-macos", "tensorflow-metal"):
		return system == "darwin"
	}
	return true
}

// isPlatformLibrary matches the runtimes and native libraries that come only as
// dependencies. Each platform has its own set, which the solver will add.
func (p CondaPackage) isPlatformLibrary() bool {
	if _, platform := p.channel(); platform != "noarch" && strings.HasPrefix(p.Name, "lib") && !strings.HasPrefix(p.Build, "py") {
		return true
	}
	return matchesAny(p.Name,
		"_*", "*_linux-*", "*_osx-*", "*_win-*", "xorg-*", "xcb-*", "m2w64-*", "msys2-*", "vc", "vc14_runtime", "vcomp14",
		"vs20*", "ucrt", "pywin32", "win_inet_pton", "appnope", "pyobjc*", "cuda*", "cudnn", "nccl", "pytorch-cuda",
		"mkl*", "blas", "intel-openmp", "llvm-openmp", "tbb", "ncurses", "readline", "keyutils", "alsa-lib", "dbus", "wayland")
}

// condaHasPython reports whether the recorded interpreter is the conda one.
func (r recipe) condaHasPython() bool {
	return slices.ContainsFunc(r.conda, func(p CondaPackage) bool { return p.Name == "python" && p.Version == r.python.Version })
}

// condaList is the file that "conda create --file" reads.
func (r recipe) condaList() string {
	var lines []string
	if !r.foreign {
		lines = append(lines, "@EXPLICIT")
	}
	for _, p := range r.conda {
		if r.foreign {
			lines = append(lines, p.Name+"=="+p.Version)
		} else {
			lines = append(lines, join("#", p.URL, p.SHA256))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// channelOptions names the channels to solve from. The least used comes first,
// so that a project's own channel is not hidden by a general one.
func (r recipe) channelOptions() []string {
	if !r.foreign {
		return nil
	}
	var channels []string
	uses := map[string]int{}
	for _, p := range r.conda {
		channel, _ := p.channel()
		if uses[channel]++; uses[channel] == 1 {
			channels = append(channels, channel)
		}
	}
	slices.SortStableFunc(channels, func(a, b string) int { return uses[a] - uses[b] })
	options := []string{"--override-channels"}
	for _, channel := range channels {
		options = append(options, "-c", channel)
	}
	return options
}

// requirements is the file that "pip install -r" reads.
func requirements(packages []Package) string {
	var text strings.Builder
	for _, p := range packages {
		if line, err := p.requirement(); err == nil {
			text.WriteString(line + "\n")
		}
	}
	return text.String()
}

// NeedsBuild reports whether the recorded interpreter, or a recorded package,
// is absent from present or differs there. Additions do not count, nor does
// what no build can mend: the system, the image, a local or editable package.
func NeedsBuild(recorded, present Environment) bool {
	r := recorded.recipe(present.System, present.Architecture)
	return r.python != Interpreter{} && r.python != present.Python ||
		len(r.conda) > 0 && present.Isolated && !r.isolated ||
		len(r.unmet(present)) > 0
}

// unmet names the packages that present lacks. Where a package came from does
// not matter if its hash or commit is the same.
func (r recipe) unmet(present Environment) (names []string) {
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	for _, want := range r.pip {
		if !slices.ContainsFunc(present.Packages, func(p Package) bool {
			sameSource := p.URL == want.URL && !p.Local || want.Commit != "" || want.SHA256 != "" && p.SHA256 == want.SHA256
			return p.Name == want.Name && p.Version == want.Version && !p.Editable && sameSource &&
				p.Commit == want.Commit && p.Subdirectory == want.Subdirectory && agree(p.SHA256, want.SHA256)
		}) {
			names = append(names, want.Name)
		}
	}
	for _, want := range r.conda {
		if !slices.ContainsFunc(present.Conda, func(p CondaPackage) bool {
			return p.Name == want.Name && p.Version == want.Version && (r.foreign || p.Build == want.Build && agree(p.SHA256, want.SHA256))
		}) {
			names = append(names, want.Name)
		}
	}
	return names
}

// list names the first few.
func list(names []string) string {
	const shown = 8
	if len(names) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
