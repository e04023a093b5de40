// Package dvc reads the history of a DVC project from git, its cache and its remotes.
// Start at [Import].
package dvc

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"lineal/repro/adopt/internal/history"
	"lineal/repro/internal/redact"
	"lineal/snapshot"
)

// Options steer an import.
type Options struct {
	// From names where to look for what the cache lacks: remotes of the project, folders or
	// URLs. The default is every remote of the project.
	From []string
	// Prefix is the folder of the workspace that stands for the project. It defaults to where
	// the project is, if that is in the workspace, and else to the top.
	Prefix string
}

// A project is one import under way.
type project struct {
	*git
	to     *history.Importer
	places places
	prefix string

	// history, versions and runs are in order, and byKey has the runs.
	history  []*commit
	versions []*version
	runs     []*history.Run
	byKey    map[snapshot.ID]*history.Run
	// vetted says why each blob of code that was looked at must be left out, if it must.
	// Secrets has those of every stage.
	vetted  map[string]string
	secrets *redact.Secrets
	// committed keeps the answers of everAt.
	committed map[string]map[string]entry
	// last has the files of the folder that was listed last.
	last struct {
		sum
		files []data
	}
}

// Import adds what every branch and tag of the project in a folder has tracked.
func Import(ctx context.Context, to *history.Importer, w *snapshot.Workspace, dir string, opts Options) (err error) {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(w.Dir(), dir)
	}
	if info, err := os.Stat(filepath.Join(dir, ".dvc")); err != nil || !info.IsDir() {
		return fmt.Errorf("%s has no .dvc folder; name the top of a DVC project", dir)
	}
	p := &project{git: &git{dir: dir}, to: to, prefix: path.Clean(filepath.ToSlash(opts.Prefix)), byKey: map[snapshot.ID]*history.Run{}, vetted: map[string]string{}}
	p.secrets, p.committed = redact.New(os.Environ(), nil), map[string]map[string]entry{}
	if inside, err := w.Name(dir); err == nil && opts.Prefix == "" {
		p.prefix = inside
	}
	if !fs.ValidPath(p.prefix) {
		return fmt.Errorf("the prefix %q is no path from the top of the workspace", opts.Prefix)
	}
	if p.places, err = findPlaces(ctx, dir, opts.From); err != nil {
		return err
	}
	facts, err := p.ask(ctx, "", "rev-parse", "--is-shallow-repository", "--show-prefix")
	if err != nil {
		return err
	} else if len(facts) > 0 && facts[0] == "true" {
		return fmt.Errorf("%s is a shallow clone, which hides when each version was made; run git fetch --unshallow there", dir)
	}
	if err := p.start(ctx); err != nil {
		return err
	}
	defer p.close()
	refs, err := p.plan(ctx, strings.Join(facts[min(1, len(facts)):], "\n"))
	if err != nil {
		return err
	}
	if len(p.versions) == 0 {
		to.Warn("no commit in %s has a .dvc file or a dvc.lock with an output; only what is committed to git is imported", dir)
	}
	versions := make([]*history.Version, len(p.versions))
	for i, v := range p.versions {
		versions[i] = &v.Version
	}
	if err := p.name(ctx, versions, refs); err != nil {
		return err
	}
	if err := to.Add(ctx, p.runs, versions); err != nil {
		return err
	}
	return to.Point(ctx, refs)
}
