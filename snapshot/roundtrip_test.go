package snapshot_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lineal/snapshot"
)

// checkBriefly runs a property a few times from a fixed seed, unless the rapid
// flags say otherwise. It must not run beside another property.
func checkBriefly(t *testing.T, times int, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]any{"rapid.checks": times, "rapid.seed": 1, "rapid.nofailfile": true} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			noError(t, f.Value.Set(fmt.Sprint(value)))
			defer func() { noError(t, f.Value.Set(f.DefValue)) }()
		}
	}
	rapid.Check(t, property)
}

// anyLayout draws from few names, so that two layouts often meet at a path.
func anyLayout(t *rapid.T, depth int) layout {
	l := layout{}
	names := rapid.SampledFrom([]string{"a", "a.b", "a-", "a0", "b", "x y", "ж"})
	for _, name := range rapid.SliceOfNDistinct(names, 0, 4, rapid.ID).Draw(t, "names") {
		if depth == 0 || rapid.IntRange(0, 2).Draw(t, "folder") > 0 {
			l[name] = rapid.SampledFrom([]string{"", "1", "2", "#!1", "->a", "->..", strings.Repeat("long ", 60_000)}).Draw(t, "file")
			continue
		}
		inner := anyLayout(t, depth-1)
		for path, text := range inner {
			l[name+"/"+path] = text
		}
		if len(inner) == 0 {
			l[name+"/"] = ""
		}
	}
	return l
}

func TestAnyTreeComesBackOverAnyOther(t *testing.T) {
	checkBriefly(t, 20, func(r *rapid.T) {
		d := deskAt(r, t.TempDir(), snapshot.Options{}, snapshot.Init)
		layouts := []layout{anyLayout(r, 2), anyLayout(r, 2), anyLayout(r, 2)}
		var versions []*snapshot.Version
		for _, l := range layouts {
			versions = append(versions, d.save("data", l))
		}
		for i, v := range versions {
			d.restore(v.String())
			d.holds("data", layouts[i])
		}
		d.is("data", snapshot.Clean)
	})
}

// answers returns what the commands that only look would say.
func (d *desk) answers() string {
	d.t.Helper()
	var out strings.Builder
	datasets, err := d.Datasets(d.ctx)
	noError(d.t, err)
	for _, dataset := range datasets {
		for v, err := range d.Versions(d.ctx, dataset) {
			noError(d.t, err)
			fmt.Fprintln(&out, *v, d.resolve(v.String()).Node)
		}
		refs, err := d.Refs(d.ctx, dataset)
		noError(d.t, err)
		for _, ref := range refs {
			fmt.Fprintln(&out, ref.Name, ref.Tag, ref.Version)
		}
		st, err := d.Status(d.ctx, dataset)
		noError(d.t, err)
		fmt.Fprintln(&out, st.State, st.Branch, st.Version, st.Tip, st.Changes)
	}
	return out.String()
}

func TestSpoiltCacheGivesTheSameAnswers(t *testing.T) {
	d := newDesk(t)
	first := d.save("data", layout{"a": "1"})
	d.tag(first, "v1")
	d.branch(first, "dev")
	d.save("data", layout{"a": "2"})
	d.restore("data@dev")
	d.save("data", layout{"b": "3"})
	d.write(layout{"data/c": "4", "model.pt": "5"})
	d.produce("model.pt", snapshot.Good)
	want := d.answers()

	checkBriefly(t, 30, func(r *rapid.T) {
		dir := t.TempDir()
		noError(r, os.CopyFS(dir, os.DirFS(d.Root())))
		path := filepath.Join(dir, ".lineal", "cache", "catalog.db")
		data, err := os.ReadFile(path)
		noError(r, err)
		at := rapid.IntRange(0, len(data)/512-1).Draw(r, "sector") * 512
		switch rapid.IntRange(0, 3).Draw(r, "harm") {
		case 0:
			err = os.RemoveAll(filepath.Dir(path))
		case 1:
			err = os.WriteFile(path, data[:at], 0o666)
		default:
			garbage := rapid.SliceOfN(rapid.Byte(), 1, 64).Draw(r, "garbage")
			copy(data[at:], strings.Repeat(string(garbage), rapid.IntRange(1, 4096).Draw(r, "repeats")))
			err = os.WriteFile(path, data, 0o666)
		}
		noError(r, err)
		if got := deskAt(r, dir, snapshot.Options{}, snapshot.Find).answers(); got != want {
			r.Fatalf("the answers are\n%s\nwant\n%s", got, want)
		}
	})
}
