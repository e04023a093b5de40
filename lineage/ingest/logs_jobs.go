package ingest

import (
	"maps"
	"slices"
	"strings"
	"time"

	"lineal/lineage"
	"lineal/lineage/ingest/internal/querylog"
	"lineal/lineage/internal/flows"
	"lineal/lineage/sql"
)

// markSize counts the hex digits that tell apart the jobs of one table.
const markSize = 12

// jobs returns a fact for each table that a statement fills, or one for a query.
func (r *replay) jobs(st sql.Statement, warn func(string)) (facts []*lineage.Fact) {
	st.Reads = slices.DeleteFunc(st.Reads, r.isSystem)
	set := flows.NewSet(r.catalog)
	for _, note := range set.Add(st) {
		warn(note)
	}
	text, _ := sql.Normalize(st.Text, r.dialect) // it was parsed, so it is within the limits
	// One text names other tables in another database, or by another search path.
	mark := digest(text, st.Reads)[:markSize]
	for _, f := range set.Flows {
		target := r.catalog.Name(f.Target).Name
		name := strings.Fields(string(st.Kind))[0] + ":" + target + ":" + mark
		if f.View {
			name = "view:" + target // so that a new definition replaces the old
		}
		facts = append(facts, f.Fact(lineage.Name{Namespace: r.space, Name: name}))
	}
	if st.Kind != sql.Select || len(st.Writes) > 0 {
		return facts
	}
	query := &lineage.Fact{Evidence: lineage.Parsed, JobFacets: &lineage.Facets{SQL: &lineage.SQL{Query: text, Dialect: string(r.dialect)}}}
	query.JobFacets.Columns = r.catalog.Needed(st, text)
	for _, t := range st.Reads {
		if !t.Temporary {
			query.Inputs = append(query.Inputs, lineage.Use{Name: r.catalog.Name(t)})
		}
	}
	if query.Inputs == nil {
		return nil
	}
	query.Job = lineage.Name{Namespace: r.space, Name: "select:" + query.Inputs[0].Name.Name + ":" + mark}
	return []*lineage.Fact{query}
}

// asRun gives a run the same id in every file that has its record.
func (r *replay) asRun(f *lineage.Fact, e querylog.Entry, place ...int) {
	f.Run, f.State = lineage.RunIDOf(digest(f.Job, e.Session, e.ID, e.User, e.Time, place)), lineage.StateComplete
	if e.User == "" {
		return
	}
	f.RunFacets = &lineage.Facets{Tags: []lineage.Tag{{Key: userType, Value: e.User}}}
	if r.users[f.Job.Name] == nil {
		r.users[f.Job.Name] = map[string]bool{}
	}
	r.users[f.Job.Name][e.User] = true
}

// tick keeps the order of facts that a log's clock does not tell apart.
func (r *replay) tick(at time.Time) time.Time {
	if r.ticks++; !at.Equal(r.instant) {
		r.instant, r.ticks = at, 0
	}
	return at.Add(r.ticks)
}

const userType = "user"

// userFacts add to the owners of each job the users who are not among them yet.
func (r *replay) userFacts(path string) (facts []*lineage.Fact) {
	now := time.Now()
	for _, name := range slices.Sorted(maps.Keys(r.users)) {
		job, users := lineage.Name{Namespace: r.space, Name: name}, r.users[name]
		d := r.describeJob(job)
		if d == nil {
			continue
		}
		owners := d.Facets.Owners
		for _, known := range owners {
			delete(users, known.Name)
		}
		for _, user := range slices.Sorted(maps.Keys(users)) {
			owners = append(owners, lineage.Owner{Name: user, Type: userType})
		}
		f := &lineage.Fact{Evidence: lineage.Parsed, Job: job, JobFacets: &lineage.Facets{Owners: owners}}
		if len(users) > 0 && r.ready(f, now, path, 1) {
			facts = append(facts, f)
		}
	}
	return facts
}
