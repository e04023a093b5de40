package prov_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"time"

	"lineal/lineage"
	"lineal/lineage/prov"
	"lineal/snapshot"
)

// Write a repository that knows of one run, and list the kinds of statement in the document.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	w, err := snapshot.Init(ctx, dir, snapshot.Options{})
	check(err)
	defer w.Close()
	check(lineage.Open(w.Repository).Append(ctx, []lineage.Event{{Fact: &lineage.Fact{
		Time: time.Now(), Evidence: lineage.Reported, Job: lineage.Name{Namespace: "airflow", Name: "sum"},
		Run: lineage.RunIDOf("first"), State: lineage.StateComplete,
		Inputs: []lineage.Use{{Name: lineage.Name{Namespace: "s3://shop", Name: "orders"}}},
	}}}))

	var text bytes.Buffer
	check(prov.Write(ctx, &text, w.Repository, nil))
	var document map[string]any
	check(json.Unmarshal(text.Bytes(), &document))
	fmt.Println(slices.Sorted(maps.Keys(document)))
	// Output: [activity entity prefix used wasAssociatedWith]
}
