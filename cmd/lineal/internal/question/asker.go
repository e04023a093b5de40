package question

import (
	"context"
	"errors"
	"strings"
	"time"

	"lineal/lineage"
	"lineal/repro"
	"lineal/snapshot"
)

// An Asker puts questions to the graph of a repository.
type Asker struct {
	Repo  *snapshot.Repository
	Graph *lineage.Graph
	// Disk lets a name be a path whose bytes are meant.
	Disk bool
	// RowSecret makes pseudonyms of keys.
	RowSecret string
}

// Subject returns what a name stands for: the repository's own if it has one so named,
// and otherwise the platform's.
func (a Asker) Subject(ctx context.Context, name lineage.Name, q lineage.Query) (*lineage.Subject, error) {
	if name.Namespace != "" || strings.Contains(name.Name, "://") {
		return a.Graph.Locate(ctx, name)
	}
	subject, ownErr := a.own(ctx, name.Name, q)
	changed := errors.Is(ownErr, lineage.ErrUnknownBytes)
	if !changed && !errors.Is(ownErr, snapshot.ErrUnknown) {
		return subject, ownErr
	}
	subject, err := a.Graph.Locate(ctx, name)
	if errors.Is(err, lineage.ErrUnknownName) || err == nil && changed && !subject.Outside() && !q.Assets {
		return nil, ownErr
	}
	return subject, err
}

func (a Asker) own(ctx context.Context, name string, q lineage.Query) (*lineage.Subject, error) {
	if !a.Disk {
		if err := a.Repo.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	if !q.At.IsZero() && q.Direction == lineage.Upstream && !q.Assets {
		if _, err := a.Repo.Dataset(ctx, name); err == nil {
			t, err := a.Repo.Resolve(ctx, name+"@"+q.At.Format(time.RFC3339Nano))
			if err != nil {
				return nil, errors.New(err.Error()) // it is no other kind of name
			}
			name = t.Version.ID.String()
		}
	}
	switch {
	case !a.Disk:
		subject, err := a.Graph.FindStored(ctx, name, q.Direction)
		if err != nil || q.Direction == lineage.Downstream || len(subject.Matches) > 1 || subject.Matches[0].Path == "" {
			return subject, err
		}
		return repro.Find(ctx, a.Repo, RefOf(subject.Matches[0]))
	case q.Direction == lineage.Upstream:
		return repro.Find(ctx, a.Repo, name)
	}
	return a.Graph.Find(ctx, name, q.Direction)
}

// RefOf returns a ref that names a match and no file.
func RefOf(m lineage.Match) string { return strings.TrimSuffix(m.ID.String()+":"+m.Path, ":") }

// Walk answers trace or impact.
func (a Asker) Walk(ctx context.Context, name lineage.Name, q lineage.Query) (*lineage.Result, error) {
	subject, err := a.Subject(ctx, name, q)
	if err != nil {
		return nil, err
	}
	return a.Graph.Explore(ctx, subject, q)
}

// A Path is the way from one thing to another.
type Path struct {
	*lineage.Result
	Found bool `json:"found"`
	// Reversed is set if there is none, but there is one the other way.
	Reversed bool `json:"reversed"`
}

// Path answers path. A namespace is for whichever of the names has it.
func (a Asker) Path(ctx context.Context, from, to, namespace string, q lineage.Query) (*Path, error) {
	q.Direction = lineage.Downstream
	var ends [2]*lineage.Subject
	for i, name := range []string{from, to} {
		var err error
		if ends[i], err = a.Subject(ctx, lineage.Name{Namespace: namespace, Name: name}, q); errors.Is(err, snapshot.ErrUnknown) && namespace != "" {
			ends[i], err = a.Subject(ctx, lineage.Name{Name: name}, q)
		}
		if err != nil {
			return nil, err
		}
	}
	r, err := a.Graph.Path(ctx, ends[0], ends[1], q)
	if err != nil || len(r.Nodes) > 0 || q.Column != "" {
		return &Path{Result: r, Found: err == nil && len(r.Nodes) > 0}, err
	}
	back, err := a.Graph.Path(ctx, ends[1], ends[0], q)
	return &Path{Result: r, Reversed: err == nil && len(back.Nodes) > 0}, err
}
