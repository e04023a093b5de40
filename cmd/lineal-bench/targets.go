package main

import (
	"fmt"
	"strings"
)

// best stands for the best of the peers that have the step.
const best = "best"

// A target bounds lineal's median, as a multiple of another in the same run.
type target struct {
	workload, step string
	text           string
	metric         metric
	against        string
	limit          float64
}

var targets = []target{
	{"small", "commit", "within 1.3x of the floor", seconds, floor, 1.3},
	{"small", "commit", "10x as fast as DVC", seconds, "dvc", 1.0 / 10},
	{"small", "status", "as fast as git", seconds, "git-lfs", 1},
	{"small", "recommit", "2x as fast as the best", seconds, best, 1.0 / 2},
	{"small", "recommit", "no more bytes than the best", storedMiB, best, 1},
	{"small", "restore", "within 1.3x of the floor", seconds, floor, 1.3},
	{"small", "upload", "3x as fast as the best", seconds, best, 1.0 / 3},
	{"small", "download", "1.5x as fast as the best", seconds, best, 1 / 1.5},

	{"large", "commit", "within 1.3x of the floor", seconds, floor, 1.3},
	{"large", "recommit", "2x as fast as the best", seconds, best, 1.0 / 2},
	{"large", "recommit", "a fifth of restic's bytes", storedMiB, "restic", 1.0 / 5},
	{"large", "restore", "within 1.3x of the floor", seconds, floor, 1.3},
	{"large", "upload", "faster than the best", seconds, best, 1},
	{"large", "download", "as fast as the best", seconds, best, 1},

	{"table", "commit", "faster than the best", seconds, best, 1},
	{"table", "commit", "within 1.15x of restic's bytes", storedMiB, "restic", 1.15},
	{"table", "recommit", "2x as fast as the best", seconds, best, 1.0 / 2},
	{"table", "recommit", "an eighth of restic's bytes", storedMiB, "restic", 1.0 / 8},
	{"table", "restore", "faster than the best", seconds, best, 1},
	{"table", "upload", "2x as fast as the best", seconds, best, 1.0 / 2},
	{"table", "download", "faster than the best", seconds, best, 1},
}

const (
	// farShare is how much of its speed with no delay lineal must keep on the far link.
	farShare = 0.8
	// memoryMiB bounds every sample of lineal, at any scale.
	memoryMiB = 256
)

const (
	met         = "met"
	missed      = "missed"
	notMeasured = "not measured"
)

// A verdict says whether a target holds. It does if Ratio is at most Limit.
type verdict struct {
	Workload string `json:"workload"`
	Step     string `json:"step"`
	Target   string `json:"target"`
	// Against is empty when there was nothing to take a ratio with.
	Against string  `json:"against"`
	Ratio   float64 `json:"ratio"`
	Limit   float64 `json:"limit"`
	Outcome string  `json:"outcome"`
	// Lacking names the figures that the verdict needs and the run does not have.
	Lacking string `json:"lacking,omitempty"`
}

// judge gives a verdict on each target of each step that the run includes.
func judge(rs results) []verdict {
	verdicts := []verdict{}
	for _, w := range workloads {
		for _, t := range targets {
			if t.workload == w.name && len(rs.at(t.workload, t.step)) > 0 {
				verdicts = append(verdicts, t.judge(rs))
			}
		}
		for _, near := range []string{string(upload), string(download)} {
			far := target{w.name, "far-" + near, "faster than the best", seconds, best, 1}
			if len(rs.at(w.name, far.step)) == 0 {
				continue
			}
			share := target{w.name, far.step, fmt.Sprintf("%g%% of its speed with no delay", 100*farShare), seconds, lineal, 1 / farShare}
			verdicts = append(verdicts, share.compare(rs, near, []string{lineal}), far.judge(rs))
		}
		if v, ok := judgeMemory(rs, w.name); ok {
			verdicts = append(verdicts, v)
		}
	}
	return verdicts
}

func (t target) judge(rs results) verdict {
	if t.against == best {
		return t.compare(rs, t.step, peersAt(t.step))
	}
	return t.compare(rs, t.step, []string{t.against})
}

// compare sets lineal against the least figure of the rivals at their step. If
// one is absent it may have been the best, so the ratio decides nothing.
func (t target) compare(rs results, step string, rivals []string) verdict {
	v := verdict{Workload: t.workload, Step: t.step, Target: t.text, Limit: t.limit, Outcome: notMeasured}
	var lacking []string
	ours := rs.find(t.workload, t.step, lineal)
	if ours == nil {
		lacking = append(lacking, lineal)
	}
	for _, rival := range rivals {
		theirs := rs.find(t.workload, step, rival)
		if step != t.step {
			rival += " " + step
		}
		if theirs == nil || theirs.spread(t.metric).median <= 0 {
			lacking = append(lacking, rival)
		} else if ours != nil {
			if ratio := ours.spread(t.metric).median / theirs.spread(t.metric).median; ratio >= v.Ratio {
				v.Ratio, v.Against = ratio, rival
			}
		}
	}
	if v.Lacking = strings.Join(lacking, ", "); v.Lacking == "" {
		v.decide()
	}
	return v
}

func (v *verdict) decide() {
	v.Outcome = missed
	if v.Ratio <= v.Limit {
		v.Outcome = met
	}
}

// judgeMemory judges lineal's hungriest step of a workload.
func judgeMemory(rs results, workload string) (v verdict, ok bool) {
	bound := fmt.Sprintf("%d MiB", memoryMiB)
	v = verdict{Workload: workload, Target: "peak memory under " + bound, Against: bound, Limit: 1}
	for _, step := range stepNames() {
		if r := rs.find(workload, step, lineal); r != nil {
			if ratio := r.spread(peakMiB).most / memoryMiB; ratio > v.Ratio {
				v.Ratio, v.Step = ratio, step
			}
		}
	}
	v.decide()
	return v, v.Ratio > 0
}
