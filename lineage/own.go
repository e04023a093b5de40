package lineage

import (
	"context"
	"errors"
	"slices"
	"strings"

	"lineal/lineage/internal/naming"
	"lineal/snapshot"
)

// producer is that of the facts which restate the repository's own records.
const producer = "urn:lineal"

// ownNamespace is where other systems find a repository's datasets and jobs.
func ownNamespace(repo *snapshot.Repository) string {
	id := strings.ToLower(repo.ID())
	return "lineal://" + id[:min(len(id), 16)]
}

// namelessNamespace holds what is no URL.
const namelessNamespace = "unknown"

// nameAt names a URL as OpenLineage does: the scheme and host are the namespace.
func nameAt(url string) Name {
	if namespace, name, ok := naming.Split(url); ok {
		return Name{namespace, name}
	}
	return Name{namelessNamespace, url}
}

// FactsOf restates one of the repository's runs: its start, and its end if it has one.
// A replay has none. It needs no index of the graph.
func FactsOf(ctx context.Context, repo *snapshot.Repository, run snapshot.ID) ([]*Fact, error) {
	return (&restater{repo: repo, own: ownNamespace(repo), versions: map[snapshot.ID]*snapshot.Version{}}).run(ctx, run)
}

type restater struct {
	repo     *snapshot.Repository
	own      string
	versions map[snapshot.ID]*snapshot.Version
}

// restate returns the facts of every version and run that the records add to.
func (g *Graph) restate(ctx context.Context, records []*snapshot.Record) (facts []*Fact, err error) {
	t := &restater{repo: g.repo, own: g.own, versions: map[snapshot.ID]*snapshot.Version{}}
	var runs []snapshot.ID
	for _, r := range records {
		if v, ok := r.Version(); ok && v.Run.IsZero() {
			t.versions[v.ID], facts = v, append(facts, t.commit(v))
		} else if ok {
			t.versions[v.ID], runs = v, append(runs, v.Run)
		} else if end, ok := EndOf(r); ok {
			runs = append(runs, end.Run)
		} else if r.Kind == KindRun {
			runs = append(runs, r.ID)
		}
	}
	slices.SortFunc(runs, snapshot.ID.Compare)
	for _, id := range slices.Compact(runs) {
		more, err := t.run(ctx, id)
		if err != nil && !errors.Is(err, snapshot.ErrUnknown) {
			return nil, err
		}
		facts = append(facts, more...)
	}
	return slices.DeleteFunc(facts, func(f *Fact) bool { return f.Check() != nil }), nil
}

func (t *restater) use(v *snapshot.Version) Use {
	return Use{Name: Name{t.own, v.Dataset}, Facets: &Facets{Kind: v.Kind, Version: v.ID.String()}}
}

func (t *restater) commit(v *snapshot.Version) *Fact {
	f := &Fact{Time: v.Time, Evidence: Observed.unlessReported(v.Past != nil), Producer: producer, Outputs: []Use{t.use(v)}, record: v.ID}
	if v.Origin != nil {
		f.Inputs = []Use{{Name: nameAt(v.Origin.Name)}}
		if v.Origin.Version != "" {
			f.Inputs[0].Facets = &Facets{Version: v.Origin.Version}
		}
	}
	return f
}

// uses passes over the versions that the repository lacks.
func (t *restater) uses(ctx context.Context, declared, observed []snapshot.ID) (uses []Use, err error) {
	ids := slices.Concat(declared, observed)
	slices.SortFunc(ids, snapshot.ID.Compare)
	for _, id := range slices.Compact(ids) {
		if t.versions[id] == nil {
			if t.versions[id], err = t.repo.Version(ctx, id); errors.Is(err, snapshot.ErrUnknown) {
				continue
			} else if err != nil {
				return nil, err
			}
		}
		u := t.use(t.versions[id])
		u.observed = slices.Contains(observed, id)
		uses = append(uses, u)
	}
	return uses, nil
}

func (t *restater) run(ctx context.Context, id snapshot.ID) ([]*Fact, error) {
	record, err := t.repo.Record(ctx, id)
	if err != nil {
		return nil, err
	}
	start, ok := StartOf(record)
	if !ok || !start.Replays.IsZero() {
		return nil, nil
	}
	began := Fact{Time: record.Time, Evidence: Declared.unlessReported(start.Reported), Producer: producer, Job: Name{t.own, start.Job}, Run: runIDFor(id), State: StateStart, record: id}
	if began.Inputs, err = t.uses(ctx, start.Inputs, nil); err != nil {
		return nil, err
	}
	about, err := t.repo.About(ctx, id)
	if err != nil {
		return nil, err
	}
	var made []snapshot.ID
	for _, r := range about {
		if v, ok := r.Version(); ok && v.Run == id {
			t.versions[v.ID], made = v, append(made, v.ID)
		}
	}
	facts := []*Fact{&began}
	for _, r := range about {
		if end, ok := EndOf(r); ok && end.Run == id {
			ended := began
			if ended.State = end.Status.state(); r.Time.After(ended.Time) {
				ended.Time = r.Time
			}
			if end.Reported {
				start.Inputs, end.Read = end.Read, nil
			}
			if ended.Inputs, err = t.uses(ctx, slices.Concat(start.Inputs, end.Declared), end.seen()); err == nil {
				ended.Outputs, err = t.uses(ctx, made, end.Wrote)
			}
			for _, u := range end.Upstream {
				ended.Inputs = append(ended.Inputs, Use{Name: nameAt(u.String()), Facets: &Facets{Kind: u.kind()}, observed: !end.Reported})
			}
			if facts = append(facts, &ended); err != nil {
				return nil, err
			}
		}
	}
	if len(facts) == 1 {
		began.Outputs, err = t.uses(ctx, made, nil)
	}
	return facts, err
}

func (u Published) kind() string {
	if u.Kind == "model" {
		return u.Kind
	}
	return kindDataset
}

func (s Status) state() State {
	switch s {
	case Succeeded:
		return StateComplete
	case Interrupted:
		return StateAbort
	case Unfinished:
		return StateRunning
	}
	return StateFail
}
