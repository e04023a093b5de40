package lineage

import (
	"context"
	"fmt"
	"math"
	"slices"

	"lineal/lineage/internal/nodes"
	"lineal/snapshot"
)

// A Layout is the schema that an asset had at some point.
type Layout struct {
	Asset  Name
	Fields []Field
	// Before is the last one that differed from it, or nil.
	Before []Field
	// Bare is set if the name gave no version or time.
	Bare bool
}

// LayoutOf returns that of an asset or a version, named as for [Graph.Locate]. A time needs
// no run to have written the asset. It fails if no schema was known by then.
func (g *Graph) LayoutOf(ctx context.Context, name Name) (l *Layout, err error) {
	err = g.explore(ctx, Query{}, func(s *scope) error {
		o, err := s.locate(name)
		if err != nil {
			return err
		} else if o.class != nodes.Asset {
			return fmt.Errorf("%s is a job or a run, and only a table has a schema", name)
		}
		asset := s.chief(s.findAsset(o.name))
		if at, ok := snapshot.ParseTime(o.version); ok {
			s.at, s.horizon = nanoseconds(at), math.MaxInt64
		} else if o.version != "" && o.version != "latest" {
			versions, err := s.versionsNamed(asset, o.version)
			if err != nil {
				return err
			}
			s.at, s.horizon = nanoseconds(s.nodeAt(versions[0]).Time), math.MaxInt64
		}
		l = &Layout{Asset: s.nameOf(asset), Bare: o.version == ""}
		if l.Fields, l.Before = s.lastSchemas(asset); l.Fields == nil {
			return fmt.Errorf("no schema of %s is known; ingest its DDL, its dbt catalog or events that have one", name)
		}
		return nil
	})
	return l, err
}

func (s *scope) lastSchemas(asset nodes.Number) (now, before []Field) {
	var all []stating
	for _, holder := range s.holders(asset) {
		all = slices.AppendSeq(all, s.statings(holder, facetSchema))
	}
	slices.Sort(all)
	for _, stated := range slices.Backward(slices.CompactFunc(all, func(a, b stating) bool { return a.digest() == b.digest() })) {
		fields := valueOf[[]Field](s, stated)
		if len(fields) == 0 || stated.time() > s.horizon {
			continue
		} else if now == nil {
			now = fields
		} else if c := compareSchemas(fields, now); len(c.Added)+len(c.Removed)+len(c.Retyped) > 0 {
			return now, fields
		}
	}
	return now, nil
}

// ConsumersOf returns what depends on a column of an asset, or with none on any of it. Unlike
// [Graph.Explore] it takes a column that the schema lacks, since that may be out of date.
// Of the query, only Env and the times count.
func (g *Graph) ConsumersOf(ctx context.Context, asset Name, column string, q Query) (all []Consumer, err error) {
	q = Query{Direction: Downstream, Assets: true, Column: column, Env: q.Env, At: q.At, Since: q.Since}
	err = g.explore(ctx, q, func(s *scope) error {
		if s.incomplete {
			return fmt.Errorf("%w: some ingested facts cannot be read, so consumers may be missing", snapshot.ErrDamaged)
		}
		n := s.assetNamed(asset)
		if n == 0 {
			return unknownName(asset)
		}
		from := namedRef(n)
		if column != "" {
			from = s.column(n, column)
		}
		all, err = s.consumers(ctx, []ref{from}, q, nil)
		return err
	})
	return all, err
}

// A Writer is a job that now writes an asset, and states its columns.
type Writer struct {
	Job     Name
	Owners  []string
	Columns *Columns
}

// WritersOf takes of the query only Env and the times.
func (g *Graph) WritersOf(ctx context.Context, asset Name, q Query) (all []Writer, err error) {
	err = g.explore(ctx, Query{Env: q.Env, At: q.At, Since: q.Since}, func(s *scope) error {
		n := s.assetNamed(asset)
		if all = nil; n == 0 {
			return unknownName(asset)
		}
		for job, l := range s.users(n, nodes.In, false) {
			if c := s.columnsBy(l.Asset, job); c != nil && s.follows(l.Edge) && s.Peek(job).Class == nodes.Job {
				all = append(all, Writer{s.nameOf(job), append([]string{}, s.nodeAt(namedRef(job)).Owners...), c})
			}
		}
		return nil
	})
	slices.SortFunc(all, func(a, b Writer) int { return a.Job.compare(b.Job) })
	return all, err
}
