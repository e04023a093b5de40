package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// A checkout is what git knows of the source. It is zero where git knows nothing.
type checkout struct {
	commit string
	time   time.Time
	tags   []string // of this commit, those that look like versions
	dirty  bool
	// stampable says that Go can put the commit in the program. In a linked work tree it
	// cannot, and would take that of any repository further up.
	stampable bool
}

func readCheckout(ctx context.Context, root string) (checkout, error) {
	// A repository further up is some other project's.
	dotGit, err := os.Stat(filepath.Join(root, ".git"))
	if errors.Is(err, fs.ErrNotExist) {
		return checkout{}, nil
	} else if err != nil {
		return checkout{}, err
	}
	if _, err := exec.LookPath("git"); errors.Is(err, exec.ErrNotFound) {
		return checkout{}, nil
	}
	head, err := git(ctx, root, "log", "-1", "--no-show-signature", "--format=%H %ct")
	if err != nil {
		return checkout{}, err
	}
	c := checkout{stampable: dotGit.IsDir()}
	var seconds int64
	if _, err := fmt.Sscan(head, &c.commit, &seconds); err != nil {
		return c, fmt.Errorf("git describes the commit as %q: %w", head, err)
	}
	tags, err := git(ctx, root, "tag", "--points-at", "HEAD", "--list", "v[0-9]*")
	if err != nil {
		return c, err
	}
	changes, err := git(ctx, root, "status", "--porcelain", "--untracked-files=normal")
	c.time, c.tags, c.dirty = time.Unix(seconds, 0).UTC(), strings.Fields(tags), changes != ""
	return c, err
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := output(ctx, dir, nil, "git", args...)
	return strings.TrimSpace(string(out)), err
}
