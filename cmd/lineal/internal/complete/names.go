package complete

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"lineal/objstore"
	"lineal/repro"
	"lineal/snapshot"
)

// Names finds what a workspace holds. Whatever cannot be read there gives no candidates.
type Names struct{ w *snapshot.Workspace }

// OpenNames opens the workspace around the current folder, cut off from its remotes.
func OpenNames(ctx context.Context) (*Names, error) {
	opened := false
	w, err := snapshot.Find(ctx, ".", snapshot.Options{OpenStore: func(ctx context.Context, location string) (objstore.Store, error) {
		if opened {
			return nil, errors.New("completion reads no remote")
		}
		opened = true // the first is the workspace's own
		return objstore.Open(ctx, location)
	}})
	return &Names{w}, err
}

// Close releases the workspace.
func (n *Names) Close() error { return n.w.Close() }

// Datasets returns the datasets. One under the current folder is also named from there.
func (n *Names) Datasets(ctx context.Context, word string) (all []Candidate) {
	names, _ := n.w.Datasets(ctx)
	here, _ := n.w.Name(".")
	for _, name := range names {
		near, _ := filepath.Rel(here, name)
		if near = filepath.ToSlash(near); strings.HasPrefix(word, "./") {
			name = "./" + near
		} else if strings.HasPrefix(near, word) && (word != "" || filepath.IsLocal(near)) {
			name = near
		}
		all = append(all, Candidate{Word: name, About: "dataset"})
	}
	return all
}

// Refs returns datasets, or after an "@" their tags and branches, or after a ":" the paths in a
// version or in a run's code.
func (n *Names) Refs(ctx context.Context, word string) []Candidate {
	all := n.Datasets(ctx, word)
	for i := range all {
		all[i].Open = true
	}
	for i, c := range word {
		switch c {
		case '@':
			all = append(all, n.selectors(ctx, word[:i], word[i+1:])...)
		case ':':
			all = append(all, n.paths(ctx, word[:i+1], word[i+1:])...)
		}
	}
	return all
}

// selectors offers ids only once one is begun.
func (n *Names) selectors(ctx context.Context, name, start string) []Candidate {
	dataset, err := n.w.Dataset(ctx, name)
	if err != nil {
		return nil
	}
	all := []Candidate{{Word: name + "@latest", About: "the newest good version", Open: true}}
	refs, _ := n.w.Refs(ctx, dataset)
	for _, ref := range refs {
		if ref.Exists() {
			all = append(all, Candidate{Word: name + "@" + ref.Name, About: ref.Type(), Open: true})
		}
	}
	if start == "" || !isHex(start) {
		return all
	}
	for v, err := range n.w.Versions(ctx, dataset) {
		if err != nil {
			break
		}
		all = append(all, Candidate{Word: name + "@" + v.ID.Short(), About: v.Time.UTC().Format("2006-01-02 15:04 UTC"), Open: true})
	}
	return all
}

func isHex(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }

func (n *Names) paths(ctx context.Context, version, path string) (all []Candidate) {
	cut := strings.LastIndexByte(path, '/') + 1
	folder, start := version+path[:cut], path[cut:]
	t, err := repro.Resolve(ctx, n.w.Repository, folder)
	if err != nil || t.Node.Type != snapshot.Folder {
		return nil
	}
	for item, err := range n.w.List(ctx, t.Node, start) {
		switch {
		case err != nil || !strings.HasPrefix(item.Path, start):
			return all
		case len(all) == most:
			return cutShort(all, version+path)
		case item.Type == snapshot.Folder:
			all = append(all, Candidate{Word: folder + item.Path + "/", Open: true})
		default:
			all = append(all, Candidate{Word: folder + item.Path})
		}
	}
	return all
}

// Runs and Jobs look at this many of the newest runs.
const newest = 500

// Runs returns "last", and the ids of runs: only the newest few, until an id is begun.
func (n *Names) Runs(ctx context.Context, word string) []Candidate {
	all, shown := []Candidate{{Word: "last", About: "the newest run"}}, 5
	if word != "" {
		shown = newest
	}
	if !isHex(word) {
		return all
	}
	runs, _ := repro.Select(ctx, n.w.Repository, repro.Selection{Limit: shown})
	for _, r := range runs {
		all = append(all, Candidate{Word: r.ID.Short(), About: r.Job + ", " + r.Started.UTC().Format("2006-01-02 15:04 UTC")})
	}
	return all
}

// Jobs returns the names of the jobs.
func (n *Names) Jobs(ctx context.Context) (all []Candidate) {
	runs, _ := repro.Select(ctx, n.w.Repository, repro.Selection{Limit: newest})
	for _, r := range runs {
		all = append(all, Candidate{Word: r.Job, About: "job"})
	}
	return all
}

// Remotes returns the names of the remotes.
func (n *Names) Remotes() (all []Candidate) {
	remotes, _ := n.w.Remotes()
	for _, r := range remotes {
		all = append(all, Candidate{Word: r.Name, About: "remote"})
	}
	return all
}
