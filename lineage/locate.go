package lineage

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lineal/lineage/internal/naming"
	"lineal/lineage/internal/nodes"
	"lineal/snapshot"
)

// An outside subject is held by name, since a rebuild changes numbers.
type outside struct {
	class nodes.Class
	name  Name
	// run is set for a run of the job.
	run RunID
	// version is set for a version of the asset.
	version string
}

// Locate returns the asset, job or run that a name stands for among the platform's.
//
// The name is an asset's or a job's, with its namespace or unique without; a URL; the UUID
// of a run, or a start of one; or an asset's with @ and a stated version, the UUID of the
// run that wrote it, a time or "latest". An asset wins over a job, unless "job:" is put
// before the name.
func (g *Graph) Locate(ctx context.Context, name Name) (subject *Subject, err error) {
	err = g.explore(ctx, Query{}, func(s *scope) error {
		found, err := s.locate(name)
		subject = &Subject{outside: found}
		return err
	})
	return subject, err
}

// Outside reports whether Locate found the subject in a namespace.
func (s *Subject) Outside() bool { return s.outside != nil && s.outside.name.Namespace != "" }

func (s *scope) locate(name Name) (*outside, error) {
	for _, class := range []nodes.Class{nodes.Asset, nodes.Job} {
		found := s.spelled(class, name)
		if job, ok := strings.CutPrefix(name.Name, "job:"); ok && class == nodes.Job && found == nil {
			found = s.spelled(class, Name{name.Namespace, job})
		}
		if n, err := s.only(name, found); n != 0 {
			return &outside{class: class, name: s.nameOf(n)}, nil
		} else if found != nil {
			return nil, err
		}
	}
	if at := strings.LastIndexByte(name.Name, '@'); at > 0 && at < len(name.Name)-1 {
		asset := Name{name.Namespace, name.Name[:at]}
		if found := s.spelled(nodes.Asset, asset); found != nil {
			n, err := s.only(asset, found)
			if err != nil {
				return nil, err
			} else if s.nameOf(n).Namespace != "" || name.Namespace != "" { // own versions are Find's
				return &outside{class: nodes.Asset, name: s.nameOf(n), version: name.Name[at+1:]}, nil
			}
		}
	}
	return s.locateRun(name)
}

func (s *scope) locateRun(name Name) (*outside, error) {
	id := RunIDOf(name.Name)
	prefixes := [][]byte{id[:]}
	digits := strings.ToLower(strings.ReplaceAll(name.Name, "-", ""))
	if start, err := hex.DecodeString(digits[:len(digits)&^1]); err == nil && len(digits) >= 8 && len(start) < len(id) {
		prefixes = append(prefixes, start)
	}
	for i, prefix := range prefixes {
		var found []*outside
		for id, job := range s.RunsAt(prefix) {
			if (i == 0 || strings.HasPrefix(hex.EncodeToString(id[:]), digits)) && (name.Namespace == "" || s.nameOf(job).Namespace == name.Namespace) {
				found = append(found, &outside{class: nodes.Job, name: s.nameOf(job), run: id})
			}
			if len(found) > 0 && found[0].run != id && len(found) > 1 {
				return nil, fmt.Errorf("%w id %s: it could be run %s or %s", snapshot.ErrAmbiguous, name.Name, found[0].run, RunID(id))
			}
		}
		if found != nil {
			return slices.MinFunc(found, func(a, b *outside) int { return strings.Compare(a.name.String(), b.name.String()) }), nil
		}
	}
	return nil, unknownName(name)
}

// ErrUnknownName reports a name that no asset, job or run of the platform has. It is a
// [snapshot.ErrUnknown].
var ErrUnknownName = fmt.Errorf("%w name", snapshot.ErrUnknown)

// ErrAmbiguousName reports a name that several namespaces have.
var ErrAmbiguousName = errors.New("is in several namespaces")

func unknownName(name Name) error {
	return fmt.Errorf("%w %s: no asset, job or run has it", ErrUnknownName, name)
}

// spelled returns the nodes that a user may mean by a name.
func (s *scope) spelled(class nodes.Class, name Name) (found []nodes.Number) {
	try := func(name Name) {
		if class == nodes.Asset || name.Namespace == s.own {
			name = canonical(name, s.own)
		}
		if n := s.Find(class, name.Namespace, name.Name); n != 0 {
			found = append(found, n)
		}
	}
	if checkText("", name.Namespace, name.Name) != nil {
		return nil
	} else if name.Namespace != "" {
		try(name)
		return found
	}
	if try(name); found != nil && class == nodes.Asset && s.isPlaceholder(found[0]) {
		return s.withOutside(found[0], name.Name)
	} else if found != nil {
		return found // it is the repository's own
	}
	if found = s.Named(class, name.Name); found != nil {
		return found
	}
	if namespace, rest, ok := naming.Split(name.Name); ok {
		try(Name{namespace, rest})
	}
	for i := 1; i < len(name.Name)-1 && found == nil; i++ {
		if name.Name[i] == '/' && name.Name[i-1] != '/' && name.Name[i-1] != ':' {
			try(Name{name.Name[:i], name.Name[i+1:]})
		}
	}
	if bare := strings.Trim(name.Name, "/"); found == nil && class == nodes.Asset && bare != name.Name {
		return append(s.Named(class, bare), s.Named(class, "/"+bare)...)
	}
	return found
}

// only returns the first of some nodes, if they are all one asset.
func (s *scope) only(name Name, found []nodes.Number) (nodes.Number, error) {
	if len(found) == 0 {
		return 0, unknownName(name)
	}
	if !slices.ContainsFunc(found, func(n nodes.Number) bool { return s.chief(n) != s.chief(found[0]) }) {
		return found[0], nil
	}
	var namespaces []string
	for _, n := range found[:min(len(found), 8)] {
		namespaces = append(namespaces, s.nameOf(n).declared().Namespace)
	}
	return 0, fmt.Errorf("%s %w: %s", name.Name, ErrAmbiguousName, strings.Join(namespaces, ", "))
}
