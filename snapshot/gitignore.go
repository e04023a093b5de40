package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"lineal/snapshot/internal/disk"
)

var escapePattern = strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `)

// hideFromGit adds each version's path to .gitignore, and keeps every byte that
// the user wrote. The lines of pinned datasets are in the lock's order, so that
// git can merge the one file when it can merge the other.
func (w *Workspace) hideFromGit(l lock, versions []*Version) error {
	if len(versions) == 0 {
		return nil
	}
	pinned := map[string]string{}
	for dataset := range l.pins {
		pinned[patternOf(dataset)] = dataset
	}
	return w.changeGitignore(func(text string) string {
		for _, v := range versions {
			text = withPattern(text, patternOf(v.Dataset), func(other string) bool { return pinned[other] > v.Dataset })
		}
		return text
	})
}

// showToGit takes out the lines that hideFromGit wrote for the datasets.
func (w *Workspace) showToGit(datasets []string) error {
	ours := map[string]bool{}
	for _, dataset := range datasets {
		ours[patternOf(dataset)] = true
	}
	return w.changeGitignore(func(file string) string {
		text := strings.TrimPrefix(file, byteOrderMark)
		kept := slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool { return ours[strings.TrimRight(line, "\r\n")] })
		return file[:len(file)-len(text)] + strings.Join(kept, "")
	})
}

func patternOf(dataset string) string { return "/" + escapePattern.Replace(dataset) }

func (w *Workspace) changeGitignore(change func(text string) string) error {
	path := filepath.Join(w.root, ".gitignore")
	var old []byte
	info, err := os.Lstat(path)
	if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file, so git does not read it", path)
	} else if err == nil {
		old, err = readUpTo(path, maxLockSize)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text := change(string(old))
	if added, ok := strings.CutPrefix(text, string(old)); ok {
		return appendTo(path, added)
	}
	if err := disk.WriteFile(path, []byte(text)); err != nil {
		return err
	}
	return os.Chmod(path, info.Mode())
}

// withPattern returns an ignore file that has the pattern. If it is new, it goes
// before the first that is later, or else last.
func withPattern(file, pattern string, later func(pattern string) bool) string {
	text, end := strings.TrimPrefix(file, byteOrderMark), "\n"
	if strings.Contains(text, "\r\n") {
		end = "\r\n"
	}
	lines := slices.Collect(strings.Lines(text))
	bare := func(line string) string { return strings.TrimRight(line, "\r\n") }
	if slices.ContainsFunc(lines, func(line string) bool { return bare(line) == pattern }) {
		return file
	}
	if at := slices.IndexFunc(lines, func(line string) bool { return later(bare(line)) }); at >= 0 {
		return file[:len(file)-len(text)] + strings.Join(slices.Insert(lines, at, pattern+end), "")
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		file += end
	}
	return file + pattern + end
}

func appendTo(path, text string) error {
	if text == "" {
		return nil
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}

// warnIfInGit speaks up when a file that git tracks becomes a dataset: most often it
// is source code, committed out of habit.
func (w *Workspace) warnIfInGit(ctx context.Context, v *Version) {
	if v.Outside || v.Parents != nil || v.Root.Type == Folder {
		return
	}
	if _, ok := findUp(w.root, ".git"); !ok {
		return
	}
	git := exec.CommandContext(ctx, "git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=", "ls-files", "--error-unmatch", "--", v.Dataset)
	if git.Dir = w.root; git.Run() == nil {
		w.opts.Warn(fmt.Sprintf("git tracks %[1]s too; if it is code, which runs store by themselves: lineal forget %[1]s; if it is data: git rm --cached %[1]s", shellWord(w.Typed(v.Dataset))))
	}
}
