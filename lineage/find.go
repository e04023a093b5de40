package lineage

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lineal/snapshot"
)

// ErrUnknownBytes reports a file or folder whose bytes no version holds.
var ErrUnknownBytes = errors.New("no version holds the bytes of")

// A Subject is what a name stands for.
type Subject struct {
	// Content is set if the name stood for bytes.
	Content snapshot.ID
	// Matches has at least one node if Find found it, the newest first.
	Matches []Match
	// Written is for the Query of the same name.
	Written []snapshot.ID

	// outside is set, and Matches empty, for what only Locate finds.
	outside *outside
	// whole is set if the name stood for every version of a dataset.
	whole bool
}

// A Match is one node that a name stands for.
type Match struct {
	ID snapshot.ID
	// Version is set if the node is one, and Path if the name meant a part of it.
	Version *snapshot.Version
	Path    string
}

// IDs returns the ids of the matches.
func (s *Subject) IDs() []snapshot.ID {
	ids := make([]snapshot.ID, len(s.Matches))
	for i, m := range s.Matches {
		ids[i] = m.ID
	}
	return ids
}

// Find returns what a name stands for: every version that holds the bytes of a
// path on disk, or else a ref, "last", an import's URL, or a node's id. Downstream,
// a dataset's name means all its versions, a path inside a version means its
// bytes, and bytes are also looked for in code.
func (g *Graph) Find(ctx context.Context, name string, way Direction) (*Subject, error) {
	if dataset, err := g.repo.Dataset(ctx, name); err == nil && way == Downstream {
		return g.allVersions(ctx, dataset)
	} else if err != nil && !errors.Is(err, snapshot.ErrUnknown) {
		return nil, err
	}
	path := name
	if w := g.repo.Workspace(); w != nil && !filepath.IsAbs(name) {
		path = filepath.Join(w.Dir(), name)
	}
	_, err := os.Stat(path)
	onDisk := err == nil && name != ""
	if !onDisk || strings.Contains(name, "@") {
		s, err := g.findNamed(ctx, name, way)
		if !errors.Is(err, snapshot.ErrUnknown) {
			return s, err
		} else if !onDisk && !strings.Contains(name, "@") && name != "last" {
			return nil, fmt.Errorf("no file is named %s; %w", name, err)
		} else if !onDisk {
			return nil, err
		}
	}
	content, err := g.hash(ctx, path)
	if err != nil {
		return nil, err
	}
	return g.findBytes(ctx, name, content.ID, way)
}

// FindStored is Find that never looks at the disk. It takes the BLAKE3 of some bytes in
// their place.
func (g *Graph) FindStored(ctx context.Context, name string, way Direction) (*Subject, error) {
	if dataset, err := g.repo.Dataset(ctx, name); err == nil && way == Downstream {
		return g.allVersions(ctx, dataset)
	}
	s, err := g.findNamed(ctx, name, way)
	if content, notID := snapshot.ParseID(name); notID == nil && errors.Is(err, snapshot.ErrUnknown) {
		return g.findBytes(ctx, name, content, way)
	}
	return s, err
}

// hash reads a path by the rules of the dataset that it is in, if it is in one.
func (g *Graph) hash(ctx context.Context, path string) (snapshot.Node, error) {
	s, err := snapshot.SourceAt(path, "")
	if w := g.repo.Workspace(); w != nil {
		if name, outside := w.Name(path); outside == nil && name != "." {
			if dataset, _ := w.Dataset(ctx, path); dataset == name {
				s, err = w.Source(dataset)
			} else {
				s, err = snapshot.SourceAt(w.Root(), name)
			}
		}
	}
	if err != nil {
		return snapshot.Node{}, err
	}
	return g.repo.Hash(ctx, s)
}

func (g *Graph) allVersions(ctx context.Context, dataset string) (*Subject, error) {
	s := &Subject{whole: true}
	for v, err := range g.repo.Versions(ctx, dataset) {
		if err != nil {
			return nil, err
		}
		s.Matches = append(s.Matches, Match{ID: v.ID, Version: v})
	}
	return s, nil
}

func (g *Graph) findNamed(ctx context.Context, name string, way Direction) (*Subject, error) {
	t, err := g.repo.Resolve(ctx, name)
	var id snapshot.ID
	switch {
	case err == nil && t.Path != "" && way == Downstream:
		return g.findBytes(ctx, name, t.Node.ID, way)
	case err == nil && (t.Bare || !isHex(name)):
		return &Subject{Matches: []Match{{t.Version.ID, t.Version, t.Path}}}, nil
	case name == "last":
		id, err = FindRun(ctx, g.repo, name)
	case strings.Contains(name, "://"):
		if id, err = g.findID(ctx, assetAt(name).ID.String()); errors.Is(err, snapshot.ErrUnknown) {
			err = fmt.Errorf("%w source: nothing was imported from there", snapshot.ErrUnknown)
		}
	case isHex(name):
		id, err = g.findID(ctx, strings.ToLower(name))
	}
	if err != nil {
		return nil, err
	}
	s := &Subject{Matches: []Match{{ID: id}}}
	return s, g.addVersion(ctx, &s.Matches[0])
}

// findID returns the one node whose id begins with prefix.
func (g *Graph) findID(ctx context.Context, prefix string) (snapshot.ID, error) {
	whole, _ := hex.DecodeString(prefix[:len(prefix)&^1])
	var found []*Node
	err := g.view(ctx, func(x edges) error {
		found = nil
		for _, n := range x.Scan(keyNumber + string(whole)) {
			if node := x.node(number(n)); strings.HasPrefix(node.ID.String(), prefix) && len(found) < 8 {
				found = append(found, node)
			}
		}
		return nil
	})
	switch {
	case err != nil:
	case len(found) == 0:
		err = fmt.Errorf("%w id %s: no run or version has it", snapshot.ErrUnknown, prefix)
	case len(found) == 1:
		return found[0].ID, nil
	default:
		err = fmt.Errorf("%w id %s: it could be any of %v", snapshot.ErrAmbiguous, prefix, found)
	}
	return snapshot.ID{}, err
}

func (g *Graph) findBytes(ctx context.Context, name string, content snapshot.ID, way Direction) (*Subject, error) {
	matches, err := g.holders(ctx, content)
	if err != nil {
		return nil, err
	}
	var versions, code []Match
	for _, m := range matches {
		if err := g.addVersion(ctx, &m); err != nil {
			return nil, err
		}
		if m.Version != nil {
			versions = append(versions, m)
		} else if way == Downstream {
			code = append(code, m)
		}
	}
	if len(versions)+len(code) == 0 {
		return nil, fmt.Errorf("%w %s", ErrUnknownBytes, name)
	}
	slices.SortFunc(versions, func(a, b Match) int { return cmp.Or(b.Version.Time.Compare(a.Version.Time), a.ID.Compare(b.ID)) })
	return &Subject{Content: content, Matches: append(versions, code...)}, nil
}

// addVersion fills in the match's version, if it is one.
func (g *Graph) addVersion(ctx context.Context, m *Match) (err error) {
	if m.Version, err = g.repo.Version(ctx, m.ID); errors.Is(err, snapshot.ErrUnknown) {
		return nil
	}
	return err
}
