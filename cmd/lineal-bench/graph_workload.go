package main

import (
	"bufio"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"time"
)

// In the graph workload the first datasets are sources. Each later one is written by one
// job that reads ten others: nine of the window before it, and one source, low numbers far
// more often. So three hops reach about a thousand datasets, and t0 feeds a tenth of all jobs.
const (
	graphDatasets, graphSources, graphWindow = 2_000_000, 1_000, 20_000
	graphNamespace                           = "bench://wh"
)

// graphJobs yields each written dataset with the ten that it is made from.
func graphJobs(datasets int) iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		r := newRandom(7)
		for child := graphSources; child < datasets; child++ {
			parents, first := []int{int(math.Pow(r.Float64(), 3) * graphSources)}, max(0, child-graphWindow)
			for len(parents) < 10 {
				if parent := first + r.IntN(child-first); !slices.Contains(parents, parent) {
					parents = append(parents, parent)
				}
			}
			if slices.Sort(parents); !yield(child, parents) {
				return
			}
		}
	}
}

func appendEvent(b []byte, child int, parents []int) []byte {
	dataset := func(n int) {
		b = append(strconv.AppendInt(append(b, `{"namespace":"`+graphNamespace+`","name":"t`...), int64(n), 10), `"},`...)
	}
	b = fmt.Appendf(b, `{"eventType":"COMPLETE","eventTime":"%s","producer":"https://example.com/bench",`+
		`"schemaURL":"https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",`+
		`"run":{"runId":"00000000-0000-4000-8000-%012x"},"job":{"namespace":"bench","name":"j%[2]d"},"inputs":[`,
		time.Unix(int64(1_700_000_000+child), 0).UTC().Format(time.RFC3339), child)
	for _, parent := range parents {
		dataset(parent)
	}
	b = append(b[:len(b)-1], `],"outputs":[`...)
	dataset(child)
	return append(b[:len(b)-1], "]}\n"...)
}

// oneMore returns an event that adds a dataset after the given one, and reads the hub.
func oneMore(last int) []byte {
	return appendEvent(nil, last+1, []int{0, last - 8, last - 7, last - 6, last - 5, last - 4, last - 3, last - 2, last - 1, last})
}

func writeEvents(path string, datasets int) error {
	return writeFile(path, func(out *bufio.Writer) error {
		for child, parents := range graphJobs(datasets) {
			_, _ = out.Write(appendEvent(out.AvailableBuffer(), child, parents)) // Flush reports it
		}
		return nil
	})
}

func writePairs(path string, datasets int) error {
	return writeFile(path, func(out *bufio.Writer) error {
		for child, parents := range graphJobs(datasets) {
			for _, parent := range parents {
				line := append(strconv.AppendInt(out.AvailableBuffer(), int64(parent), 10), ',')
				_, _ = out.Write(append(strconv.AppendInt(line, int64(child), 10), '\n')) // Flush reports it
			}
		}
		return nil
	})
}
