package declared

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lineal/lineage"
	"lineal/lineage/openlineage"
	"lineal/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A clone is a workspace with a clock of its own.
type clone struct {
	*testing.T
	w   *snapshot.Workspace
	now time.Time
}

func newClone(t *testing.T) *clone {
	c := &clone{T: t, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	c.w = must(snapshot.Init(t.Context(), t.TempDir(), snapshot.Options{Now: func() time.Time { return c.now }}))
	t.Cleanup(func() { c.w.Close() })
	return c
}

func (c *clone) graph() *lineage.Graph { return lineage.Open(c.w.Repository) }

// ingest takes names and texts in turn, a minute after the last time, and returns what it was told.
func (c *clone) ingest(files ...string) (t lineage.Tally, rejected, warned string) {
	var paths []string
	for file := range slices.Chunk(files, 2) {
		paths = append(paths, filepath.Join(c.w.Root(), file[0]))
		must(0, os.WriteFile(paths[len(paths)-1], []byte(file[1]), 0o666))
	}
	into := func(text *string) func(openlineage.Fault) {
		return func(f openlineage.Fault) { *text += fmt.Sprintf("%d: %s\n", f.Line, f.Reason) }
	}
	c.now = c.now.Add(time.Minute)
	return must(Ingest(c.Context(), c.w.Repository, c.graph(), paths, Options{Root: c.w.Root(), Reject: into(&rejected), Warn: into(&warned)})), rejected, warned
}

func (c *clone) declare(files ...string) lineage.Tally {
	c.Helper()
	t, rejected, _ := c.ingest(files...)
	if rejected != "" {
		c.Fatal(rejected)
	}
	return t
}

func (c *clone) explore(name string, q lineage.Query) *lineage.Result {
	g := c.graph()
	return must(g.Explore(c.Context(), must(g.Locate(c.Context(), lineage.Name{Name: name})), q))
}

func (c *clone) describe(name string) *lineage.Description {
	g := c.graph()
	return must(g.Describe(c.Context(), must(g.Locate(c.Context(), lineage.Name{Name: name})), time.Time{}))
}

// reached lists what a walk reaches, sorted.
func (c *clone) reached(name string, q lineage.Query) string {
	var names []string
	for _, n := range c.explore(name, q).Nodes[1:] {
		names = append(names, n.String())
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

func (c *clone) report(facts ...*lineage.Fact) {
	var events []lineage.Event
	for _, f := range facts {
		events = append(events, lineage.Event{Fact: f})
	}
	must(0, c.graph().Append(c.Context(), events))
}

func inDB(name string) lineage.Name { return lineage.Name{Namespace: "postgres://db:5432", Name: name} }

// run reports one that took some time and ends a minute from now.
func (c *clone) run(took time.Duration, output string, inputs ...string) {
	c.now = c.now.Add(time.Minute)
	end := lineage.Fact{
		Time: c.now, Evidence: lineage.Reported, Job: inDB("make " + output), Run: lineage.RunIDOf(c.now.String()), State: lineage.StateComplete,
		Outputs: []lineage.Use{{Name: inDB(output), Facets: &lineage.Facets{Kind: map[bool]string{true: "model"}[output == "model"]}}},
	}
	for _, name := range inputs {
		end.Inputs = append(end.Inputs, lineage.Use{Name: inDB(name)})
	}
	start := end
	start.Time, start.State = c.now.Add(-took), lineage.StateStart
	c.report(&start, &end)
}

func TestMistakes(t *testing.T) {
	c := newClone(t)
	schema := &lineage.Facets{Schema: []lineage.Field{{Name: "amount"}}}
	for _, name := range []lineage.Name{inDB("shop.orders"), inDB("twice"), {Namespace: "mysql://db:3306", Name: "twice"}} {
		c.report(&lineage.Fact{Time: c.now, Evidence: lineage.Reported, Outputs: []lineage.Use{{Name: name, Facets: schema}}})
	}
	bomb := "x-0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 20; i++ {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for text, want := range map[string]string{
		"asets:\n  a:":                                    "1: the file has no key asets; did you mean assets?",
		"assets:\n  a:\n    depends_on: b":                "3: an asset has no key depends_on; did you mean from?",
		"assets:\n  a:\n    kind: feature":                "3: there is no kind feature; did you mean features?",
		"assets:\n  a:\n    kind: widget":                 "3: there is no kind widget; it takes dataset, model,",
		"assets:\n  a:\n    columns:\n      c: {tpye: x}": "4: a column has no key tpye; did you mean type?",
		"assets:\n  a:\n    from:\n    - orders":          "4: no asset is named orders; did you mean postgres://db:5432/shop.orders?",
		"assets:\n  a:\n    from: shop.order.amount":      "3: no asset is named shop.order.amount; did you mean postgres://db:5432/shop.orders.amount?",
		"assets:\n  revenue:\n  a:\n    from: revenu":     "4: no asset is named revenu; did you mean revenue?",
		"assets:\n  a:\n    from: s3://u:hush@b/k":        "3: no asset is named s3://b/k; find its name",
		"assets:\n  a:\n    from: shop.orders.amont":      "3: postgres://db:5432/shop.orders has no column amont; did you mean amount?",
		"assets:\n  a:\n    from: shop.orders.price":      "3: postgres://db:5432/shop.orders has no column price; it has amount",
		"assets:\n  a:\n    from: twice":                  "3: twice is in several namespaces: mysql://db:3306, postgres://db:5432",
		"assets:\n  a:\n    from: a":                      "3: a cannot be made from itself",
		"assets:\n  a:\n  a:":                             "3: a is on line 2 too",
		"assets:\n- a\n- name: a":                         "3: a is on line 2 too",
		"assets:\n- kind: api":                            "2: an asset in a list needs a name",
		"assets:\n  a: {fresh: daily}":                    "2: fresh takes a length of time",
		"assets:\n  a: {retired: soon}":                   "2: retired takes true or false",
		"assets:\n  a: {description: [x]}":                "2: description takes one value",
		"assets:\n  a: dashboard":                         "2: an asset takes keys",
		"assets:\n  a:\n\tkind: api":                      "3: it is not YAML",
		"assets:\n  \"a\\0\":":                            "2: it cannot be stored",

		"assets:\n  a: {columns: {c: {from: shop.orders}}}":                "2: a column is made from columns",
		"assets:\n  a: {from: [shop.orders, shop.orders.amount]}":          "2: postgres://db:5432/shop.orders is named whole",
		"assets:\n  f: {version: v1}\n  a: {from: {name: f, version: v2}}": "3: v2 is not one definition of f; it has v1 (",
		"assets:\n  f: {columns: [spend]}\n  a: {from: f.spnd}":            "3: f has no column spnd; did you mean spend?",
		"assets: &a\n  b: *a": "nested more than 32 levels",
		"x-deep: " + strings.Repeat("[", 100) + strings.Repeat("]", 100):                       "1: it is nested more than 32 levels",
		"x-deeper: " + strings.Repeat("[", 100_000):                                            "1: it is not YAML",
		"x-a: &a " + strings.Repeat("x", 1<<20) + "\nx-b: [" + strings.Repeat("*a,", 70) + "]": "2: with its aliases written out",
		bomb:                           "with its aliases written out",
		strings.Repeat("#", maxSize+1): "1: it is larger than 8 MiB",
	} {
		if tally, rejected, _ := c.ingest("d.yaml", text); !strings.Contains(rejected, want) || strings.Count(rejected, "\n") != 1 || tally.Accepted > 0 {
			t.Errorf("%.80q: %d went in, and it said %q; want %q", text, tally.Accepted, rejected, want)
		}
	}
	_, _, warned := c.ingest("d.yaml", "assets:\n  shop.ordres:\n  shop.orders:\n    columns: [amont]")
	if want := "2: shop.ordres is a new asset; did you mean postgres://db:5432/shop.orders?\n" +
		"4: postgres://db:5432/shop.orders has no column amont yet; did you mean amount?\n"; warned != want {
		t.Errorf("it warned %q", warned)
	}
}

func TestOtherWaysToWriteAFileChangeNothing(t *testing.T) {
	c, plain := newClone(t), "assets:\n  a: {owners: [me]}\n  b: {owners: [me]}\n  m: {kind: metric, owners: [me], tags: {x: y, z: true}, from: [a, b.c]}\n"
	c.declare("d.yaml", plain)
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"\xff\xfe" + strings.Join(strings.Split(plain, ""), "\x00") + "\x00",
		"owners: me\nassets:\n- {name: m, kind: metric, tags: [z, x=y], from: [{name: b, columns: c}, ./a]}\n- b\n- a",
		"x-mine: &mine {owners: me}\nassets: {a: *mine, b: *mine}\n---\nassets:\n  m: {<<: {owners: me, kind: api}, kind: metric, tags: [x: y, z], from: [a, b.c]}",
	} {
		if got := c.declare("d.yaml", text); got != (lineage.Tally{Duplicates: 3}) {
			t.Errorf("%q gave %+v", text, got)
		}
	}
}

func TestEachFileRetiresOnlyItsOwnEdges(t *testing.T) {
	c := newClone(t)
	c.report(&lineage.Fact{Time: c.now, Evidence: lineage.Reported, Inputs: []lineage.Use{{Name: inDB("r")}}, Outputs: []lineage.Use{{Name: inDB("t")}}})
	c.declare("1.yaml", "assets: {a: , t: {from: [a, b]}}", "2.yaml", "assets: {b: , t: {from: b}}")
	c.declare("1.yaml", "assets: {a: }")
	if got := c.reached("t", lineage.Query{}); got != "b, postgres://db:5432/r" {
		t.Error(got)
	}
	// A file that gives itself an id may move.
	c.declare("2.yaml", "", "3.yaml", "id: team\nassets: {t: {from: a}}")
	c.declare("4.yaml", "id: team\nassets: {t: }")
	if got := c.reached("t", lineage.Query{}); got != "postgres://db:5432/r" {
		t.Error(got)
	}
}

func TestWhatAColumnReaches(t *testing.T) {
	c := newClone(t)
	c.declare("d.yaml", `assets:
  t:
  open: {columns: {x: {from: t.a}}}
  traced: {complete: true, columns: {x: {from: t.a}, one: {from: []}}}
  partly: {complete: true, columns: {x: {from: t.a}, y: }}
  whole: {from: t, columns: {x: {from: t.a}}}
  narrow: {from: t.a, columns: [y]}`)
	for column, want := range map[string]string{
		"a": "narrow[] false, open[x] false, partly[x y] false, traced[x] false, whole[x] false",
		"b": "open[] true, partly[y] true, whole[] true",
	} {
		var got []string
		for _, user := range c.explore("t", lineage.Query{Direction: lineage.Downstream, Column: column}).Consumers {
			got = append(got, fmt.Sprint(user.Name.Name, user.Columns, user.Uncertain))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s reaches %q", column, got)
		}
	}
}

func TestATableThatIsDeclaredBeforeItIsKnownIsNotHidden(t *testing.T) {
	c, text := newClone(t), "assets: {orders: , board: {kind: dashboard, from: orders}}"
	c.declare("d.yaml", text)
	c.run(0, "board", "orders")
	if _, err := c.graph().Locate(t.Context(), lineage.Name{Name: "orders"}); err == nil {
		t.Error("one of two assets was chosen")
	}
	c.declare("d.yaml", text)
	if got := c.reached("orders", lineage.Query{Direction: lineage.Downstream, Kinds: []string{"dataset", "dashboard"}}); got != "board, postgres://db:5432/board" {
		t.Error(got)
	}
}

// Clones with clocks of their own edit one file. Whatever the order in which their facts
// meet, the graph is the same, and the next ingest makes it what the file says.
func TestOrderOfSyncDoesNotMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	edit := func() (text, sources string) {
		from := slices.DeleteFunc([]string{"a", "b", "c"}, func(string) bool { return random.IntN(2) == 0 })
		sources = strings.Join(from, ", ")
		return fmt.Sprintf("namespace: x\nassets: {a: , b: , c: , x%d: {from: m}, m: {definition: d%[1]d, owners: o%[1]d, from: [%s]}}", random.IntN(3), sources), sources
	}
	var facts []*lineage.Fact
	for i := range 3 {
		c := newClone(t)
		c.now = c.now.Add(time.Duration(i/2) * 90 * time.Second) // the first two edit at the same instants
		for range 4 {
			text, _ := edit()
			c.declare("d.yaml", text)
		}
		for f, err := range c.graph().Facts(t.Context(), nil) {
			facts = append(facts, must(f, err))
		}
	}
	first := ""
	for range 3 {
		c := newClone(t)
		random.Shuffle(len(facts), func(i, j int) { facts[i], facts[j] = facts[j], facts[i] })
		for part := range slices.Chunk(facts, 9) {
			c.report(part...)
			must(0, c.graph().Update(t.Context()))
		}
		got := string(must(json.Marshal([]any{c.describe("m"), c.explore("a", lineage.Query{Direction: lineage.Downstream})})))
		if first == "" {
			first = got
		} else if got != first {
			t.Fatalf("one order gave %s, and another %s", first, got)
		}
		text, sources := edit()
		c.declare("d.yaml", text) // its clock is behind all the others
		if got := strings.ReplaceAll(c.reached("m", lineage.Query{}), "x/", ""); got != sources || len(c.explore("m", lineage.Query{Direction: lineage.Downstream}).Nodes) != 2 {
			t.Errorf("after %s, m comes from %s", text, got)
		}
	}
}

func TestDefinitionBehindAReportedModel(t *testing.T) {
	c := newClone(t)
	define := func(text string) {
		c.declare("d.yaml", "namespace: postgres://db\nassets: {feats: {definition: "+text+"}}")
	}
	want := func(text, basis string, changed bool) {
		t.Helper()
		all := c.explore("model", lineage.Query{}).TrainedOn
		if len(all) != 1 {
			t.Fatalf("%+v", all)
		}
		got := ""
		if all[0].Definition != nil {
			got = all[0].Definition.Text
		}
		findings := must(c.graph().Check(t.Context(), lineage.CheckOptions{Rules: []lineage.Rule{"redefined"}})).Findings
		if got != text || !strings.Contains(all[0].Basis, basis) || (all[0].Now != nil) != changed || (len(findings) > 0) != changed {
			t.Errorf("got %q, %+v and %d findings", got, all[0], len(findings))
		}
	}
	define("one")
	c.run(0, "model", "feats")
	want("one", "began", false)
	define("two")
	want("one", "began", true)
	c.run(90*time.Second, "feats", "raw")
	c.run(0, "model", "feats")
	want("", "it changed while", false)
	c.run(0, "feats", "raw")
	define("three")
	c.run(0, "model", "feats")
	want("two", "was made", true)
	define("two")
	want("two", "was made", false)
	if history := c.describe("feats").Definitions; len(history) != 4 || history[0].ID != history[2].ID || !history[1].Until.Equal(history[0].Since) {
		t.Errorf("the history is %+v", history)
	}
}

func TestADefinitionIsNotClaimedThroughWhatHasNoTime(t *testing.T) {
	c := newClone(t)
	declare := func(text, more string) {
		c.declare("d.yaml", "namespace: postgres://db\nassets: {far: {definition: "+text+"}, late: {definition: x}, view: {from: far}"+more+"}")
	}
	declare("one", "")
	c.run(0, "model", "view")
	declare("two", ", model: {kind: model, from: late}")
	all := c.explore("model", lineage.Query{}).TrainedOn
	if len(all) != 2 || all[0].Definition != nil || all[0].Now == nil || all[1].Definition != nil || !strings.Contains(all[1].Basis, "before it was declared") {
		t.Errorf("%+v", all)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("id: x\nx-a: &a {owners: [me]}\nassets:\n  a: {<<: *a, from: [b.c, {name: d, columns: [e]}], tags: [x=y], columns: {c: {from: []}}}\n---\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, fault := range parse("f", data, Options{}).faults {
			if fault.Line < 1 || fault.Reason == "" {
				t.Errorf("a fault lacks its line or reason: %+v", fault)
			}
		}
	})
}
