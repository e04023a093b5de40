package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// duckScripts are DuckDB's sides of the work. Its diff joins only each row's key and
// hash, which is faster than to join the rows.
var duckScripts = map[string]string{
	"profile.sql": "summarize from 'old.csv';",
	"diff.sql": `select count(*) filter (a.id is null) as added, count(*) filter (b.id is null) as removed, count(*) filter (a.h <> b.h) as changed
		from (select id, hash(t) as h from 'old.csv' t) a full join (select id, hash(t) as h from 'data/orders.csv' t) b on a.id = b.id;`,
}

const (
	profileLine = "lineal profile data@v1"
	diffLine    = "lineal diff --rows data@v1 data@v2 --json"
	duckDiff    = "duckdb -json -f diff.sql"
	// tableMemoryMiB bounds the work on a table of any size.
	tableMemoryMiB = 512
)

// tableVersions commits both versions of the table, and leaves the first as old.csv.
func (b *bench) tableVersions(ctx context.Context, scale float64) (session, error) {
	s, err := b.workspace(ctx, "tables", "lineal init")
	data := filepath.Join(s.dir, "data")
	if err = errors.Join(err, makeTable(data, scale)); err != nil {
		return s, err
	}
	_, err = s.measure(ctx, script{"lineal commit data --key id --tag v1"})
	if err = errors.Join(err, os.Link(filepath.Join(data, tableFile), filepath.Join(s.dir, "old.csv")), editTable(data, scale)); err != nil {
		return s, err
	}
	_, err = s.measure(ctx, append(script{"lineal commit data --tag v2"}, flush...))
	return s, err
}

func forgetTables(s session) error {
	return os.RemoveAll(filepath.Join(s.dir, ".lineal", "cache", "derived"))
}

// tables sets lineal, which reads its store, against DuckDB, which reads the CSV files.
func (b *bench) tables(ctx context.Context) error {
	if err := b.find("duckdb"); err != nil {
		return err
	}
	s, err := b.tableVersions(ctx, b.opts.scale)
	for name, text := range duckScripts {
		err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o666))
	}
	if err == nil {
		err = sameCounts(ctx, s)
	}
	if err != nil {
		return err
	}
	for _, r := range []struct {
		step, target string
		ours         lap
		theirs       string
		limit        float64
	}{
		{"profile", "faster than DuckDB", lap{s, profileLine, forgetTables}, "duckdb -f profile.sql", 1},
		{"profile again", "20x as fast as DuckDB", lap{s, profileLine, nil}, "duckdb -f profile.sql", 1.0 / 20},
		{"diff --rows", "faster than DuckDB", lap{s, diffLine, forgetTables}, duckDiff, 1},
	} {
		ours, theirs, err := race(ctx, b.opts.repeats, r.ours, lap{s, r.theirs, nil})
		if err != nil {
			return err
		}
		b.bound("table", r.step, r.target, ours, theirs, r.limit, "ms")
	}
	return nil
}

func sameCounts(ctx context.Context, s session) error {
	type counts struct{ Added, Removed, Changed int64 }
	var ours struct{ Rows counts }
	var theirs [1]counts
	for line, into := range map[string]any{diffLine: &ours, duckDiff: &theirs} {
		output, err := s.command(ctx, line).Output()
		if err = errors.Join(err, json.Unmarshal(output, into)); err != nil {
			return fmt.Errorf("%s: %w", line, err)
		}
	}
	if ours.Rows != theirs[0] || ours.Rows.Changed == 0 {
		return fmt.Errorf("lineal counts %+v, and DuckDB %+v", ours.Rows, theirs[0])
	}
	return nil
}

// bigTables measures memory at ten times the scale. With another column for its key, or
// none, a diff has other work: most keys repeat, or each row is its own.
func (b *bench) bigTables(ctx context.Context) error {
	s, err := b.tableVersions(ctx, 10*b.opts.scale)
	if err != nil {
		return err
	}
	for _, step := range [][2]string{
		{"profile", profileLine}, {"diff --rows", diffLine},
		{"diff --rows --no-key", diffLine + " --no-key"}, {"diff --rows --key country", diffLine + " --key country"},
	} {
		cost, err := s.measure(ctx, script{step[1]})
		if err != nil {
			return err
		}
		b.bound("table", step[0], fmt.Sprintf("peak memory at ten times the size (it took %s s)", figure(cost.Seconds)), peakMiB(cost), tableMemoryMiB, 1, "MiB")
	}
	return nil
}
