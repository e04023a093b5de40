package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"lineal/cmd/lineal/internal/term"
	"lineal/snapshot"
)

func size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

func count[N int | int64](n N, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return humanize.Comma(int64(n)) + " " + thing
}

func extent(n snapshot.Node) string { return count(n.Files, "file") + ", " + size(n.Size) }

// when is in UTC, as dates in refs are.
func when(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func firstLine(message string) string {
	line, _, _ := strings.Cut(message, "\n")
	return strings.TrimSuffix(line, "\r")
}

// pairs writes a map as K=V, by name.
func pairs[V any](m map[string]V) string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		all = append(all, key+"="+term.Quote(fmt.Sprint(m[key])))
	}
	return strings.Join(all, " ")
}

// records says how many records there are of the kinds that people care about.
func records(counts map[string]int) string {
	var all []string
	for _, kind := range [][2]string{{"version", "version"}, {"run", "run"}, {"move", "ref move"}, {"expiry", "expiry record"}, {"facts", "event file"}, {"alias", "alias record"}, {"erasure", "erasure"}, {"forgetting", "forgotten dataset"}, {"rows", "row lineage record"}} {
		if n := counts[kind[0]]; n > 0 {
			all = append(all, count(n, kind[1]))
		}
	}
	if all == nil && counts["run end"] > 0 {
		return count(counts["run end"], "run result")
	}
	return strings.Join(all, ", ")
}

func each[T, U any](items []T, text func(T) U) (all []U) {
	for _, item := range items {
		all = append(all, text(item))
	}
	return all
}

const codeHint = "that is the run's code; for an output, name RUN:PATH or DATASET@RUN"

// isCode reports whether a target is in a run's code, and not in a dataset.
func isCode(t *snapshot.Target) bool { return t.Version.Dataset == "code of run" }

// nameOf returns a target as people know it.
func nameOf(t *snapshot.Target) string {
	if isCode(t) {
		return "the code of run " + strings.TrimSuffix(t.Version.ID.Short()+":"+t.Path, ":")
	}
	return t.String()
}
