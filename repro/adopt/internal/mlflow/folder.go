package mlflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"lineal/repro/adopt/internal/history"
	"lineal/repro/internal/slash"
)

const maxMeta, maxMetricFile = 16 << 20, 512 << 20

// A folder is MLflow's file store.
type folder struct {
	*disk
	// local has the artifacts that are elsewhere on this machine, or behind a proxy.
	local *disk
}

func (f *folder) read(name string, limit int64) ([]byte, error) {
	return history.ReadAll(limit, func() (io.ReadCloser, error) { return history.OpenFile(f.disk, name) })
}

func (f *folder) meta(dir string, into any) error {
	text, err := f.read(path.Join(dir, "meta.yaml"), maxMeta)
	if err == nil && len(text) == 0 {
		err = errors.New("it is empty")
	} else if err == nil {
		err = yaml.Unmarshal(text, into)
	}
	if err != nil {
		return fmt.Errorf("%s/meta.yaml: %w", dir, err)
	}
	return nil
}

// within yields what load makes of each folder in a folder, apart from the skipped ones. One
// that fails does not end it.
func within[T any](f *folder, dir string, skipped []string, load func(dir string) (*T, error)) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		entries, err := fs.ReadDir(f.FS(), dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !yield(nil, err) {
			return
		}
		for _, e := range entries {
			if e.Type().IsRegular() || slices.Contains(skipped, e.Name()) || e.Name()[0] == '.' && dir != "models" {
				continue
			}
			if item, err := load(path.Join(dir, e.Name())); (item != nil || err != nil) && !yield(item, err) {
				return
			}
		}
	}
}

// pairs reads a folder with a file for each name.
func (f *folder) pairs(dir string) (all pairs, err error) {
	files, err := f.list(dir)
	for i := 0; i < len(files) && err == nil; i++ {
		var value []byte
		value, err = f.read(path.Join(dir, files[i].path), maxMeta)
		all = append(all, pair{files[i].path, string(value)})
	}
	return all, err
}

func (f *folder) experiments(context.Context) iter.Seq2[*experiment, error] {
	return func(yield func(*experiment, error) bool) {
		for _, dir := range []string{".", ".trash"} {
			for e, err := range within(f, dir, []string{"models"}, func(dir string) (*experiment, error) {
				e := &experiment{dir: dir}
				return e, f.meta(dir, e)
			}) {
				if !yield(e, err) {
					return
				}
			}
		}
	}
}

func (f *folder) runs(ctx context.Context, e *experiment) iter.Seq2[*run, error] {
	return within(f, e.dir, []string{"models", "datasets", "tags", "traces"}, func(dir string) (*run, error) {
		r := &run{experiment: e, dir: dir}
		err := f.meta(dir, &r.Info)
		if err != nil {
			return nil, err
		}
		r.Info.Status = cmp.Or(map[string]string{"1": "RUNNING", "2": "SCHEDULED", "3": "FINISHED", "4": "FAILED", "5": "KILLED"}[r.Info.Status], r.Info.Status)
		if strings.HasPrefix(dir, ".trash/") {
			r.Info.Stage = "deleted"
		}
		if r.Data.Params, err = f.pairs(dir + "/params"); err == nil {
			r.Data.Tags, err = f.pairs(dir + "/tags")
		}
		if err = errors.Join(err, f.addMetrics(ctx, r), f.addInputs(r)); err != nil {
			return nil, fmt.Errorf("%s: %w", dir, err)
		}
		return r, nil
	})
}

func (f *folder) addMetrics(ctx context.Context, r *run) error {
	files, err := f.list(r.dir + "/metrics")
	for i := 0; i < len(files) && err == nil; i++ {
		var points []point
		if points, err = f.history(ctx, r, files[i].path); len(points) > 0 {
			r.Data.Metrics = append(r.Data.Metrics, slices.MaxFunc(points, point.compare))
		}
	}
	return err
}

func (f *folder) history(_ context.Context, r *run, metric string) (points []point, err error) {
	text, err := f.read(path.Join(r.dir, "metrics", metric), maxMetricFile)
	for line := range strings.Lines(string(text)) {
		p, fields := point{Key: metric}, strings.Fields(line)
		if len(fields) == 0 {
			continue
		} else if fields = append(fields, "0"); len(fields) < 3 ||
			errors.Join(p.Timestamp.UnmarshalText([]byte(fields[0])), p.Value.UnmarshalJSON([]byte(fields[1])), p.Step.UnmarshalText([]byte(fields[2]))) != nil {
			return nil, fmt.Errorf("value %d of the metric %s is not a time, a number and a step", len(points)+1, metric)
		} else if points = append(points, p); len(points) > maxPoints {
			return nil, errManyPoints
		}
	}
	return points, err
}

func (f *folder) addInputs(r *run) error {
	type input struct {
		Kind string `yaml:"source_type"`
		ID   string `yaml:"source_id"`
		Tags map[string]string
	}
	for in, err := range within(f, r.dir+"/inputs", nil, func(dir string) (*input, error) { in := &input{}; return in, f.meta(dir, in) }) {
		if err != nil {
			return err
		} else if in.Kind == "MODEL" {
			r.Inputs.Models = append(r.Inputs.Models, modelInput{in.ID})
			continue
		}
		var d datasetInput
		for key, value := range in.Tags {
			d.Tags = append(d.Tags, pair{key, value})
		}
		if err := f.meta(path.Join(r.experiment.dir, "datasets", in.ID), &d.Dataset); err != nil {
			return err
		}
		r.Inputs.Datasets = append(r.Inputs.Datasets, d)
	}
	return nil
}

func (f *folder) modelInputs(context.Context, *run) error { return nil }

func (f *folder) models(_ context.Context, e *experiment) iter.Seq2[*model, error] {
	return within(f, e.dir+"/models", nil, func(dir string) (m *model, err error) {
		m = &model{experiment: e, dir: dir}
		if err = f.meta(dir, &m.Info); err != nil || m.Info.Stage == "deleted" {
			return nil, err
		}
		m.Info.Status = "LOGGED_MODEL_" + cmp.Or(map[string]string{"1": "PENDING", "2": "READY", "3": "UPLOAD_FAILED"}[m.Info.Status], m.Info.Status)
		m.Data.Params, err = f.pairs(dir + "/params")
		return m, err
	})
}

func (f *folder) registry(context.Context) iter.Seq2[*registered, error] {
	return within(f, "models", nil, func(dir string) (*registered, error) {
		m := &registered{Name: path.Base(dir)}
		for v, err := range within(f, dir, []string{"aliases", "tags"}, func(dir string) (v *modelVersion, err error) {
			v = &modelVersion{}
			if err = f.meta(dir, v); err != nil || v.Stage == "Deleted_Internal" {
				return nil, err
			}
			v.Tags, err = f.pairs(dir + "/tags")
			return v, err
		}) {
			if m.versions = append(m.versions, v); err != nil {
				return nil, err
			}
		}
		sortVersions(m.versions)
		aliases, err := f.pairs(dir + "/aliases")
		for _, p := range aliases {
			a := alias{Alias: p.Key}
			err = errors.Join(err, a.Version.UnmarshalText([]byte(strings.TrimSpace(p.Value))))
			m.Aliases = append(m.Aliases, a)
		}
		return m, err
	})
}

// artifacts looks first beside the owner, since the URI is stale if the folder was moved.
func (f *folder) artifacts(_ context.Context, o *owner) ([]artifact, error) {
	if o.dir != "" {
		if all, err := f.list(o.dir + "/artifacts"); len(all) > 0 || err != nil {
			return all, err
		}
	}
	if _, inner, ok := proxied(o.uri); ok && f.local != nil {
		return f.local.list(inner)
	}
	for _, d := range []*disk{f.disk, f.local} {
		if dir, ok := d.holds(o.uri); ok {
			return d.list(dir)
		}
	}
	name, isLocal := localPath(o.uri)
	top, beside := strings.CutSuffix(filepath.ToSlash(name), "/"+strings.TrimPrefix(o.dir, ".trash/")+"/artifacts")
	if isLocal && beside && (path.Base(top) == "mlruns" || path.Base(top) == path.Base(slash.Real(f.Name()))) {
		return nil, nil
	}
	return nil, unreachable(o.uri)
}
