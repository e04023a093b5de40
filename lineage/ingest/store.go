package ingest

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/zeebo/blake3"

	"lineal/lineage"
)

// store ingests facts that are [ingestion.ready].
func (in *ingestion) store(facts iter.Seq[*lineage.Fact]) error {
	t, err := in.graph.Ingest(in.ctx, func(yield func(lineage.Event, error) bool) {
		for f := range facts {
			if !yield(lineage.Event{Fact: f}, in.err) {
				return
			}
		}
	})
	in.count(t)
	return cmp.Or(err, in.err)
}

// ready completes a fact, and rejects one that cannot be stored.
func (in *ingestion) ready(f *lineage.Fact, at time.Time, file string, line int) bool {
	if f.Producer, f.Env = cmp.Or(f.Producer, producer), in.Env; f.Time.IsZero() {
		f.Time = at
	}
	err := f.Check()
	if err != nil {
		in.reject(file, line, "its lineage cannot be stored: %v", err)
	}
	return err == nil
}

func digest(parts ...any) string {
	hash := blake3.New()
	_ = json.NewEncoder(hash).Encode(parts) // they are plain data
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// A source is a file or a project that defines jobs. The graph has it as a job with no
// edges, whose tags list those jobs and whose code's version is a digest of its facts.
type source struct {
	name lineage.Name
	file string
	// facts with no time are as of at.
	facts []*lineage.Fact
	at    time.Time
	// partial is set if some of it could not be read, and may still define its jobs.
	partial bool
}

// The tags of a source: one for each job, one for each asset that it has a declaration of, and
// one for the time that they are as of.
const definesTag, declaresTag, timeTag = "defines", "declares", "as_of"

// changes returns nothing if the graph has the source as it is. Otherwise it returns its
// facts, and those that end the jobs and declarations that its latest state does not have.
func (in *ingestion) changes(s source) []*lineage.Fact {
	var stored lineage.Facets
	if d := in.describeJob(s.name); d != nil {
		stored = d.Facets
	} else if len(s.facts) == 0 {
		return nil
	}
	version := digest(s.facts, s.partial, in.Env)
	if stored.Code != nil && stored.Code.Version == version {
		in.Events.Duplicates += len(s.facts) + 1
		return nil
	}
	before, now, storedAt := map[lineage.Tag]bool{}, map[lineage.Tag]bool{}, time.Time{}
	for _, tag := range stored.Tags {
		switch tag.Key {
		case definesTag, declaresTag:
			before[tag] = true
		case timeTag:
			storedAt, _ = time.Parse(time.RFC3339Nano, tag.Value)
		}
	}
	for _, f := range s.facts {
		if f.Job.Name != "" {
			now[lineage.Tag{Key: definesTag, Value: f.Job.Name}] = true
		} else if out := f.Outputs[0]; out.Facets.Declaration != nil {
			now[lineage.Tag{Key: declaresTag, Value: out.Name.Name}] = true
		}
	}
	older, newer, endedAt := before, now, s.at
	if storedAt.After(s.at) {
		older, newer, endedAt = now, before, storedAt
	} else if s.partial {
		maps.Copy(now, before)
	}
	facts := slices.Clone(s.facts)
	for _, tag := range sortedTags(older) {
		switch name := (lineage.Name{Namespace: s.name.Namespace, Name: tag.Value}); {
		case newer[tag]:
		case tag.Key == declaresTag:
			facts = append(facts, &lineage.Fact{Time: endedAt, Evidence: lineage.Declared, Outputs: []lineage.Use{lineage.Withdrawal(s.name.Name, name)}})
		default:
			f := ending(name, in.outputsOf(name, s.facts)...)
			f.Time, f.JobFacets = endedAt, &lineage.Facets{Deleted: []string{"sql"}}
			facts = append(facts, f)
		}
	}
	tags := append([]lineage.Tag{{Key: timeTag, Value: s.at.UTC().Format(time.RFC3339Nano)}}, sortedTags(now)...)
	code := &lineage.Code{Type: "file", URL: s.name.Name, Version: version}
	facts = append(facts, &lineage.Fact{Evidence: lineage.Parsed, Job: s.name, JobFacets: &lineage.Facets{Tags: tags, Code: code}})
	return slices.DeleteFunc(facts, func(f *lineage.Fact) bool { return !in.ready(f, s.at, s.file, 1) })
}

func sortedTags(tags map[lineage.Tag]bool) []lineage.Tag {
	return slices.SortedFunc(maps.Keys(tags), func(a, b lineage.Tag) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value)) })
}

// outputsOf returns those that a job has in some facts, or else in the graph.
func (in *ingestion) outputsOf(job lineage.Name, facts []*lineage.Fact) (outputs []lineage.Name) {
	if i := slices.IndexFunc(facts, func(f *lineage.Fact) bool { return f.Job == job }); i >= 0 {
		return []lineage.Name{facts[i].Outputs[0].Name}
	} else if d := in.describeJob(job); d != nil {
		for _, out := range d.Outputs {
			if !out.Edge.Past {
				outputs = append(outputs, nameOf(out.Node))
			}
		}
	}
	return outputs
}

func nameOf(n *lineage.Node) lineage.Name { return lineage.Name{Namespace: n.Namespace, Name: n.Name} }

// ending says that a job reads nothing. It names the outputs, since a fact that names no
// asset changes no edge.
func ending(job lineage.Name, outputs ...lineage.Name) *lineage.Fact {
	f := &lineage.Fact{Evidence: lineage.Parsed, Job: job}
	for _, name := range outputs {
		f.Outputs = append(f.Outputs, lineage.Use{Name: name, Facets: &lineage.Facets{Deleted: []string{"columns"}}})
	}
	return f
}

// schemaFact says, if there are no fields, that they are no longer known.
func schemaFact(asset lineage.Name, fields []lineage.Field) *lineage.Fact {
	facets := &lineage.Facets{Schema: fields}
	if fields == nil {
		facets.Deleted = []string{"schema"}
	}
	return &lineage.Fact{Evidence: lineage.Declared, Outputs: []lineage.Use{{Name: asset, Facets: facets}}}
}
