package audit

import (
	"slices"
	"strings"
	"testing"
	"time"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// imported returns a repository whose dataset "data" came from s3://lake/a, which came from
// b, which came from c. That is tagged pii.
func imported(t *testing.T) rows.Lineage {
	ctx := t.Context()
	w := must(snapshot.Init(ctx, t.TempDir(), snapshot.Options{Cache: t.TempDir()}))
	t.Cleanup(func() { w.Close() })
	l := rows.Lineage{Repo: w.Repository, Graph: lineage.Open(w.Repository)}
	must(0, w.Update(ctx, "import", nil, func(tx *snapshot.Tx) error {
		root := must(tx.Store(ctx, strings.NewReader("bytes")))
		return tx.Produce(ctx, &snapshot.Version{Dataset: "data", Root: root, Origin: &snapshot.Origin{Name: "s3://lake/a", Pins: root.ID}})
	}))
	use := func(name string, tags ...lineage.Tag) []lineage.Use {
		return []lineage.Use{{Name: lineage.Name{Namespace: "s3://lake", Name: name}, Facets: &lineage.Facets{Tags: tags}}}
	}
	at := time.Unix(1e9, 0)
	must(0, l.Graph.Append(ctx, []lineage.Event{
		{Fact: &lineage.Fact{Time: at, Evidence: lineage.Reported, Inputs: use("b"), Outputs: use("a")}},
		{Fact: &lineage.Fact{Time: at, Evidence: lineage.Reported, Inputs: use("c", lineage.Tag{Key: "pii"}), Outputs: use("b")}},
	}))
	return l
}

func TestATagIsFoundPastAnImport(t *testing.T) {
	r := must(OfName(t.Context(), imported(t), "data@latest"))
	must(0, r.Judge(t.Context(), must(NewPolicy([]string{"no-gaps,no-erased"}, []string{"pii=true"}))))
	rules := r.Gate.Rules
	if r.Gate.Passed || !rules[0].Passed || !rules[1].Passed || len(rules[2].Failures) != 1 {
		t.Fatalf("%+v", r.Gate)
	}
	if path := rules[2].Failures[0].Path; !slices.Equal(path, []string{"s3://lake/c", "s3://lake/b", "s3://lake/a", r.Answer.Subject}) {
		t.Error(path)
	}
	if how := r.Versions[0].How(); !strings.HasPrefix(how, "imported from s3://lake/a on ") {
		t.Error(how)
	}
}

func TestACutGraphPassesNoRule(t *testing.T) {
	l := imported(t)
	for name, cut := range map[string]func() *Report{
		"at the limit": func() *Report {
			r := newReport(l)
			r.limit = 2
			return must(r, r.audit(t.Context(), "data@latest"))
		},
		"by lost facts": func() *Report {
			r := must(OfName(t.Context(), l, "data@latest"))
			r.Incomplete = true
			return r
		},
	} {
		r := cut()
		must(0, r.Judge(t.Context(), must(NewPolicy(Requirements(), []string{"pii", "unused"}))))
		for _, rule := range r.Gate.Rules {
			if rule.Passed || r.Gate.Passed || rule.Failures[0].Reason != r.FindingsOf(Cut)[0].Text {
				t.Errorf("%s: %+v", name, rule)
			}
		}
	}
}
