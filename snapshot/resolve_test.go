package snapshot_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"lineal/snapshot"
)

// history makes three versions of data/raw at noon on the first days of November
// 2026, and a fourth on the branch dev. The first has the tag v1.
func history(t tester, dir string) (*desk, []*snapshot.Version) {
	t.Helper()
	var now time.Time
	d := deskAt(t, dir, snapshot.Options{Now: func() time.Time { return now }}, snapshot.Init)
	var versions []*snapshot.Version
	for day, text := range []string{"0", "1", "2", "3"} {
		if now = time.Date(2026, 11, day+1, 12, 0, 0, 0, time.UTC); day == 3 {
			d.branch(versions[0], "dev")
			d.restore("data/raw@dev")
		}
		versions = append(versions, d.save("data/raw", layout{"images/a.png": text, "icon@2x.png": text, "x@v1:y": text}))
	}
	d.tag(versions[0], "v1")
	d.restore("data/raw@main")
	return d, versions
}

func TestEveryFormOfRef(t *testing.T) {
	t.Parallel()
	d, v := history(t, t.TempDir())
	for _, c := range []struct {
		from, ref string
		version   int
		path      string
	}{
		{"", "data/raw", 2, ""},
		{"", "./data/raw/", 2, ""},
		{"", d.path("data/raw") + "@v1", 0, ""},
		{"", "data/raw/@v1", 0, ""},
		{"", "data/raw@main", 2, ""},
		{"", "data/raw@dev", 3, ""},
		{"", "data/raw@main~", 1, ""},
		{"", "data/raw@main~2", 0, ""},
		{"", "data/raw@dev~1", 0, ""},
		{"", "data/raw@latest", 3, ""},
		{"", "data/raw@" + v[1].ID.String(), 1, ""},
		{"", "data/raw@" + strings.ToUpper(v[1].ID.String()[:9]), 1, ""},
		{"", v[1].ID.Short() + ":images", 1, "images"},
		{"", "data/raw@2026-11-01", 0, ""},
		{"", "data/raw@2026-12-25", 2, ""},
		{"", "data/raw@2026-11-02T11:59", 0, ""},
		{"", "data/raw@2026-11-02 12:00:00", 1, ""},
		{"", "data/raw@2026-11-02T13:00:00+02:00:images/a.png", 0, "images/a.png"},
		{"", "data/raw@v1:images/a.png", 0, "images/a.png"},
		{"", "data/raw@v1:/images//a.png", 0, "images/a.png"},
		{"", "data/raw@main~1:x@v1:y", 1, "x@v1:y"},
		{"", "data/raw:icon@2x.png", 2, "icon@2x.png"},
		{"", "data/raw/icon@2x.png", 2, "icon@2x.png"},
		{"", "data/raw/icon@2x.png@v1", 0, "icon@2x.png"},
		{"", "data/raw/x@v1:y", 2, "x@v1:y"},
		{"", "data/raw/images/@v1:a.png", 0, "images/a.png"},
		{"data", "raw@v1", 0, ""},
		{"data", "data/raw@v1", 0, ""},
		{"data/raw/images", "..@v1", 0, ""},
		{"data/raw/images", "a.png@v1", 0, "images/a.png"},
		{"data/raw/images", "data/raw/icon@2x.png", 2, "icon@2x.png"},
		{"data/raw/images", v[1].ID.Short(), 1, ""},
	} {
		got, err := d.again(c.from).Resolve(d.ctx, c.ref)
		if err != nil || got.Version.ID != v[c.version].ID || got.Path != c.path {
			t.Errorf("in %q, %s means %v, %v; want %s:%s", c.from, c.ref, got, err, v[c.version], c.path)
		}
	}
}

func TestUnknownRefsAreNamed(t *testing.T) {
	t.Parallel()
	d, v := history(t, t.TempDir())
	other := d.save("other", layout{"a": "1"})
	for ref, says := range map[string]string{
		"":                              "data/raw, other",
		"data":                          "whose datasets are data/raw",
		"nothing":                       "data/raw, other",
		"data/rwa@v1":                   "dataset data/rwa:",
		"data/raw@":                     "after the @",
		"data/raw@v9":                   "data/raw@v9",
		"data/raw/images@v9":            "data/raw@v9",
		"data/raw@main~3":               "not that long",
		"data/raw@main~x":               "number",
		"data/raw@2026-10-31":           "no version by",
		"data/raw@" + other.ID.Short():  "no such",
		v[0].ID.String()[:3]:            "dataset",
		"data/raw@v1:absent":            "path absent",
		"data/raw@v1:images/a.png/x":    "path images/a.png/x",
		"data/raw@v1:x/../../other":     "path x/../../other",
		"data/raw@v1:x/../../other/a":   "path x/../../other/a",
		"data/raw@v1:images/../images/": "path images/../images",
	} {
		if _, err := d.Resolve(d.ctx, ref); !errors.Is(err, snapshot.ErrUnknown) || !strings.Contains(err.Error(), says) {
			t.Errorf("%q gave %v, want an error with %q", ref, err, says)
		}
	}
}

func TestDateOfADatasetWithNoBranch(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 11, 1, 12, 0, 0, 0, time.UTC)
	d := deskAt(t, t.TempDir(), snapshot.Options{Now: func() time.Time { return now }}, snapshot.Init)
	var versions []*snapshot.Version
	for _, standing := range []snapshot.Standing{snapshot.Good, snapshot.Failed, snapshot.Replayed, snapshot.Good} {
		d.write(layout{"out/model": now.String()})
		versions, now = append(versions, d.produce("out/model", standing)), now.AddDate(0, 0, 1)
	}
	d.means("out/model@2026-11-03", versions[0])
	d.means("out/model@9999-01-01", versions[3])
	for _, date := range []string{"2026-10-31", "0001-01-01"} {
		_, err := d.Resolve(d.ctx, "out/model@"+date)
		failsWith(t, err, snapshot.ErrUnknown, date)
	}
	if name, err := d.again("out").Dataset(d.ctx, "model"); name != "out/model" {
		t.Fatalf("the dataset is %q, %v", name, err)
	}
}

func TestLongestDatasetNameWins(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	for _, name := range []string{"a", "a@b", "a:b", "a@b@c"} {
		v := d.save(name, layout{"f": name})
		d.means(name, v)
		d.means(v.String(), v)
		d.means(name+"@main:f", v)
		d.means(name+"/f", v)
	}
}

func TestAmbiguousPrefix(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	root := d.save("data", layout{"a": "1"}).Root
	prefix, seen := "", map[string]bool{}
	noError(t, d.Update(d.ctx, "craft", nil, func(tx *snapshot.Tx) error {
		for i := int64(1); prefix == ""; i++ {
			record := &snapshot.Record{Kind: snapshot.KindVersion, Keeps: []snapshot.Keep{snapshot.KeepOf(root)}, Time: time.Now().Add(time.Duration(i))}
			if err := tx.Add(d.ctx, record, snapshot.Version{Dataset: "data", Root: root}, ""); err != nil {
				return err
			}
			if start := record.ID.String()[:4]; seen[start] {
				prefix = start
			} else {
				seen[start] = true
			}
		}
		return nil
	}))
	for _, from := range []string{"", "data"} {
		for _, ref := range []string{prefix, "data@" + prefix} {
			_, err := d.again(from).Resolve(d.ctx, ref)
			failsWith(t, err, snapshot.ErrAmbiguous, "it could be "+prefix)
		}
	}
}

func TestHistoryNeverLeadsToAnotherDataset(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	mine, other := d.save("data", layout{"a": "1"}), d.save("other", layout{"a": "2"})
	child := d.craft(snapshot.KindVersion, snapshot.Version{Dataset: "data", Root: mine.Root, Parents: []snapshot.ID{other.ID}}, snapshot.KeepOf(mine.Root))
	for _, ref := range []string{"stray", "main"} {
		d.craft(snapshot.KindMove, map[string]any{"dataset": "data", "ref": ref, "target": other.ID})
	}
	d.changesNothing(func() {
		for _, ref := range []string{"data@stray", "data@" + child.Short() + "~1", "data@main"} {
			_, err := d.Merge(d.ctx, ref, snapshot.Theirs, "")
			failsWith(t, err, snapshot.ErrDamaged, "other@")
		}
	})
}
