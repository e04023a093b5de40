package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The case sums the orders by customer, so every order is the parent of one row.
const (
	rowsLine     = "lineal rows totals.csv --key customer_id --match customer_id --from data@v1"
	parentsLine  = "lineal trace totals.csv@v1 --json --row "
	childrenLine = "lineal impact data@v1 --json --row "
	duckRows     = "duckdb -json -f "
	// someOrder is one that the table has at any scale.
	someOrder = "5"
)

// rowCase commits the orders and their totals, and returns a customer of middling weight.
func (b *bench) rowCase(ctx context.Context, name string, scale float64) (s session, customer string, err error) {
	if err := b.find("duckdb"); err != nil {
		return s, "", err
	}
	if s, err = b.workspace(ctx, name, "lineal init"); err != nil {
		return s, "", err
	}
	write := func(name, text string) {
		err = errors.Join(err, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o666))
	}
	err = makeTable(filepath.Join(s.dir, "data"), scale)
	write("totals.sql", `copy (select customer_id, sum(quantity * unit_price) as total from 'data/orders.csv' group by 1) to 'totals.csv';
		select quantile_disc(customer_id, 0.5) as customer from 'totals.csv';`)
	var middle []struct{ Customer string }
	if err = errors.Join(err, s.decode(ctx, duckRows+"totals.sql", &middle)); err != nil || len(middle) != 1 {
		return s, "", errors.Join(errors.New("sum the orders"), err)
	}
	customer = middle[0].Customer
	write("pairs.sql", "copy (select customer_id as child, id as parent from 'data/orders.csv' order by 1, 2) to 'pairs.parquet';")
	write("parents.sql", fmt.Sprintf("select parent::text as row from 'pairs.parquet' where child = '%s';", customer))
	write("children.sql", "select child as row from 'pairs.parquet' where parent = "+someOrder+";")
	_, commitErr := s.measure(ctx, append(script{"lineal commit data --key id --tag v1", "lineal commit totals.csv --tag v1"}, flush...))
	return s, customer, errors.Join(err, commitErr)
}

func (s session) decode(ctx context.Context, line string, into any) error {
	output, err := s.command(ctx, line).Output()
	if err = errors.Join(err, json.Unmarshal(output, into)); err != nil {
		return fmt.Errorf("%s: %w", line, err)
	}
	return nil
}

// rowQueries are each one's name, lineal's line and DuckDB's.
func rowQueries(customer string) [][3]string {
	return [][3]string{
		{"a row's parents", parentsLine + customer, duckRows + "parents.sql"},
		{"a row's children", childrenLine + someOrder, duckRows + "children.sql"},
	}
}

func sameRows(ctx context.Context, s session, ourLine, theirLine string) error {
	type row struct{ Row string }
	var ours struct{ Nodes []row }
	var theirs []row
	if err := errors.Join(s.decode(ctx, ourLine, &ours), s.decode(ctx, theirLine, &theirs)); err != nil {
		return err
	}
	byKey := func(a, b row) int { return strings.Compare(a.Row, b.Row) }
	if len(ours.Nodes) < 2 || !slices.Equal(slices.SortedFunc(slices.Values(ours.Nodes[1:]), byKey), slices.SortedFunc(slices.Values(theirs), byKey)) {
		return fmt.Errorf("%s gives %v, and DuckDB %v", ourLine, ours.Nodes, theirs)
	}
	return nil
}

// rows sets row lineage against sorted pairs in Parquet. Each timed recording starts from a
// store that has none, and from no cache of the tables.
func (b *bench) rows(ctx context.Context) error {
	s, customer, err := b.rowCase(ctx, "rows", b.opts.scale)
	if err != nil {
		return err
	}
	own, bare := filepath.Join(s.dir, ".lineal"), filepath.Join(s.dir, "bare")
	before, err := sizeOf(s.dir, tools[0].stores)
	if err = errors.Join(err, os.CopyFS(bare, os.DirFS(own))); err != nil {
		return err
	}
	afresh := func(s session) error {
		err := errors.Join(os.RemoveAll(own), os.CopyFS(own, os.DirFS(bare)))
		_, flushErr := s.measure(ctx, flush)
		return errors.Join(err, flushErr)
	}
	ours, theirs, err := race(ctx, b.opts.repeats, lap{s, rowsLine, afresh}, lap{s, duckRows + "pairs.sql", nil})
	after, sizeErr := sizeOf(s.dir, tools[0].stores)
	input, statErr := os.Stat(filepath.Join(s.dir, "data", tableFile))
	if err = errors.Join(err, sizeErr, statErr); err != nil {
		return err
	}
	b.bound("table", "rows", "within 3x of DuckDB's sorted pairs", ours, theirs, 3, "ms")
	b.bound("table", "rows, stored", "both ways, under a tenth of the input", float64(after-before)/mib, float64(input.Size())/mib, 0.1, "MiB")
	for _, q := range rowQueries(customer) {
		if err := sameRows(ctx, s, q[1], q[2]); err != nil {
			return err
		}
		if ours, theirs, err = race(ctx, 7*b.opts.repeats, lap{s, q[1], nil}, lap{s, q[2], nil}); err != nil {
			return err
		}
		b.bound("table", q[0], "within 2x of DuckDB", ours, theirs, 2, "ms")
	}
	return nil
}

// bigRows measures memory at ten times the scale, and queries at both.
func (b *bench) bigRows(ctx context.Context) error {
	var sessions [2]session
	var queries [2][][3]string
	var cost sample
	for i, factor := range []float64{1, 10} {
		s, customer, err := b.rowCase(ctx, fmt.Sprint("rows", factor), factor*b.opts.scale)
		if err == nil {
			cost, err = s.measure(ctx, script{rowsLine})
		}
		if sessions[i], queries[i] = s, rowQueries(customer); err != nil {
			return err
		}
	}
	b.bound("table", "rows", fmt.Sprintf("peak memory at ten times the size (it took %s s)", figure(cost.Seconds)), peakMiB(cost), tableMemoryMiB, 1, "MiB")
	for i, q := range queries[0] {
		large, small, err := race(ctx, 7*b.opts.repeats, lap{sessions[1], queries[1][i][1], nil}, lap{sessions[0], q[1], nil})
		if err != nil {
			return err
		}
		b.bound("table", q[0], "at ten times the rows, within 2x", large, small, 2, "ms")
	}
	return nil
}
