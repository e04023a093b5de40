package mlflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"lineal/repro/adopt/internal/history"
	"lineal/snapshot"
)

// maxCopies bounds how often a version may be a copy of another.
const maxCopies = 20

// want notes the runs that the registry may need.
func (m *importer) want(registry []*registered) {
	for _, model := range registry {
		for _, v := range model.versions {
			m.wanted[v.Run] = nil
			if id, _ := cutURI(v.Source, "runs:/"); id != "" {
				m.wanted[id] = nil
			} else if l, _ := m.loggedAt(v.Source); l != nil {
				m.wanted[l.Info.Run] = nil
			}
		}
	}
}

// cutURI returns the first part of a URI's path and the rest, if it has the scheme.
func cutURI(uri, scheme string) (first, rest string) {
	if inner, ok := strings.CutPrefix(uri, scheme); ok {
		first, rest, _ = strings.Cut(strings.Trim(inner, "/"), "/")
	}
	return first, rest
}

func inside(uri, top string) (string, bool) {
	rest, ok := strings.CutPrefix(strings.TrimSuffix(uri, "/")+"/", strings.TrimSuffix(top, "/")+"/")
	return strings.TrimSuffix(rest, "/"), ok && top != ""
}

// loggedAt returns the logged model that a source names or lies in, and the path in it.
func (m *importer) loggedAt(source string) (*logged, string) {
	if id, inner := cutURI(source, "models:/"); m.logged[id] != nil {
		return m.logged[id], inner
	}
	for part := range strings.SplitSeq(source, "/") {
		if l := m.logged[part]; l != nil {
			if inner, ok := inside(source, l.Info.ArtifactURI); ok {
				return l, inner
			}
		}
	}
	return nil, ""
}

// locate returns where a version's files are, and the run that put them there. The run that
// the version names does not count by itself: whoever registers it may name any.
func (m *importer) locate(v *modelVersion, registry []*registered) (o *owner, inner string, r *made) {
	for range maxCopies {
		name, number := cutURI(v.Source, "models:/")
		for _, model := range registry {
			for i := 0; model.Name == name && i < len(model.versions); i++ {
				if model.versions[i].Version.String() == number {
					v = model.versions[i]
				}
			}
		}
	}
	if l, inner := m.loggedAt(v.Source); l != nil {
		return l.owner(), inner, m.wanted[l.Info.Run]
	}
	id, inner := cutURI(v.Source, "runs:/")
	if r = m.wanted[id]; r != nil {
		if len(under(r.files, inner)) > 0 || r.err != nil {
			return &r.owner, inner, r
		}
		// MLflow 3 takes the path for the name of a logged model, if no artifact has it.
		var named []*logged
		for _, l := range m.byRun[id] {
			if l.Info.Name == inner {
				named = append(named, l)
			}
		}
		if len(named) == 1 {
			return named[0].owner(), "", r
		}
		return &r.owner, inner, r
	}
	if r = m.wanted[v.Run]; r != nil {
		if inner, ok := inside(v.Source, r.owner.uri); ok {
			return &r.owner, inner, r
		}
	}
	return &owner{uri: v.Source, state: v.Created.String()}, "", nil
}

// register makes a dataset of each registered model. Its numbers, aliases and stages are tags,
// a stage being at its highest version.
func (m *importer) register(ctx context.Context, registry []*registered) error {
	for _, model := range registry {
		var versions []*history.Version
		var refs []history.Ref
		stages := map[string]*history.Version{}
		dataset := m.dataset("registry", model.Name)
		for _, from := range model.versions {
			v := m.registeredVersion(model, from, registry)
			v.Dataset, v.After = dataset, versions[max(0, len(versions)-1):]
			versions, refs = append(versions, v), append(refs, history.Ref{Name: "v" + from.Version.String(), Tag: true, Version: v})
			stages[snapshot.DefaultBranch], stages[from.Stage] = v, v
			for _, a := range model.Aliases {
				if a.Version == from.Version {
					refs = append(refs, history.Ref{Name: a.Alias, Tag: true, Version: v})
				}
			}
		}
		for _, stage := range []string{snapshot.DefaultBranch, "Staging", "Production"} {
			if v := stages[stage]; v != nil {
				refs = append(refs, history.Ref{Name: stage, Tag: stage != snapshot.DefaultBranch, Version: v})
			}
		}
		if err := m.to.Add(ctx, nil, versions); err != nil {
			return err
		}
		if err := m.point(ctx, dataset, refs); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// point removes the aliases and stages that a model no longer has. A number stays, since
// without a tag the only copy of a deleted version could expire.
func (m *importer) point(ctx context.Context, dataset string, refs []history.Ref) error {
	present, err := m.to.Repo.Refs(ctx, dataset)
	if err != nil {
		return err
	}
	var gone []snapshot.Ref
	numbered := map[string]snapshot.ID{}
	for _, ref := range present {
		if digits, ok := strings.CutPrefix(ref.Name, "v"); ok && digits != "" && strings.Trim(digits, "0123456789") == "" {
			numbered[ref.Name] = ref.Version
		} else {
			gone = append(gone, ref)
		}
	}
	for _, ref := range refs {
		if was, ok := numbered[ref.Name]; ok && ref.Version.Stored != nil && ref.Version.Stored.ID != was {
			m.to.Warn("%s@%s was %s, and MLflow now has another version of that number; if it is another server, import each with its own --prefix", dataset, ref.Name, was.Short())
		}
	}
	return m.to.Point(ctx, refs, gone...)
}

func (m *importer) registeredVersion(model *registered, from *modelVersion, registry []*registered) *history.Version {
	v := &history.Version{
		Key:  history.Key("mlflow registered", m.prefix, model.Name, from.Version.String(), from.Created.String()),
		Name: fmt.Sprintf("version %s of the registered model %s", from.Version, model.Name), Kind: "model", Time: from.Created.time(),
		Note: snapshot.Note{Author: from.User, Message: m.message(from.Description, from.Tags)},
	}
	o, inner, r := m.locate(from, registry)
	if r != nil {
		v.Run = r.Run
	} else if o.model != "" {
		v.Origin = modelsURL + o.model
	} else {
		v.Origin = history.URL(from.Source)
	}
	v.Author = cmp.Or(v.Author, "unknown")
	v.Files = func(ctx context.Context) ([]history.File, error) {
		// Its record could not gain a run later.
		if r == nil && m.incomplete {
			return nil, errors.New("its run may be among those that could not be listed")
		}
		files, err := m.list(ctx, o)
		if files = under(files, inner); err == nil && len(files) == 0 {
			err = fmt.Errorf("no file is at its source, %s", from.Source)
		}
		return files, err
	}
	return v
}
