// Package gitinfo asks git which commit a folder is at, so that a run can name
// it, and which files it tracks. Start with [Read] and [Tracked].
package gitinfo

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// timeLimit bounds all the git commands of one Read or Tracked.
const timeLimit = 30 * time.Second

// Info is the state of a git work tree.
type Info struct {
	Commit string `json:"commit,omitempty"` // empty before the first commit
	Branch string `json:"branch,omitempty"` // empty on a detached HEAD
	// Remote is the URL of the branch's remote, else of origin, else of the
	// first remote. It holds no password or token.
	Remote string `json:"remote,omitempty"`
	// Dirty means that a tracked file differs from Commit. As in git describe,
	// untracked files do not count. Nor do the workspace's lineal.lock and
	// .gitignore, which lineal edits, and which are no part of a run's code.
	Dirty bool `json:"dirty"`
}

// Read describes the work tree that holds dir. It returns nil if there is
// none, if git is not installed, or if git fails or takes over 30 seconds.
// It takes no git locks and writes nothing, and starts no process unless a .git
// is at or above dir.
func Read(ctx context.Context, dir string) *Info {
	if !inWorkTree(dir) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	info, err := readStatus(ctx, dir)
	if err != nil {
		return nil
	}
	info.Remote = withoutSecrets(readRemote(ctx, dir, info.Branch))
	return info
}

func readStatus(ctx context.Context, dir string) (*Info, error) {
	cmd := Command(ctx, dir, "--no-literal-pathspecs", "status", "--porcelain=v2", "--branch", "--untracked-files=no", "--no-ahead-behind", "--no-renames",
		"--", ":/", ":(exclude)lineal.lock", ":(exclude).gitignore")
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	info := new(Info)
	// Headers come first, so the first other line settles everything.
	for lines := bufio.NewScanner(out); !info.Dirty && lines.Scan(); {
		line := lines.Text()
		if commit, ok := strings.CutPrefix(line, "# branch.oid "); ok && commit != "(initial)" {
			info.Commit = commit
		}
		if branch, ok := strings.CutPrefix(line, "# branch.head "); ok && branch != "(detached)" {
			info.Branch = branch
		}
		info.Dirty = !strings.HasPrefix(line, "#")
	}
	_, _ = io.Copy(io.Discard, out) // Wait reports any failure
	return info, cmd.Wait()
}

// readRemote reads the configured URL rather than ask git remote get-url,
// which applies insteadOf rules, a common place for tokens.
func readRemote(ctx context.Context, dir, branch string) string {
	ask := func(args ...string) string {
		out, _ := Command(ctx, dir, args...).Output() // an unset key is an error
		first, _, _ := strings.Cut(string(out), "\n")
		return first
	}
	url := func(remote string) string { return ask("config", "--get-all", "remote."+remote+".url") }
	for _, remote := range []string{ask("config", "--get", "branch."+branch+".remote"), "origin"} {
		if remote == "" {
			continue
		}
		if found := url(remote); found != "" {
			return found
		}
	}
	return url(ask("remote"))
}

// withoutSecrets drops the query of a URL, and the whole user part of an
// http(s) one, where either half may be a token. What is left can be cloned.
func withoutSecrets(remote string) string {
	scheme, rest, isURL := strings.Cut(remote, "://")
	if !isURL {
		return remote
	}
	authority, _, _ := strings.Cut(rest, "/")
	if colon := strings.LastIndexByte(authority, ':'); colon >= 0 && !strings.HasSuffix(authority, "]") &&
		strings.Trim(authority[colon+1:], "0123456789") != "" {
		// Not a port but a password, and an unescaped one may hold slashes.
		authority = rest
	}
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		user, _, _ := strings.Cut(authority[:at], ":")
		rest = rest[at+1:]
		if !strings.Contains(strings.ToLower(scheme), "http") {
			rest = user + "@" + rest
		}
	}
	rest, _, _ = strings.Cut(rest, "?")
	return scheme + "://" + rest
}

// Command returns a git command on the repository that holds dir. It takes no locks.
func Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	// A file system monitor would start a daemon or a hook.
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-c", "core.fsmonitor="}, args...)...)
	cmd.Dir = dir
	cmd.WaitDelay = time.Second
	// Inside a git hook these name the hook's repository, whatever dir is.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE" || name == "GIT_COMMON_DIR"
	})
	return cmd
}
