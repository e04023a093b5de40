//go:build slow

package team

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"lineal/objstore/storetest"
)

// A mutation takes one safety step out of a file, named from the module's root.
type mutation struct{ name, file, old, new string }

var mutations = []mutation{
	{"a writer ignores that gc freed content", "snapshot/tx.go", "stale = st.freed != tx.freed", "stale = false"},
	{"a writer adds packs that gc retired", "snapshot/append.go", "if c.retired(keys...) {", "if false {"},
	{"a writer takes any entry for its own", "objstore/journal/log.go", "found.Token != e.Token", "found == nil"},
	{"gc does not spare the entries that it missed", "snapshot/retire.go", "if err := spare(tx); err != nil {", "if err := l.update(ctx, r); err != nil {"},
	{"gc retires orphans that an entry has since added", "snapshot/retire.go", "slices.DeleteFunc(slices.Clone(job.orphans), l.knows)", "job.orphans"},
	{"eviction does not check the remote", "snapshot/evict.go", "c.extent(id) == content.Sparse || !c.has(id)", "false"},
	{"a copy ignores the destination's erasures", "snapshot/internal/content/copy.go", "c.Erasing[id] || c.To.Erased().Has(id)", "c.Erasing[id]"},
	{"a push is not searched for erased rows", "snapshot/erase_search.go", "rules[v.Dataset] == nil ||", "true ||"},
	{"a process keeps tables older than its records", "snapshot/repository.go", "return r.reach(ctx, at)", "return r.reach(ctx, 0*at)"},
}

// TestSimulationFindsBugs builds the simulation with each step left out.
func TestSimulationFindsBugs(t *testing.T) {
	goTool, root := storetest.Program(t, "go"), must(filepath.Abs("../../.."))(t)
	for _, m := range mutations {
		t.Run(m.name, func(t *testing.T) {
			dir, file := t.TempDir(), filepath.Join(root, filepath.FromSlash(m.file))
			source := string(must(os.ReadFile(file))(t))
			if n := strings.Count(source, m.old); n != 1 {
				t.Fatalf("%s has %q %d times, want once", m.file, m.old, n)
			}
			mutant, overlay := filepath.Join(dir, "mutant.go"), filepath.Join(dir, "overlay.json")
			check(t, os.WriteFile(mutant, []byte(strings.Replace(source, m.old, m.new, 1)), 0o666))
			check(t, os.WriteFile(overlay, must(json.Marshal(map[string]any{"Replace": map[string]string{file: mutant}}))(t), 0o666))

			cmd := exec.CommandContext(t.Context(), goTool, "test", "-overlay", overlay, "-vet=off", "-run", "^TestSimulation$", ".", "-schedules", "5000")
			output, err := cmd.CombinedOutput()
			verdict := regexp.MustCompile(`schedule \d+ failed.{0,200}`).Find(output)
			if err == nil || verdict == nil {
				t.Fatalf("the simulation did not catch it: %v\n%s", err, output[max(0, len(output)-2000):])
			}
			t.Logf("%s", verdict)
		})
	}
}
