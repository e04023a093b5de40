//go:build unix

package repro_test

import (
	"strings"
	"testing"

	"lineal/lineage"
	"lineal/repro"
	"lineal/snapshot"
)

// forge adds a run like another, with its own manifest and so many ends.
func forge(t *testing.T, w *snapshot.Workspace, like *repro.Run, env snapshot.ID, manifest string, ends int) (id snapshot.ID) {
	err := w.Update(t.Context(), "run", nil, func(tx *snapshot.Tx) error {
		keep := must(tx.StoreMetadata(t.Context(), []byte(manifest)))
		start := &snapshot.Record{Kind: lineage.KindRun, Keeps: []snapshot.Keep{keep}}
		err := tx.Add(t.Context(), start, lineage.Start{Code: like.Code, Env: env, Manifest: keep.ID}, "")
		for id = start.ID; ends > 0 && err == nil; ends-- {
			end := &snapshot.Record{Kind: lineage.KindEnd, About: []snapshot.ID{id}}
			err = tx.Add(t.Context(), end, lineage.End{Run: id, Status: lineage.Succeeded, Manifest: keep.ID}, strings.Repeat("x", ends))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func TestCraftedRunsAreRefused(t *testing.T) {
	ctx, w := t.Context(), open(t, project(t), nil)
	real := must(repro.Record(ctx, w, copying("out")))
	const sound = `"exit_code":0,"command":["/bin/sh","-c",":"],"dir":"."`
	for manifest, ends := range map[string]int{
		`{` + sound + `}`:                                                      2,
		`{` + sound + `,"exact_command":[]}`:                                   1,
		`{` + sound + `,"dir":"../up"}`:                                        1,
		`{` + sound + `,"folders":["../../x"]}`:                                1,
		`{` + sound + `,"outputs":[` + strings.Repeat("{},", 200_000) + `{}]}`: 1,
	} {
		r, err := repro.Load(ctx, w.Repository, forge(t, w, real, real.Env, manifest, ends))
		if err == nil {
			_, err = repro.Replay(ctx, w.Repository, r, repro.ReplayOptions{Console: repro.Console{Starting: func(*repro.Run) { t.Errorf("%.99s ran", manifest) }}})
		}
		if err == nil {
			t.Errorf("%.99s was accepted", manifest)
		}
	}

	shown := must(repro.Load(ctx, w.Repository, forge(t, w, real, real.Env, `{`+sound+`,"exact_command":["b3RoZXI="]}`, 1)))
	if shown.Command[0] != "other" {
		t.Errorf("%q is shown, and another command would run", shown.Command)
	}

	input := real.Inputs[0].Version
	forge(t, w, real, input, `{}`, 0)
	if n := must(lineage.Open(w.Repository).Walk(ctx, []snapshot.ID{real.ID}, lineage.Query{})).Node(input); n.Name != "in" {
		t.Errorf("the input became %+v", n)
	}
}
