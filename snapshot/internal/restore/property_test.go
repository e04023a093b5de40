package restore

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lineal/snapshot/internal/chunk"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/scan"
	"lineal/snapshot/internal/tree"
)

var (
	tiny = chunk.Sizes{Min: 64, Max: 128, Bits: 5}

	// Names are few, so that two trees often give one path different types.
	names = rapid.SampledFrom([]string{
		"a", "b", "a.b", "a b", "-", "...", "line\nbreak", `back\slash`, "\xff\xfe", "é", "*?", strings.Repeat("n", 255),
	})
	sizes = rapid.SampledFrom([]int{
		0, 1, 2, tiny.Min, tiny.Min + 1, tiny.Max - 1, tiny.Max, tiny.Max + 1, 600, 9000,
		chunk.Default.Min + 1, chunk.Default.Max, chunk.Default.Max + 1,
	})
	targets = rapid.SampledFrom([]string{"a", "..", ".", "../a/b", "/nowhere", "\xff\n"})
)

func drawBytes(t *rapid.T) string {
	data := make([]byte, sizes.Draw(t, "size"))
	_, _ = rand.NewChaCha8([32]byte{rapid.ByteMax(1).Draw(t, "seed")}).Read(data)
	mask := rapid.SampledFrom([]byte{0xff, 3, 0}).Draw(t, "mask") // how well it compresses
	for i := range data {
		data[i] &= mask
	}
	return string(data)
}

func drawLayout(t *rapid.T) layout {
	l, folders := layout{}, []string{""}
	for range rapid.IntRange(0, 12).Draw(t, "entries") {
		path := tree.Join(rapid.SampledFrom(folders).Draw(t, "folder"), names.Draw(t, "name"))
		switch kind := rapid.SampledFrom([]string{"folder", "file", "link", "executable"}).Draw(t, "kind"); {
		case l[path] != "":
		case kind == "folder":
			l[path], folders = kind, append(folders, path)
		case kind == "link":
			l[path] = "link:" + targets.Draw(t, "target")
		default:
			l[path] = kind + ":" + drawBytes(t)
		}
	}
	return l
}

func TestAnyTreeComesBackOverAnyOther(t *testing.T) {
	ignore := func(*scan.Item) error { return nil }
	rapid.Check(t, func(rt *rapid.T) {
		f, base, want := newFixture(t), t.TempDir(), drawLayout(rt)
		f.t = rt
		source := want.write(rt, filepath.Join(base, "source"))
		root := f.save(func(w *content.Writer) (tree.Node, error) {
			w.Plain = rapid.Bool().Draw(rt, "plain")
			return scan.Tree(f.ctx, source, scan.Options{
				Writer: w, Workers: rapid.IntRange(1, 5).Draw(rt, "workers"),
				Sizes: rapid.SampledFrom([]chunk.Sizes{chunk.Default, tiny}).Draw(rt, "sizes"),
			}, ignore)
		})
		if hashed, err := scan.Tree(f.ctx, source, scan.Options{}, ignore); err != nil || hashed != root {
			rt.Fatalf("stored as %v, but hashed alone as %v, %v", root, hashed, err)
		}

		check(rt, f.restore(f.options(root, base, "new/place")))
		want.expect(rt, filepath.Join(base, "new", "place"))

		opts := f.options(root, drawLayout(rt).write(rt, filepath.Join(base, "other")), "")
		check(rt, f.restore(opts))
		want.expect(rt, opts.Base)

		again, err := NewPlan(f.ctx, opts)
		check(rt, err)
		defer again.Close()
		if !again.Empty() {
			rt.Fatal("a second restore has work to do")
		}
	})
}
