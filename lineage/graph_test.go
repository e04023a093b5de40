package lineage_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"lineal/lineage"
	"lineal/snapshot"
)

// A world is a workspace, and a plain copy of the edges that were put in it.
type world struct {
	*testing.T
	ctx   context.Context
	w     *snapshot.Workspace
	edges [][2]snapshot.ID
	runs  map[snapshot.ID]bool
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newWorld(t *testing.T, opts snapshot.Options) *world {
	w := must(snapshot.Init(t.Context(), t.TempDir(), opts))
	t.Cleanup(func() { w.Close() })
	return &world{T: t, ctx: t.Context(), w: w, runs: map[snapshot.ID]bool{}}
}

func (x *world) write(name, text string) {
	path := filepath.Join(x.w.Root(), name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		x.Fatal(err)
	}
}

// grow adds random runs in one entry, each reading some of the versions so far.
func (x *world) grow(random *rand.Rand, versions []snapshot.ID, runs int) []snapshot.ID {
	err := x.w.Update(x.ctx, "run", nil, func(tx *snapshot.Tx) error {
		file := func(text string) snapshot.Node { return must(tx.Store(x.ctx, bytes.NewReader([]byte(text)))) }
		for range runs {
			start := lineage.Start{Job: fmt.Sprint("job", random.Int()), Code: file(fmt.Sprint("code", random.IntN(3))), Env: file("env").ID}
			for i := random.IntN(4); i > 0 && len(versions) > 0; i-- {
				start.Inputs = append(start.Inputs, versions[random.IntN(len(versions))])
			}
			run := &snapshot.Record{Kind: lineage.KindRun}
			if err := tx.Add(x.ctx, run, start, ""); err != nil {
				return err
			}
			for _, from := range append(start.Inputs, start.Code.ID, start.Env) {
				x.edges, x.runs[run.ID] = append(x.edges, [2]snapshot.ID{from, run.ID}), true
			}
			for i := range random.IntN(3) {
				v := &snapshot.Version{Dataset: fmt.Sprint("d", i), Root: file(fmt.Sprint(random.IntN(5))), Run: run.ID}
				if err := tx.Produce(x.ctx, v); err != nil {
					return err
				}
				x.edges, versions = append(x.edges, [2]snapshot.ID{run.ID, v.ID}), append(versions, v.ID)
			}
		}
		return nil
	})
	if err != nil {
		x.Fatal(err)
	}
	return versions
}

// naive relaxes every edge until no depth falls.
func (x *world) naive(from snapshot.ID, q lineage.Query) map[snapshot.ID]int {
	depths := map[snapshot.ID]int{from: 0}
	for changed := true; changed; {
		changed = false
		for _, e := range x.edges {
			if q.Direction == lineage.Upstream {
				e[0], e[1] = e[1], e[0]
			}
			depth, reached := depths[e[0]]
			if !x.runs[e[0]] || e[0] == from {
				depth++
			}
			if old, known := depths[e[1]]; reached && (!known || depth < old) && (q.Depth == 0 || depth <= q.Depth) {
				depths[e[1]], changed = depth, true
			}
		}
	}
	return depths
}

func TestWalkAgreesWithANaiveSearchAndWithARebuiltIndex(t *testing.T) {
	for seed := range uint64(4) {
		random, x := rand.New(rand.NewPCG(seed, 0)), newWorld(t, snapshot.Options{})
		graph := lineage.Open(x.w.Repository)
		var versions []snapshot.ID
		for range 3 {
			versions = x.grow(random, versions, 12)
			must(graph.Walk(x.ctx, versions, lineage.Query{})) // so that the index grows in steps
		}
		for i := range 30 {
			from := x.edges[random.IntN(len(x.edges))][random.IntN(2)]
			q := lineage.Query{Direction: random.IntN(2) == 0, Depth: random.IntN(4)}
			want, got := x.naive(from, q), map[snapshot.ID]int{}
			result := must(graph.Walk(x.ctx, []snapshot.ID{from}, q))
			for _, n := range result.Nodes {
				got[n.ID] = n.Depth
			}
			if !maps.Equal(got, want) || len(result.Nodes) != len(want) || result.Truncated {
				t.Fatalf("seed %d, %+v: got %v, want %v", seed, q, got, want)
			}
			for _, e := range result.Edges {
				if !slices.Contains(x.edges, [2]snapshot.ID{e.From, e.To}) || result.Node(e.From) == nil || result.Node(e.To) == nil {
					t.Fatalf("seed %d: a stray edge %v", seed, e)
				}
			}
			q.Limit = 1 + random.IntN(len(want))
			cut := must(graph.Walk(x.ctx, []snapshot.ID{from}, q))
			if len(cut.Nodes) != min(len(want), q.Limit+1) || cut.Truncated != (len(want) > q.Limit+1) {
				t.Fatalf("seed %d, %+v: %d of %d nodes, truncated %v", seed, q, len(cut.Nodes), len(want), cut.Truncated)
			}
			if i%5 == 0 {
				x.spoil(random, "graph.db")
				if again := must(graph.Walk(x.ctx, []snapshot.ID{from}, q)); !bytes.Equal(must(json.Marshal(again)), must(json.Marshal(cut))) {
					t.Fatalf("seed %d: a rebuilt index answers differently", seed)
				}
			}
		}
	}
}

// spoil deletes an index, cuts it short, or changes some of its bytes.
func (x *world) spoil(random *rand.Rand, name string) {
	path := filepath.Join(x.w.Root(), ".lineal", "cache", name)
	data := must(os.ReadFile(path))
	switch random.IntN(3) {
	case 0:
		data = nil
	case 1:
		data = data[:random.IntN(len(data))]
	default:
		for range 50 {
			data[random.IntN(len(data))]++
		}
	}
	if os.Remove(path); data != nil {
		x.write(filepath.Join(".lineal", "cache", name), string(data))
	}
}
