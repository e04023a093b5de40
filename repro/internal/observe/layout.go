package observe

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/repro/internal/slash"
)

// System lists the folders that belong to the operating system.
var System = []string{
	"/usr", "/lib", "/lib32", "/lib64", "/bin", "/sbin", "/etc", "/proc", "/sys", "/dev", "/run", "/boot", "/nix", "/gnu", "/snap", "/.singularity.d",
	"/var/run", "/var/cache", "/var/log", "/var/lock", "/var/spool", "/var/lib/dpkg", "/var/lib/rpm", "/var/lib/apt", "/var/lib/sss",
}

// NotSystem lists the folders under those in which users keep files.
var NotSystem = []string{"/dev/shm", "/run/media", "/run/secrets", "/usr/src", "/usr/local/src"}

// A Layout tells a run's own files from those of the tools around it. Its paths are
// absolute and slash-separated.
type Layout struct {
	// Root is the workspace's real path, and named the one that the user knows.
	Root, named string
	home        string
	temp        []string
	// onPath has the folders of PATH, and tools whether each folder is a tool's.
	onPath, tools map[string]bool
}

// NewLayout returns the layout of this machine around a workspace.
func NewLayout(root string) *Layout {
	l := &Layout{Root: slash.Real(root), named: filepath.ToSlash(root), onPath: map[string]bool{}, tools: map[string]bool{}}
	if home, err := os.UserHomeDir(); err == nil {
		l.home = slash.Real(home)
	}
	l.temp = []string{slash.Real(os.TempDir()), "/tmp", "/var/tmp", "/dev/shm"}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			l.onPath[slash.Real(dir)] = true
		}
	}
	return l
}

// name returns a path as it is from the top of the workspace, which is "".
func (l *Layout) name(place string) (string, bool) {
	for _, root := range [...]string{l.Root, l.named} {
		if slash.Under(place, root) {
			return slash.Inside(place, root), true
		}
	}
	return "", false
}

// IsShared reports whether a folder holds too much else to stand for a run's files.
func (l *Layout) IsShared(dir string) bool {
	holds := func(place string) bool { return place != "" && slash.Under(place, dir) }
	return holds(l.Root) || holds(l.named) || holds(l.home) || slices.ContainsFunc(l.temp, holds)
}

// IsTemp reports whether a path is in a folder for temporary files.
func (l *Layout) IsTemp(place string) bool {
	return slices.ContainsFunc(l.temp, func(dir string) bool {
		atHome := l.home != dir && slash.Under(l.home, dir) && slash.Under(place, l.home)
		return slash.Under(place, dir) && !atHome
	})
}

// IsEquipment reports whether a key is the system's, or in an environment, a cache, or a
// program's own folder or settings.
func (l *Layout) IsEquipment(key string) bool {
	if !IsOutside(key) {
		return l.isTool(path.Join(l.Root, key))
	}
	holds := func(dir string) bool { return slash.Under(key, dir) }
	return slices.ContainsFunc(System, holds) && !slices.ContainsFunc(NotSystem, holds) || l.isTool(slash.Real(key))
}

// isTool reports whether a real path is in an environment, a cache, or a program's
// own folder or settings.
func (l *Layout) isTool(place string) bool {
	base := path.Base(place)
	if name, inside := l.name(place); inside {
		return name != "" && (IsCache(base) || base == ".git" || base == ".lineal" || name == "lineal.lock" || l.inTool(path.Dir(place)))
	}
	if l.isDownload(place) {
		return false
	}
	isLibrary := (strings.HasSuffix(base, ".so") || strings.Contains(base, ".so.")) && !strings.Contains(base, ".cpython-") && !strings.Contains(base, ".abi3")
	return isLibrary || l.isToolTop(place) || l.inTool(path.Dir(place))
}

func (l *Layout) inTool(dir string) bool {
	is, known := l.tools[dir]
	if !known && dir != "" && dir != "." && dir != "/" && dir != l.Root && dir != l.home {
		_, inside := l.name(dir)
		is = l.isTool(dir) || (inside || !l.IsShared(dir)) && (IsInstalled(dir) || !inside && l.onPath[dir])
		l.tools[dir] = is
	}
	return is
}

// isToolTop reports whether a path outside the workspace is a tool's by its own name.
func (l *Layout) isToolTop(place string) bool {
	dir, base := path.Dir(place), path.Base(place)
	switch {
	case dir == l.home:
		return base[0] == '.'
	case IsCache(base) || base == ".git" || base == ".lineal" || strings.HasSuffix(place, "/pkg/mod"):
		return true
	case !l.IsShared(place) && has(place, "shims") && (has(place, "versions") || has(place, "installs")):
		return true // a version manager's, such as pyenv
	case slices.Contains([]string{"bin", "sbin", "lib", "lib64", "libexec", "include", "share", "etc", "pkg", "src"}, base):
		// A project that is checked out has such folders too.
		return !l.IsShared(dir) && has(dir, "bin") && (has(dir, "lib") || has(dir, "lib64")) && !has(dir, ".git") && (base != "src" || has(dir, "VERSION"))
	}
	return false
}

// isDownload reports whether a path is where a library keeps the models and data that
// it fetched.
func (l *Layout) isDownload(place string) bool {
	return slices.ContainsFunc([]string{
		"/.cache/huggingface/datasets/", "/.cache/torch/hub/", "/.cache/kagglehub/", "/.cache/whisper/", "/.cache/clip/", "/.keras/datasets/", "/.keras/models/",
	}, func(dir string) bool { return strings.Contains(place, dir) })
}

// HubFile splits a path in a Hugging Face cache into the folder of its repository and
// the rest. The revision is empty unless the file is in a snapshot.
func HubFile(place string) (dir, rest string, of lineage.Published, ok bool) {
	for _, kind := range [...]string{"model", "dataset"} {
		before, after, found := strings.Cut(place, "/"+kind+"s--")
		repository, rest, _ := strings.Cut(after, "/")
		part, revision, _ := strings.Cut(rest, "/")
		if !found || !slices.Contains([]string{"snapshots", "refs", "blobs", ".no_exist"}, part) {
			continue
		}
		of = lineage.Published{Kind: kind, Name: "hf://" + strings.ReplaceAll(repository, "--", "/")}
		if kind == "dataset" {
			of.Name = "hf://datasets/" + strings.TrimPrefix(of.Name, "hf://")
		}
		if part == "snapshots" {
			of.Revision, _, _ = strings.Cut(revision, "/")
		}
		return before + "/" + kind + "s--" + repository, rest, of, true
	}
	return "", "", of, false
}
