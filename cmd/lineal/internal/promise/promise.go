// Package promise lists what programs may rely on, one fact to a line, and compares that
// with what was promised before. Only tests import it.
//
// Start at [Load] and [Hold].
package promise

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

// optional ends the line of a key that may be absent or null. To be always there keeps
// that promise.
const optional = " optional"

// Hold fails if a line of the file is not among the facts, or a fact is not in the file.
// With update it adds the new facts. It never removes a line.
func Hold(t *testing.T, file string, facts []string, update bool) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil && (!update || !errors.Is(err, fs.ErrNotExist)) {
		t.Fatal(err)
	}
	promised := lines(string(data))
	broken, added := compare(promised, facts)
	if len(broken) > 0 {
		t.Errorf("broken promise: a release has these lines of %s, and the code no longer does:\n%s", file, some(broken))
	}
	if update && len(broken) == 0 {
		if err := os.WriteFile(file, []byte(strings.Join(sorted(append(promised, added...)), "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if len(added) > 0 {
		t.Errorf("%s lacks these lines. To promise them for good: go test ./cmd/lineal -run Promises -update\n%s", file, some(added))
	}
}

func compare(promised, facts []string) (broken, added []string) {
	promised, facts = sorted(promised), sorted(facts)
	has := func(lines []string, line string) bool {
		_, found := slices.BinarySearch(lines, line)
		return found
	}
	for _, line := range promised {
		if !has(facts, line) && !has(facts, strings.TrimSuffix(line, optional)) {
			broken = append(broken, line)
		}
	}
	return broken, slices.DeleteFunc(facts, func(line string) bool { return has(promised, line) })
}

func sorted(lines []string) []string { return slices.Compact(slices.Sorted(slices.Values(lines))) }

func some(lines []string) string {
	if len(lines) > 40 {
		lines = append(lines[:40:40], "and more")
	}
	return strings.Join(lines, "\n")
}
