package main

import (
	"encoding/xml"
	"path/filepath"
	"strings"
	"testing"
)

func timed(step, tool string, times ...float64) *result {
	r := &result{Workload: "large", Step: step, Tool: tool}
	for _, s := range times {
		r.Samples = append(r.Samples, sample{Seconds: s})
	}
	return r
}

func TestVerdicts(t *testing.T) {
	hungry := timed("status", lineal, 1, 1, 1)
	hungry.Samples[1].PeakBytes = 512 * mib
	for row, rs := range map[string]results{
		"| large commit | within 1.3x of the floor | floor | 1.25 | 1.30 | met |": {
			timed("commit", lineal, 9, 2.5, 1), timed("commit", floor, 1, 3),
		},
		"| large upload | faster than the best | rclone | 2.00 | 1.00 | missed |": {
			timed("upload", lineal, 2), timed("upload", "restic", 4), timed("upload", "rclone", 1),
		},
		"| large upload | faster than the best | restic | 0.500 | 1.00 | not measured (no rclone) |": {
			timed("upload", lineal, 2), timed("upload", "restic", 4),
		},
		"| large far-download | 80% of its speed with no delay | lineal download | 1.50 | 1.25 | missed |": {
			timed("download", lineal, 2), timed("far-download", lineal, 3),
		},
		"| large status | peak memory under 256 MiB | 256 MiB | 2.00 | 1.00 | missed |": {hungry},
	} {
		r := &report{Results: rs, Verdicts: judge(rs)}
		if text := r.markdown(); !strings.Contains(text, row) {
			t.Errorf("no row\n%s\nin\n%s", row, text)
		}
	}
}

func TestSavedReportDrawsAChart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.json")
	saved := &report{CPU: "<a & b>", Results: results{timed("commit", lineal, 1.5), timed("commit", floor, 3)}}
	if err := saved.writeJSON(path); err != nil {
		t.Fatal(err)
	}
	var svg struct {
		Rects []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	if err := xml.Unmarshal([]byte(must(readReport(path)).chart()), &svg); err != nil {
		t.Fatal(err)
	}
	if len(svg.Rects) != 3 || svg.Rects[1].Width != "80" || svg.Rects[2].Width != "160" {
		t.Errorf("want a background, a half bar and a whole bar; got %v", svg.Rects)
	}
}
