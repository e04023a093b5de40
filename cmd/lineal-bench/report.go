package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/klauspost/cpuid/v2"
)

// A report is all that one run found. The Markdown and the chart are drawn from it.
type report struct {
	Time         time.Time         `json:"time"`
	System       string            `json:"system"`
	CPU          string            `json:"cpu"`
	Cores        int               `json:"cores"`
	Scale        float64           `json:"scale"`
	Repeats      int               `json:"repeats"`
	Patience     float64           `json:"patience_seconds,omitempty"`
	Flush        script            `json:"flush"`
	DelaySeconds float64           `json:"far_delay_seconds"`
	RateMiB      float64           `json:"far_mib_per_second"`
	Versions     map[string]string `json:"versions"`
	Results      results           `json:"results"`
	Verdicts     []verdict         `json:"verdicts"`
	Checks       []verdict         `json:"checks,omitempty"`
	Failures     []string          `json:"failures"`
}

func newReport(opts *options) *report {
	return &report{
		Time:         time.Now().UTC().Truncate(time.Second),
		System:       runtime.GOOS + "/" + runtime.GOARCH,
		CPU:          cpuid.CPU.BrandName,
		Cores:        runtime.NumCPU(),
		Scale:        opts.scale,
		Repeats:      opts.repeats,
		Patience:     opts.patience.Seconds(),
		Flush:        flush,
		DelaySeconds: opts.delay.Seconds(),
		RateMiB:      opts.rate,
		Versions:     map[string]string{},
		Results:      results{},
		Failures:     []string{},
	}
}

// readReports joins runs of different workloads, under the last one's conditions. No
// ratio is then taken across two runs.
func readReports(paths []string) (all *report, err error) {
	all = &report{}
	for _, path := range paths {
		r, err := readReport(path)
		if err != nil {
			return nil, err
		}
		for _, old := range all.Results {
			if slices.ContainsFunc(r.Results, func(res *result) bool { return res.Workload == old.Workload }) {
				return nil, fmt.Errorf("%s repeats the workload %s", path, old.Workload)
			}
		}
		r.Results, r.Checks, r.Failures = append(all.Results, r.Results...), append(all.Checks, r.Checks...), append(all.Failures, r.Failures...)
		all = r
	}
	return all, nil
}

var errNoResults = errors.New("is not a report with results")

func readReport(path string) (*report, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r := new(report)
	if err := json.Unmarshal(data, r); err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	if len(r.Results)+len(r.Checks) == 0 || slices.Contains(r.Results, nil) {
		return nil, fmt.Errorf("%s %w", path, errNoResults)
	}
	return r, nil
}

func (r *report) writeJSON(path string) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	// A run that is killed meanwhile must leave the samples that it saved before.
	if err := os.WriteFile(path+".new", append(data, '\n'), 0o666); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// resume takes over the samples and failures of a run that was cut off, if there
// was one.
func (r *report) resume(path string) error {
	old, err := readReport(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, errNoResults):
		return nil
	case err != nil:
		return err
	case old.System != r.System || old.CPU != r.CPU || old.Cores != r.Cores || old.Scale != r.Scale ||
		old.DelaySeconds != r.DelaySeconds || old.RateMiB != r.RateMiB || !maps.Equal(old.Versions, r.Versions):
		return fmt.Errorf("%s was measured with another machine, scale, link or tools; leave out -resume to replace it", path)
	}
	r.Results, r.Failures = old.Results, old.Failures
	return nil
}

func (r *report) conditions() string {
	text := fmt.Sprintf("%s, %d cores, %s; scale %g; median of %d", r.System, r.Cores, r.CPU, r.Scale, r.Repeats)
	if r.Patience > 0 {
		text += " (slow peers once)"
	}
	return text
}
