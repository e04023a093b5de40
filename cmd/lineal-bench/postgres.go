package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"lineal/lineage"
	"lineal/lineage/sql/sqltest"
)

// A postgres is the best case for a home-made lineage table: all in memory, with integer
// edges, an index each way and no jobs, runs or events. It listens only on its own socket.
type postgres struct {
	*sqltest.Postgres
	dir string
}

func startPostgres(ctx context.Context) (*postgres, error) {
	server, err := sqltest.StartPostgres(ctx,
		"shared_buffers=4GB", "work_mem=1GB", "maintenance_work_mem=1GB", "max_wal_size=8GB", "jit=off", "random_page_cost=1.1")
	if err != nil {
		return nil, err
	}
	return &postgres{server, server.Dir}, nil
}

func (p *postgres) stop() { p.Close() }

func (p *postgres) psql(ctx context.Context, statements ...string) *exec.Cmd {
	args := []string{"-XAtq", "-v", "ON_ERROR_STOP=1"}
	for _, statement := range statements {
		args = append(args, "-c", statement)
	}
	return p.Command(ctx, "psql", args...)
}

func outputOf(cmd *exec.Cmd) (string, error) {
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, tail(exit.Stderr))
	}
	return strings.TrimSpace(string(output)), err
}

// clocked returns a command's output, and its milliseconds.
func clocked(cmd *exec.Cmd) (string, float64, error) {
	began := time.Now()
	output, err := outputOf(cmd)
	return output, since(began), err
}

func since(t time.Time) float64 { return 1000 * time.Since(t).Seconds() }

// load reads pairs.csv. It returns its seconds, and the bytes of the tables and indexes.
func (p *postgres) load(ctx context.Context, datasets int) (seconds, size float64, err error) {
	output, took, err := clocked(p.psql(ctx,
		"CREATE TABLE edges (parent int NOT NULL, child int NOT NULL)", `\copy edges FROM pairs.csv CSV`,
		"CREATE INDEX ON edges (parent, child)", "CREATE INDEX ON edges (child, parent)",
		fmt.Sprintf("CREATE TABLE names AS SELECT id, '%s/t' || id AS name FROM generate_series(0, %d) id", graphNamespace, datasets-1),
		"ALTER TABLE names ADD PRIMARY KEY (id)", "VACUUM ANALYZE",
		"SELECT pg_total_relation_size('edges') + pg_total_relation_size('names')"))
	if err == nil {
		size, err = strconv.ParseFloat(output, 64)
	}
	if err == nil {
		_, err = outputOf(p.psql(ctx, "CHECKPOINT")) // so that it writes nothing while lineal is timed
	}
	return took / 1000, size, err
}

// threeHops returns the query whose table r has what is within three hops.
func threeHops(way lineage.Direction, start, selection string) string {
	near, far := "child", "parent"
	if way == lineage.Downstream {
		near, far = far, near
	}
	return fmt.Sprintf("WITH RECURSIVE r(id, depth) AS (SELECT %s, 0 UNION SELECT e.%s, r.depth + 1 FROM r JOIN edges e ON e.%s = r.id WHERE r.depth < 3) %s",
		start, far, near, selection)
}

const selectNames = "SELECT name FROM names WHERE id = ANY (ARRAY (SELECT DISTINCT id FROM r))"

// latencies returns the milliseconds of a prepared query from random starts, once warm.
func (p *postgres) latencies(ctx context.Context, way lineage.Direction, datasets, times int) (all []float64, err error) {
	script := fmt.Sprintf("\\set id random(%d, %d)\n%s;\n", graphSources, datasets-1, threeHops(way, "CAST(:id AS int)", selectNames))
	if err := os.WriteFile(filepath.Join(p.dir, "query.sql"), []byte(script), 0o666); err != nil {
		return nil, err
	}
	prefix := fmt.Sprint("times-", way)
	if _, err := outputOf(p.Command(ctx, "pgbench", "-n", "-M", "prepared", "-f", "query.sql", "-t", fmt.Sprint(2*times), "-l", "--log-prefix", prefix)); err != nil {
		return nil, err
	}
	logs, _ := filepath.Glob(filepath.Join(p.dir, prefix+"*"))
	if len(logs) != 1 {
		return nil, errors.New("pgbench left no log")
	}
	data, err := os.ReadFile(logs[0])
	for line := range strings.Lines(string(data)) {
		var client, number, microseconds float64
		if _, err := fmt.Sscan(line, &client, &number, &microseconds); err != nil {
			return nil, fmt.Errorf("read pgbench's log: %w", err)
		}
		all = append(all, microseconds/1000)
	}
	return all[len(all)/2:], err
}
