package dvc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"lineal/lineage"
	"lineal/repro"
	"lineal/repro/adopt/internal/history"
	"lineal/repro/internal/metrics"
	"lineal/repro/internal/redact"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// A run is a stage as the commit that first locked it has it.
type run struct {
	*history.Run
	*project
	stage  *stage
	commit *commit
	// near has the commit's versions that overlap a dependency, and made the stage's own.
	near, made []*version
	// uncached are the paths in git that are the output of any stage.
	uncached []string
}

// runOf returns the run that a stage tells of, if it has a command. An entry that a merge, a
// revert or a cherry-pick brings back is still the same run.
func (p *project) runOf(c *commit, st *stage) (r *history.Run, isNew bool) {
	if len(st.Cmd) == 0 || !strings.HasPrefix(path.Join("top", st.dir)+"/", "top/") {
		return nil, false
	}
	if st.key.IsZero() {
		parts := []string{"dvc run", p.prefix, st.file, st.name, st.dir}
		// The key is in the journal, where it must give no way to test a guess at a secret.
		parts = append(parts, st.masked(redact.New(nil, nil))...)
		for _, d := range slices.Concat(st.Deps, []data{{}}, st.Outs) {
			parts = append(parts, d.Path, d.revision())
		}
		st.key = history.Key(parts...)
	}
	if r = p.byKey[st.key]; r != nil {
		return r, false
	}
	r = &history.Run{Key: st.key, Job: st.job(), Author: c.Author, Status: lineage.Succeeded, Final: true, Manifest: repro.Manifest{
		Command: []string{"bash", "-c", st.Cmd.script()}, Dir: path.Join(p.prefix, st.dir), Git: &repro.Git{Commit: c.id},
		Started: c.time, ExitCode: new(0), Reported: &repro.Report{Name: fmt.Sprintf("%s in %s", st, c)},
	}}
	st.masked(p.secrets) // no code is stored that holds one of them
	p.byKey[st.key], p.runs = r, append(p.runs, r)
	return r, true
}

// masked returns the stage's parameters and command without their secrets, which it learns.
func (st *stage) masked(secrets *redact.Secrets) (parts []string) {
	for _, file := range slices.Sorted(maps.Keys(st.Params)) {
		values := map[string]string{}
		if flatten(values, "", st.Params[file]) != nil {
			continue // its run reports that
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			parts = append(parts, file, name, secrets.Mask(values[name], name))
		}
	}
	return append(parts, secrets.MaskArgs([]string{"bash", "-c", st.Cmd.script()})...)
}

// see notes what the run will need of its commit's state.
func (r *run) see(now *state) {
	for name, v := range now.live {
		if v.Run == r.Run {
			r.made = append(r.made, v)
		} else if slices.ContainsFunc(r.stage.Deps, func(d data) bool { at, ok := r.stage.locate(d.Path); return ok && overlap(at, name) }) {
			r.near = append(r.near, v)
		}
		if !v.isCached() {
			r.uncached = append(r.uncached, name)
		}
	}
	for _, list := range [][]*version{r.near, r.made} {
		slices.SortFunc(list, func(a, b *version) int { return strings.Compare(a.Path, b.Path) })
	}
	r.Code, r.Describe = r.code, r.complete
}

func overlap(a, b string) bool { return a == "." || slash.Under(a, b) || slash.Under(b, a) }

func (r *run) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// block is warn for something that no replay can get past.
func (r *run) block(format string, args ...any) {
	r.warn(format, args...)
	r.Reported.Obstacles = append(r.Reported.Obstacles, r.Warnings[len(r.Warnings)-1])
}

// complete fills in the run's inputs, parameters and metrics.
func (r *run) complete(ctx context.Context) error {
	for _, d := range r.stage.Deps {
		r.link(ctx, d)
	}
	r.addParams()
	for _, v := range slices.Concat(r.made, r.near) {
		if v.Outside && (v.Run == r.Run || slices.Contains(r.Inputs, &v.Version)) {
			r.block("%s could not keep its path, since datasets cannot nest", v.Path)
		}
	}
	var files []*snapshot.Target
	for _, v := range r.made {
		if r.Folders = append(r.Folders, path.Dir(path.Join(r.prefix, v.Path))); v.persists {
			r.warn("its output %s persists, and what was there before it ran is not known", v.Path)
		}
		if v.Stored == nil {
			continue
		} else if v.metrics {
			files = append(files, &snapshot.Target{Version: v.Stored})
		}
		for _, inner := range v.inner {
			files = append(files, &snapshot.Target{Version: v.Stored, Path: inner})
		}
	}
	r.Metrics = map[string]repro.Metric{}
	for _, t := range files {
		name := path.Join(t.Version.Dataset, t.Path)
		values, err := r.readMetrics(ctx, t, name)
		if r.MetricsFiles = append(r.MetricsFiles, name); err != nil {
			r.warn("no metrics were read from %s: %v", name, err)
		}
		for key, value := range values {
			if len(files) > 1 {
				key = strings.TrimSuffix(name, path.Ext(name)) + "." + key
			}
			r.Metrics[key] = value
		}
	}
	return context.Cause(ctx)
}

func (r *run) readMetrics(ctx context.Context, t *snapshot.Target, name string) (map[string]repro.Metric, error) {
	if err := r.to.Repo.Lookup(ctx, t); err != nil || !t.Node.Type.IsFile() {
		return nil, errors.New("it is not a file")
	}
	text, err := r.to.Repo.ReadFile(ctx, t.Node.ID, maxText)
	if err != nil {
		r.Reported.Partial = true // it may be on a remote that is out of reach
		return nil, err
	}
	var nested any
	if ext := path.Ext(name); (ext == ".yaml" || ext == ".yml") && yaml.Unmarshal(text, &nested) == nil {
		if converted, err := json.Marshal(nested); err == nil {
			text = converted
		}
	}
	return metrics.Decode(text)
}

// addParams takes the values that the lock has, and checks them against the commit's files.
func (r *run) addParams() {
	r.Params = map[string]string{}
	for _, file := range slices.Sorted(maps.Keys(r.stage.Params)) {
		locked, present := map[string]string{}, map[string]string{}
		if err := flatten(locked, "", r.stage.Params[file]); err != nil {
			r.warn("the parameters from %s were left out: %v", file, err)
			continue
		}
		at, _ := r.stage.locate(file)
		values, known := r.values(r.commit, at)
		known = known && flatten(present, "", values) == nil
		var changed []string
		for _, name := range slices.Sorted(maps.Keys(locked)) {
			if known && present[name] != locked[name] {
				changed = append(changed, name)
			}
			if file == "params.yaml" {
				r.Params[name] = locked[name]
			} else {
				r.Params[file+":"+name] = locked[name]
			}
		}
		if len(changed) > 0 {
			r.block("%s in %s has other values than it ran with, for %s", at, r.commit, slash.Some(changed))
		}
	}
}
