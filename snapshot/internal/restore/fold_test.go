package restore

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/tree"
)

// A folding volume keeps the case of a new name and ignores it in look-ups, on
// any real disk. It tests this package's logic, and shows nothing of a real file
// system's own rules: its case tables, Unicode normalization or short names.
type folding struct {
	*disk.Dir
	// creating makes look-up and creation one step, as they are in a kernel.
	creating sync.Mutex
}

func (f *folding) resolve(path string) (found string) {
	for name := range strings.SplitSeq(path, "/") {
		entries, _ := os.ReadDir(f.Path(found))
		for _, e := range entries {
			if strings.EqualFold(e.Name(), name) {
				name = e.Name()
			}
		}
		found = tree.Join(found, name)
	}
	return found
}

func (f *folding) Stat(path string) (disk.Stat, error)   { return f.Dir.Stat(f.resolve(path)) }
func (f *folding) Readlink(path string) (string, error)  { return f.Dir.Readlink(f.resolve(path)) }
func (f *folding) Open(path string) (*disk.File, error)  { return f.Dir.Open(f.resolve(path)) }
func (f *folding) Remove(path string, k disk.Kind) error { return f.Dir.Remove(f.resolve(path), k) }
func (f *folding) Rename(from, to string) error          { return f.Dir.Rename(f.resolve(from), f.resolve(to)) }

func (f *folding) Mkdir(path string) error {
	f.creating.Lock()
	defer f.creating.Unlock()
	return f.Dir.Mkdir(f.resolve(path))
}

func (f *folding) Symlink(target, path string) error {
	f.creating.Lock()
	defer f.creating.Unlock()
	return f.Dir.Symlink(target, f.resolve(path))
}

func (f *folding) Create(path string, executable bool) (*disk.File, error) {
	f.creating.Lock()
	defer f.creating.Unlock()
	return f.Dir.Create(f.resolve(path), executable)
}

func TestDiskThatFoldsCase(t *testing.T) {
	outside := t.TempDir()
	both := layout{"A.jpg": "file:upper", "a.jpg": "file:lower"}
	through := layout{"D": "link:" + outside, "d": "folder", "d/x": "file:x"}
	for name, c := range map[string]struct {
		have, want layout
		clashes    bool
	}{
		"both are new":        {layout{"other": "file:o"}, both, true},
		"one is right":        {layout{"a.jpg": "file:lower"}, both, true},
		"the other is right":  {layout{"A.jpg": "file:upper"}, both, true},
		"one differs":         {layout{"a.jpg": "file:mine"}, both, true},
		"in a new folder":     {layout{}, layout{"d": "folder", "d/A": "file:1", "d/a": "file:2"}, true},
		"two folders":         {layout{"d": "folder"}, layout{"D": "folder", "D/x": "file:1", "d": "folder"}, true},
		"through a new link":  {layout{}, through, true},
		"through an old link": {layout{"D": "link:" + outside}, through, true},
		"renamed file":        {layout{"a.jpg": "file:1"}, layout{"A.jpg": "file:1"}, false},
		"renamed folder":      {layout{"D": "folder", "D/x": "file:1"}, layout{"d": "folder", "d/x": "file:1"}, false},
		"link becomes folder": {layout{"D": "link:" + outside}, layout{"d": "folder", "d/x": "file:1"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			f, base := newFixture(t), c.have.write(t, t.TempDir())
			dir, err := disk.Open(base)
			check(t, err)
			err = f.apply(newPlan(f.ctx, f.options(f.craft(c.want), base, ""), &folding{Dir: dir}))
			if blocked, ok := errors.AsType[*BlockedError](err); !c.clashes {
				check(t, err)
				c.want.expect(t, base)
			} else if !ok || !strings.Contains(blocked.Reason, "case") {
				t.Fatalf("got %v, want a clash", err)
			} else {
				c.have.expect(t, base)
			}
			layout{}.expect(t, outside)
		})
	}
}
