package lineage

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"lineal/lineage/internal/nodes"
	"lineal/snapshot"
)

// starts returns the nodes of a subject, at the query's level, or else one of its columns.
func (s *scope) starts(subject *Subject, column string) (refs []ref, err error) {
	if subject.outside == nil {
		if refs, err = s.recordsOf(subject.IDs()); subject.whole && !s.byAssets {
			refs = slices.DeleteFunc(refs, s.outOfScope)
		}
	} else {
		refs, err = s.startsOutside(subject.outside)
	}
	for i, r := range refs {
		switch n := s.subjectOf(r); {
		case column != "" && (n == 0 || s.Peek(n).Class != nodes.Asset):
			return nil, fmt.Errorf("%w column %s: only an asset has columns", snapshot.ErrUnknown, column)
		case column != "":
			refs[i], err = s.column(n, column), s.checkColumn(n, column)
		case s.byAssets && n != 0:
			refs[i] = namedRef(n)
		case s.byAssets:
			return nil, fmt.Errorf("%w asset: code, environments and replays belong to none", snapshot.ErrUnknown)
		}
	}
	return refs, err
}

func (s *scope) startsOutside(o *outside) ([]ref, error) {
	n := s.Find(o.class, o.name.Namespace, o.name.Name)
	switch {
	case n == 0:
		return nil, unknownName(o.name)
	case o.version != "":
		return s.versionsNamed(n, o.version)
	case o.run == RunID{}:
		s.byAssets = s.byAssets || o.name.Namespace == ""
		return []ref{namedRef(s.chief(n))}, nil
	}
	var refs []ref
	for _, job := range s.RunsAt(o.run[:]) {
		for _, run := range s.runsOf(job) {
			if run.ID == o.run {
				s.reach(run, link{}, func(r ref, _ link) bool { refs = append(refs, r); return true })
			}
		}
	}
	if refs == nil {
		return nil, fmt.Errorf("%w run %s at that time, or in that environment", snapshot.ErrUnknown, o.run)
	}
	return refs, nil
}

func (s *scope) versionsNamed(asset nodes.Number, version string) ([]ref, error) {
	t := s.timeline(asset)
	if refs := t.versions[version]; refs != nil {
		return slices.Clone(refs), nil
	}
	before, present := int64(-1), int64(math.MaxInt64)
	if at, ok := snapshot.ParseTime(version); ok {
		before = nanoseconds(at)
	} else if version == "latest" {
		before, present = math.MaxInt64, s.horizon
	}
	var last *access
	for _, w := range s.writes(asset) {
		if w.run.ID == RunIDOf(version) {
			return s.made(w), nil
		} else if w.run.Completed && w.run.Last <= before && (last == nil || last.run.Last > present && w.run.Last <= present) {
			last = &w
		}
	}
	if last == nil {
		return nil, fmt.Errorf("%w version %s of %s", snapshot.ErrUnknown, version, s.nameOf(asset))
	}
	return s.made(*last), nil
}

// writes returns those of an asset that made a version, the latest first.
func (s *scope) writes(asset nodes.Number) []access {
	writes := slices.DeleteFunc(slices.Concat(s.timeline(asset).jobs...), func(w access) bool { return w.run.Declared })
	slices.SortFunc(writes, func(a, b access) int { return laterFirst(a.run, b.run) })
	return writes
}

func laterFirst(a, b *nodes.Run) int {
	return cmp.Or(cmp.Compare(b.Last, a.Last), slices.Compare(a.ID[:], b.ID[:]))
}

// checkColumn refuses a column that an asset with a known schema has never had.
func (s *scope) checkColumn(asset nodes.Number, column string) error {
	column = s.schemaOf(asset).spelling(column)
	for _, name := range s.names(asset) {
		if checkText("", column) == nil && s.Get(keyColumn+column+"\x00"+name.Key()) != nil {
			return nil
		}
	}
	var known []string
	for _, field := range facetOf[[]Field](s, asset, facetSchema) {
		known = append(known, field.Name)
	}
	if known == nil {
		return nil
	}
	return fmt.Errorf("%w column %s: %s has %s", snapshot.ErrUnknown, column, s.nameOf(asset), strings.Join(known[:min(len(known), 50)], ", "))
}
