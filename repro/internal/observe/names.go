package observe

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// IsCache reports whether a file or folder of that name is a tool's own.
func IsCache(name string) bool {
	switch name {
	case "__pycache__", ".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".cache", ".tox", ".nox",
		".pixi", ".venv", "node_modules", "site-packages", "dist-packages", ".hg", ".svn", ".dvc", ".DS_Store", ".snakemake", ".nextflow":
		return true
	}
	return false
}

// IsInstalled reports whether a folder on disk is an environment, a cache or a store.
func IsInstalled(dir string) bool {
	return has(dir, "pyvenv.cfg") || has(dir, "conda-meta") || has(dir, "CACHEDIR.TAG") || has(dir, "journal/000000000001")
}

func has(dir, name string) bool {
	_, err := os.Lstat(slash.At(dir, name))
	return err == nil
}

func extension(name string) string { return strings.ToLower(path.Ext(name)) }

// IsProgram reports whether a path is, by its name, the source of a program.
func IsProgram(name string) bool {
	switch extension(name) {
	case ".py", ".pyi", ".pyx", ".pxd", ".ipynb", ".sh", ".bash", ".zsh", ".sbatch", ".slurm", ".ps1", ".bat", ".r", ".rmd", ".qmd", ".jl",
		".js", ".mjs", ".cjs", ".ts", ".go", ".rb", ".pl", ".lua", ".m", ".scala", ".java", ".kt", ".c", ".h", ".cc", ".cpp", ".hpp",
		".cu", ".cuh", ".f90", ".rs", ".mk", ".cmake", ".smk", ".nf", ".sql", ".awk", ".stan", ".proto", ".so":
		return true
	}
	return slices.Contains([]string{"Makefile", "makefile", "Snakefile", "justfile", "Dockerfile", "CMakeLists.txt"}, path.Base(name))
}

// IsSource reports whether a path is, by its name, a program or its settings. JSON
// and plain text are data unless their name or folder says otherwise.
func IsSource(name string) bool {
	base := strings.ToLower(path.Base(name))
	switch extension(name) {
	case ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".gin", ".jsonnet", ".properties", ".j2", ".jinja", ".mod", ".sum":
		return true
	case ".json", ".json5", ".txt", ".xml":
		if extension(path.Dir(name)) == ".egg-info" {
			return true
		}
		words := strings.FieldsFunc(path.Base(path.Dir(name))+" "+base, func(r rune) bool { return r < 'a' || r > 'z' })
		return slices.ContainsFunc(words, func(word string) bool {
			return slices.Contains([]string{"conf", "config", "configs", "cfg", "settings", "params", "hparams", "hyperparameters", "args", "options", "requirements", "package"}, word)
		})
	}
	return IsProgram(name) || isLock(base) || extension(path.Dir(name)) == ".egg-info" || slices.Contains([]string{".python-version", ".tool-versions", ".rprofile", ".linealignore"}, base)
}

func isLock(base string) bool {
	return slices.Contains([]string{"uv.lock", "poetry.lock", "pdm.lock", "pixi.lock", "pipfile.lock", "cargo.lock", "renv.lock", "package-lock.json", "go.sum"}, strings.ToLower(base))
}

// isJournal reports whether a file is one that SQLite keeps beside a database. As a dataset
// it could be restored beside another state of that.
func isJournal(name string) bool { return strings.HasSuffix(name, "-wal") }

// isLitter reports whether a file or folder of that name is left by tools on their
// way, and is no result.
func isLitter(name string) bool {
	switch extension(name) {
	case ".tmp", ".temp", ".swp", ".pyc", ".pid", ".lock", ".egg-info":
		return true
	}
	return isLock(name) || name == "wandb" || name == ".gitignore" || name == ".coverage" || strings.HasSuffix(name, "~") || strings.HasSuffix(name, "-shm") || strings.HasPrefix(name, ".nfs")
}

// IsLog reports whether a path is, by its name, a diary of a run. Such files hold the
// time of day, and so differ in every replay.
func IsLog(name string) bool {
	for dir := range slash.Up(name) {
		if path.Base(dir) == "artifacts" && path.Base(name) != "MLmodel" {
			break // where MLflow keeps models
		}
		if slices.Contains([]string{"mlruns", "catboost_info", ".hydra"}, path.Base(dir)) {
			return true
		}
	}
	base := path.Base(name)
	return extension(base) == ".log" || base == "log.txt" || base == "nohup.out" || strings.HasPrefix(base, "events.out.tfevents.")
}

// IsModel reports whether a file is a model or a checkpoint, by its name.
func IsModel(name string) bool {
	switch extension(name) {
	case ".ckpt", ".safetensors", ".onnx", ".keras", ".gguf", ".pth", ".joblib", ".cbm", ".tflite":
		return true
	case ".log", ".png", ".svg", ".pdf", ".html", ".md", ".csv":
		return false
	}
	base := strings.ToLower(path.Base(name))
	return strings.HasPrefix(base, "model") || strings.Contains(base, "model.") || strings.HasPrefix(base, "checkpoint")
}

// IsMetrics reports whether a file holds metrics, by its name.
func IsMetrics(name string) bool {
	base := strings.ToLower(path.Base(name))
	switch ext := path.Ext(base); ext {
	case ".json", ".jsonl", ".csv", ".tsv", ".yaml", ".yml", ".txt":
		stem := strings.TrimSuffix(base, ext)
		return strings.HasPrefix(stem, "metrics") || strings.HasSuffix(stem, "metrics") || ext == ".json" && (stem == "scores" || stem == "all_results")
	}
	return false
}

// KindOf guesses from the names of its files what a new dataset is.
func KindOf(keys []string, isFile bool) string {
	switch {
	case isFile && IsMetrics(keys[0]):
		return "metric"
	case slices.ContainsFunc(keys, IsModel):
		return "model"
	}
	return ""
}

// sourceOf returns the Python source that a compiled file stands for, or "". Python
// does not open a source whose compiled form is fresh.
func sourceOf(compiled string) string {
	dir, base := path.Split(compiled)
	module, _, _ := strings.Cut(base, ".")
	if above, ok := strings.CutSuffix(dir, "/__pycache__/"); ok && strings.HasSuffix(base, ".pyc") {
		return above + "/" + module + ".py"
	}
	return ""
}

const outsidePrefix = "outside/"

// OutsideName names the dataset that stands for a path outside the workspace. Such
// names never nest, though their paths may.
func OutsideName(place string) string {
	base := strings.TrimLeft(path.Base(place), ". ")
	if !slash.IsPlain(base) || base == "" || strings.ContainsAny(base, `\@:`) || base == "git" || base == "lineal" {
		base = "file"
	}
	return outsidePrefix + snapshot.ID(blake3.Sum256([]byte(place))).Short() + "/" + base
}

// IsOutsideName reports whether a dataset's name may be one from [OutsideName].
func IsOutsideName(dataset string) bool {
	return strings.HasPrefix(dataset, outsidePrefix) && strings.Count(dataset, "/") == 2
}
