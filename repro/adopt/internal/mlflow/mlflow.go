// Package mlflow reads runs, artifacts and models from a tracking server or an mlruns folder.
// Start at [Import].
package mlflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"lineal/repro/adopt/internal/history"
)

// Options steer an import.
type Options struct {
	// Prefix begins the name of each dataset. It defaults to mlflow.
	Prefix string
	// Artifacts is a folder of this machine from which artifacts may be read. For an mlruns
	// folder it defaults to the mlartifacts beside that.
	Artifacts string
}

// batchRuns is how many runs are held in memory at once.
const batchRuns = 256

type importer struct {
	source
	to     *history.Importer
	prefix string
	stores sync.Map

	// logged has the logged models by id, and byRun by the run that made them.
	logged map[string]*logged
	byRun  map[string][]*logged
	// wanted has the runs that the registry names, once they are met.
	wanted map[string]*made
	// waiting has the runs that read another's model, until all models are there.
	waiting []*run
	// incomplete is set once a run or model could not be listed. Until then, what was not met
	// is known to be gone.
	incomplete, lacksModels bool
}

// Import adds all that the server at a URL has, or else the folder at a path.
func Import(ctx context.Context, to *history.Importer, location string, opts Options) error {
	m := &importer{to: to, prefix: path.Clean(filepath.ToSlash(cmp.Or(opts.Prefix, "mlflow"))), logged: map[string]*logged{}, byRun: map[string][]*logged{}, wanted: map[string]*made{}}
	if !fs.ValidPath(m.prefix) {
		return fmt.Errorf("the prefix %q is no path from the top of the workspace", opts.Prefix)
	}
	var local *disk
	var err error
	if opts.Artifacts != "" {
		if local, err = openDisk(opts.Artifacts); err != nil {
			return err
		}
		defer local.Close()
	}
	dir, isLocal := localPath(location)
	switch {
	case strings.HasPrefix(location, "http://") || strings.HasPrefix(location, "https://"):
		s, err := openServer(location, local)
		if m.source = s; err == nil {
			err = s.check(ctx)
		}
		if err != nil {
			return err
		}
	case !isLocal || filepath.Ext(dir) == ".db":
		return errDatabase
	default:
		f, err := openFolder(dir, local)
		if m.source = f; err != nil {
			return err
		}
		defer f.Close()
		if f.local != local {
			defer f.local.Close()
		}
	}
	return m.all(ctx)
}

var errDatabase = errors.New("lineal reads a tracking server or an mlruns folder, and no database; start mlflow server --backend-store-uri URI, and import its http:// address")

func openFolder(dir string, local *disk) (f *folder, err error) {
	has := func(pattern string) bool { found, _ := fs.Glob(f.FS(), pattern); return len(found) > 0 }
	f = &folder{local: local}
	if f.disk, err = openDisk(dir); err != nil {
		return nil, err
	}
	if !has("*/meta.yaml") && !has(".trash/*/meta.yaml") {
		defer f.Close()
		if has("mlruns/*/meta.yaml") {
			return openFolder(filepath.Join(dir, "mlruns"), local)
		}
		return nil, fmt.Errorf("%s has no experiment: %w", dir, errDatabase)
	}
	if local == nil {
		f.local, _ = openDisk(filepath.Join(filepath.Dir(f.Name()), "mlartifacts")) // most have none
	}
	return f, nil
}

// sound reports whether there is no error, and else notes that a list lacks something.
func (m *importer) sound(list string, err error) bool {
	if err != nil {
		m.to.Miss(list, err)
		m.incomplete = true
	}
	return err == nil
}

// all takes the registry and the logged models first, since they say which runs they need.
func (m *importer) all(ctx context.Context) error {
	var registry []*registered
	var experiments []*experiment
	for e, err := range m.experiments(ctx) {
		if m.sound("the list of experiments", err) {
			experiments = append(experiments, e)
		}
	}
	for _, e := range experiments {
		for one, err := range m.models(ctx, e) {
			if m.sound("the list of logged models in "+e.Name, err) && m.logged[one.Info.ID] == nil {
				l := &logged{model: one}
				m.logged[one.Info.ID], m.byRun[one.Info.Run] = l, append(m.byRun[one.Info.Run], l)
			}
		}
	}
	m.lacksModels = m.incomplete
	for r, err := range m.registry(ctx) {
		if err != nil {
			m.to.Miss("the list of registered models", err)
		} else {
			registry = append(registry, r)
		}
	}
	m.want(registry)
	var batch []*run
	met := map[string]bool{}
	for _, e := range experiments {
		for r, err := range m.runs(ctx, e) {
			if !m.sound("the list of runs in "+e.Name, err) || met[r.id()] {
				continue
			}
			_, wanted := m.wanted[r.id()]
			if met[r.id()] = true; r.Info.Stage == "deleted" && !wanted {
				continue
			} else if batch = append(batch, r); len(batch) == batchRuns {
				if err := m.add(ctx, m.ready(ctx, batch), nil); err != nil {
					return err
				}
				batch = nil
			}
		}
	}
	var orphans []*logged
	for _, id := range slices.Sorted(maps.Keys(m.logged)) {
		if l := m.logged[id]; l.Info.Run == "" || !met[l.Info.Run] && !m.incomplete {
			orphans = append(orphans, l)
		}
	}
	batch = m.ready(ctx, batch)
	if err := m.add(ctx, append(batch, m.waiting...), orphans); err != nil {
		return err
	}
	return m.register(ctx, registry)
}

// dataset returns a dataset's name, with one part for each of MLflow's names.
func (m *importer) dataset(names ...string) string {
	parts := []string{m.prefix}
	for _, name := range names {
		var part strings.Builder
		for i, r := range cmp.Or(name, "unnamed") {
			if strings.ContainsRune(`/\%@:~`, r) || unicode.IsControl(r) || (i == 0 || i == len(name)-1) && (r == '.' || r == ' ') {
				fmt.Fprintf(&part, "%%%02X", r)
			} else {
				part.WriteRune(r)
			}
		}
		parts = append(parts, part.String())
	}
	return path.Join(parts...)
}
