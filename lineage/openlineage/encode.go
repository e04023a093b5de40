package openlineage

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"time"

	"lineal/lineage"
)

const specURL = "https://openlineage.io/spec/"

// Encode returns a fact as one event, on one line, that passes the published schemas.
func Encode(f *lineage.Fact) []byte { return encodeIn("", f) }

// keyHome is the job facet that holds the namespace of a repository, where the job is sent
// under another. With it, a run that arrives both as an event and by push is one run.
const keyHome = "lineal_home"

type homeFacet struct {
	Producer  string `json:"_producer"`
	SchemaURL string `json:"_schemaURL"`
	Namespace string `json:"namespace"`
}

// encodeIn puts the fact's job in another namespace, unless that is empty.
func encodeIn(namespace string, f *lineage.Fact) []byte {
	e := &event{Time: f.Time.UTC().Format(time.RFC3339Nano), Producer: asURI(f.Producer)}
	shape := "DatasetEvent"
	if f.Job == (lineage.Name{}) {
		e.Dataset = &dataset{Name: f.Outputs[0].Name, Facets: e.facets(onDataset, f.Outputs[0].Facets)}
		var direct directFacet
		for _, u := range f.Inputs {
			direct.Inputs = append(direct.Inputs, directInput{u.Name, "DATASET"})
		}
		if direct.Inputs != nil {
			e.Dataset.Facets["lineage"] = e.facet("1-0-0/LineageFacet", "LineageDatasetFacet", direct)
		}
	} else {
		jobFacets, runFacets := f.JobFacets, f.RunFacets
		if f.Run == (lineage.RunID{}) {
			shape, jobFacets = "JobEvent", inEnv(jobFacets, f.Env)
		} else {
			if jobFacets == nil || lineage.EnvOf(jobFacets.Tags) != f.Env {
				runFacets = inEnv(runFacets, f.Env)
			}
			shape, e.Type, e.Run = "RunEvent", states[f.State], &run{f.Run.String(), e.facets(onRun, runFacets)}
		}
		if e.Job = (&job{f.Job, e.facets(onJob, jobFacets)}); namespace != "" {
			e.Job.Facets[keyHome], _ = json.Marshal(homeFacet{e.Producer, specURL + "2-0-2/OpenLineage.json#/$defs/JobFacet", f.Job.Namespace})
			e.Job.Namespace = namespace
		}
		e.Inputs, e.Outputs = e.datasets(f.Inputs, keyAssertions), e.datasets(f.Outputs, keyStatistics)
	}
	e.SchemaURL = specURL + "2-0-2/OpenLineage.json#/$defs/" + shape
	line, _ := json.Marshal(e)
	return line
}

// inEnv adds a tag for an environment that none states.
func inEnv(f *lineage.Facets, env string) *lineage.Facets {
	tagged, _ := deref(f)
	if env == "" || lineage.EnvOf(tagged.Tags) != "" {
		return f
	}
	tagged.Tags = append(slices.Clip(tagged.Tags), lineage.Tag{Key: "environment", Value: env})
	return &tagged
}

// datasets moves the facet with the given key among those of an input or an output.
func (e *event) datasets(uses []lineage.Use, apart string) []dataset {
	all := make([]dataset, len(uses))
	for i, u := range uses {
		d := &all[i]
		d.Name, d.Facets = u.Name, e.facets(onDataset, u.Facets)
		if raw := d.Facets[apart]; raw != nil && apart == keyAssertions {
			d.InputFacets = facets{apart: raw}
		} else if raw != nil {
			d.OutputFacets = facets{apart: raw}
		}
		delete(d.Facets, apart)
	}
	return all
}

func (e *event) facets(on place, f *lineage.Facets) facets {
	set := facets{}
	if f == nil {
		return set
	}
	for _, kind := range facetKinds() {
		schema, value := kind.schemas[on], kind.write(f)
		if slices.Contains(f.Deleted, kind.name) {
			value = map[string]bool{"_deleted": true}
		}
		if schema != "" && value != nil {
			set[kind.key] = e.facet(schema, "", value)
		}
	}
	return set
}

// facet adds what every facet has. The definition is by default named as its schema is.
func (e *event) facet(schema, definition string, value any) json.RawMessage {
	base, _ := json.Marshal(map[string]string{
		"_producer": e.Producer, "_schemaURL": fmt.Sprintf("%sfacets/%s.json#/$defs/%s", specURL, schema, cmp.Or(definition, path.Base(schema))),
	})
	fields, _ := json.Marshal(value)
	if len(fields) == len("{}") {
		return base
	}
	return slices.Concat(base[:len(base)-1], []byte(","), fields[1:])
}
