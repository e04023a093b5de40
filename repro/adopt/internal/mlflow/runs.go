package mlflow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"lineal/lineage"
	"lineal/repro"
	"lineal/repro/adopt/internal/history"
)

// maxPoints bounds the values of one metric.
const maxPoints = 10_000_000

var errManyPoints = fmt.Errorf("a metric is above the limit of %d values", maxPoints)

// A made is a run on its way in.
type made struct {
	*history.Run
	from  *run
	owner owner
	listing
}

// A listing is the artifacts of a run or a model, or why they are not known.
type listing struct {
	files []history.File
	err   error
}

// add stores some runs with their artifacts and models, and some models that have no run.
func (m *importer) add(ctx context.Context, runs []*run, orphans []*logged) error {
	all, models := make([]*made, len(runs)), slices.Clone(orphans)
	var lists errgroup.Group
	lists.SetLimit(history.Workers)
	for i, from := range runs {
		r := m.describe(from)
		all[i], models = r, append(models, m.byRun[from.id()]...)
		lists.Go(func() error { r.files, r.err = m.list(ctx, &r.owner); return nil })
	}
	for _, l := range models {
		lists.Go(func() error { l.files, l.err = m.list(ctx, l.owner()); return nil })
	}
	if err := cmp.Or(lists.Wait(), context.Cause(ctx)); err != nil {
		return err
	}
	var stored []*history.Run
	var b batch
	for _, r := range all {
		if _, wanted := m.wanted[r.from.id()]; wanted {
			m.wanted[r.from.id()] = r
		}
		m.addArtifacts(&b, r)
		for _, l := range m.byRun[r.from.id()] {
			m.addModel(&b, l, r)
		}
		stored = append(stored, r.Run)
	}
	for _, l := range orphans {
		m.addModel(&b, l, nil)
	}
	for _, r := range all {
		if r.from.unread != nil {
			m.lacks(r, "the inputs of "+r.Reported.Name, r.from.unread)
		}
		// The list that failed may have had a model that it made or read.
		r.Reported.Partial = r.Reported.Partial || m.lacksModels
		for _, id := range m.modelsRead(r.from) {
			if l := m.logged[id]; l != nil && l.version != nil {
				r.Inputs = append(r.Inputs, l.version)
			} else {
				r.Warnings = append(r.Warnings, "it read the model "+id+", which could not be imported")
				r.Reported.Partial = r.Reported.Partial || l != nil
			}
		}
	}
	if err := m.to.Add(ctx, stored, b.versions); err != nil {
		return err
	}
	for _, v := range b.versions {
		v.Run, v.Files = nil, nil // a model's version outlives the batch
	}
	return m.to.Point(ctx, b.refs)
}

// ready returns those of the runs that need not wait for a model.
func (m *importer) ready(ctx context.Context, runs []*run) (ready []*run) {
	var reads errgroup.Group
	reads.SetLimit(history.Workers)
	for _, r := range runs {
		if len(m.logged) > 0 {
			reads.Go(func() error { r.unread = m.modelInputs(ctx, r); return nil })
		}
	}
	_ = reads.Wait() // each run has its own error
	for _, r := range runs {
		if len(m.modelsRead(r)) > 0 {
			m.waiting = append(m.waiting, r)
		} else {
			ready = append(ready, r)
		}
	}
	return ready
}

// modelsRead leaves out the run's own, which MLflow lists once they have a metric.
func (m *importer) modelsRead(r *run) (ids []string) {
	for _, in := range r.Inputs.Models {
		if l := m.logged[in.ID]; l == nil || l.Info.Run != r.id() {
			ids = append(ids, in.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (m *importer) describe(from *run) *made {
	tags := from.Data.Tags.named()
	take := func(name string) string { defer delete(tags, name); return tags[name] }
	r := &made{from: from, Run: &history.Run{
		Key: history.Key("mlflow run", m.prefix, from.id()), Job: from.experiment.Name, Author: cmp.Or(take("mlflow.user"), from.Info.User, "unknown"),
		Status:   cmp.Or(map[string]lineage.Status{"FINISHED": lineage.Succeeded, "FAILED": lineage.Failed, "KILLED": lineage.Interrupted}[from.Info.Status], lineage.Unfinished),
		Manifest: repro.Manifest{Dir: ".", Started: from.Info.Start.time(), Params: from.Data.Params.named(), Metrics: map[string]repro.Metric{}},
	}}
	r.owner = owner{run: from.id(), uri: from.Info.ArtifactURI, dir: from.dir, state: from.Info.Status + " " + from.Info.End.String()}
	r.Reported = &repro.Report{Name: "run " + from.id(), Tags: tags, Obstacles: []string{"MLflow keeps neither its command, nor its code, nor the bytes of its data"}}
	if from.Info.Name = cmp.Or(take("mlflow.runName"), from.Info.Name); from.Info.Name != "" {
		r.Reported.Name += " (" + from.Info.Name + ")"
	}
	if commit := take("mlflow.source.git.commit"); commit != "" {
		r.Git = &repro.Git{Commit: commit, Branch: take("mlflow.source.git.branch")}
		if remote := take("mlflow.source.git.repoURL"); remote != "" {
			r.Git.Remote = history.URL(remote)
		}
	}
	if take("mlflow.log-model.history"); from.Info.End > 0 { // each model has that in its MLmodel file
		r.Ended = from.Info.End.time()
	}
	if from.Info.Stage == "deleted" {
		r.Warnings = append(r.Warnings, "it was deleted in MLflow")
	}
	slices.SortFunc(from.Data.Metrics, func(a, b point) int { return cmp.Or(strings.Compare(a.Key, b.Key), a.compare(b)) })
	for _, p := range from.Data.Metrics {
		r.Metrics[p.Key] = p.Value.metric()
	}
	if len(r.Metrics) > 0 {
		r.LogFile = &history.File{Object: fmt.Sprint("metrics", from.id(), r.owner.state, from.Data.Metrics), Copies: []history.Opener{func(ctx context.Context) (io.ReadCloser, error) {
			out, in := io.Pipe()
			go func() { in.CloseWithError(m.writeHistory(ctx, in, r)) }()
			return out, nil
		}}}
	}
	r.addDatasets()
	return r
}

// writeHistory writes a table of every value of every metric.
func (m *importer) writeHistory(ctx context.Context, w io.Writer, r *made) error {
	text := []byte("metric\tstep\ttime\tvalue\n")
	for _, name := range slices.Sorted(maps.Keys(r.Metrics)) {
		points, err := m.history(ctx, r.from, name)
		if err != nil {
			return fmt.Errorf("the history of its metric %s: %w", name, err)
		}
		slices.SortFunc(points, point.compare)
		for _, p := range points {
			text = fmt.Appendf(text, "%s\t%d\t%s\t%s\n", name, p.Step, p.Timestamp.time().Format(time.RFC3339Nano), p.Value.metric())
		}
		if _, err := w.Write(text); err != nil {
			return err
		}
		text = text[:0]
	}
	return nil
}

// addDatasets puts each dataset upstream under its source's URL. A digest is taken of a sample
// of parsed rows, and so can tie the run to no version.
func (r *made) addDatasets() {
	var names []string
	for _, in := range r.from.Inputs.Datasets {
		d := in.Dataset
		var source struct{ URI, URL, Path string }
		_ = json.Unmarshal([]byte(d.Source), &source) // then it has only its name
		name := "mlflow://datasets/" + d.Name
		if d.SourceType == "hugging_face" && source.Path != "" {
			name = "hf://datasets/" + source.Path
		} else if at := cmp.Or(source.URI, source.URL, source.Path); at != "" {
			name = at
		}
		r.Upstream = append(r.Upstream, lineage.Published{Kind: "dataset", Name: history.URL(name), Revision: d.Digest})
		if context := in.Tags.named()["mlflow.data.context"]; context != "" {
			d.Name += " (" + context + ")"
		}
		names = append(names, d.Name)
	}
	slices.SortFunc(r.Upstream, func(a, b lineage.Published) int { return strings.Compare(a.String(), b.String()) })
	if slices.Sort(names); len(names) > 0 {
		r.Warnings = append(r.Warnings, "MLflow has a name and a digest of its data, but not the bytes: "+strings.Join(names, ", "))
	} else {
		r.Warnings = append(r.Warnings, "it logged no dataset, so what data it read is not known")
	}
}
