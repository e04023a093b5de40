package warehouse

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"iter"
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
	in.tally.Accepted, in.tally.Duplicates = in.tally.Accepted+t.Accepted, in.tally.Duplicates+t.Duplicates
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

const definesTag = "defines"

// changes returns nothing if the graph has the source as it is. Otherwise it returns its
// facts, and those that end the edges of the jobs that it no longer defines.
func (in *ingestion) changes(s source) []*lineage.Fact {
	var before lineage.Facets
	if d := in.describeJob(s.name); d != nil {
		before = d.Facets
	} else if len(s.facts) == 0 {
		return nil
	}
	version := digest(s.facts, s.partial, in.Env)
	if before.Code != nil && before.Code.Version == version {
		in.tally.Duplicates += len(s.facts) + 1
		return nil
	}
	tags, defined := []lineage.Tag{}, map[string]bool{"": true}
	for _, f := range s.facts {
		if !defined[f.Job.Name] {
			tags, defined[f.Job.Name] = append(tags, lineage.Tag{Key: definesTag, Value: f.Job.Name}), true
		}
	}
	facts := slices.Clone(s.facts)
	for _, tag := range before.Tags {
		switch {
		case tag.Key != definesTag || defined[tag.Value]:
		case s.partial:
			tags = append(tags, tag)
		default:
			facts = append(facts, in.ending(lineage.Name{Namespace: s.name.Namespace, Name: tag.Value}))
		}
	}
	code := &lineage.Code{Type: "file", URL: s.name.Name, Version: version}
	facts = append(facts, &lineage.Fact{Evidence: lineage.Parsed, Job: s.name, JobFacets: &lineage.Facets{Tags: tags, Code: code}})
	return slices.DeleteFunc(facts, func(f *lineage.Fact) bool { return !in.ready(f, s.at, s.file, 1) })
}

// ending says that a job reads nothing. It names the outputs, since a fact that names no
// asset changes no edge.
func (in *ingestion) ending(job lineage.Name) *lineage.Fact {
	f := &lineage.Fact{Evidence: lineage.Parsed, Job: job, JobFacets: &lineage.Facets{Deleted: []string{"sql"}}}
	if d := in.describeJob(job); d != nil {
		for _, out := range d.Outputs {
			if !out.Edge.Past {
				name := lineage.Name{Namespace: out.Namespace, Name: out.Name}
				f.Outputs = append(f.Outputs, lineage.Use{Name: name, Facets: &lineage.Facets{Deleted: []string{"columns"}}})
			}
		}
	}
	return f
}

func schemaFact(asset lineage.Name, fields []lineage.Field) *lineage.Fact {
	return &lineage.Fact{Evidence: lineage.Declared, Outputs: []lineage.Use{{Name: asset, Facets: &lineage.Facets{Schema: fields}}}}
}
