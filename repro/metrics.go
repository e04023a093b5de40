package repro

import (
	"maps"
	"path"
	"slices"
	"strings"

	"lineal/repro/internal/metrics"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
)

// A Metric is a number as a run wrote it, or else NaN, Infinity or -Infinity. In
// JSON those three are strings.
type Metric = metrics.Value

// maxFoundMetrics is how many undeclared files of metrics a run may have, and have read.
const maxFoundMetrics = 3

// findMetrics reads the declared files of metrics, or else those that look like it.
func (c *closer) findMetrics(plan *outputPlan) {
	if len(c.Declared.Metrics) == 0 {
		c.MetricsFiles = nil
		for _, p := range plan.products {
			for _, key := range p.keys {
				if !observe.IsMetrics(key) || p.Source != "" || !slash.IsPlain(key) {
					continue
				}
				if values, err := metrics.ReadFile(slash.At(c.Root, key)); err == nil && len(values) > 0 {
					c.MetricsFiles = append(c.MetricsFiles, key)
				}
			}
		}
		if len(c.MetricsFiles) > maxFoundMetrics {
			c.MetricsFiles = nil
		}
	}
	c.readMetrics(func(name string) string {
		if !slices.ContainsFunc(plan.products, func(p *product) bool { return p.wrotePath(name) }) {
			return ""
		}
		return slash.At(c.Root, name)
	})
}

// readMetrics reads the metrics files from where written says they are, which is "" for
// one that the run did not write. With several, each name begins with its file's.
func (e *execution) readMetrics(written func(name string) string) {
	e.Metrics = map[string]Metric{}
	for _, name := range e.MetricsFiles {
		place := written(name)
		if place == "" {
			continue
		}
		values, err := metrics.ReadFile(place)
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
	if e.Client != nil {
		maps.Copy(e.Metrics, e.Client.Metrics)
	}
}
