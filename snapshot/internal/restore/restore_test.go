package restore

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lineal/objstore"
	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/tree"
)

func TestCraftedNamesChangeNothing(t *testing.T) {
	f, base := newFixture(t), t.TempDir()
	have := layout{"in": "folder", "in/mine": "file:mine", "out": "folder"}
	have.write(t, base)
	folder := f.craft(layout{"x": "file:crafted"})
	link := tree.NewLink("../out")
	for name, entries := range map[string][]tree.Entry{
		"parent":           {{Name: "..", Node: folder}},
		"separator":        {{Name: "../out", Node: folder}},
		"absolute":         {{Name: filepath.Join(base, "out"), Node: folder}},
		"link then folder": {{Name: "d", Node: link}, {Name: "d", Node: folder}},
		"under a link":     {{Name: "d", Node: link}, {Name: "d/e", Node: folder}},
	} {
		root, page := tree.Node{Type: tree.Folder}, []byte{0}
		for _, e := range entries {
			page = e.Append(blob.AppendText(page, e.Name))
			root.Size, root.Files = root.Size+e.Size, root.Files+e.Files
		}
		key := blob.KeyOf(blob.TreePage, page)
		root.ID = key.ID
		f.save(func(w *content.Writer) (tree.Node, error) { return root, w.PutMetadata(key, page) })
		if err := f.restore(f.options(root, base, "in")); !errors.Is(err, tree.ErrMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
		have.expect(t, base)
	}
}

func TestLinksOnDiskAreNotFollowed(t *testing.T) {
	f, base, precious := newFixture(t), t.TempDir(), layout{"x": "file:precious"}
	outside := precious.write(t, t.TempDir())
	layout{"above": "link:" + outside, "root": "link:" + outside, "in": "folder", "in/d": "link:" + outside, "in/x": "link:" + outside + "/x"}.write(t, base)
	want := layout{"d": "folder", "d/x": "file:new", "x": "file:new"}
	root := f.craft(want)
	for _, path := range []string{"root", "in"} {
		check(t, f.restore(f.options(root, base, path)))
		want.expect(t, filepath.Join(base, path))
	}
	if _, ok := errors.AsType[*BlockedError](f.restore(f.options(root, base, "above/data"))); !ok {
		t.Error("a link above the target did not block the restore")
	}
	precious.expect(t, outside)
}

func TestFileTakesThePlaceOfAFolder(t *testing.T) {
	f, have := newFixture(t), layout{"d": "folder", "d/old": "file:old"}
	base := have.write(t, t.TempDir())
	file, err := content.NewReader(f.store).Trees(f.ctx).Lookup(f.craft(layout{"x": "executable:new"}), "x")
	check(t, err)
	if err := f.restore(f.options(file, base, "")); err == nil || !strings.Contains(err.Error(), "is a folder") {
		t.Errorf("over the base itself: got %v", err)
	}
	have.expect(t, base)
	check(t, f.restore(f.options(file, base, "d")))
	layout{"d": "executable:new"}.expect(t, base)
}

func TestIgnoredFilesStay(t *testing.T) {
	f, have := newFixture(t), layout{"d": "folder", "d/a.log": "file:log", "d/old": "file:old"}
	opts := f.options(f.craft(layout{"d": "file:new"}), have.write(t, t.TempDir()), "")
	opts.Scan.Filter.Exclude = func(path string, _ disk.Kind) bool { return strings.HasSuffix(path, ".log") }
	if _, ok := errors.AsType[*BlockedError](f.restore(opts)); !ok {
		t.Error("a file replaced a folder that holds an ignored file")
	}
	have.expect(t, opts.Base)
	opts.Target = f.craft(layout{})
	check(t, f.restore(opts))
	layout{"d": "folder", "d/a.log": "file:log"}.expect(t, opts.Base)
}

func TestEditAfterThePlanIsKept(t *testing.T) {
	f, base := newFixture(t), layout{"a": "file:old", "b": "file:old"}.write(t, t.TempDir())
	p, err := NewPlan(f.ctx, f.options(f.craft(layout{"b": "file:new", "c": "file:newer"}), base, ""))
	check(t, err)
	if _, displaced, err := p.Paths(p.Displaced, 1); err != nil || displaced != 2 || p.Written != 2 || p.Removed != 1 || p.Bytes != 8 {
		t.Errorf("the plan displaces %d, writes %d of %d bytes, removes %d: %v", displaced, p.Written, p.Bytes, p.Removed, err)
	}
	edited := layout{"a": "file:old", "b": "file:edited"}
	check(t, os.WriteFile(filepath.Join(base, "b"), []byte("edited"), 0o666))
	if err := f.apply(p, nil); !errors.Is(err, ErrChanged) {
		t.Errorf("got %v", err)
	}
	edited.expect(t, base)
}

func TestDamagedContentChangesNothing(t *testing.T) {
	f, have := newFixture(t), layout{"a": "file:old", "gone": "file:old"}
	root := f.craft(layout{"a": "file:sound", "b": "file:spoilt"})
	for info, err := range f.store.Objects.List(f.ctx, "packs/d", "") {
		data, readErr := objstore.ReadAll(f.ctx, f.store.Objects, info.Key, info.Size)
		data = bytes.Replace(data, []byte("spoilt"), []byte("SPOILT"), 1)
		check(t, errors.Join(err, readErr, f.store.Objects.Put(f.ctx, info.Key, bytes.NewReader(data), objstore.Always)))
	}
	base := have.write(t, t.TempDir())
	if err := f.restore(f.options(root, base, "")); !errors.Is(err, content.ErrDamaged) || !strings.Contains(err.Error(), "data:b") {
		t.Errorf("got %v", err)
	}
	have.expect(t, base)
}

func TestLongPlanSpillsToAFile(t *testing.T) {
	l := steps{dir: t.TempDir()}
	defer l.close()
	at := func(i int) step {
		return step{path: fmt.Sprintf("%04000d", i), old: disk.Stat{Kind: disk.Regular, Mtime: int64(-i)}, put: true, new: tree.NewLink("x")}
	}
	const count = stepsInMemory/4000 + 100
	for i := range count {
		check(t, l.add(at(i)))
	}
	seen := 0
	for s, err := range l.all() {
		if check(t, err); *s != at(seen) {
			t.Fatalf("step %d differs", seen)
		}
		seen++
	}
	if seen != count || l.file == nil {
		t.Errorf("%d of %d steps came back, from the file %v", seen, count, l.file)
	}
}
