package mlflow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/repro/adopt/internal/history"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// A batch is some versions, and the tag that each has.
type batch struct {
	versions []*history.Version
	refs     []history.Ref
}

// A logged model has a version once its files are listed.
type logged struct {
	*model
	listing
	version *history.Version
}

func (l *logged) owner() *owner {
	return &owner{model: l.Info.ID, uri: l.Info.ArtifactURI, dir: l.dir, state: l.Info.Status}
}

// modelsURL and an id are the origin of a logged model that has no run.
const modelsURL = "mlflow://models/"

var errNoFiles = errors.New("no file is at its place; if a client kept them on its own disk, name a folder above them with --artifacts")

// put adds a version whose key stands for its files, so that other files make another version.
func (m *importer) put(b *batch, v *history.Version, r *made, tag, part string, files []history.File) {
	parts := []string{"mlflow version", m.prefix, tag, part}
	for _, f := range files {
		parts = append(parts, f.Object)
	}
	v.Key, v.Files = history.Key(parts...), func(context.Context) ([]history.File, error) { return files, nil }
	if r != nil {
		v.Run, v.Author, r.Outputs = r.Run, r.Author, append(r.Outputs, v)
	}
	b.versions, b.refs = append(b.versions, v), append(b.refs, history.Ref{Name: tag, Tag: true, Version: v})
}

// lacks reports that some of a run's files could not be listed.
func (m *importer) lacks(r *made, what string, why error) {
	if m.to.Miss(what, why); r != nil {
		r.Warnings, r.Reported.Partial = append(r.Warnings, what+" could not be imported"), true
	}
}

// addArtifacts makes a version of each folder with an MLmodel file, and one of the rest.
func (m *importer) addArtifacts(b *batch, r *made) {
	name := "the artifacts of " + r.Reported.Name
	if r.err == nil && len(r.files) == 0 && r.from.Data.Tags.named()["mlflow.log-model.history"] != "" && len(m.byRun[r.from.id()]) == 0 {
		r.err = errNoFiles
	}
	if r.err != nil {
		m.lacks(r, name, r.err)
		return
	}
	version := func(name, kind string, dataset ...string) *history.Version {
		v := &history.Version{Name: name, Kind: kind, Time: r.Ended, Note: snapshot.Note{Message: r.from.Info.Name}}
		if v.Dataset = m.dataset(append([]string{"experiments", r.from.experiment.Name}, dataset...)...); r.Status != lineage.Succeeded {
			v.Standing = snapshot.Failed
		}
		return v
	}
	models := map[string]bool{}
	for _, f := range r.files {
		if dir := path.Dir(f.Path); path.Base(f.Path) == "MLmodel" && dir != "." {
			models[dir] = true
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(models)) {
		if _, nested := slash.Enclosing(models, path.Dir(dir)); !nested {
			m.put(b, version(fmt.Sprintf("the model %s of %s", dir, r.Reported.Name), "model", "models", dir), r, r.from.id(), dir, under(r.files, dir))
		}
	}
	var rest []history.File
	var paths []string
	for _, f := range r.files {
		if _, inModel := slash.Enclosing(models, f.Path); !inModel {
			rest, paths = append(rest, f), append(paths, f.Path)
		}
	}
	if len(rest) > 0 {
		m.put(b, version(name, observe.KindOf(paths, false), "artifacts"), r, r.from.id(), "", rest)
	}
}

// addModel makes a version of a logged model. R is nil if MLflow has no run for it.
func (m *importer) addModel(b *batch, l *logged, r *made) {
	name, ready := fmt.Sprintf("the model %s (%s)", l.Info.ID, l.Info.Name), l.Info.Status == "LOGGED_MODEL_READY"
	if l.err == nil && len(l.files) == 0 && ready {
		l.err = errNoFiles
	}
	if l.err != nil {
		m.lacks(r, name, l.err)
	}
	if len(l.files) == 0 {
		return
	}
	l.version = &history.Version{
		Name: name, Dataset: m.dataset("experiments", l.experiment.Name, "models", l.Info.Name), Kind: "model", Time: l.Info.Created.time(),
		Note: snapshot.Note{Author: "unknown", Message: m.message(l.Info.Name, l.Data.Params)},
	}
	if r == nil {
		l.version.Origin = modelsURL + l.Info.ID
	}
	if !ready {
		l.version.Standing = snapshot.Failed
	}
	m.put(b, l.version, r, l.Info.ID, "", l.files)
	l.files = nil
}

// message is a title and a line for each pair. A value beside a secret's name is masked.
func (m *importer) message(title string, all pairs) string {
	lines := []string{title}
	for _, key := range slices.Sorted(maps.Keys(all.named())) {
		lines = append(lines, key+"="+m.to.Secrets.Mask(all.named()[key], key))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
