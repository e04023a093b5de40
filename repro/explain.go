package repro

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"lineal/lineage"
)

// explain says what is known of why a replay is not identical, the surest first.
func (s *stage) explain(ctx context.Context, o *Outcome) (reasons []string) {
	add := func(format string, args ...any) { reasons = append(reasons, fmt.Sprintf(format, args...)) }
	found := false
	switch {
	case o.Interrupted:
		return []string{"the command was interrupted"}
	case o.Verdict == Failed && o.ExitCode == *s.of.ExitCode:
		add("the command ended with exit status %d, as it did in the recorded run", o.ExitCode)
		found = true
	case o.Verdict == Failed:
		add("the command ended with exit status %d; the recorded run had %d", o.ExitCode, *s.of.ExitCode)
	case s.of.Status != lineage.Succeeded:
		add("the command succeeded, but the recorded run is marked as %s", s.of.Status)
	case len(s.of.Outputs) == 0:
		add("the command printed something else")
	}
	if last := s.lastWords(); o.Verdict == Failed && last != "" {
		add("its last words: %s", last)
		causes := s.causesIn(ctx, last)
		reasons, found = append(reasons, causes...), found || len(causes) > 0
	}
	for _, name := range slices.Sorted(maps.Keys(s.of.Metrics)) {
		if now, ok := s.Metrics[name]; ok && now != s.of.Metrics[name] {
			add("the metric %s was %s, now %s", name, s.of.Metrics[name], now)
		}
	}
	for i, out := range s.of.Outputs {
		if out.Existed && o.Outputs[i].Verdict == Different && !s.isInput(out.Dataset) {
			add("%s was there before the recorded run; if the command reads it, it needed -i too", out.Dataset)
		}
	}
	for _, warning := range s.of.Warnings {
		add("when it was recorded: %s", warning)
	}
	if found {
		return reasons
	}
	const unseen = "an unseeded random number, the clock, a variable, the network, or a file that was ignored or not declared with -i"
	if slices.ContainsFunc(s.Drift, func(d Drift) bool { return !d.IsAddition() }) {
		add("the code, inputs and parameters match, and the environment does not; if the drift is not to blame, look for %s", unseen)
	} else {
		add("the code, inputs, parameters and recorded software match; what is left is %s", unseen)
	}
	return reasons
}

func (s *stage) isInput(dataset string) bool {
	return slices.ContainsFunc(s.Inputs, func(in Input) bool { return in.Dataset == dataset })
}

// lastWords returns the end of the last line that the command printed.
func (s *stage) lastWords() string {
	size, _ := s.log.Seek(0, io.SeekEnd)
	tail := make([]byte, min(size, 400))
	n, _ := s.log.ReadAt(tail, size-int64(len(tail)))
	text := strings.TrimSpace(regexp.MustCompile(`\x1b\[[0-9;]*m`).ReplaceAllString(string(tail[:n]), ""))
	return strings.ToValidUTF8(text[strings.LastIndexAny(text, "\r\n")+1:], "")
}

// causesIn looks in an error message for the names of things that the replay lacks.
func (s *stage) causesIn(ctx context.Context, message string) (causes []string) {
	datasets, _ := s.repo.Datasets(ctx) // without them there is only less to say
	message = strings.ReplaceAll(message, s.Root+string(os.PathSeparator), "")
	for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return strings.ContainsRune(" '\"`:,()[]", r) }) {
		module, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(word, "_", "-")), ".")
		if i := slices.IndexFunc(s.Drift, func(d Drift) bool { return d.Name == module && (d.Kind == "package" || d.Kind == "conda") }); i >= 0 {
			causes = append(causes, fmt.Sprintf("that names the %s", s.Drift[i]))
		}
		name := path.Join(s.Dir, word)
		if _, err := os.Lstat(at(s.Root, name)); err == nil || slices.ContainsFunc(s.of.Outputs, func(out Output) bool { return under(name, out.Dataset) }) {
			continue
		}
		if i := slices.IndexFunc(datasets, func(dataset string) bool { return under(name, dataset) }); i >= 0 && !s.isInput(datasets[i]) {
			causes = append(causes, fmt.Sprintf("that names the dataset %s, which the run did not declare with -i", datasets[i]))
		} else if info, err := os.Stat(at(s.of.Root, name)); err == nil && !info.IsDir() {
			causes = append(causes, fmt.Sprintf("that names %s, which is in the workspace but was not stored with the code; it may be ignored", name))
		}
	}
	return slices.Compact(causes)
}
