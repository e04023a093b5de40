package lineage_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"lineal/lineage"
	"lineal/snapshot"
)

// A told is a fact that is being put together.
type told struct{ *lineage.Fact }

// ran tells that a run of the job j is complete. Names are parted by spaces.
func ran(at int, inputs, outputs string) told {
	return told{runFact("j", at, strings.Fields(inputs), strings.Fields(outputs)...)}
}

// about tells of an asset, with no job.
func about(at int, inputs, asset string) told {
	f := ran(at, inputs, asset)
	f.Job, f.Run, f.State = lineage.Name{}, lineage.RunID{}, 0
	return f
}

func (f told) by(job string) told {
	f.Job.Name, f.Run = job, runFact(job, int(seconds(f.Time, 0)), nil).Run
	return f
}

func (f told) in(env string) told { f.Env = env; return f }

// as makes it a word on the run that was first told of at a time.
func (f told) as(state lineage.State, first int) told {
	f.State, f.Run = state, runFact(f.Job.Name, first, nil).Run
	return f
}

func (f told) with(facets lineage.Facets) told { f.Outputs[0].Facets = &facets; return f }

func (f told) reading(version string) told {
	f.Inputs[0].Facets = &lineage.Facets{Version: version}
	return f
}

// columns states that c comes from a source, as "asset.column", and a schema if given.
func columns(source string, schema ...string) (f lineage.Facets) {
	if asset, column, ok := strings.Cut(source, "."); ok {
		f.Columns = &lineage.Columns{Fields: map[string][]lineage.Source{"c": {{Name: assetName(asset), Column: column}}}}
	}
	for _, name := range schema {
		f.Schema = append(f.Schema, lineage.Field{Name: name})
	}
	return f
}

func renamed(from string) lineage.Facets {
	return lineage.Facets{Lifecycle: &lineage.Lifecycle{Change: "RENAME", Previous: new(assetName(from))}}
}

// ask answers "trace|impact NAME [column=C] [env=E] [at=N] [since=N]" with what is reached,
// less jobs and runs. A ? marks what an uncertain edge leads to, and … that past edges
// were skipped.
func (x *world) ask(question string) string {
	words := strings.Fields(question)
	q := lineage.Query{Direction: words[0] == "impact"}
	for _, word := range words[2:] {
		key, value, _ := strings.Cut(word, "=")
		var at int64
		_, _ = fmt.Sscan(value, &at)
		switch key {
		case "column":
			q.Column = value
		case "env":
			q.Env = value
		case "at":
			q.At = time.Unix(epoch+at, 0)
		case "since":
			q.Since = time.Unix(epoch+at, 0)
		}
	}
	r := x.explore(words[1], q)
	var reached []string
	for _, n := range r.Nodes[1:] {
		text := label(n)
		if len(n.Version) == len(lineage.RunID{}.String()) {
			text = n.Name + "@run"
		}
		if slices.ContainsFunc(r.Edges, func(e lineage.Edge) bool {
			return e.Uncertain && (q.Direction == lineage.Downstream && e.To == n.ID || q.Direction == lineage.Upstream && e.From == n.ID)
		}) {
			text += "?"
		}
		if !passes(text) {
			reached = append(reached, text)
		}
	}
	if slices.Sort(reached); r.PastSkipped {
		reached = append(reached, "…")
	}
	return strings.Join(reached, " ")
}

func TestStoriesEndTheSameInAnyOrder(t *testing.T) {
	const start, running, complete = lineage.StateStart, lineage.StateRunning, lineage.StateComplete
	type facets = lineage.Facets
	type answers = map[string]string
	for name, story := range map[string]struct {
		facts []told
		answers
	}{
		"one job copies many tables": {
			[]told{ran(1, "x1", "y1").with(columns("x1.p")), ran(2, "x2", "y2")},
			answers{"trace y1": "x1", "trace y1 column=c": "x1.p", "impact x1": "…", "impact x1 since=0": "y1", "trace y2 since=0": "x2"},
		},
		"each environment has its edges": {
			[]told{ran(1, "pin", "pout").in("prod"), ran(2, "din", "dout").in("dev")},
			answers{"impact pin": "pout", "trace pout": "pin", "trace dout": "din", "impact pin env=dev": ""},
		},
		"a run is in each environment that it is told of in": {
			[]told{ran(1, "x", "y").in("stage"), ran(1, "x", "y").in("Prod")},
			answers{"impact x env=prod": "y", "impact x env=stage": "y", "impact x env=dev": ""},
		},
		"a late word on an old run": {
			[]told{
				ran(1, "old", "y").with(columns("old.p")), ran(2, "new", "y").with(columns("new.p")),
				ran(3, "", "y").with(columns("old.p")).as(lineage.StateOther, 1), ran(4, "y", "z").by("k"),
			},
			answers{"trace y": "new …", "trace y column=c": "new.p", "trace z@latest": "new y@run"},
		},
		"columns of another environment and of a failure": {
			[]told{
				ran(1, "x", "y").in("prod").with(columns("x.good")), ran(2, "x", "y").in("dev").with(columns("x.dev")),
				ran(3, "x", "y").in("prod").with(columns("x.bad")).as(lineage.StateFail, 3),
			},
			answers{"trace y column=c env=prod": "x.bad x.good", "trace y column=c env=dev": "x.dev", "impact x column=good": "y.c"},
		},
		"columns and inputs that are not stated": {
			[]told{ran(1, "x w", "y").with(columns("x.c", "c", "c.inner", "e"))},
			answers{"impact w column=q": "y?", "impact x column=other": "y.e?", "impact x column=c": "y.c y.e?"},
		},
		"a column is cited in another case": {
			[]told{ran(1, "a", "b").by("k").with(columns("", "mail", "id", "ID")), ran(2, "b", "y").with(columns("b.MAIL")), ran(2, "b", "z").by("l").with(columns("b.ID"))},
			answers{"impact b column=mail": "y.c", "trace y column=c": "a? b.mail", "impact b column=id": "", "impact b column=ID": "z.c"},
		},
		"a staging name is used again": {
			[]told{ran(1, "src", "tmp"), about(2, "", "A").with(renamed("tmp")), about(3, "", "B").with(renamed("tmp")), ran(4, "A", "fromA").by("k")},
			answers{"impact B": "", "trace B": "src tmp?", "impact src": "A? B? fromA tmp"},
		},
		"a reader states a version that no write has": {
			[]told{ran(1, "x", "y").with(facets{Version: "7"}), ran(2, "y", "z").by("k").reading("3")},
			answers{"trace z@latest": "x? y", "impact y@7": ""},
		},
		"a write starts from one version and makes another": {
			[]told{
				ran(1, "s1", "y").with(facets{Version: "1"}),
				ran(2, "s2", "y").by("k").as(start, 2).with(facets{Version: "1"}), ran(3, "", "y").by("k").as(complete, 2).with(facets{Version: "2"}),
			},
			answers{"trace y@1": "s1", "trace y@2": "s2"},
		},
		"a run names one side": {
			[]told{ran(1, "x", "y"), ran(2, "", "y"), ran(3, "x", "")},
			answers{"impact x": "y", "trace y": "x"},
		},
		"column lineage is deleted": {
			[]told{
				about(1, "x direct", "y").with(columns("x.p")), about(2, "", "y").with(facets{Version: "1"}),
				about(3, "", "y").with(facets{Deleted: []string{"columns"}}),
			},
			answers{"trace y": "direct …", "impact x": "…", "trace y at=2": "direct x"},
		},
		"an event is from the future": {
			[]told{
				ran(1, "old", "y"), ran(2, "x", "y").with(columns("x.p", "c")),
				ran(future, "odd", "y").with(columns("odd.p", "other")),
			},
			answers{"trace y": "odd x …", "trace y@latest": "x", "trace y column=c": "odd.p x.p", "impact x column=p": "y.c"},
		},
		"a stream starts again with other inputs": {
			[]told{ran(1, "old", "y").as(start, 1), ran(2, "", "").as(lineage.StateAbort, 1), ran(3, "new", "y").as(start, 3), ran(4, "", "").as(running, 3)},
			answers{"trace y": "new …", "trace y at=3": "new old"},
		},
		"a run fails after it is complete": {
			[]told{ran(1, "good", "y"), ran(2, "bad", "y"), ran(3, "", "").as(lineage.StateFail, 2)},
			answers{"trace y@latest": "good", "trace y": "bad good"},
		},
		"a long run names an input late": {
			[]told{ran(1, "x", "y").as(start, 1), ran(9, "late", "").as(complete, 1)},
			answers{"trace y at=2": "x", "trace y": "late x"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				x := newWorld(t, snapshot.Options{})
				for _, f := range story.facts {
					x.ingest(f.Fact)
				}
				for question, want := range story.answers {
					if got := x.ask(question); got != want {
						t.Errorf("%s: got %q, want %q", question, got, want)
					}
				}
				slices.Reverse(story.facts)
			}
		})
	}
}

func TestCheckFindsTheFutureAndWhatMayLeak(t *testing.T) {
	x := newWorld(t, snapshot.Options{})
	x.ingest(
		about(1, "", "x").with(lineage.Facets{Schema: []lineage.Field{{Name: "mail"}}, Tags: []lineage.Tag{{Key: "pii", Field: "mail"}}}).Fact,
		ran(2, "x", "y").with(columns("x.MAIL", "c", "e")).Fact, ran(future, "a", "b").by("k").Fact, about(future, "", "z").Fact,
	)
	var problems []string
	for _, f := range must(x.graph().Check(x.ctx, lineage.CheckOptions{})).Findings {
		problems = append(problems, f.Problem)
	}
	for i, want := range []string{"and flows to c of", "and may flow to e of", "jobs/k has an event dated 2118", "/z has an event dated 2118"} {
		if len(problems) != 4 || !strings.Contains(problems[i], want) {
			t.Fatalf("no %q in %q", want, problems)
		}
	}
}
