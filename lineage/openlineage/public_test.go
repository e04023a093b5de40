package openlineage_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"lineal/lineage"
	"lineal/lineage/openlineage"
	"lineal/lineage/prov"
	"lineal/objstore/storetest"
	"lineal/snapshot"
)

type platform struct {
	*testing.T
	*lineage.Graph
	w *snapshot.Workspace
}

func newPlatform(t *testing.T, events string) (*platform, lineage.Tally) {
	w := must(snapshot.Init(t.Context(), t.TempDir(), snapshot.Options{}))
	t.Cleanup(func() { w.Close() })
	fail := func(f openlineage.Fault) { t.Error(f) }
	reader, p := openlineage.Reader{Reject: fail, Warn: fail}, &platform{t, lineage.Open(w.Repository), w}
	return p, must(p.Ingest(t.Context(), reader.Events("events", strings.NewReader(events))))
}

// picture returns all that can be asked of each asset and job, and how the runs ended.
func (p *platform) picture() (all []string, ends map[string]int) {
	ctx, ends := p.Context(), map[string]int{}
	for life, err := range p.Lives(ctx, nil) {
		name := lineage.Name{Namespace: must(life, err).Namespace, Name: life.Name}
		if life.Kind == lineage.KindJob {
			name.Name = "job:" + name.Name
		}
		subject := must(p.Locate(ctx, name))
		d := must(p.Describe(ctx, subject, time.Time{}))
		must(0, p.Reveal(ctx, d))
		all = append(all, string(must(json.Marshal([]any{d, must(p.Explore(ctx, subject, lineage.Query{}))}))))
		for _, part := range life.Parts {
			if part.Kind == lineage.KindRun {
				ends[map[string]string{"succeeded": "COMPLETE", "unfinished": "OPEN"}[part.Status]]++
			}
			for _, source := range part.Sources {
				all = append(all, fmt.Sprint(source.ID, source, " to ", part.ID, part.Node))
			}
		}
	}
	slices.Sort(all)
	return all, ends
}

func (p *platform) export() string {
	var b bytes.Buffer
	for f, err := range p.Facts(p.Context(), nil) {
		b.Write(append(openlineage.Encode(must(f, err)), '\n'))
	}
	return b.String()
}

func (p *platform) mustEqual(other *platform, why string) {
	p.Helper()
	want, _ := p.picture()
	got, _ := other.picture()
	for i := range max(len(want), len(got)) {
		if i >= len(want) || i >= len(got) || got[i] != want[i] {
			p.Fatalf("%s, got\n%.1500s\nand not\n%.1500s", why, got[min(i, len(got)):], want[min(i, len(want)):])
		}
	}
}

func TestPublicEventsGiveTheirCountsInAnyOrder(t *testing.T) {
	dir := storetest.Shared(t, "data/openlineage")
	var expected map[string]struct {
		lineage.Census
		Events int
		Ends   map[string]int `json:"run_end_states"`
		Only   int            `json:"datasets_only_in_column_lineage"`
	}
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "expected.json"))), &expected))
	if files := must(filepath.Glob(filepath.Join(dir, "events/*/*"))); len(files) != len(expected) {
		t.Fatalf("%d files, and counts for %d", len(files), len(expected))
	}
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := string(must(os.ReadFile(filepath.Join(dir, "events", name))))
			p, tally := newPlatform(t, text)
			got := must(p.Check(t.Context(), lineage.CheckOptions{})).Census
			if want.Mentioned = want.Only + want.Joins; got != want.Census || tally != (lineage.Tally{Accepted: want.Events}) {
				t.Errorf("got %+v and %+v, want %+v", got, tally, want)
			}
			if _, ends := p.picture(); !maps.Equal(ends, want.Ends) {
				t.Errorf("the runs ended as %v, not %v", ends, want.Ends)
			}
			lines := strings.Split(strings.TrimSpace(text), "\n")
			lines = append(lines, lines...)
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
			shuffled, tally := newPlatform(t, strings.Join(lines, "\n"))
			if p.mustEqual(shuffled, "shuffled and sent twice"); tally.Duplicates != want.Events {
				t.Errorf("got %+v", tally)
			}
		})
	}
}

// everything returns all the public events, and one with each example of a facet.
func everything(t *testing.T) string {
	var b strings.Builder
	dir := storetest.Shared(t, "data/openlineage")
	for _, file := range must(filepath.Glob(filepath.Join(dir, "events/*/*"))) {
		b.Write(must(os.ReadFile(file)))
	}
	for i, file := range must(filepath.Glob(filepath.Join(dir, "spec/tests/*/*.json"))) {
		fmt.Fprintf(&b, `{"eventTime":"2026-01-01T00:00:00Z","eventType":"FAIL","run":{"runId":"%d","facets":%s},"job":{"namespace":"spec","name":"job%[1]d","facets":%[2]s},`+
			`"outputs":[{"namespace":"spec","name":"out%[1]d","facets":%[2]s}]} {"eventTime":"2026-01-01T00:00:00Z","dataset":{"namespace":"spec","name":"lone%[1]d","facets":%[2]s}}`,
			i, must(os.ReadFile(file)))
	}
	return b.String()
}

// schemas finds the published ones by their ids, and never on the network.
type schemas map[string]any

func (s schemas) Load(url string) (any, error) {
	if s[url] == nil {
		return nil, fmt.Errorf("%s is not published", url)
	}
	return s[url], nil
}

func decode(data []byte) any { return must(jsonschema.UnmarshalJSON(bytes.NewReader(data))) }

func TestExportPassesTheSchemasAndGivesTheSameGraph(t *testing.T) {
	t.Parallel()
	spec, published := storetest.Shared(t, "data/openlineage/spec"), schemas{}
	for _, file := range append(must(filepath.Glob(filepath.Join(spec, "facets/*.json"))), filepath.Join(spec, "OpenLineage.json")) {
		doc := decode(must(os.ReadFile(file)))
		published[doc.(map[string]any)["$id"].(string)] = doc
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(published)
	compiler.AssertFormat()
	checked := map[string]bool{}
	var check func(value any)
	check = func(value any) {
		items, _ := value.([]any)
		fields, _ := value.(map[string]any)
		for _, key := range []string{"schemaURL", "_schemaURL"} {
			if url, ok := fields[key].(string); ok {
				if checked[url] = true; must(compiler.Compile(url)).Validate(value) != nil {
					t.Error(must(compiler.Compile(url)).Validate(value))
				}
			}
		}
		for _, inner := range slices.AppendSeq(items, maps.Values(fields)) {
			check(inner)
		}
	}
	p, _ := newPlatform(t, everything(t))
	must(p.Join(t.Context(), lineage.Name{Name: "public.menus"}, lineage.Name{Name: "postgres://db/menus"}))
	must(p.Part(t.Context(), lineage.Name{Name: "input_topic"}, lineage.Name{Name: "default_catalog.default_database.kafka_input"}))
	exported := p.export()
	for line := range strings.Lines(exported) {
		check(decode([]byte(line)))
	}
	if len(checked) < 22 {
		t.Errorf("only these were checked: %v", checked)
	}
	again, _ := newPlatform(t, exported)
	// The name that was parted is in no exported event, so it is mentioned in another way.
	parted := lineage.Name{Name: "kafka://kafka-host1/default_catalog.default_database.kafka_input"}
	must(again.Join(t.Context(), lineage.Name{Name: "output_topic"}, parted))
	must(again.Part(t.Context(), lineage.Name{Name: "output_topic"}, parted))
	p.mustEqual(again, "exported and ingested")
}

func TestPROVPassesItsSchemaAndLoadsInPython(t *testing.T) {
	t.Parallel()
	p, _ := newPlatform(t, everything(t))
	var out bytes.Buffer
	must(0, prov.Write(t.Context(), &out, p.w.Repository, nil))
	doc := decode(out.Bytes()).(map[string]any)
	if err := must(jsonschema.NewCompiler().Compile(storetest.Shared(t, "data/prov/prov-json.schema.json"))).Validate(doc); err != nil {
		t.Fatal(err)
	}
	section := func(key string) map[string]any { return doc[key].(map[string]any) }
	for _, relation := range slices.AppendSeq(slices.Collect(maps.Values(section("used"))), maps.Values(section("wasGeneratedBy"))) {
		if ends := relation.(map[string]any); section("entity")[ends["prov:entity"].(string)] == nil || section("activity")[ends["prov:activity"].(string)] == nil {
			t.Errorf("%v leads nowhere", ends)
		}
	}
	// prov-convert comes with the Python package prov.
	from, to := filepath.Join(t.TempDir(), "ours.json"), filepath.Join(t.TempDir(), "theirs.provn")
	must(0, os.WriteFile(from, out.Bytes(), 0o666))
	if said, err := exec.Command(storetest.Program(t, "prov-convert"), "-f", "provn", from, to).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	text := string(must(os.ReadFile(to)))
	for _, key := range []string{"entity", "activity", "agent", "used", "wasGeneratedBy", "wasDerivedFrom", "specializationOf", "wasAssociatedWith", "wasStartedBy", "hadMember"} {
		if got := strings.Count(text, "\n  "+key+"("); got != len(section(key)) {
			t.Errorf("prov read %d of %d records of %s", got, len(section(key)), key)
		}
	}
}
