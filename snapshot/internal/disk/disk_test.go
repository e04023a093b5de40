package disk

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"
)

func openTemp(t *testing.T) *Dir {
	d, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func TestPathsLongerThanTheSystemAllows(t *testing.T) {
	d, path := openTemp(t), ""
	for range 25 {
		path += strings.Repeat("n", 200) + "/"
		if err := d.Mkdir(path[:len(path)-1]); err != nil {
			t.Fatal(err)
		}
	}
	f, err := d.Create(path+"a", false)
	if err != nil {
		t.Fatal(err)
	}
	_, err = f.Write([]byte("deep"))
	err = errors.Join(err, f.Close(), d.Rename(path+"a", path+"b"))
	if data, readErr := d.ReadFile(path+"b", 10); errors.Join(err, readErr) != nil || string(data) != "deep" {
		t.Errorf("got %q, %v, %v", data, err, readErr)
	}
}

func TestLinksAreNotFollowed(t *testing.T) {
	d := openTemp(t)
	if err := errors.Join(os.WriteFile(d.Path("file"), nil, 0o666), d.Symlink("file", "f"), d.Symlink(".", "d"), d.Symlink("new", "n")); err != nil {
		t.Fatal(err)
	}
	_, openErr := d.Open("f")
	_, subErr := d.Sub("d")
	_, createErr := d.Create("n", false)
	if stat, _ := d.Stat("f"); stat.Kind != Link || openErr == nil || subErr == nil || !errors.Is(createErr, fs.ErrExist) {
		t.Errorf("got kind %d, and the errors %v, %v, %v", stat.Kind, openErr, subErr, createErr)
	}
}

func TestCoarseTimesSettleLater(t *testing.T) {
	whole := time.Unix(1e9, 0)
	fine, coarse := Stat{Mtime: whole.UnixNano() + 1}, Stat{Mtime: whole.UnixNano(), Ctime: whole.UnixNano()}
	if fine.SettledBy(whole.Add(ClockStep)) || !fine.SettledBy(whole.Add(2*ClockStep)) {
		t.Error("a fine time does not settle after one step")
	}
	if coarse.SettledBy(whole.Add(2*time.Second)) || !coarse.SettledBy(whole.Add(3*time.Second)) {
		t.Error("a whole second does not settle after two")
	}
}

func TestOnlyADeadProcessAbandonsItsFiles(t *testing.T) {
	own := TempName()
	dead := own[:len(tempPrefix)+9] + "99999999" + own[len(own)-9:] // above any process id
	for name, want := range map[string][2]bool{
		own: {true, false}, dead: {true, true}, tempPrefix + "00000000-99999999-ABCDEFGH": {true, false}, tempPrefix + "notes": {},
	} {
		if temp, abandoned := ParseTemp(name); [2]bool{temp, abandoned} != want {
			t.Errorf("%s: temporary %v, abandoned %v", name, temp, abandoned)
		}
	}
}
