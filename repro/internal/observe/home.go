package observe

import (
	"os"
	"path"
	"slices"
	"strings"

	"lineal/repro/internal/redact"
	"lineal/repro/internal/slash"
	"lineal/repro/internal/trace"
)

// Programs keep their settings and caches under a few folders at home. Most of that is the
// tools' own, but a file that the run's code names is an input like any other.
type homeFiles struct {
	// written has the real paths there that the command changed.
	written map[string]bool
	// source is the command line and the code, as far as the first searched of the files read.
	source   strings.Builder
	searched int
	// named has the answer for each text that was looked for in it.
	named map[string]bool
}

// maxNamed bounds the texts that are looked for in the code.
const maxNamed = 500

// programFolder returns the folder under ~/.config, ~/.cache or ~/.local/share that holds a real
// path, from the home folder, unless it is that of a well-known tool.
func (l *Layout) programFolder(real string) (folder string, ok bool) {
	for _, top := range [...]string{".config", ".cache", ".local/share"} {
		if rest, under := strings.CutPrefix(real, l.home+"/"+top+"/"); under && l.home != "" {
			name, _, _ := strings.Cut(rest, "/")
			return top + "/" + name, !slices.Contains([]string{
				"lineal", "git", "pip", "uv", "pypoetry", "conda", "mamba", "virtualenvs", "jupyter", "matplotlib", "fontconfig",
				"huggingface", "torch", "torch_extensions", "triton", "wandb", "go-build",
			}, name)
		}
	}
	return "", false
}

// isOwnAtHome reports whether a file that would pass for a tool's is one that the code names,
// by its folder or by itself, and that was there before the command.
func (w *Watcher) isOwnAtHome(p trace.Place) bool {
	folder, ok := w.programFolder(p.Real)
	if _, written := slash.Enclosing(w.atHome.written, p.Real); !ok || written || redact.CredentialPath(p.Path) {
		return false
	}
	if !w.isInSource(folder) && (!w.isInSource(path.Base(folder)) || !w.isInSource(path.Base(p.Real))) {
		return false
	}
	for dir := range slash.Up(slash.Inside(path.Dir(p.Real), w.home)) {
		if dir != ".cache" && IsCache(path.Base(dir)) || IsInstalled(path.Join(w.home, dir)) {
			return false
		}
	}
	if p.Stamp.Size <= MaxSearched && w.files[p.Real] == nil {
		text, _ := os.ReadFile(p.Real) // saving it reports a failure
		if secret := w.Secrets.Holds(text); secret != "" {
			w.gap("the command read %s, which was not captured: it holds %s", p.Path, secret)
			return false
		}
	}
	return true
}

// isInSource reports whether the command line, or the code that has been read so far, has a text.
func (w *Watcher) isInSource(text string) bool {
	h := &w.atHome
	if h.source.Len() == 0 {
		h.source.WriteString(strings.Join(w.Command, " ") + "\n")
	}
	for _, f := range w.seen.Files[h.searched:] {
		if (f.Role == Code || IsProgram(f.Key)) && int64(h.source.Len())+f.Stamp.Size <= MaxSearched {
			code, _ := os.ReadFile(f.Real) // one that has gone names nothing
			h.source.Write(code)
			clear(h.named)
		}
	}
	h.searched = len(w.seen.Files)
	if _, known := h.named[text]; !known && len(h.named) < maxNamed {
		h.named[text] = strings.Contains(h.source.String(), text)
	}
	return h.named[text]
}
