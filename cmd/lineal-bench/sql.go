package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"time"

	"lineal/lineage/sql"
)

const sqlCases = "../shared/data/sql/cases.jsonl"

// sqlglotTimer reads cases, finds those that sqlglot parses, and times a second
// pass over them: their parsing, and then the resolution of names with which
// sqlglot's lineage begins. It leaves out start-up and the rest of that lineage.
const sqlglotTimer = `
import json, logging, sys, time, sqlglot
from sqlglot.optimizer.qualify import qualify
logging.disable(logging.CRITICAL)
cases, parsed = json.load(sys.stdin), []
names = {"ansi": None, "spark": "databricks"}
def parse(case):
    dialect = names.get(case["Dialect"], case["Dialect"])
    return [(tree, dialect) for tree in sqlglot.parse(case["SQL"], read=dialect) if tree]
for i, case in enumerate(cases):
    try:
        parse(case)
        parsed.append(i)
    except sqlglot.errors.SqlglotError:
        pass
parsing, began = 0, time.perf_counter()
for i in parsed:
    start = time.perf_counter()
    trees = parse(cases[i])
    parsing += time.perf_counter() - start
    for tree, dialect in trees:
        try:
            qualify(tree, dialect=dialect, validate_qualify_columns=False)
        except Exception:
            pass
json.dump({"Seconds": time.perf_counter() - began, "Parsing": parsing, "Parsed": parsed, "Version": sqlglot.__version__}, sys.stdout)
`

type sqlCase struct {
	SQL     string
	Dialect sql.Dialect
	Schema  map[string][]string
}

type sqlglotTiming struct {
	Seconds, Parsing float64
	Parsed           []int
	Version          string
}

// sql sets parsing with lineage against sqlglot, on one thread each.
func (b *bench) sql(ctx context.Context) error {
	cases, err := readSQLCases()
	if err != nil {
		return err
	}
	var ours, theirs, parsing []float64
	var peer sqlglotTiming
	for range b.opts.repeats {
		if peer, err = timeSQLGlot(ctx, cases); err != nil {
			return err
		}
		const passes = 20 // one is too short to time
		began := time.Now()
		for range passes {
			for _, i := range peer.Parsed {
				c := cases[i]
				columns := func(t sql.Table) []string { return c.Schema[t.String()] }
				if _, err := sql.Analyze(c.SQL, sql.Options{Dialect: c.Dialect, Columns: columns}); err != nil {
					return err
				}
			}
		}
		ours, theirs = append(ours, 1000*time.Since(began).Seconds()/passes), append(theirs, 1000*peer.Seconds)
		parsing = append(parsing, 1000*peer.Parsing)
	}
	slices.Sort(ours)
	slices.Sort(theirs)
	slices.Sort(parsing)
	log.Printf("sqlglot's parsing alone takes %s ms", figure(parsing[len(parsing)/2]))
	step := fmt.Sprintf("%d cases", len(peer.Parsed))
	b.bound("sql", step, "20x as fast as sqlglot "+peer.Version, ours[len(ours)/2], theirs[len(theirs)/2], 1.0/20, "ms")
	return nil
}

func readSQLCases() (cases []sqlCase, err error) {
	data, err := os.ReadFile(sqlCases)
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(data) {
		var c sqlCase
		if err := json.Unmarshal(line, &c); err != nil {
			return nil, fmt.Errorf("%s: %w", sqlCases, err)
		}
		if c.Dialect, err = sql.ParseDialect(string(c.Dialect)); err == nil {
			cases = append(cases, c)
		}
	}
	return cases, nil
}

func timeSQLGlot(ctx context.Context, cases []sqlCase) (t sqlglotTiming, err error) {
	input, err := json.Marshal(cases)
	if err != nil {
		return t, err
	}
	cmd := exec.CommandContext(ctx, "python3", "-c", sqlglotTimer)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return t, fmt.Errorf("run sqlglot with the python3 on PATH: %w", err)
	}
	if err = json.Unmarshal(out, &t); err == nil && len(t.Parsed) == 0 {
		err = errors.New("sqlglot parsed no case")
	}
	return t, err
}
