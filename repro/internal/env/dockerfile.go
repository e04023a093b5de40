package env

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const micromambaImage = "mambaorg/micromamba:2"

// dockerfile holds its lists as here-documents. No line of a list is a bare
// word, so none can end one.
func (e Environment) dockerfile() (text string, notes []string, err error) {
	var platform string
	if slices.Contains([]string{"amd64", "arm64", "ppc64le", "s390x", "riscv64"}, e.Architecture) {
		platform = "--platform=linux/" + e.Architecture
	}
	r := e.recipe("linux", e.Architecture)
	full, _ := r.python.release()
	var base string
	switch {
	case imageReference().MatchString(e.Image):
		base = e.Image
	case len(r.conda) > 0:
		base = micromambaImage
	case full != "" && r.python.Implementation == "CPython":
		base = "python:" + full + "-slim"
	case full != "" && r.python.Implementation == "PyPy":
		_, minor := r.python.release()
		base = "pypy:" + minor + "-slim"
	default:
		return "", nil, errors.New("the environment names no image, no Python and no conda package to start from")
	}
	d := &dockerfile{recipe: r, notes: slices.Concat(r.condaNotes, r.pipNotes)}
	d.add("FROM %s", join(" ", platform, base))
	if base != e.Image {
		d.noteBase(e)
	}
	if len(r.conda)+len(r.pip) > 0 {
		d.add("USER root")
	}
	d.addConda(base)
	d.addPip(base == e.Image)
	return d.text.String(), d.notes, nil
}

type dockerfile struct {
	recipe
	text  strings.Builder
	notes []string
}

func (d *dockerfile) add(format string, args ...any) { fmt.Fprintf(&d.text, format+"\n", args...) }

// noteBase says how a public base falls short of the record.
func (d *dockerfile) noteBase(e Environment) {
	if e.Image != "" {
		d.notes = append(d.notes, fmt.Sprintf("The run was in the image %q, which FROM cannot name; put its reference there.", e.Image))
	}
	if e.Program.Version != "" {
		d.notes = append(d.notes, fmt.Sprintf("Unless a package brings it, the image may lack %q.", e.Program.describe()))
	}
	if len(d.conda) == 0 && strings.ContainsAny(e.Python.ABIFlags, "dt") {
		d.notes = append(d.notes, fmt.Sprintf("The image has the usual build of Python, not %q.", e.Python.describe()))
	}
}

func (d *dockerfile) addConda(base string) {
	if len(d.conda) == 0 {
		return
	}
	if base != micromambaImage {
		d.add("COPY --from=%s /bin/micromamba /usr/local/bin/micromamba", micromambaImage)
	}
	d.add("COPY <<'END' /tmp/conda.txt\n%sEND", d.condaList())
	create := append([]string{"micromamba create --yes --prefix /opt/env --file /tmp/conda.txt"}, d.channelOptions()...)
	if full, _ := d.python.release(); full != "" && base == micromambaImage && !d.hasConda("python") {
		create = append(create, "\\\n    && micromamba install --yes --prefix /opt/env -c conda-forge --freeze-installed python="+full)
	}
	d.add("RUN %s \\\n    && micromamba clean --all --yes", strings.Join(create, " "))
	d.add("ENV CONDA_PREFIX=/opt/env PATH=/opt/env/bin:$PATH")
	if base == micromambaImage {
		d.add("ENV ENV_NAME=/opt/env") // what its entry point activates
	}
}

func (r recipe) hasConda(name string) bool {
	return slices.ContainsFunc(r.conda, func(p CondaPackage) bool { return p.Name == name })
}

func (d *dockerfile) addPip(inRecordedImage bool) {
	if d.isolated && d.condaHasPython() {
		d.add("RUN python3 -m venv /opt/venv\nENV VIRTUAL_ENV=/opt/venv PATH=/opt/venv/bin:$PATH")
	}
	// The recorded image has its system's packages already.
	packages := slices.DeleteFunc(slices.Clone(d.pip), func(p Package) bool { return p.System && inRecordedImage })
	if len(packages) == 0 {
		return
	}
	if !inRecordedImage && slices.ContainsFunc(packages, func(p Package) bool { return p.System }) {
		d.notes = append(d.notes, "Some packages came with the operating system; delete the lines of any that pip cannot find.")
	}
	if !inRecordedImage && slices.ContainsFunc(packages, func(p Package) bool { return p.VCS == "git" }) {
		d.add("RUN apt-get update && apt-get install -y --no-install-recommends git ca-certificates && rm -rf /var/lib/apt/lists/*")
	}
	d.add("COPY <<'END' /tmp/requirements.txt\n%sEND", requirements(packages))
	d.add("RUN (python3 -m pip --version || python3 -m ensurepip) \\")
	d.add("    && PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --no-cache-dir --no-deps -r /tmp/requirements.txt")
}
