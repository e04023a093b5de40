package main

import "slices"

// A sample is the cost of doing a step once.
type sample struct {
	Seconds    float64 `json:"seconds"`
	CPUSeconds float64 `json:"cpu_seconds"`
	// PeakBytes is zero where the system does not tell.
	PeakBytes   int64 `json:"peak_bytes"`
	StoredBytes int64 `json:"stored_bytes"`
	Requests    int64 `json:"requests"`
}

// then returns the cost of s followed by next. Its stored bytes are those of
// the last store that they reached.
func (s sample) then(next sample) sample {
	next.Seconds += s.Seconds
	next.CPUSeconds += s.CPUSeconds
	next.PeakBytes = max(next.PeakBytes, s.PeakBytes)
	next.Requests += s.Requests
	return next
}

// A metric is one figure of a sample.
type metric func(sample) float64

func seconds(s sample) float64    { return s.Seconds }
func cpuSeconds(s sample) float64 { return s.CPUSeconds }
func peakMiB(s sample) float64    { return float64(s.PeakBytes) / mib }
func storedMiB(s sample) float64  { return float64(s.StoredBytes) / mib }
func requests(s sample) float64   { return float64(s.Requests) }

// A result is one tool's samples for one step of one workload.
type result struct {
	Workload string   `json:"workload"`
	Step     string   `json:"step"`
	Tool     string   `json:"tool"`
	Samples  []sample `json:"samples"`
}

type spread struct{ median, least, most float64 }

func (r *result) spread(m metric) spread {
	var values []float64
	for _, s := range r.Samples {
		values = append(values, m(s))
	}
	slices.Sort(values)
	n := len(values)
	return spread{median: (values[(n-1)/2] + values[n/2]) / 2, least: values[0], most: values[n-1]}
}

type results []*result

// find returns nil for what was not measured.
func (rs results) find(workload, step, tool string) *result {
	for _, r := range rs {
		if r.Workload == workload && r.Step == step && r.Tool == tool && len(r.Samples) > 0 {
			return r
		}
	}
	return nil
}

// at returns the results of one step, in the order of the tools.
func (rs results) at(workload, step string) (found results) {
	for _, t := range tools {
		if r := rs.find(workload, step, t.name); r != nil {
			found = append(found, r)
		}
	}
	return found
}

func (rs *results) add(workload, step, tool string, s sample) {
	if r := rs.find(workload, step, tool); r != nil {
		r.Samples = append(r.Samples, s)
		return
	}
	*rs = append(*rs, &result{workload, step, tool, []sample{s}})
}
