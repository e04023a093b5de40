package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"lineal/lineage"
	"lineal/lineage/ingest/internal/querylog"
	"lineal/lineage/internal/flows"
	"lineal/lineage/sql"
)

func isLog(start []byte) bool { return querylog.Is(start) }

// A replay turns each statement that took effect into a run.
type replay struct {
	*ingestion
	fates    *querylog.Fates
	dialect  sql.Dialect
	space    string
	catalog  *flows.Catalog
	sessions map[string]*sql.Session
	// emptied has when each table was last dropped or made anew.
	emptied map[lineage.Name]time.Time
	// users are those of each job.
	users map[string]map[string]bool
	// instant is the time of the last fact, and ticks how many more have had it.
	instant time.Time
	ticks   time.Duration
	// said has the warnings so far, since a log repeats itself.
	said map[string]bool
}

// logs reads the files as one log, twice: for what was undone, and then for the rest.
func (in *ingestion) logs(paths []string) error {
	r := &replay{ingestion: in, fates: querylog.NewFates(), sessions: map[string]*sql.Session{}, users: map[string]map[string]bool{}, said: map[string]bool{}, emptied: map[lineage.Name]time.Time{}}
	counts, err := r.survey(paths)
	if err != nil {
		return err
	}
	r.space = in.namespace(string(r.dialect))
	r.catalog = flows.NewCatalog(r.dialect, r.space, in.schemaOf)
	err = in.store(func(yield func(*lineage.Fact) bool) {
		first, going := 0, true
		for i := 0; i < len(paths) && going; i++ {
			number := first
			// A server may have added to the file since it was surveyed.
			err := r.read(paths[i], func(e querylog.Entry) bool {
				if number++; number <= first+counts[i] {
					going = !slices.ContainsFunc(r.facts(paths[i], number, e), func(f *lineage.Fact) bool { return !yield(f) })
				}
				return going && number < first+counts[i]
			}, func(int, error) {})
			first, in.err = first+counts[i], cmp.Or(in.err, err)
		}
	})
	if err == nil {
		err = r.endEmptied(paths[0])
	}
	if err != nil {
		return err
	}
	return in.store(slices.Values(r.userFacts(paths[0])))
}

func (r *replay) read(path string, take func(querylog.Entry) bool, reject func(int, error)) error {
	file, err := r.open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	querylog.Read(asText(file), func(e querylog.Entry) bool { return r.ctx.Err() == nil && take(e) }, reject)
	return r.ctx.Err()
}

// survey returns how many entries each file has.
func (r *replay) survey(paths []string) (counts []int, err error) {
	counts, r.dialect = make([]int, len(paths)), r.Dialect
	number := 0
	for i, path := range paths {
		var latest time.Time
		err := r.read(path, func(e querylog.Entry) bool {
			counts[i], number = counts[i]+1, number+1
			if r.fates.Add(number, e); e.Server {
				r.dialect = cmp.Or(r.dialect, sql.Postgres)
			} else if e.Text == "" {
				r.warnOnce(path, e.Line, "it has no SQL, so what it did is not known; others like it are not shown")
			} else if e.Time.Before(latest) {
				r.warnOnce(path, e.Line, "it is older than the record before, so temporary tables and DDL may be misread; export in order of start_time")
			}
			latest = e.Time
			return true
		}, func(line int, reason error) { r.reject(path, line, "%v", reason) })
		if err != nil {
			return nil, err
		} else if counts[i] == 0 {
			r.warn(path, 1, "it has no statement that ran; a server needs log_statement = 'all', and a history a status such as SUCCESS")
		}
	}
	if r.dialect == "" && number > 0 {
		return nil, fmt.Errorf("%s does not say which SQL it holds; give --dialect", paths[0])
	}
	if n := r.fates.Finish(); n > 0 {
		r.warn(paths[len(paths)-1], 1, "transactions that had not ended were left out (statements: %d); ingest it again with the next file", n)
	}
	return counts, nil
}

func (r *replay) warnOnce(path string, line int, note string) {
	if !r.said[note] {
		r.said[note] = true
		r.warn(path, line, "%s", note)
	}
}

// session keeps one until its last entry. A history gives the defaults of each record.
func (r *replay) session(number int, e querylog.Entry) *sql.Session {
	schema := cmp.Or(e.Schema, r.Schema)
	if e.Server {
		schema = cmp.Or(schema, "public")
	}
	s, database := r.sessions[e.Session], cmp.Or(e.Database, r.Database)
	if s == nil {
		s = sql.NewSession(sql.Options{Dialect: r.dialect, Database: database, Schema: schema, Columns: r.catalog.Columns, Defined: r.catalog.Define})
	} else if e.Schema != "" {
		s.Use(database, schema)
	}
	if delete(r.sessions, e.Session); e.Session != "" && !r.fates.Ends(number) {
		r.sessions[e.Session] = s
	}
	return s
}

func (r *replay) facts(path string, number int, e querylog.Entry) (facts []*lineage.Fact) {
	session := r.session(number, e)
	for i, text := range r.fates.Statements(number, e) {
		statements, err := session.Analyze(text)
		if err != nil {
			r.reject(path, e.Line, "%v", err)
		}
		for k, st := range statements {
			if bad, ok := errors.AsType[*sql.Error](st.Err); ok {
				r.reject(path, e.Line, "its SQL cannot be read as %s: %s; see whether it was cut short, or needs another --dialect", r.dialect, bad.Cause)
				continue
			}
			r.catalog.Retype(st.Changes)
			made := r.follow(st.Changes, e.Time)
			for _, f := range r.jobs(st, func(note string) { r.warnOnce(path, e.Line, note) }) {
				r.asRun(f, e, i, k)
				made = append(made, f)
			}
			facts = append(facts, slices.DeleteFunc(made, func(f *lineage.Fact) bool { return !r.ready(f, r.tick(e.Time), path, e.Line) })...)
		}
	}
	return facts
}
