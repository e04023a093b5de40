package lineage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lineal/lineage/internal/nodes"
	"lineal/snapshot"
)

// ErrNotJoined reports an undo of two names that are joined only through others.
var ErrNotJoined = errors.New("are not joined")

// A Joining is the outcome of a Join or a Part.
type Joining struct {
	// Pair has the two names, made canonical, and Names all those that the first now has.
	Pair  [2]Name `json:"pair"`
	Names []Name  `json:"names"`
}

// Join says that two names are one asset. A name that is not known yet
// needs its namespace, or to be a URL, and one of them must be known.
func (g *Graph) Join(ctx context.Context, a, b Name) (*Joining, error) {
	return g.alias(ctx, aliasWord{Names: [2]Name{a, b}})
}

// Part undoes a join, whether a person or a facet made it, and keeps facets from making
// that join again.
func (g *Graph) Part(ctx context.Context, a, b Name) (*Joining, error) {
	return g.alias(ctx, aliasWord{Names: [2]Name{a, b}, Undo: true})
}

func (g *Graph) alias(ctx context.Context, asked aliasWord) (j *Joining, err error) {
	var word aliasWord
	var changes bool
	if err := g.explore(ctx, Query{}, func(s *scope) (err error) {
		word, changes, err = s.planAlias(asked)
		return err
	}); err != nil {
		return nil, err
	}
	if changes {
		err = g.repo.Update(ctx, kindAlias, nil, func(tx *snapshot.Tx) error {
			return tx.Add(ctx, &snapshot.Record{Kind: kindAlias}, word, "")
		})
	}
	if err != nil {
		return nil, err
	}
	err = g.explore(ctx, Query{}, func(s *scope) error {
		j = &Joining{word.Names, s.spellings(s.Find(nodes.Asset, word.Names[0].Namespace, word.Names[0].Name))}
		return nil
	})
	return j, err
}

func (s *scope) planAlias(a aliasWord) (word aliasWord, changes bool, err error) {
	var pair [2]nodes.Number
	for i, name := range a.Names {
		found := s.spelled(nodes.Asset, name)
		if found == nil && (strings.Contains(name.Name, "://") || s.Find(nodes.Asset, "", name.Name) != 0) {
			found = s.spelled(nodes.Asset, Name{Name: name.Name}) // the namespace was the other's
		}
		if pair[i], err = s.only(name, found); pair[i] != 0 {
			a.Names[i] = s.nameOf(pair[i])
			continue
		}
		if found == nil && s.spelled(nodes.Job, Name{name.Namespace, strings.TrimPrefix(name.Name, "job:")}) != nil {
			return a, false, fmt.Errorf("%s is a job, and only the names of assets can be joined or parted", name)
		}
		if name.Namespace == "" || strings.Contains(name.Name, "://") {
			name = nameAt(name.Name)
		}
		if !errors.Is(err, snapshot.ErrUnknown) || name.Namespace == namelessNamespace || a.Undo || i == 1 && pair[0] == 0 {
			return a, false, err
		}
		if a.Names[i] = canonical(name, s.own); name.check("an asset") != nil {
			return a, false, name.check("an asset")
		}
	}
	t, tied := s.ties(pair[0])[pair[1]]
	switch a.Replaces = t.heads; {
	case a.Names[0] == a.Names[1]:
		return a, false, fmt.Errorf("both names spell %s, so there is nothing to join or part", a.Names[0])
	case a.Undo && !tied && s.chief(pair[0]) == s.chief(pair[1]):
		return a, false, fmt.Errorf("%s and %s %w directly, but through these pairs: %s", a.Names[0], a.Names[1], ErrNotJoined, s.joinedPairs(pair[0]))
	case a.Undo:
		return a, !t.undone, nil
	}
	return a, !tied || !s.joins(pair[0], pair[1], t), nil
}

// joinedPairs lists the ties that make an asset of its names.
func (s *scope) joinedPairs(asset nodes.Number) string {
	const most = 20
	var pairs []string
	for _, n := range s.names(asset) {
		for other, t := range s.ties(n) {
			if a, b := s.nameOf(n).String(), s.nameOf(other).String(); a < b && s.joins(n, other, t) {
				pairs = append(pairs, a+" and "+b)
			}
		}
	}
	if slices.Sort(pairs); len(pairs) > most {
		pairs = append(pairs[:most], fmt.Sprint(len(pairs)-most, " more"))
	}
	return strings.Join(pairs, "; ")
}
