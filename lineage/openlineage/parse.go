package openlineage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/zeebo/blake3"

	"lineal/lineage"
	"lineal/lineage/internal/naming"
)

// An event has the same shape coming in and going out.
type event struct {
	Type      string    `json:"eventType,omitempty"`
	Time      string    `json:"eventTime"`
	Producer  string    `json:"producer"`
	SchemaURL string    `json:"schemaURL"`
	Run       *run      `json:"run,omitempty"`
	Job       *job      `json:"job,omitempty"`
	Inputs    []dataset `json:"inputs,omitzero"`
	Outputs   []dataset `json:"outputs,omitzero"`
	Dataset   *dataset  `json:"dataset,omitempty"`
}

type facets = map[string]json.RawMessage

type run struct {
	ID     string `json:"runId"`
	Facets facets `json:"facets,omitempty"`
}

type job struct {
	lineage.Name
	Facets facets `json:"facets,omitempty"`
}

type dataset struct {
	lineage.Name
	Facets       facets `json:"facets,omitempty"`
	InputFacets  facets `json:"inputFacets,omitempty"`
	OutputFacets facets `json:"outputFacets,omitempty"`
}

// states are in the order of [lineage.State].
var states = [...]string{"OTHER", "START", "RUNNING", "COMPLETE", "ABORT", "FAIL"}

// A parser keeps what it has passed over in one event.
type parser struct {
	// unread is set if the event has more than its fact will.
	unread  bool
	skipped []error
}

// maxObjects bounds the memory that an event takes once it is decoded.
const maxObjects = 500_000

// parse returns the fact of one event, and the faults of the facets that it passed over.
func parse(text []byte, env string) (f *lineage.Fact, skipped []error, err error) {
	if !utf8.Valid(text) {
		return nil, nil, errors.New("it is not UTF-8; save the file as UTF-8")
	}
	if bytes.Count(text, []byte("{")) > maxObjects {
		return nil, nil, fmt.Errorf("it has more than %d objects", maxObjects)
	}
	var e event
	p := &parser{}
	if plain, ok := decodePlain(text); ok {
		e = plain
	} else if decodeStrictly(text, &e) != nil {
		e, p.unread = event{}, true
		if err := json.Unmarshal(text, &e); err != nil {
			return nil, nil, explain(err)
		}
	}
	if f, err = p.fact(&e); err != nil {
		return nil, nil, err
	}
	if f.Env = cmp.Or(f.Env, env); p.unread {
		var compact bytes.Buffer
		_ = json.Compact(&compact, text) // it has been decoded
		sum := blake3.Sum256(compact.Bytes())
		copy(f.Unread[:], sum[:])
	}
	return f, p.skipped, f.Check()
}

func decodeStrictly(text []byte, e *event) error {
	d := json.NewDecoder(bytes.NewReader(text))
	d.DisallowUnknownFields()
	return d.Decode(e)
}

// explain puts an error of decoding in the words of JSON.
func explain(err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return fmt.Errorf("it is not valid JSON: %w", err)
	}
	want := cmp.Or(map[reflect.Kind]string{
		reflect.String: "a string", reflect.Slice: "an array", reflect.Bool: "true or false", reflect.Int64: "a whole number", reflect.Float64: "a number",
	}[wrong.Type.Kind()], "an object")
	return fmt.Errorf("%s should be %s, but is of type %s", cmp.Or(strings.ReplaceAll(wrong.Field, "Name.", ""), "it"), want, wrong.Value)
}

// parseTime takes a time with no zone as UTC.
func parseTime(text string) (time.Time, error) {
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04Z07:00", "2006-01-02T15:04"} {
		if t, err := time.Parse(layout, strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)); err == nil {
			return t.UTC(), nil
		}
	}
	if text == "" {
		return time.Time{}, errors.New("it has no eventTime")
	}
	return time.Time{}, fmt.Errorf("its eventTime, %.40q, is not like 2026-11-01T09:30:00Z", text)
}

func (p *parser) fact(e *event) (f *lineage.Fact, err error) {
	state := slices.Index(states[:], cmp.Or(strings.ToUpper(strings.TrimSpace(e.Type)), states[0]))
	switch {
	case e.Job == nil && e.Run != nil:
		return nil, errors.New("it has a run but no job")
	case e.Job == nil && e.Dataset == nil:
		return nil, errors.New("it has no job and no dataset, so it is no OpenLineage event")
	case e.Job != nil && e.Job.Name == lineage.Name{}:
		return nil, errors.New("its job has no namespace and no name")
	case e.Run != nil && e.Run.ID == "":
		return nil, errors.New("its run has no runId")
	case state < 0:
		return nil, fmt.Errorf("its eventType, %.40q, is not one of %s", e.Type, strings.Join(states[:], ", "))
	}
	f = &lineage.Fact{Evidence: lineage.Reported, Producer: naming.Scrub(e.Producer)}
	if f.Time, err = parseTime(e.Time); err != nil {
		return nil, err
	}
	if e.Job == nil {
		f.Outputs, f.Inputs = p.uses([]dataset{*e.Dataset}), p.direct(e.Dataset)
		named := map[lineage.Name]bool{}
		for _, u := range f.Inputs {
			named[u.Name] = true
		}
		for _, source := range sourcesOf(f.Outputs[0].Facets) {
			if !named[source] {
				f.Inputs = append(f.Inputs, lineage.Use{Name: source})
			}
		}
		return f, nil
	}
	if raw := e.Job.Facets[keyHome]; raw != nil {
		var home homeFacet
		if err := json.Unmarshal(raw, &home); err != nil {
			p.skip(keyHome, err)
		}
		e.Job.Namespace = cmp.Or(home.Namespace, e.Job.Namespace)
	}
	f.Job, f.JobFacets, f.Inputs, f.Outputs = withoutPassword(e.Job.Name), p.facets(onJob, e.Job.Facets), p.uses(e.Inputs), p.uses(e.Outputs)
	if e.Run == nil {
		f.Evidence = lineage.Declared
	} else {
		f.Run, f.State, f.RunFacets = lineage.RunIDOf(e.Run.ID), lineage.State(state), p.facets(onRun, e.Run.Facets)
	}
	for _, facets := range []*lineage.Facets{f.JobFacets, f.RunFacets} {
		if facets != nil {
			f.Env = cmp.Or(lineage.EnvOf(facets.Tags), f.Env)
		}
	}
	return f, nil
}

func sourcesOf(f *lineage.Facets) (names []lineage.Name) {
	if f == nil || f.Columns == nil {
		return nil
	}
	met := map[lineage.Name]bool{}
	for _, sources := range append(slices.Collect(maps.Values(f.Columns.Fields)), f.Columns.Whole) {
		for _, s := range sources {
			met[s.Name] = true
		}
	}
	return slices.SortedFunc(maps.Keys(met), func(a, b lineage.Name) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

func (p *parser) uses(datasets []dataset) []lineage.Use {
	uses := make([]lineage.Use, len(datasets))
	for i, d := range datasets {
		uses[i] = lineage.Use{Name: withoutPassword(d.Name), Facets: p.facets(onDataset, d.Facets, d.InputFacets, d.OutputFacets)}
	}
	return uses
}

// withoutPassword keeps credentials out of the facts, which every clone has.
func withoutPassword(name lineage.Name) lineage.Name {
	return lineage.Name{Namespace: naming.Scrub(name.Namespace), Name: naming.Scrub(name.Name)}
}

// withoutUser is for the URL of code, in which a lone user is often a token.
func withoutUser(url string) string {
	scheme, rest, _ := strings.Cut(naming.Scrub(url), "://")
	host, _, _ := strings.Cut(rest, "/")
	if rest == "" {
		return naming.Scrub(url)
	}
	return scheme + "://" + rest[strings.LastIndexByte(host, '@')+1:]
}

// A directFacet names what leads to a dataset with no job between.
type directFacet struct {
	Inputs []directInput `json:"inputs"`
}

type directInput struct {
	lineage.Name
	Type string `json:"type"`
}

func (p *parser) direct(d *dataset) (uses []lineage.Use) {
	var facet directFacet
	if raw := d.Facets["lineage"]; raw != nil {
		if err := json.Unmarshal(raw, &facet); err != nil {
			p.skip("lineage", err)
			return nil
		}
	}
	for _, in := range facet.Inputs {
		if in.Type == "DATASET" {
			uses = append(uses, lineage.Use{Name: withoutPassword(in.Name)})
		}
	}
	return uses
}

func (p *parser) skip(facet string, err error) {
	p.skipped = append(p.skipped, fmt.Errorf("the %s facet was passed over: %w", facet, explain(err)))
}

// facets returns nil if there is none that a fact has a place for.
func (p *parser) facets(on place, sets ...facets) *lineage.Facets {
	var f *lineage.Facets
	for _, set := range sets {
		if len(set) == 0 {
			continue
		}
		p.unread = true
		for _, kind := range facetKinds() {
			raw := set[kind.key]
			if raw == nil || string(raw) == "null" || kind.schemas[on] == "" {
				continue
			}
			f = cmp.Or(f, &lineage.Facets{})
			var base struct {
				Deleted bool `json:"_deleted"`
			}
			if bytes.Contains(raw, []byte(`"_deleted"`)) && json.Unmarshal(raw, &base) == nil && base.Deleted {
				f.Deleted = append(f.Deleted, kind.name)
			} else if err := kind.read(raw, f); err != nil {
				p.skip(kind.key, err)
			}
		}
	}
	return f
}
