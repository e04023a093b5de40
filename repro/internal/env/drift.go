package env

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Difference is one thing that is not now as it was recorded.
type Difference struct {
	// Kind is "system", "program", "interpreter", "package", "conda", "lock" or
	// "machine".
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Recorded and Present are empty where the thing is absent or unknown.
	Recorded string `json:"was"`
	Present  string `json:"now"`
}

// String is one line, such as "package numpy: was 1.26.4, now 2.0.0".
func (d Difference) String() string {
	missing := "absent"
	if d.Kind == "system" || d.Kind == "machine" && !strings.HasPrefix(d.Name, "gpu") {
		missing = "unknown"
	}
	return fmt.Sprintf("%s %s: was %s, now %s", d.Kind, d.Name, cmp.Or(d.Recorded, missing), cmp.Or(d.Present, missing))
}

// IsAddition reports whether d is only a package that was not there before.
func (d Difference) IsAddition() bool {
	return d.Recorded == "" && (d.Kind == "package" || d.Kind == "conda")
}

// Drift lists every difference, by kind in the order that [Difference] gives.
// Packages and lock files are in name order.
func Drift(recorded, present Environment, was, is Machine) []Difference {
	recorded, present = recorded.sorted(), present.sorted()
	all := slices.Concat(
		[]Difference{
			{"system", "name", recorded.System, present.System},
			{"system", "architecture", recorded.Architecture, present.Architecture},
			{"system", "distribution", recorded.Distribution, present.Distribution},
			{"system", "libc", recorded.Libc, present.Libc},
			{"system", "image", recorded.Image, present.Image},
			{"program", cmp.Or(recorded.Program.Name, present.Program.Name), recorded.Program.describe(), present.Program.describe()},
			{"interpreter", "python", recorded.Python.describe(), present.Python.describe()},
			{"interpreter", "conda's Python packages", recorded.reach(present), present.reach(recorded)},
		},
		compare("package", withHashes(recorded.Packages, present.Packages), withHashes(present.Packages, recorded.Packages)),
		compare("conda", recorded.Conda, present.Conda),
		compare("lock", recorded.Locks, present.Locks),
		[]Difference{
			{"machine", "cpu", was.CPU, is.CPU},
			{"machine", "cores", positive(was.Cores), positive(is.Cores)},
			{"machine", "gpus", was.describeGPUs(), is.describeGPUs()},
			{"machine", "gpu driver", was.Driver, is.Driver},
			{"machine", "kernel", was.Kernel, is.Kernel},
		},
	)
	return slices.DeleteFunc(all, func(d Difference) bool { return d.Recorded == d.Present })
}

// withHashes lends packages the hashes that others have for the same URLs, so that
// an unknown hash is no difference: uv checks an archive's hash but keeps none.
func withHashes(packages, others []Package) []Package {
	hashes := map[string]string{}
	for _, p := range others {
		if p.URL != "" {
			hashes[p.URL] = p.SHA256
		}
	}
	packages = slices.Clone(packages)
	for i, p := range packages {
		packages[i].SHA256 = cmp.Or(p.SHA256, hashes[p.URL])
	}
	return packages
}

// reach says whether Python imports conda's packages, if both sides have some.
func (e Environment) reach(other Environment) string {
	switch {
	case len(e.Conda) == 0 || len(other.Conda) == 0:
		return ""
	case e.Isolated:
		return "hidden"
	}
	return "visible"
}

// An item has a name, a brief form, and details that are shown only when the
// brief forms of two items are the same.
type item interface {
	describe() (name, brief, details string)
}

func compare[T item](kind string, recorded, present []T) []Difference {
	type forms struct{ brief, full [2]string }
	byName := map[string]forms{}
	for side, items := range [2][]T{recorded, present} {
		for _, it := range items {
			name, brief, details := it.describe()
			brief = cmp.Or(brief, "installed")
			f := byName[name]
			f.brief[side] = join(" and ", f.brief[side], brief)
			f.full[side] = join(" and ", f.full[side], join(" ", brief, details))
			byName[name] = f
		}
	}
	var pairs []Difference
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		shown := byName[name].brief
		if shown[0] == shown[1] {
			shown = byName[name].full
		}
		pairs = append(pairs, Difference{kind, name, shown[0], shown[1]})
	}
	return pairs
}

func (p Package) describe() (name, brief, details string) {
	details = join(" ", labelled("from ", join("+", p.VCS, p.URL)), labelled("at ", p.Commit),
		labelled("in ", p.Subdirectory), labelled("sha256:", p.SHA256))
	if p.Local {
		details = join(" ", details, "(local)")
	}
	if p.Editable {
		details = join(" ", details, "(editable)")
	}
	if p.System {
		details = join(" ", details, "(from the system)")
	}
	return p.Name, p.Version, details
}

func (p CondaPackage) describe() (name, brief, details string) {
	return p.Name, join(" ", p.Version, p.Build), join(" ", labelled("from ", p.URL), labelled("sha256:", p.SHA256))
}

func (l LockFile) describe() (name, brief, details string) {
	return l.Path, l.BLAKE3[:min(len(l.BLAKE3), 12)], labelled("blake3:", l.BLAKE3)
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + value
}

func positive(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}
