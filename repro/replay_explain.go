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
	"lineal/repro/internal/settings"
	"lineal/repro/internal/slash"
)

// explain says what is known of why a replay is not identical, the surest first.
func (s *stage) explain(ctx context.Context, o *Outcome) {
	defer func() { o.Reasons = append(o.Reasons, slices.Concat(o.facts, o.guesses)...) }()
	add := func(format string, args ...any) { o.facts = append(o.facts, fmt.Sprintf(format, args...)) }
	found := false
	switch {
	case o.Interrupted:
		add("the command was interrupted")
		return
	case s.missedBlock():
		add("the program ended with exit status %d, and did not get to the end of that run", o.ExitCode)
	case o.Verdict == Failed && o.ExitCode == *s.of.ExitCode:
		add("the command ended with exit status %d, as it did in the recorded run", o.ExitCode)
		found = true
	case o.Verdict == Failed:
		add("the command ended with exit status %d; the recorded run had %d", o.ExitCode, *s.of.ExitCode)
	case s.of.Status != lineage.Succeeded:
		add("the command succeeded, but the recorded run is marked as %s", s.of.Status)
	case len(o.Outputs) == 0:
		add("the command printed something else")
	}
	if last := s.lastWords(); o.Verdict == Failed && last != "" {
		add("its last words: %s", last)
		causes := s.causesIn(ctx, last)
		o.facts, found = append(o.facts, causes...), found || len(causes) > 0
	}
	erased := s.erasedFacts(ctx)
	o.facts, found = append(o.facts, erased...), found || len(erased) > 0
	for _, one := range s.swaps {
		add("it read %s as the replay of run %s made it, which is not as it was recorded", path.Join(one.out.Dataset, one.inner), one.run.Short())
		found = true
	}
	for _, name := range slices.Sorted(maps.Keys(s.of.Metrics)) {
		if now, ok := s.Metrics[name]; ok && now != s.of.Metrics[name] {
			add("the metric %s was %s, now %s", name, s.of.Metrics[name], now)
		}
	}
	for _, j := range o.Outputs {
		if dataset, _ := s.repo.DatasetAt(ctx, j.Dataset); j.Extra && s.wasThere(ctx, dataset) {
			s.suspects = append(s.suspects, j.Dataset+" was there before the recorded run, which may have skipped making it; replay the run that made it")
		}
	}
	if o.facts, found = append(o.facts, s.suspects...), found || len(s.suspects) > 0; len(s.unset) > 0 {
		add("the recorded run had secrets that the replay lacked: %s", strings.Join(s.unset, ", "))
	}
	if len(s.of.Hosts) > 0 && !s.Network && s.Sandbox != NoSandbox {
		add("the recorded run reached for %s, and the replay had no network; --network allows it", slash.Some(s.of.Hosts))
	}
	if s.of.Stdin == pipe {
		add("the recorded run's standard input was a pipe, and what came through it was not captured")
	}
	for i, out := range s.of.Outputs {
		if out.Existed && o.Outputs[i].Verdict == Different && s.of.input(out.Dataset) == nil && !s.of.sawAll() {
			add("%s was there before the recorded run; if the command reads it, it needed -i too", out.Dataset)
		}
	}
	for _, warning := range s.of.Warnings {
		add("when it was recorded: %s", warning)
	}
	if !found {
		o.guesses = s.guess(o)
	}
}

// wasThere reports whether a dataset had a version before the recorded run.
func (s *stage) wasThere(ctx context.Context, dataset string) bool {
	for v, err := range s.repo.Versions(ctx, dataset) {
		if err != nil || v.Time.Before(s.of.Started) {
			return err == nil
		}
	}
	return false
}

// guess says what is left to blame.
func (s *stage) guess(o *Outcome) []string {
	unseen := "an unseeded random number, the order of threads or of a folder's files, the clock, or a file or variable that was not recorded"
	if s.of.sawAll() && o.Verdict == Failed {
		unseen = "a file, program or variable that was not recorded"
	} else if !s.of.sawAll() {
		unseen = "a file that was ignored or not declared with -i, the network, an unseeded random number, or the clock"
	}
	if len(s.blanks) > 0 {
		unseen = "a file that was left out and that the command opened this time, " + unseen
	}
	software := slices.ContainsFunc(s.Drift, func(d Drift) bool { return !d.IsAddition() && d.Kind != "machine" })
	var guess string
	switch {
	case s.of.Reported != nil:
		guess = "the software that it ran on is not known, and may differ; else look for a file that " + s.of.Reported.Tool + " was not told of, the network, an unseeded random number, or the clock"
	case software:
		guess = "the code, inputs and parameters match, and the software does not; if that drift is not to blame, look for " + unseen
	case slices.ContainsFunc(s.Drift, func(d Drift) bool { return d.Kind == "machine" }):
		guess = "the code, inputs, parameters and software match, and the machine does not, which can change the last digits of a number; else look for " + unseen
	default:
		guess = "the recorded code, inputs, parameters, software and machine match; look for " + unseen
	}
	if o.Verdict == Failed {
		return []string{guess}
	}
	if s.Repeat < 2 {
		guess += "; --repeat 5 tells chance from the rest"
	}
	return append([]string{guess}, settings.Determinism(s.importedPackages(), len(s.of.Machine.GPUs) > 0)...)
}

// importedPackages returns the recorded packages that the code imports.
func (s *stage) importedPackages() (names []string) {
	imports, modules := regexp.MustCompile(`(?m)^\s*(?:import|from)\s+(\w+)`), map[string]bool{}
	read := pathsOf(withUse(s.files, Code))
	_ = s.eachText(func(name, text string, isSource bool) { // with fewer files there is only less to say
		if isSource && (!s.of.sawAll() || slices.Contains(read, name)) {
			for _, match := range imports.FindAllStringSubmatch(text, -1) {
				modules[strings.ReplaceAll(match[1], "_", "-")] = true
			}
		}
	})
	modules["scikit-learn"], modules["pytorch"] = modules["sklearn"], modules["torch"]
	for _, p := range s.recorded.Packages {
		names = append(names, p.Name)
	}
	for _, p := range s.recorded.Conda {
		names = append(names, p.Name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !modules[name] })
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
	if strings.Contains(message, "Read-only file system") || s.Sandbox == Landlock && strings.Contains(message, "Permission denied") {
		causes = append(causes, "the sandbox refused that; --sandbox none runs without one")
	}
	datasets, _ := s.repo.Datasets(ctx) // without them there is only less to say
	for _, root := range []string{s.Root, s.of.Root} {
		message = strings.ReplaceAll(message, root+string(os.PathSeparator), "")
	}
	for word := range strings.FieldsFuncSeq(message, func(r rune) bool { return strings.ContainsRune(" '\"`:,()[]", r) }) {
		module, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(word, "_", "-")), ".")
		if i := slices.IndexFunc(s.Drift, func(d Drift) bool { return d.Name == module && (d.Kind == "package" || d.Kind == "conda") }); i >= 0 {
			causes = append(causes, fmt.Sprintf("that names the %s", s.Drift[i]))
		}
		name := path.Join(s.of.Dir, word)
		if _, err := os.Lstat(slash.At(s.Root, name)); err == nil || slices.ContainsFunc(s.of.Outputs, func(out Output) bool { return slash.Under(name, out.Dataset) }) {
			continue
		}
		why := "which the recorded run did not open"
		if !s.of.sawAll() {
			why = "which the run did not declare with -i"
		}
		if s.of.block() != nil {
			why = "which the run did not declare with run.input"
		}
		if i := slices.IndexFunc(datasets, func(dataset string) bool { return slash.Under(name, dataset) }); i >= 0 && s.of.input(datasets[i]) == nil {
			causes = append(causes, fmt.Sprintf("that names the dataset %s, %s", datasets[i], why))
		} else if info, err := os.Stat(slash.At(s.of.Root, name)); err == nil && !info.IsDir() {
			causes = append(causes, fmt.Sprintf("that names %s, which is in the workspace but was not stored with the code; declare it with -i", name))
		}
	}
	return slices.Compact(causes)
}
