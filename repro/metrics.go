package repro

import (
	"path"
	"strings"

	"lineal/repro/internal/metrics"
)

// A Metric is a number as a run wrote it, or else NaN, Infinity or -Infinity. In
// JSON those three are strings.
type Metric = metrics.Value

// readMetrics reads those of the metrics files under root that the run wrote. With
// several files, each name begins with its file's.
func (e *execution) readMetrics(root string, wrote func(path string) bool) {
	e.Metrics = map[string]Metric{}
	for _, name := range e.MetricsFiles {
		if !wrote(name) {
			continue
		}
		values, err := metrics.ReadFile(at(root, name))
		if err != nil {
			e.warn("no metrics were read from %s: %v", name, err)
		}
		for key, value := range values {
			if len(e.MetricsFiles) > 1 {
				key = strings.TrimSuffix(name, path.Ext(name)) + "." + key
			}
			e.Metrics[key] = value
		}
	}
}
